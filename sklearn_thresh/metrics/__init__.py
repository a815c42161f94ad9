"""Measures of label sets and rankings, and objectives for thresholders."""

from ._balanced import BalancedAccuracy
from ._constrained import (
    SLACK,
    Constrained,
    PrecisionAtRecall,
    RecallAtPrecision,
    RecallAtSpecificity,
    UnmetTargetWarning,
    asks_confidence,
    needs_certificate,
)
from ._cost import Cost
from ._counts import (
    Counts,
    check_predictions,
    label_counts,
    paired_truth,
    ratio,
    row_counts,
)
from ._hierarchy import (
    Hierarchy,
    check_hierarchy,
    hierarchical_f1_score,
    truth_with_ancestors,
    with_ancestors,
)
from ._intervals import independent_units, rate_interval
from ._named import NAMED_METRICS, Metric, check_counted, check_metric
from ._objective import Objective
from ._overlap import FBeta, Jaccard, SubsetAccuracy
from ._per_label import Part, PerLabel, sharing_risk, split_certified
from ._ranking import (
    f_max,
    label_propensities,
    ndcg_at_k,
    precision_at_k,
    propensity_scored_precision_at_k,
)
from ._report import (
    label_columns,
    label_report,
    macro_f1_score,
    micro_f1_score,
    micro_macro_f1_score,
)

__all__ = [
    "Cost",
    "FBeta",
    "Jaccard",
    "Objective",
    "PerLabel",
    "PrecisionAtRecall",
    "RecallAtPrecision",
    "RecallAtSpecificity",
    "UnmetTargetWarning",
    "f_max",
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
