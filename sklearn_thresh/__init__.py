"""From multi-label scores to label sets, as scikit-learn estimators."""

from ._core.shift import ScoreShiftWarning
from ._version import __version__ as __version__
from .base import BaseThresholder
from .context import BatchCut, ContextCut
from .cuts import BayesCut, CSCut, DSCut, OnlineCut, PCut, RCut, SCut
from .io import export_onnx, export_thresholds, load_thresholder, save_thresholder
from .meta import (
    AutoThresholder,
    EnsembleThresholder,
    HybridThresholder,
    MultiLabelThresholdClassifier,
    RuleThresholder,
    TriageThresholder,
)
from .neural import CSNet, ThresNet, ThresNetCSS

__all__ = [
    "AutoThresholder",
    "BaseThresholder",
    "BatchCut",
    "BayesCut",
    "CSCut",
    "CSNet",
    "ContextCut",
    "DSCut",
    "EnsembleThresholder",
    "HybridThresholder",
    "MultiLabelThresholdClassifier",
    "OnlineCut",
    "PCut",
    "RCut",
    "RuleThresholder",
    "SCut",
    "ScoreShiftWarning",
    "ThresNet",
    "ThresNetCSS",
    "TriageThresholder",
    "export_onnx",
    "export_thresholds",
    "load_thresholder",
    "save_thresholder",
]
