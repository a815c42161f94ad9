"""Objectives that put a cost on each mistake."""

import numpy as np
from numpy.typing import ArrayLike

from .._core.params import check_vector
from .._core.typing import Array
from ._counts import Counts, ratio
from ._objective import Objective


class Cost(Objective):
    """Minus the mean cost of a decision, over all rows and labels.

    Parameters
    ----------
    false_positive : float or array-like of shape (n_labels,), default=1.0
        Cost of predicting a label that does not apply.
    false_negative : float or array-like of shape (n_labels,), default=1.0
        Cost of missing a label that applies.

    Examples
    --------
    >>> from sklearn_thresh.metrics import Cost
    >>> Cost(false_negative=[10, 2])([[1, 1], [0, 1]], [[0, 1], [0, 0]])
    -3.0
    """

    def __init__(
        self, false_positive: ArrayLike = 1.0, false_negative: ArrayLike = 1.0
    ) -> None:
        self.false_positive = false_positive
        self.false_negative = false_negative

    def _check_params(self, n_labels: int) -> None:
        for name in ("false_positive", "false_negative"):
            costs = check_vector(name, getattr(self, name), n_labels, "label")
            bad = costs[(costs < 0) | np.isinf(costs)]
            if len(bad):
                raise ValueError(f"{name} must be finite and >= 0; got {bad[0]:g}.")

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        fp_cost, fn_cost = (
            cost[labels] if cost.ndim else cost
            for cost in map(np.asarray, (self.false_positive, self.false_negative))
        )
        return -ratio(fp_cost * counts.fp + fn_cost * counts.fn, counts.total)

    def _label_shares(self, positives: Array, totals: Array | float) -> Array:
        # Every known cell counts alike, however few its label has.
        totals = np.broadcast_to(totals, len(positives))
        return ratio(totals, totals.sum())


class HammingScore(Cost):
    """One minus the Hamming loss."""

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        return 1 + super()._value(counts, labels)
