"""Measures of label sets and rankings, and objectives for thresholders."""

from ._constrained import PrecisionAtRecall, RecallAtPrecision, UnmetTargetWarning
from ._cost import Cost
from ._overlap import FBeta, Jaccard
from ._report import label_report, macro_f1_score, micro_f1_score, micro_macro_f1_score

__all__ = [
    "Cost",
    "FBeta",
    "Jaccard",
    "PrecisionAtRecall",
    "RecallAtPrecision",
    "UnmetTargetWarning",
    "label_report",
    "macro_f1_score",
    "micro_f1_score",
    "micro_macro_f1_score",
]
