# Builds examples/real from public archives, and publishes it on GitHub Pages.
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
      KEPT: |
        .flarebook-cache
        examples/real/data
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/cache/restore@v6
        with:
          path: ${{ env.KEPT }}
          # A key is never saved twice, so each run saves its own and restores the latest.
          key: real-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: real-
      - run: python -m pip install --constraint requirements.lock ".[fetch]"
      - run: sh examples/real/fetch.sh
      - run: flarebook build examples/real/flarebook.toml --out site
      - name: Keep what was fetched and computed, also after a failure
        if: always()
        uses: actions/cache/save@v6
        with:
          path: ${{ env.KEPT }}
          key: real-${{ github.run_id }}-${{ github.run_attempt }}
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
