"""Estimators that are built from thresholders."""

from ._classifier import MultiLabelThresholdClassifier

__all__ = ["MultiLabelThresholdClassifier"]
