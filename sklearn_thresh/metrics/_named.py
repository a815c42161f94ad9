"""The metrics that can be asked for by name."""

from collections.abc import Callable
from typing import TypeAlias

from .._core.params import is_option
from ._balanced import BalancedAccuracy
from ._cost import HammingScore
from ._function import Function
from ._objective import AVERAGES, Objective
from ._overlap import FBeta, Jaccard, SubsetAccuracy

Metric: TypeAlias = str | Objective | Callable[..., float]

NAMED_METRICS: dict[str, Objective] = {
    **{f"f1_{average}": FBeta(average=average) for average in AVERAGES},
    **{f"jaccard_{average}": Jaccard(average=average) for average in AVERAGES},
    "balanced_accuracy": BalancedAccuracy(),
    "hamming": HammingScore(),
    "subset_accuracy": SubsetAccuracy(),
}


def check_metric(metric: Metric, n_labels: int) -> Objective:
    """Return the objective that a `metric` parameter stands for."""
    if isinstance(metric, Objective):
        metric._check_params(n_labels)
        by_counts = type(metric).__call__ is Objective.__call__ and metric._is_monotone
        return metric if by_counts else Function(metric)
    if callable(metric) and not isinstance(metric, type):
        return Function(metric)
    if not is_option(metric, NAMED_METRICS):
        raise ValueError(
            f"metric must be one of {', '.join(map(repr, NAMED_METRICS))}, an "
            "objective from sklearn_thresh.metrics such as FBeta(2), or a function "
            f"of y_true and y_pred; got {metric!r}."
        )
    return NAMED_METRICS[str(metric)]


def check_counted(metric: Metric, n_labels: int, user: str) -> Objective:
    """Return the objective for a `user` that keeps counts, and not the rows."""
    objective = check_metric(metric, n_labels)
    if objective._is_opaque:
        raise ValueError(
            f"{user} keeps only counts, which metric={metric!r} cannot be computed "
            "from. Use a named metric, or an Objective that implements from_counts."
        )
    return objective
