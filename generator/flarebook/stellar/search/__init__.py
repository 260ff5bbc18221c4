"""The one search for flares: it gives both their list and the evidence for the classifier.

`find.search` takes each curve through these steps:

1. `counts`, `cells` and `subtraction` turn its bins into Poisson counts without background.
2. `excesses` alternates between `blocks` (Bayesian blocks), `intervals` and `quiescence`, until the
   quiescent level and the stretches above it agree.
3. `fitting`, `extents` and `peaks` fit a flare's shape to each stretch and to each of its peaks.
4. `measure` sums each stretch, and `quantities` gives the values that the classifier judges.

These words have one meaning throughout:

- A *cell* is one or more neighbouring bins. Cells are narrow only where the rate changes.
- An *excess* is a stretch above the quiescent level, whether or not it is a flare.
- Its *interval* is the cells of its Bayesian blocks, and its *extent* adds the fitted tails.
- Its *core* is its most significant run of cells.
- A *swing* is the crest of a slow variation of the source, such as rotation or red noise.
"""
