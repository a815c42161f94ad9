"""Estimators that are built from thresholders."""

from ._classifier import MultiLabelThresholdClassifier
from ._ensemble import EnsembleThresholder
from ._hybrid import HybridThresholder

__all__ = ["EnsembleThresholder", "HybridThresholder", "MultiLabelThresholdClassifier"]
