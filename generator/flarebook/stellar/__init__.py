"""Finding flares in X-ray light curves (Pasquato et al. 2026)."""
