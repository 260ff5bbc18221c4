"""Moved to `solar.predictors.registry`."""

from flarebook.solar.predictors.registry import PREDICTORS, to_model_scale
from flarebook.solar.predictors.sharp import SHARP_KEYWORDS

__all__ = ["PREDICTORS", "SHARP_KEYWORDS", "to_model_scale"]
