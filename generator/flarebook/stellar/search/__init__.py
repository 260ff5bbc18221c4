"""The one search for flares: it gives both their list and the evidence for the classifier."""
