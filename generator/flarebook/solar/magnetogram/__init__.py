"""The predictors of Florios et al. (2018), from SHARP magnetograms."""
