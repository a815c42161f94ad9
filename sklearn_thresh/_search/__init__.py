"""Threshold searches: checked arrays in, thresholds out."""

from .guarantee import certified_thresholds
from .per_label import best_label_thresholds, cut_by_label
from .sweep import best_threshold, threshold_curve

__all__ = [
    "best_label_thresholds",
    "best_threshold",
    "certified_thresholds",
    "cut_by_label",
    "threshold_curve",
]
