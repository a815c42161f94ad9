"""Plots, as scikit-learn's Display classes. Drawing needs matplotlib."""

from ._comparison import ComparisonDisplay
from ._dependence import LabelDependenceDisplay
from ._label_frequency import LabelFrequencyDisplay
from ._reliability import ReliabilityDisplay
from ._threshold_curve import ThresholdCurveDisplay
from ._training_curve import TrainingCurveDisplay

__all__ = [
    "ComparisonDisplay",
    "LabelDependenceDisplay",
    "LabelFrequencyDisplay",
    "ReliabilityDisplay",
    "ThresholdCurveDisplay",
    "TrainingCurveDisplay",
]
