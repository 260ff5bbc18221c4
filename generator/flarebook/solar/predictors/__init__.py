"""What a region is forecast from. Each module that has a `FAMILY` adds its predictors."""
