"""True labels, some of whose cells may be unknown."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from .sparse import keep_entries, spread, stored_in, with_data
from .typing import Array


class Labelled:
    """Weighted rows with their labels. An unknown cell is neither true nor false.

    `y` stores the cells that are known to be true. `unknown` stores the unknown ones,
    and is None if the truth is complete, which then costs nothing extra.
    """

    y: sp.csr_array
    unknown: sp.csr_array | None
    weight: Array | None

    @property
    def n_samples(self) -> int:
        return self.y.shape[0]

    @property
    def n_labels(self) -> int:
        return self.y.shape[1]

    @property
    def total_weight(self) -> float:
        return float(self.n_samples if self.weight is None else self.weight.sum())

    @cached_property
    def positives(self) -> Array:
        """Weight of each label's true rows."""
        return self._label_weights(self.y)

    @cached_property
    def label_totals(self) -> Array | float:
        """Weight of each label's known rows; one number if all are known."""
        if self.unknown is None:
            return self.total_weight
        totals = self.total_weight - self._label_weights(self.unknown)
        # Rounding must not leave a trace of weight to a label that has none.
        return np.where(totals > 1e-10 * self.total_weight, totals, 0)

    @property
    def row_totals(self) -> Array | int:
        """Number of each row's known labels; one number if all are known."""
        if self.unknown is None:
            return self.n_labels
        return self.n_labels - np.diff(self.unknown.indptr)

    @property
    def judged_weight(self) -> Array:
        """Each row's weight, or 0 if none of its labels is known."""
        weight = np.ones(self.n_samples) if self.weight is None else self.weight
        return weight if self.unknown is None else weight * (self.row_totals > 0)

    @property
    def is_new(self) -> Array:
        """Mask of the labels of which no cell is known."""
        return np.broadcast_to(self.label_totals == 0, self.n_labels)

    def is_known(self, matrix: sp.csr_array) -> Array:
        """Return a mask over `matrix.data` of the cells whose truth is known."""
        if self.unknown is None:
            return np.ones(matrix.nnz, dtype=bool)
        return ~stored_in(matrix, self.unknown)

    def known_only(self, matrix: sp.csr_array) -> sp.csr_array:
        """Return `matrix` without the cells whose truth is unknown."""
        if self.unknown is None:
            return matrix
        return keep_entries(matrix, self.is_known(matrix))

    def row_weights(self, matrix: sp.csr_array) -> Array | None:
        """Return the row's weight for each entry that `matrix` stores."""
        return None if self.weight is None else spread(self.weight, matrix.indptr)

    def entry_weights(self, matrix: sp.csr_array) -> Array | None:
        """Return the row's weight for each stored entry, or 0 if it is unknown."""
        weights = self.row_weights(matrix)
        if self.unknown is None:
            return weights
        return self.is_known(matrix) * (1.0 if weights is None else weights)

    def y_with_nan(self) -> sp.csr_array:
        """Return the labels as a user would give them."""
        if self.unknown is None:
            return self.y
        holes = with_data(self.unknown, np.full(self.unknown.nnz, np.nan, np.float32))
        return self.y.astype(np.float32) + holes

    def truth_at(self, rows: Array | slice) -> "Truth":
        """Return the labels and weights of some rows."""
        unknown, weight = (
            None if each is None else each[rows] for each in (self.unknown, self.weight)
        )
        return Truth(self.y[rows], unknown, weight)

    def _label_weights(self, matrix: sp.csr_array) -> Array:
        sums = np.bincount(matrix.indices, self.row_weights(matrix), self.n_labels)
        return sums.astype(np.float64)


@dataclass(frozen=True, eq=False)
class Truth(Labelled):
    """Checked labels, and the weights of their rows."""

    y: sp.csr_array
    unknown: sp.csr_array | None = None
    weight: Array | None = None

    def of_labels(self, labels: Array) -> "Truth":
        """Return some of the columns, in ascending order."""
        unknown = None if self.unknown is None else self.unknown[:, labels]
        return Truth(self.y[:, labels], unknown, self.weight)
