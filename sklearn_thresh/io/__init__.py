"""Saving fitted thresholders, and exporting their thresholds."""

from ._atomic import atomic_write
from ._codec import savable_classes
from ._export import TABLE_SUFFIXES, export_thresholds
from ._saving import load_thresholder, save_thresholder
from ._serving import export_onnx

__all__ = ["export_onnx", "export_thresholds", "load_thresholder", "save_thresholder"]
