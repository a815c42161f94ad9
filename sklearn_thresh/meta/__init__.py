"""Estimators that are built from thresholders."""

from ._auto import AutoThresholder, default_candidates
from ._chosen import deciding_model, label_thresholds
from ._classifier import MultiLabelThresholdClassifier
from ._ensemble import EnsembleThresholder
from ._finding import find_thresholder, innermost
from ._hybrid import HybridThresholder
from ._reading import estimate, read_decision, references_of
from ._rules import RuleThresholder
from ._triage import TriageThresholder
from ._voting import label_scores

__all__ = [
    "AutoThresholder",
    "EnsembleThresholder",
    "HybridThresholder",
    "MultiLabelThresholdClassifier",
    "RuleThresholder",
    "TriageThresholder",
]
