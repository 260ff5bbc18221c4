"""What a flare model may take as input. Every table's writer needs this, so it stays light."""

from flarebook.stellar.features.declarations import FEATURES, PAPER_FEATURES
from flarebook.stellar.search.declarations import QUANTITIES
from flarebook.stellar.stored_models.version_1.declarations import FURTHER_FEATURES
from flarebook.stellar.stored_models.version_2.declarations import EVIDENCE

MODEL_FEATURES = [*PAPER_FEATURES, "variability_sigma", *QUANTITIES]
"""All that the models of a build may learn from."""
FEATURE_COLUMNS = FEATURES | FURTHER_FEATURES | EVIDENCE | QUANTITIES
"""All that a model of any format version may need."""
CANDIDATE_PROBABILITY = 0.5
