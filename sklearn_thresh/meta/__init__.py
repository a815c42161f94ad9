"""Estimators that are built from thresholders."""

from ._auto import AutoThresholder
from ._classifier import MultiLabelThresholdClassifier
from ._ensemble import EnsembleThresholder
from ._hybrid import HybridThresholder

__all__ = [
    "AutoThresholder",
    "EnsembleThresholder",
    "HybridThresholder",
    "MultiLabelThresholdClassifier",
]
