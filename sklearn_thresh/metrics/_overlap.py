"""Objectives that measure the overlap of predicted and true labels."""

import math

import numpy as np

from .._core.params import check_number, check_option
from .._core.typing import Array
from ._counts import Counts, ratio
from ._objective import Objective


class Overlap(Objective):
    """A ratio that is undefined where nothing is true or predicted."""

    zero_division: float

    def _check_params(self, n_labels: int) -> None:
        check_option("zero_division", self.zero_division, (0, 1, 0.0, 1.0))
        super()._check_params(n_labels)

    def _ratio(self, shared: Array, size: Array, counts: Counts) -> Array:
        if not self.zero_division:
            return ratio(shared, size)
        # Sums of weights leave traces where a count should be 0.
        return np.where(size > 1e-12 * counts.total, ratio(shared, size), 1.0)


class FBeta(Overlap):
    """The F-score in which recall counts `beta` times as much as precision.

    Parameters
    ----------
    beta : float, default=1.0
        Above 1 favours recall, below 1 precision.
    average : {"micro", "macro", "weighted", "samples", "micro_macro"}, \
default="micro_macro"
        As in :func:`sklearn.metrics.fbeta_score`. "micro_macro" is the mean of the
        first two.
    zero_division : {0, 1}, default=0
        The value of a row or label that is neither true nor predicted anywhere.

    Examples
    --------
    >>> from sklearn_thresh.metrics import FBeta
    >>> FBeta(2, average="micro")([[1, 0], [0, 0]], [[1, 1], [0, 0]])
    0.833...
    """

    def __init__(
        self,
        beta: float = 1.0,
        *,
        average: str = "micro_macro",
        zero_division: float = 0,
    ) -> None:
        self.beta = beta
        self.average = average
        self.zero_division = zero_division

    def _check_params(self, n_labels: int) -> None:
        check_number("beta", self.beta, low=0, high=math.inf, closed="neither")
        super()._check_params(n_labels)

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        factor = float(self.beta) ** 2
        size = factor * counts.positives + counts.predicted
        return self._ratio((1 + factor) * counts.tp, size, counts)


class Jaccard(Overlap):
    """The size of the intersection over the size of the union.

    Parameters
    ----------
    average : {"micro", "macro", "weighted", "samples", "micro_macro"}, \
default="micro_macro"
        As in :func:`sklearn.metrics.jaccard_score`. "micro_macro" is the mean of the
        first two.
    zero_division : {0, 1}, default=0
        The value of a row or label that is neither true nor predicted anywhere.

    Examples
    --------
    >>> from sklearn_thresh.metrics import Jaccard
    >>> Jaccard(average="samples")([[1, 0], [0, 1]], [[1, 1], [0, 1]])
    0.75
    """

    def __init__(
        self, *, average: str = "micro_macro", zero_division: float = 0
    ) -> None:
        self.average = average
        self.zero_division = zero_division

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        return self._ratio(counts.tp, counts.positives + counts.fp, counts)


class SubsetAccuracy(Objective):
    """The share of rows whose label set is exactly right."""

    average = "samples"

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        return 1.0 * (counts.fp + counts.fn == 0)
