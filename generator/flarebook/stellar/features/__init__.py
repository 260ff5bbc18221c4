"""The features of Pasquato et al. (2026), and the test for variability."""
