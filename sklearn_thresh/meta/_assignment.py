"""Choosing for each label among several methods, by their held-out predictions."""

import numpy as np
import scipy.sparse as sp

from .._core.output import stack_rows
from .._core.sparse import segment_ids, stored_in
from .._core.training import TrainingSet
from .._core.typing import Array
from .._description import mix
from .._search import coordinate_ascent
from ..metrics import Counts, FBeta, Objective, label_counts, row_counts
from ..model_selection import Fold


class Comparison:
    """What each method predicted for each fold's held-out rows.

    Attributes
    ----------
    label_values : ndarray of shape (n_methods, n_labels)
        The objective's value for each label alone, averaged over the folds.
    """

    def __init__(
        self,
        predictions: list[list[sp.csr_array]],
        data: TrainingSet,
        folds: list[Fold],
        objective: Objective,
    ) -> None:
        is_pooled = getattr(objective, "_is_pooled", False)
        self.objective = objective._lenient() if is_pooled else objective
        self.rows = data.take(np.concatenate([test for _, test in folds]))
        self.stacked = [self.rows.known_only(stack_rows(each)) for each in predictions]
        self.counts = [label_counts(self.rows, each) for each in self.stacked]
        self.label_values = np.zeros((len(predictions), data.n_labels))
        # A function has no value for one label, so F1 proposes the moves.
        of_label = FBeta() if objective._is_opaque else objective
        for (_, test), answers in zip(
            folds, zip(*predictions, strict=True), strict=True
        ):
            rows = data.take(test)
            for values, answer in zip(self.label_values, answers, strict=True):
                counts = label_counts(rows, answer)
                values += of_label._value(counts) / len(folds)

    def best_assignments(self) -> Array:
        """Start from the best single method, and move labels while that gains.

        Where the objective is a sum over labels, the first round finds its maximum.
        """
        n_methods, n_labels = self.label_values.shape
        uniform = [np.full(n_labels, method) for method in range(n_methods)]
        start = max(uniform, key=self._value)
        if getattr(self.objective, "_is_pooled", False):
            # Labels would be traded until the pooled target held by luck.
            return start
        return coordinate_ascent(start, self._best_moves, self._value)

    def _best_moves(self, assignments: Array) -> tuple[Array, Array]:
        find_gains = self._row_gains if self.objective._by_row else self._label_gains
        gains = find_gains(assignments)
        return gains.argmax(axis=0), gains.max(axis=0)

    def _value(self, assignments: Array) -> float:
        objective, rows = self.objective, self.rows
        if objective._by_row or objective._is_opaque:
            return objective._score(rows, mix(self.stacked, assignments))
        own = _chosen(self.label_values, assignments)
        value = objective._label_shares(rows.positives, rows.label_totals) @ own
        if objective._pooled_share:
            pooled = self._mixed_counts(assignments).pooled()
            value += objective._pooled_share * objective._value(pooled)
        return float(value)

    def _mixed_counts(self, assignments: Array) -> Counts:
        return self.counts[0]._replace(
            tp=_chosen([each.tp for each in self.counts], assignments),
            predicted=_chosen([each.predicted for each in self.counts], assignments),
        )

    def _label_gains(self, assignments: Array) -> Array:
        """Return the gain of moving each label, alone, to each method."""
        objective = self.objective
        gains = self.label_values - _chosen(self.label_values, assignments)
        gains *= objective._label_shares(self.rows.positives, self.rows.label_totals)
        if objective._pooled_share:
            now = self._mixed_counts(assignments)
            pooled = now.pooled()
            for gain, other in zip(gains, self.counts, strict=True):
                moved = pooled._replace(
                    tp=pooled.tp + other.tp - now.tp,
                    predicted=pooled.predicted + other.predicted - now.predicted,
                )
                change = objective._value(moved) - objective._value(pooled)
                gain += objective._pooled_share * change
        return gains

    def _row_gains(self, assignments: Array) -> Array:
        """Return the same for an objective that averages over rows."""
        y, value = self.rows.y, self.objective._value
        now = mix(self.stacked, assignments)
        counts = row_counts(self.rows, now)
        gains = np.zeros_like(self.label_values)
        for gain, other in zip(gains, self.stacked, strict=True):
            flips = other - now
            rows = segment_ids(flips.indptr)
            before = counts.take(rows)
            after = before.plus(flips.data * stored_in(flips, y), flips.data)
            change = value(after) - value(before)
            if self.rows.weight is not None:
                change *= self.rows.weight[rows]
            gain += np.bincount(flips.indices, change, y.shape[1])
        return gains / self.rows.total_weight


def _chosen(by_method: Array | list[Array], assignments: Array) -> Array:
    return np.asarray(by_method)[assignments, np.arange(len(assignments))]
