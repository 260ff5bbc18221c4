"""What the features and the search share: scaled curves, Poisson counts and tail probabilities."""
