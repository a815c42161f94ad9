"""The metrics that can be asked for by name."""

import re
from collections.abc import Callable
from typing import TypeAlias

from .._core.params import is_option
from .._core.typing import Array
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


_F_SCORE = re.compile(rf"f(\d+(?:\.\d+)?)_({'|'.join(AVERAGES)})")


def check_metric(metric: Metric, labels: Array | int) -> Objective:
    """Return the objective that a `metric` parameter stands for.

    `labels` are the labels' names, or only their number.
    """
    if isinstance(metric, Objective):
        metric = metric._for_labels(labels)
        by_counts = type(metric).__call__ is Objective.__call__ and metric._is_monotone
        return metric if by_counts or metric._is_opaque else Function(metric)
    if callable(metric) and not isinstance(metric, type):
        return Function(metric)
    if is_option(metric, NAMED_METRICS):
        return NAMED_METRICS[str(metric)]
    if isinstance(metric, str) and (match := _F_SCORE.fullmatch(metric)):
        return FBeta(float(match[1]), average=match[2])._for_labels(labels)
    raise ValueError(
        f"metric must be one of {', '.join(map(repr, NAMED_METRICS))}, another F-score "
        "such as 'f2_samples' or 'f0.5_macro', an objective from "
        f"sklearn_thresh.metrics, or a function of y_true and y_pred; got {metric!r}."
    )


def check_counted(metric: Metric, labels: Array | int, user: str) -> Objective:
    """Return the objective for a `user` that keeps counts, and not the rows."""
    objective = check_metric(metric, labels)
    if objective._is_opaque:
        raise ValueError(
            f"{user} keeps only counts, which metric={metric!r} cannot be computed "
            "from. Use a named metric, or an Objective that implements from_counts."
        )
    return objective
