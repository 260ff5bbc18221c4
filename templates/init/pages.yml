# Builds the site and publishes it on GitHub Pages.
# In the repository's settings, set Pages > Source to "GitHub Actions".
name: Site

on:
  push:
    branches: [main]
  schedule:
    # Twice a week, because GitHub drops a cache that lies unused for seven days.
    - cron: "17 3 * * 1,4"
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
    steps:
      - uses: actions/checkout@v5
        with:
          # Flarebook itself may be a submodule: see .github/flarebook-requirement.txt.
          submodules: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/cache@v6
        with:
          path: .flarebook-cache
          # A key is never saved twice, so each run saves its own and restores the latest.
          key: flarebook-${{ github.run_id }}
          restore-keys: flarebook-
      - run: python -m pip install -r .github/flarebook-requirement.txt
      - run: flarebook build flarebook.toml --out site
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
