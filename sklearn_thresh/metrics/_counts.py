"""The confusion counts from which every metric is computed."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.names import check_row_ids, column_names
from .._core.sparse import segment_reduce, stored_in
from .._core.targets import (
    check_indicator,
    check_sample_weight,
    check_truth,
    refuse_all_unknown,
)
from .._core.truth import Labelled, Truth
from .._core.typing import Array, MatrixLike


class Counts(NamedTuple):
    """Weighted counts: numbers, or arrays that broadcast against each other.

    `total` is the weight of the known cells, which is one number if all are known.
    """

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

    @property
    def negatives(self) -> Any:
        found = self.total - self.positives
        # Rounding must not leave a trace of false rows to a label that has none.
        return found * (found > 1e-10 * self.total)

    def pooled(self) -> "Counts":
        """Add up the counts of all labels."""
        return Counts(
            self.tp.sum(),
            self.predicted.sum(),
            self.positives.sum(),
            self.total.sum() if np.ndim(self.total) else self.total * len(self.tp),
        )

    def take(self, groups: Array) -> "Counts":
        """Return the counts of some labels, or rows."""
        return Counts._make(each[groups] if np.ndim(each) else each for each in self)

    def plus(self, tp: Any, predicted: Any) -> "Counts":
        """Return the counts after selecting more cells."""
        return self._replace(tp=self.tp + tp, predicted=self.predicted + predicted)


def ratio(numerator: Any, denominator: Any) -> Array:
    """Divide counts, giving 0 for 0 / 0."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def label_counts(truth: Labelled, y_pred: sp.csr_array) -> Counts:
    """Count for each label, over its known rows."""
    y_true, y_pred = truth.y, truth.known_only(y_pred)

    def column_sums(matrix: sp.csr_array, values: Array) -> Array:
        if (weights := truth.row_weights(matrix)) is not None:
            values = values * weights
        return np.bincount(matrix.indices, values, matrix.shape[1]).astype(np.float64)

    return Counts(
        column_sums(y_true, stored_in(y_true, y_pred)),
        column_sums(y_pred, y_pred.data),
        truth.positives,
        truth.label_totals,
    )


def row_counts(truth: Labelled, y_pred: sp.csr_array) -> Counts:
    """Count for each row, over its known labels."""
    return Counts(
        segment_reduce(np.add, stored_in(truth.y, y_pred), truth.y.indptr),
        np.diff(truth.known_only(y_pred).indptr),
        np.diff(truth.y.indptr),
        truth.row_totals,
    )


def check_predictions(
    y_true: MatrixLike, y_pred: MatrixLike, sample_weight: MatrixLike
) -> tuple[Truth, sp.csr_array]:
    """Check the arguments of a metric."""
    check_row_ids(y_true=y_true, y_pred=y_pred, sample_weight=sample_weight)
    truth = check_truth(y_true, input_name="y_true")
    guess = check_indicator(y_pred, labels=column_names(y_true), input_name="y_pred")
    return paired_truth(truth, guess, sample_weight), guess


def paired_truth(truth: Truth, y_pred: sp.csr_array, weight: MatrixLike) -> Truth:
    """Return the truth with its weights, if it can judge these predictions."""
    if truth.y.shape != y_pred.shape:
        raise ValueError(
            f"y_true has shape {truth.y.shape} and y_pred has shape {y_pred.shape}; "
            "both must be (n_samples, n_labels)."
        )
    truth = replace(truth, weight=check_sample_weight(weight, truth.n_samples))
    refuse_all_unknown(truth, "y_true")
    return truth
