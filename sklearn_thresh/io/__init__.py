"""Saving fitted thresholders, and exporting their thresholds."""

from ._export import export_thresholds
from ._saving import load_thresholder, save_thresholder

__all__ = ["export_thresholds", "load_thresholder", "save_thresholder"]
