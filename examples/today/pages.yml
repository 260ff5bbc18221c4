# Publishes the forecast each hour. In a fork, copy this file over .github/workflows/pages.yml.
# In the repository's settings, set Pages > Source to "GitHub Actions".
name: Today's forecast

on:
  push:
    branches: [main]
  schedule:
    - cron: "43 * * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 50
    permissions:
      contents: write
    env:
      FLAREBOOK_CACHE: .flarebook-cache
      KEPT: |
        .flarebook-cache
        examples/today/data
    steps:
      - uses: actions/checkout@v5
        with:
          # The branch as it is now, with the log of a run that this one waited for.
          ref: ${{ github.ref }}
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/cache/restore@v6
        with:
          path: ${{ env.KEPT }}
          # A key is never saved twice, so each run saves its own and restores the latest.
          key: today-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: today-
      - run: python -m pip install --constraint requirements.lock ".[fetch]"
      # If a service is down, the page is built from the data kept, and says when that is stale.
      - run: sh examples/today/fetch.sh
        continue-on-error: true
        timeout-minutes: 30
      - run: flarebook build examples/today/flarebook.toml --out site
      # A cache may be dropped at any time, so the record of what was issued goes into git.
      - name: Commit the log
        if: always()
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          mkdir -p examples/today/log
          git add examples/today/log
          git diff --cached --quiet && exit
          git commit --message 'Log the forecast'
          git push || { git pull --rebase && git push; }
      - name: Keep what was fetched and computed, also after a failure
        if: always()
        uses: actions/cache/save@v6
        with:
          path: ${{ env.KEPT }}
          key: today-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5

  # GitHub turns a schedule off after 60 days without a commit, so a quiet repository gets an
  # empty one. In a fork, workflows must also be enabled once, on the Actions tab.
  keep-alive:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - run: |
          if [ -z "$(git log -1 --since='45 days ago')" ]; then
            git -c user.name='github-actions[bot]' \
              -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
              commit --allow-empty -m 'Keep the schedule alive'
            git push
          fi
