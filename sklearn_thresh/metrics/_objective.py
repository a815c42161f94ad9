"""What a thresholder maximises: a function of counts, and a way to average it."""

from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from .._core.params import check_option
from .._core.stored import Stored
from .._core.truth import Labelled
from .._core.typing import Array, MatrixLike
from ._counts import Counts, check_predictions, label_counts, ratio, row_counts

AVERAGES = ("micro", "macro", "weighted", "samples", "micro_macro")


class Objective(Stored, BaseEstimator):
    """Base class of the measures of label sets; greater is better.

    A subclass implements `from_counts` and sets `average`. It then gets the searches of
    the built-in metrics, provided that a hit never lowers its value and a false
    positive never raises it. A subclass that breaks this, or that overrides `__call__`
    instead, is searched on a grid, which is not exact. See :ref:`own_metric`.

    Attributes
    ----------
    average : {"micro", "macro", "weighted", "samples", "micro_macro"}
        Whose counts are measured: all cells', each label's or each row's. By default
        "macro".

    Examples
    --------
    >>> from sklearn_thresh.metrics import Objective
    >>> class Informedness(Objective):
    ...     def from_counts(self, tp, fp, fn, tn):
    ...         return tp / (tp + fn) - fp / (fp + tn)
    >>> Informedness()([[1, 1], [0, 0], [0, 0]], [[1, 1], [1, 0], [0, 0]])
    0.75
    """

    average = "macro"

    # Whether the value can only be had from whole matrices, and not from counts.
    _is_opaque = False

    def __call__(
        self,
        y_true: MatrixLike,
        y_pred: MatrixLike,
        *,
        sample_weight: MatrixLike = None,
    ) -> float:
        """Measure predicted label sets against the true ones.

        Parameters
        ----------
        y_true, y_pred : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Indicator matrices.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.

        Returns
        -------
        float
            Greater is better.
        """
        truth, guess = check_predictions(y_true, y_pred, sample_weight)
        self._check_params(truth.n_labels)
        return self._score(truth, guess)

    @property
    def __name__(self) -> str:
        # make_scorer takes its function's name for its own repr.
        return repr(self)

    def from_counts(self, tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
        """Measure many tables of counts at once.

        Parameters
        ----------
        tp, fp, fn, tn : ndarray of one shape
            True and false positives, and false and true negatives. They may be weighted
            or expected, and so need not be whole numbers.

        Returns
        -------
        ndarray
            The value of each table. Where that is not finite, it counts as 0.
        """
        if type(self)._value is Objective._value:
            raise ValueError(f"{self!r} must implement from_counts or __call__.")
        return self._value(Counts(tp, tp + fp, tp + fn, tp + fp + fn + tn))

    def _for_labels(self, labels: Array | int) -> Self:
        """Return the objective, checked against the labels' names or their number."""
        self._check_params(len(labels) if isinstance(labels, np.ndarray) else labels)
        return self

    def _check_params(self, n_labels: int) -> None:
        """Raise a ValueError for a bad parameter."""
        check_option("average", self.average, AVERAGES)

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        """Measure each set of counts; `labels` says whose they are."""
        tn = counts.total - counts.predicted - counts.fn
        table = np.array(
            np.broadcast_arrays(counts.tp, counts.fp, counts.fn, tn), float
        )
        # Rounding leaves traces of either sign where a count should be 0.
        table[table < 1e-12 * counts.total] = 0
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.nan_to_num(self.from_counts(*table), posinf=0, neginf=0)

    @property
    def _is_monotone(self) -> bool:
        """Whether hits help and false positives hurt, on some small tables."""
        if type(self)._value is not Objective._value:
            return True
        tp, fp = np.indices((7, 21))
        values = self._value(Counts(tp, tp + fp, 6, 26))
        rises = np.diff(values, axis=0).min(), -np.diff(values, axis=1).max()
        return bool(min(rises) > -1e-12)

    @property
    def _is_smooth(self) -> bool:
        """Whether the value has no step or kink, so that its slopes can guide a cut.

        One that has, such as a user's own constraint, must be searched for exactly.
        """
        if self._is_opaque or type(self)._value is not Objective._value:
            return not self._is_opaque
        # Steps this fine change a smooth function's slope by a few percent at most.
        tp, fp = np.meshgrid(np.linspace(100, 999, 150), np.geomspace(1, 8990, 150))
        values = self._value(Counts(tp, tp + fp, 1000, 10_000))
        for steps in np.diff(values, axis=0), np.diff(values, axis=1).T:
            size = np.abs(steps[1:]) + np.abs(steps[:-1])
            if (np.abs(np.diff(steps, axis=0)) > 0.2 * size + 1e-9).any():
                return False
        return True

    def _lenient(self) -> Self:
        """Return the objective by which to compare models on held-out rows."""
        return self

    def _targets(self) -> list[tuple[Array | slice, Any]]:
        """List the targets that must be met, each with the labels that it is for."""
        return []

    @property
    def _by_row(self) -> bool:
        return self.average == "samples"

    @property
    def _pooled_share(self) -> float:
        """Weight of the value of all labels' pooled counts."""
        return {"micro": 1.0, "micro_macro": 0.5}.get(self.average, 0.0)

    def _label_shares(self, positives: Array, totals: Array | float) -> Array:
        """Weight of each label's own value. A label without known cells has none."""
        if self.average == "weighted":
            return ratio(positives, positives.sum())
        is_judged = np.broadcast_to(totals > 0, len(positives))
        return is_judged * ratio(1 - self._pooled_share, is_judged.sum())

    def _from_label_counts(self, counts: Counts) -> float:
        value = self._label_shares(counts.positives, counts.total) @ self._value(counts)
        if self._pooled_share:
            value += self._pooled_share * self._value(counts.pooled())
        return float(value)

    def _score(self, truth: Labelled, y_pred: sp.csr_array) -> float:
        """Measure an indicator matrix that is already checked."""
        if self._by_row:
            values = self._value(row_counts(truth, y_pred))
            return float(np.average(values, weights=truth.judged_weight))
        return self._from_label_counts(label_counts(truth, y_pred))
