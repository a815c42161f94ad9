"""The entries of each label or row, counted by bin."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.sparse import entry_blocks, make_csr
from .._core.typing import Array


class Histogram(NamedTuple):
    """The weight of the entries in each (group, bin), and of the true ones."""

    cells: sp.csr_array
    true: Array

    @classmethod
    def of_entries(
        cls,
        groups: Array,
        bins: Array,
        hits: Array,
        weights: Array | None,
        shape: tuple[int, int],
    ) -> "Histogram":
        """Count entries, in memory that is bounded by their number."""
        n_cells = shape[0] * shape[1]
        # Counting into a full table is faster, unless nearly all of it stays empty.
        if n_cells > 8 * len(groups):
            cells = groups.astype(np.intp) * shape[1] + bins
            filled, cells = np.unique(cells, return_inverse=True)
            pairs = np.bincount(2 * cells + hits, weights, 2 * len(filled))
            return cls._of_cells(filled, pairs[::2], pairs[1::2], shape)
        table = np.zeros(2 * n_cells)
        for block in entry_blocks(len(groups)):
            cells = groups[block].astype(np.intp)
            cells *= 2 * shape[1]
            cells += 2 * bins[block] + hits[block]
            np.add.at(table, cells, 1.0 if weights is None else weights[block])
        false, true = table[::2], table[1::2]
        filled = np.flatnonzero(np.logical_or(false, true))
        return cls._of_cells(filled, false[filled], true[filled], shape)

    @classmethod
    def _of_cells(
        cls, filled: Array, false: Array, true: Array, shape: tuple[int, int]
    ) -> "Histogram":
        true = true.astype(np.float64)
        indptr = filled.searchsorted(np.arange(shape[0] + 1) * shape[1])
        return cls(make_csr(false + true, filled % shape[1], indptr, shape[1]), true)

    def without_empty_groups(self) -> tuple[Array, "Histogram"]:
        """Return the groups that have entries, and their histogram."""
        cells = self.cells
        filled = np.flatnonzero(np.diff(cells.indptr))
        indptr = np.append(cells.indptr[filled], cells.nnz)
        cells = make_csr(cells.data, cells.indices, indptr, cells.shape[1])
        return filled, Histogram(cells, self.true)

    def by_bin(self) -> tuple[Array, Array]:
        """Return each bin's weight over all groups, and that of its true entries."""
        bins, n_bins = self.cells.indices, self.cells.shape[1]
        return (
            np.bincount(bins, self.cells.data, n_bins),
            np.bincount(bins, self.true, n_bins),
        )
