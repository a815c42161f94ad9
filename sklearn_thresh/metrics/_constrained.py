"""Objectives that maximise precision or recall while the other meets a target."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self, TypeGuard

import numpy as np

from .._core.params import check_number, check_option
from .._core.typing import Array
from ._counts import Counts, ratio
from ._objective import Objective

# Sums of weights carry rounding error, and 9 of 10 must meet a target of 0.9.
_SLACK = 1e-9
# Raising a rate by 0.01 typically costs about 5% of the other.
_EXCHANGE_RATE = 5


class UnmetTargetWarning(UserWarning):
    """A precision or recall target could not be met on the training rows."""


class Constrained(Objective, ABC):
    """One rate, maximised where another reaches a target."""

    confidence: float | None
    _is_lenient = False

    @property
    @abstractmethod
    def _target(self) -> tuple[str, float]:
        """The name and value of the parameter that holds the target."""

    def _check_params(self, n_labels: int) -> None:
        check_number(*self._target, low=0, high=1, closed="right")
        check_option("average", self.average, ("micro", "macro"))
        check_number(
            "confidence", self.confidence, low=0, high=1, closed="neither", also=[None]
        )

    def _lenient(self) -> Self:
        """Return a copy for held-out rows, on which a near miss costs little.

        A cut that is tuned to the target misses it on half of all new samples. Judged
        strictly, it would lose to predicting nothing.
        """
        lenient = copy(self)
        lenient._is_lenient = True
        return lenient

    def _reward_or_shortfall(self, reward: Array, reached: Array) -> Array:
        shortfall = reached - self._target[1]
        if self._is_lenient:
            return reward + _EXCHANGE_RATE * np.minimum(shortfall, 0) * (reward + 0.01)
        return np.where(shortfall >= -_SLACK, reward, shortfall)


def needs_certificate(objective: object) -> TypeGuard[Constrained]:
    """Tell whether `objective` has a target that must hold with some confidence."""
    return isinstance(objective, Constrained) and objective.confidence is not None


class RecallAtPrecision(Constrained):
    """The highest recall at which precision reaches a target.

    The value is the recall if the target is met, and otherwise the shortfall in
    precision, as a negative number. Where no cut meets the target nothing is
    predicted: `fit` warns, and lists the labels in `unmet_labels_`.

    Parameters
    ----------
    min_precision : float
        The target, in (0, 1].
    average : {"micro", "macro"}, default="micro"
        Whether the target is for all labels pooled, or for each label.
    confidence : float, default=None
        If given, the probability with which the target holds on new rows from the
        same source, for each label under "macro". By default it is met on the
        training rows only, and so is missed on new ones about half the time.

    Examples
    --------
    >>> from sklearn_thresh.metrics import RecallAtPrecision
    >>> RecallAtPrecision(0.9)([[1, 1], [0, 0]], [[1, 0], [0, 0]])
    0.5
    >>> RecallAtPrecision(0.9)([[1, 1], [0, 0]], [[1, 0], [1, 0]])
    -0.4
    """

    def __init__(
        self,
        min_precision: float,
        *,
        average: str = "micro",
        confidence: float | None = None,
    ) -> None:
        self.min_precision = min_precision
        self.average = average
        self.confidence = confidence

    @property
    def _target(self) -> tuple[str, float]:
        return "min_precision", self.min_precision

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        precision = 1 - ratio(counts.fp, counts.predicted)
        return self._reward_or_shortfall(ratio(counts.tp, counts.positives), precision)


class PrecisionAtRecall(Constrained):
    """The highest precision at which recall reaches a target.

    The value is the precision if the target is met, and otherwise the shortfall in
    recall, as a negative number. Where no cut meets the target, because true labels
    were not scored, the cut comes as near as it can: `fit` warns, and lists the
    labels in `unmet_labels_`.

    Parameters
    ----------
    min_recall : float
        The target, in (0, 1].
    average : {"micro", "macro"}, default="micro"
        Whether the target is for all labels pooled, or for each label.
    confidence : float, default=None
        If given, the probability with which the target holds on new rows from the
        same source, for each label under "macro". By default it is met on the
        training rows only, and so is missed on new ones about half the time.

    Examples
    --------
    >>> from sklearn_thresh.metrics import PrecisionAtRecall
    >>> PrecisionAtRecall(0.5)([[1, 1], [0, 0]], [[1, 0], [1, 0]])
    0.5
    """

    def __init__(
        self,
        min_recall: float,
        *,
        average: str = "micro",
        confidence: float | None = None,
    ) -> None:
        self.min_recall = min_recall
        self.average = average
        self.confidence = confidence

    @property
    def _target(self) -> tuple[str, float]:
        return "min_recall", self.min_recall

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        return self._reward_or_shortfall(
            ratio(counts.tp, counts.predicted), ratio(counts.tp, counts.positives)
        )
