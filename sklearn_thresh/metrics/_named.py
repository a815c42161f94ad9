"""The metrics that can be asked for by name."""

from typing import TypeAlias

from .._core.params import is_option
from ._cost import HammingScore
from ._objective import AVERAGES, Objective
from ._overlap import FBeta, Jaccard, SubsetAccuracy

Metric: TypeAlias = str | Objective

NAMED_METRICS: dict[str, Objective] = {
    **{f"f1_{average}": FBeta(average=average) for average in AVERAGES},
    **{f"jaccard_{average}": Jaccard(average=average) for average in AVERAGES},
    "hamming": HammingScore(),
    "subset_accuracy": SubsetAccuracy(),
}


def check_metric(metric: Metric, n_labels: int) -> Objective:
    """Return the objective that a `metric` parameter stands for."""
    if isinstance(metric, Objective):
        metric._check_params(n_labels)
        return metric
    if not is_option(metric, NAMED_METRICS):
        raise ValueError(
            f"metric must be one of {', '.join(map(repr, NAMED_METRICS))}, or an "
            f"objective from sklearn_thresh.metrics such as FBeta(2); got {metric!r}."
        )
    return NAMED_METRICS[metric]
