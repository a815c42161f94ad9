"""Measures of label sets and rankings, and objectives for thresholders."""

from ._constrained import PrecisionAtRecall, RecallAtPrecision, UnmetTargetWarning
from ._cost import Cost
from ._hierarchy import hierarchical_f1_score
from ._overlap import FBeta, Jaccard
from ._ranking import (
    label_propensities,
    ndcg_at_k,
    precision_at_k,
    propensity_scored_precision_at_k,
)
from ._report import label_report, macro_f1_score, micro_f1_score, micro_macro_f1_score

__all__ = [
    "Cost",
    "FBeta",
    "Jaccard",
    "PrecisionAtRecall",
    "RecallAtPrecision",
    "UnmetTargetWarning",
    "hierarchical_f1_score",
    "label_propensities",
    "label_report",
    "macro_f1_score",
    "micro_f1_score",
    "micro_macro_f1_score",
    "ndcg_at_k",
    "precision_at_k",
    "propensity_scored_precision_at_k",
]
