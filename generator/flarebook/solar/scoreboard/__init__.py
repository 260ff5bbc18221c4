"""The whole-disk forecast, scored year by year beside NOAA's and others'."""
