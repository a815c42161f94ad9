"""Plots, as scikit-learn's Display classes. Drawing needs matplotlib."""

from ._comparison import ComparisonDisplay
from ._dependence import LabelDependenceDisplay
from ._explanation import ExplanationDisplay
from ._label_frequency import MOST_NAMED, LabelFrequencyDisplay
from ._reliability import ReliabilityDisplay
from ._style import BLUE, GREY, ORANGE, metric_title
from ._threshold_curve import ThresholdCurveDisplay
from ._training_curve import TrainingCurveDisplay
from ._triage import TriageDisplay

__all__ = [
    "ComparisonDisplay",
    "ExplanationDisplay",
    "LabelDependenceDisplay",
    "LabelFrequencyDisplay",
    "ReliabilityDisplay",
    "ThresholdCurveDisplay",
    "TrainingCurveDisplay",
    "TriageDisplay",
]
