"""Objectives that maximise one rate while another meets a target."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._core.params import check_number, check_option, check_vector
from .._core.truth import Labelled
from .._core.typing import Array
from ._counts import Counts, label_counts, ratio, row_counts
from ._objective import Objective

# Sums of weights carry rounding error, and 9 of 10 must meet a target of 0.9.
SLACK = 1e-9
# Raising a rate by 0.01 typically costs about 5% of the other.
_EXCHANGE_RATE = 5


class UnmetTargetWarning(UserWarning):
    """Some labels cannot reach their target, and are listed in `unmet_labels_`."""


class Constrained(Objective, ABC):
    """One rate, maximised where another reaches a target."""

    confidence: float | str | None
    # The rate that has the target, whose parameter is "min_" and this name.
    _rate: ClassVar[str]
    _averages: ClassVar[tuple[str, ...]] = "micro", "macro", "samples"
    _is_lenient = False

    @abstractmethod
    def _fractions(self, counts: Counts) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
        """Return the rate to maximise and the rate with the target, as fractions."""

    @property
    def _level(self) -> Any:
        """The target: a number, or one for each label."""
        return getattr(self, f"min_{self._rate}")

    @property
    def _is_pooled(self) -> bool:
        """Whether one target holds for all labels together."""
        return self.average != "macro"

    @property
    def _is_opaque(self) -> bool:  # type: ignore[override]
        # A target on a mean over rows is not a mean of the rows' own values.
        return self._by_row

    @property
    def _is_smooth(self) -> bool:
        return False

    def _check_params(self, n_labels: int) -> None:
        name, target = f"min_{self._rate}", self._level
        if np.ndim(target) and self.average != "macro":
            raise ValueError(f"A {name} for each label needs average='macro'.")
        if np.ndim(target):
            target = check_vector(name, target, n_labels, "label")
        for each in np.unique(target).tolist() if np.ndim(target) else [target]:
            check_number(name, each, low=0, high=1, closed="right")
        check_option("average", self.average, self._averages)
        levels = [None, "expected"] if self._rate == "recall" else [None]
        check_number(
            "confidence", self.confidence, low=0, high=1, closed="neither", also=levels
        )
        if self.confidence == "expected" and not self._by_row:
            raise ValueError(
                "confidence='expected' needs average='samples'. For "
                f"average={self.average!r}, give a probability such as 0.9."
            )

    def _lenient(self) -> Self:
        """Return a copy for held-out rows, on which a near miss costs little.

        A cut that is tuned to the target misses it on half of all new samples. Judged
        strictly, it would lose to predicting nothing.
        """
        lenient = copy(self)
        lenient._is_lenient = True
        return lenient

    def _targets(self) -> list[tuple[Array | slice, Any]]:
        return [(slice(None), self)]

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        reward, (good, trials) = self._fractions(counts)
        return self._reward_or_shortfall(
            ratio(*reward), self._rate_of(good, trials), labels
        )

    def _rate_of(self, good: Any, trials: Any) -> Array:
        # Without trials nothing was wrong, but nothing was recalled either.
        if self._rate == "recall":
            return ratio(good, trials)
        return 1 - ratio(trials - good, trials)

    def _reward_or_shortfall(
        self, reward: Array, reached: Array, labels: Array | slice = slice(None)
    ) -> Array:
        target = np.asarray(self._level)
        shortfall = reached - (target[labels] if target.ndim else target)
        if self._is_lenient:
            return reward + _EXCHANGE_RATE * np.minimum(shortfall, 0) * (reward + 0.01)
        return np.where(shortfall >= -SLACK, reward, shortfall)

    def _totals(self, truth: Labelled, y_pred: sp.csr_array) -> Array:
        """Return `_fractions` for all cells; over rows, the rates' sum and weight."""
        if not self._by_row:
            return np.array(self._fractions(label_counts(truth, y_pred).pooled()))
        weight = truth.judged_weight
        return np.array(
            [
                [weight @ ratio(good, trials), weight @ (trials > 0)]
                for good, trials in self._fractions(row_counts(truth, y_pred))
            ]
        )

    def _of_totals(self, totals: Array) -> Array:
        reward, constrained = totals
        return self._reward_or_shortfall(ratio(*reward), self._rate_of(*constrained))

    def _score(self, truth: Labelled, y_pred: sp.csr_array) -> float:
        if self._by_row:
            return float(self._of_totals(self._totals(truth, y_pred)))
        return super()._score(truth, y_pred)


