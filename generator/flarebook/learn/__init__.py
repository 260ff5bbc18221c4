"""Models, splits, scores and explanations. Nothing here knows of Suns or stars."""
