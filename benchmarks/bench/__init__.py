"""Time, memory and test F1 beside the peers: `make bench`."""
