"""The confusion counts from which every metric is computed."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.names import column_names
from .._core.sparse import segment_reduce, spread, stored_in
from .._core.targets import check_indicator, check_sample_weight
from .._core.typing import Array, MatrixLike


class Counts(NamedTuple):
    """Weighted counts: numbers, or arrays that broadcast against each other."""

    tp: Any
    predicted: Any
    positives: Any
    total: Any

    @property
    def fp(self) -> Any:
        return self.predicted - self.tp

    @property
    def fn(self) -> Any:
        return self.positives - self.tp

    def pooled(self) -> "Counts":
        """Add up the counts of all labels."""
        return Counts(
            self.tp.sum(),
            self.predicted.sum(),
            self.positives.sum(),
            self.total * len(self.tp),
        )


def ratio(numerator: Any, denominator: Any) -> Array:
    """Divide counts, giving 0 for 0 / 0."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def label_counts(
    y_true: sp.csr_array, y_pred: sp.csr_array, weight: Array | None = None
) -> Counts:
    """Count for each label, over the rows."""

    def column_sums(matrix: sp.csr_array, values: Array) -> Array:
        if weight is not None:
            values = values * spread(weight, matrix.indptr)
        return np.bincount(matrix.indices, values, matrix.shape[1]).astype(np.float64)

    return Counts(
        column_sums(y_true, stored_in(y_true, y_pred)),
        column_sums(y_pred, y_pred.data),
        column_sums(y_true, y_true.data),
        y_true.shape[0] if weight is None else weight.sum(),
    )


def row_counts(y_true: sp.csr_array, y_pred: sp.csr_array) -> Counts:
    """Count for each row, over the labels."""
    return Counts(
        segment_reduce(np.add, stored_in(y_true, y_pred), y_true.indptr),
        np.diff(y_pred.indptr),
        np.diff(y_true.indptr),
        y_true.shape[1],
    )


def check_predictions(
    y_true: MatrixLike, y_pred: MatrixLike, sample_weight: MatrixLike
) -> tuple[sp.csr_array, sp.csr_array, Array | None]:
    """Check the arguments of a metric."""
    truth = check_indicator(y_true, input_name="y_true")
    guess = check_indicator(y_pred, labels=column_names(y_true), input_name="y_pred")
    if truth.shape != guess.shape:
        raise ValueError(
            f"y_true has shape {truth.shape} and y_pred has shape {guess.shape}; both "
            "must be (n_samples, n_labels)."
        )
    return truth, guess, check_sample_weight(sample_weight, truth.shape[0])
