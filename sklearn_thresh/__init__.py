"""From multi-label scores to label sets, as scikit-learn estimators."""

from ._version import __version__ as __version__
from .base import BaseThresholder
from .cuts import CSCut, DSCut, OnlineCut, PCut, RCut, SCut
from .io import export_thresholds, load_thresholder, save_thresholder
from .meta import EnsembleThresholder, HybridThresholder, MultiLabelThresholdClassifier
from .neural import CSNet, ThresNet, ThresNetCSS

__all__ = [
    "BaseThresholder",
    "CSCut",
    "CSNet",
    "DSCut",
    "EnsembleThresholder",
    "HybridThresholder",
    "MultiLabelThresholdClassifier",
    "OnlineCut",
    "PCut",
    "RCut",
    "SCut",
    "ThresNet",
    "ThresNetCSS",
    "export_thresholds",
    "load_thresholder",
    "save_thresholder",
]
