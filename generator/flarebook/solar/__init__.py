"""Forecasting solar flares from active regions (Florios et al. 2018)."""
