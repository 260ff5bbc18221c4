# Publishes today's forecast. In a fork, copy this file over .github/workflows/pages.yml.
# In the repository's settings, set Pages > Source to "GitHub Actions".
name: Today's forecast

on:
  push:
    branches: [main]
  schedule:
    - cron: "43 */3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    env:
      FLAREBOOK_CACHE: .flarebook-cache
      KEPT: |
        .flarebook-cache
        examples/today/data
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.KEPT }}
          # A key is never saved twice, so each run saves its own and restores the latest.
          key: today-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: today-
      - run: python -m pip install --constraint requirements.lock ".[fetch]"
      - name: Fetch the whole archive, once
        run: |
          marker="examples/today/data/.done-${{ hashFiles('examples/today/fetch-archive.sh') }}"
          test -e "$marker" || sh examples/today/fetch-archive.sh
          touch "$marker"
      # If a service is down, the page is built from the data kept, and says when that is stale.
      - run: sh examples/today/fetch-latest.sh
        continue-on-error: true
      - run: flarebook build examples/today/flarebook.toml --out site
      - name: Keep what was fetched and computed, also after a failure
        if: always()
        uses: actions/cache/save@v4
        with:
          path: ${{ env.KEPT }}
          key: today-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-pages-artifact@v4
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
        uses: actions/deploy-pages@v4
