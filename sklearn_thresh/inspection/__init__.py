"""Looking into what a thresholder does, and into the labels that it learns from."""

from ._drift import drift_report
from ._expected import estimate_score, review_queue
from ._explain import explain
from ._recoveries import label_recoveries
from ._suspects import find_suspects, suspect_labels

__all__ = [
    "drift_report",
    "estimate_score",
    "explain",
    "label_recoveries",
    "review_queue",
    "suspect_labels",
]
