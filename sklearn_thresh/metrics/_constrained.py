"""Objectives that maximise precision or recall while the other meets a target."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._core.params import check_number, check_option, check_vector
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
    def _target(self) -> tuple[str, Any]:
        """The name and value of the parameter that holds the target."""

    def _check_params(self, n_labels: int) -> None:
        name, target = self._target
        if np.ndim(target) and self.average != "macro":
            raise ValueError(f"A {name} for each label needs average='macro'.")
        if np.ndim(target):
            target = check_vector(name, target, n_labels, "label")
        for each in np.unique(target).tolist() if np.ndim(target) else [target]:
            check_number(name, each, low=0, high=1, closed="right")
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

    def _reward_or_shortfall(
        self, reward: Array, reached: Array, labels: Array | slice
    ) -> Array:
        target = np.asarray(self._target[1])
        shortfall = reached - (target[labels] if target.ndim else target)
        if self._is_lenient:
            return reward + _EXCHANGE_RATE * np.minimum(shortfall, 0) * (reward + 0.01)
        return np.where(shortfall >= -_SLACK, reward, shortfall)


def needs_certificate(objective: object) -> TypeGuard[Constrained]:
    """Tell whether `objective` has a target that must hold with some confidence."""
    return isinstance(objective, Constrained) and objective.confidence is not None


def asks_confidence(value: Any) -> bool:
    """Tell whether an estimator, or anything among its parameters, has a confidence."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(asks_confidence, value))
    if not isinstance(value, BaseEstimator):
        return False
    params = value.get_params(deep=False)
    return params.get("confidence") is not None or asks_confidence(params)


class RecallAtPrecision(Constrained):
    """The highest recall at which precision reaches a target.

    The value is the recall if the target is met, and otherwise the shortfall in
    precision, as a negative number. Where no cut meets the target nothing is
    predicted: `fit` warns, and lists the labels in `unmet_labels_`.

    Parameters
    ----------
    min_precision : float or array-like of shape (n_labels,)
        The target, in (0, 1]. Under "macro" each label may have its own.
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
        min_precision: ArrayLike,
        *,
        average: str = "micro",
        confidence: float | None = None,
    ) -> None:
        self.min_precision = min_precision
        self.average = average
        self.confidence = confidence

    @property
    def _target(self) -> tuple[str, Any]:
        return "min_precision", self.min_precision

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        precision = 1 - ratio(counts.fp, counts.predicted)
        return self._reward_or_shortfall(
            ratio(counts.tp, counts.positives), precision, labels
        )


class PrecisionAtRecall(Constrained):
    """The highest precision at which recall reaches a target.

    The value is the precision if the target is met, and otherwise the shortfall in
    recall, as a negative number. Where no cut meets the target, because true labels
    were not scored, the cut comes as near as it can: `fit` warns, and lists the
    labels in `unmet_labels_`.

    Parameters
    ----------
    min_recall : float or array-like of shape (n_labels,)
        The target, in (0, 1]. Under "macro" each label may have its own.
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
        min_recall: ArrayLike,
        *,
        average: str = "micro",
        confidence: float | None = None,
    ) -> None:
        self.min_recall = min_recall
        self.average = average
        self.confidence = confidence

    @property
    def _target(self) -> tuple[str, Any]:
        return "min_recall", self.min_recall

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        return self._reward_or_shortfall(
            ratio(counts.tp, counts.predicted),
            ratio(counts.tp, counts.positives),
            labels,
        )
