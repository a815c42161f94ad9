"""Plots in tests and doctests need no screen."""

import os

os.environ.setdefault("MPLBACKEND", "agg")
