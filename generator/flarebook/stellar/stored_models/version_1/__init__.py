"""Further features on the paper's bins: `features` gives them, and version 1 models use them."""
