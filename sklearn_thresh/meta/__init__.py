"""Estimators that are built from thresholders."""

from ._auto import AutoThresholder, default_candidates, suited_candidates
from ._classifier import MultiLabelThresholdClassifier
from ._ensemble import EnsembleThresholder
from ._hybrid import HybridThresholder
from ._rules import RuleThresholder
from ._segments import SegmentThresholder
from ._triage import TriageThresholder

__all__ = [
    "AutoThresholder",
    "EnsembleThresholder",
    "HybridThresholder",
    "MultiLabelThresholdClassifier",
    "RuleThresholder",
    "SegmentThresholder",
    "TriageThresholder",
]
