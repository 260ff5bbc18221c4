"""The forecasts of regions and of the whole disk: their inputs, models and training."""
