"""Saving fitted thresholders, and exporting their thresholds."""

from ._atomic import atomic_write
from ._codec import checked_compressed, savable_classes
from ._export import TABLE_SUFFIXES, export_thresholds
from ._npz import read_npz, reporting_damage
from ._saving import load_thresholder, save_thresholder
from ._serving import export_onnx
from ._spreadsheet import csv_bytes, unescape

__all__ = ["export_onnx", "export_thresholds", "load_thresholder", "save_thresholder"]
