"""The flare frequency distribution: how often flares above each size occur."""
