"""The stellar half of a site: every analysis whose results the X-ray pages show.

`run.py` calls the steps in order, and returns a `StellarResults`:

1. `archive.py` reads and searches the curves, and `labels.py` reads the reviewers' labels.
2. `scoring.py` classifies them. `flares.py` lists their flares, and `catalog.py` makes the catalog.
3. The archive is described by `demographics.py`, `overview.py`, `distributions.py`,
   `completeness.py`, `frequency.py`, `review.py` and `flare_review.py`.
4. `comparison.py` compares classifiers on the labelled or simulated curves of `sample.py`. It uses
   `variants.py`, `ranking.py` and `explanation.py`. `shift.py` compares that sample to the archive.
"""
