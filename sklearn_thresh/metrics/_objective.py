"""What a thresholder maximises: a function of counts, and a way to average it."""

from abc import ABC, abstractmethod

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from .._core.typing import Array, MatrixLike
from ._counts import Counts, check_predictions, label_counts, ratio, row_counts

AVERAGES = ("micro", "macro", "weighted", "samples", "micro_macro")


class Objective(BaseEstimator, ABC):
    """A measure of label sets; greater is better.

    The searches rely on one property: a false positive never raises the value.
    """

    average: str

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
        truth, guess, weight = check_predictions(y_true, y_pred, sample_weight)
        self._check_params(truth.shape[1])
        return self._score(truth, guess, weight)

    @property
    def __name__(self) -> str:
        # make_scorer takes its function's name for its own repr.
        return repr(self)

    @abstractmethod
    def _check_params(self, n_labels: int) -> None:
        """Raise a ValueError for a bad parameter."""

    @abstractmethod
    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        """Measure each set of counts; `labels` says whose they are."""

    @property
    def _by_row(self) -> bool:
        return self.average == "samples"

    @property
    def _pooled_share(self) -> float:
        """Weight of the value of all labels' pooled counts."""
        return {"micro": 1.0, "micro_macro": 0.5}.get(self.average, 0.0)

    def _label_shares(self, positives: Array) -> Array:
        """Weight of each label's own value."""
        if self.average == "weighted":
            return ratio(positives, positives.sum())
        return np.full(len(positives), (1 - self._pooled_share) / len(positives))

    def _from_label_counts(self, counts: Counts) -> float:
        value = self._label_shares(counts.positives) @ self._value(counts)
        if self._pooled_share:
            value += self._pooled_share * self._value(counts.pooled())
        return float(value)

    def _score(
        self, y_true: sp.csr_array, y_pred: sp.csr_array, weight: Array | None = None
    ) -> float:
        """Measure indicator matrices that are already checked."""
        if self._by_row:
            values = self._value(row_counts(y_true, y_pred))
            return float(np.average(values, weights=weight))
        return self._from_label_counts(label_counts(y_true, y_pred, weight))