def needs_certificate(objective: object) -> TypeGuard[Any]:
    """Tell whether `objective` has a target that must hold with some confidence."""
    return isinstance(objective, Objective) and asks_confidence(objective)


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
    precision, as a negative number. `fit` refuses a pooled target that cannot be
    reached. A label that cannot reach its own is never predicted, and is listed in
    `unmet_labels_`. See :ref:`targets`.

    Parameters
    ----------
    min_precision : float or array-like of shape (n_labels,)
        The target, in (0, 1]. Under "macro" each label may have its own.
    average : {"micro", "macro", "samples"}, default="micro"
        Whether the target is for all labels pooled, for each label, or for the mean
        over the rows that get any label.
    confidence : float, default=None
        If given, the probability with which the target holds on new rows from the
        same source, for each label under "macro". Without it, a pooled target holds on
        new rows on average, and a label's own holds on the training rows.

    Examples
    --------
    >>> from sklearn_thresh.metrics import RecallAtPrecision
    >>> RecallAtPrecision(0.9)([[1, 1], [0, 0]], [[1, 0], [0, 0]])
    0.5
    >>> RecallAtPrecision(0.9)([[1, 1], [0, 0]], [[1, 0], [1, 0]])
    -0.4
    """

    _rate = "precision"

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

    def _fractions(self, counts: Counts) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
        return (counts.tp, counts.positives), (counts.tp, counts.predicted)


class PrecisionAtRecall(Constrained):
    """The highest precision at which recall reaches a target.

    The value is the precision if the target is met, and otherwise the shortfall in
    recall, as a negative number. `fit` refuses a pooled target that cannot be reached,
    as when many true labels were not scored. A label that cannot reach its own comes as
    near as it can, and is listed in `unmet_labels_`. See :ref:`targets`.

    Parameters
    ----------
    min_recall : float or array-like of shape (n_labels,)
        The target, in (0, 1]. Under "macro" each label may have its own.
    average : {"micro", "macro", "samples"}, default="micro"
        Whether the target is for all labels pooled, for each label, or for the mean
        over the rows that have any true label.
    confidence : float or "expected", default=None
        If given, the probability with which the target holds on new rows from the
        same source, for each label under "macro". Under "samples", "expected"
        guarantees a new row's recall in expectation. Without it, a pooled target holds
        on new rows on average, and a label's own holds on the training rows.

    Examples
    --------
    >>> from sklearn_thresh.metrics import PrecisionAtRecall
    >>> PrecisionAtRecall(0.5)([[1, 1], [0, 0]], [[1, 0], [1, 0]])
    0.5
    """

    _rate = "recall"

    def __init__(
        self,
        min_recall: ArrayLike,
        *,
        average: str = "micro",
        confidence: float | str | None = None,
    ) -> None:
        self.min_recall = min_recall
        self.average = average
        self.confidence = confidence

    def _fractions(self, counts: Counts) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
        return (counts.tp, counts.predicted), (counts.tp, counts.positives)


class RecallAtSpecificity(Constrained):
    """The highest recall at which specificity reaches a target.

    Specificity is the share of false labels that are not predicted, or one minus the
    false positive rate. The value is the recall if the target is met, and otherwise the
    shortfall in specificity, as a negative number. See :ref:`targets`.

    Parameters
    ----------
    min_specificity : float or array-like of shape (n_labels,)
        The target, in (0, 1]. Under "macro" each label may have its own.
    average : {"micro", "macro"}, default="micro"
        Whether the target is for all labels pooled, or for each label.
    confidence : float, default=None
        If given, the probability with which the target holds on new rows from the
        same source, for each label under "macro".

    Examples
    --------
    >>> from sklearn_thresh.metrics import RecallAtSpecificity
    >>> RecallAtSpecificity(0.5)([[1, 1], [0, 0]], [[1, 0], [1, 0]])
    0.5
    >>> RecallAtSpecificity(0.75)([[1, 1], [0, 0]], [[1, 0], [1, 0]])
    -0.25
    """

    _rate = "specificity"
    _averages = "micro", "macro"

    def __init__(
        self,
        min_specificity: ArrayLike,
        *,
        average: str = "micro",
        confidence: float | None = None,
    ) -> None:
        self.min_specificity = min_specificity
        self.average = average
        self.confidence = confidence

    def _fractions(self, counts: Counts) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
        negatives = counts.negatives
        return (counts.tp, counts.positives), (negatives - counts.fp, negatives)
