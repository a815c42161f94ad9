"""Votes of the training rows that resemble a row's scores.

Only their true labels vote. Their errors would be more telling, but a training row's
scores were made from the other rows' labels, and would hand the voter's own back.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.examples import row_blocks
from .._core.sparse import keep_entries, make_csr, spread, with_data
from .._core.typing import Array
from ._rows import product_terms, row_maxima, row_sums, top_entries, unit_rows

_N_NEIGHBORS = 64
_MAX_PROFILE = 64
_BLOCK_CELLS = 2**21
_FEW_ROWS = 8


def profiles(entries: sp.csr_array, chances: Array, rarity: Array) -> sp.csr_array:
    """Turn rows of chances into unit vectors, in which weak scores count too."""
    values = np.cbrt(chances) * rarity[entries.indices]
    kept, indptr = top_entries(values, entries.indptr, _MAX_PROFILE)
    vectors = _on_grid(unit_rows(values[kept], indptr))
    return make_csr(vectors, entries.indices[kept], indptr, entries.shape[1])


class Poll(NamedTuple):
    """Two lists of neighbours for each row: found by scores, then by label sets.

    Attributes
    ----------
    voters, indptr : ndarray
        The neighbours, and the bounds of the lists.
    broad, sharp : ndarray
        Two weightings of each list, which sum to 1.
    features : ndarray of shape (6, n_rows)
        How near the neighbours are.
    """

    voters: Array
    indptr: Array
    broad: Array
    sharp: Array
    features: Array

    def support(self, y: sp.csr_array) -> sp.csr_array:
        """Return every label's votes in both lists together, from 0 to 2."""
        return make_csr(self.sharp, self.voters, self.indptr[::2], y.shape[0]) @ y

    def shares(self, y: sp.csr_array, candidates: sp.csr_array) -> Array:
        """Return the candidates' shares of the vote, for each list and weighting."""
        source, _, target = product_terms(self.voters, self.indptr[::2], y, candidates)
        is_second = spread(np.arange(len(self.indptr) - 1) % 2, self.indptr)
        target += (is_second * candidates.nnz).take(source)
        sums = [
            np.bincount(target, ballots.take(source), 2 * candidates.nnz)
            for ballots in (self.broad, self.sharp)
        ]
        return np.array(sums, dtype=np.float32).reshape(4, candidates.nnz)


class Voters(NamedTuple):
    """Training rows, to be found by their scores and by their label sets.

    Attributes
    ----------
    vectors : csr_array of shape (n_labels, 2 * n_voters)
        Unit vectors in columns: the voters' profiles, and then their label sets.
    y : csr_array of shape (n_voters, n_labels)
    weight : ndarray of shape (n_voters,)
    """

    vectors: sp.csr_array
    y: sp.csr_array
    weight: Array

    @classmethod
    def fit(
        cls, queries: sp.csr_array, y: sp.csr_array, weight: Array, rarity: Array
    ) -> "Voters":
        """Index rows by their `profiles` and their true labels."""
        label_sets = with_data(y, _on_grid(unit_rows(rarity[y.indices], y.indptr)))
        vectors = sp.vstack([queries, label_sets], format="csr").T.tocsr()
        return cls(vectors, y.astype(np.float32), weight)

    def poll(self, queries: sp.csr_array, barred: sp.csr_array | None) -> Poll:
        """Find the neighbours; `barred` marks a row itself and its group as unfit."""
        found = [_nearest(block) for block in self._similarities(queries, barred)]
        voters, cosines, counts = map(np.concatenate, zip(*found, strict=True))
        indptr = np.append(0, counts.cumsum())
        best = row_maxima(cosines, indptr)
        relative = np.maximum(cosines / spread(best, indptr), 0.02)
        weightings = []
        for power in 4, 16:
            ballots = relative**power * self.weight[voters]
            total = row_sums(ballots, indptr)
            weightings.append(ballots / spread(total, indptr))
        of_list = [best, row_sums(cosines, indptr) / _N_NEIGHBORS, np.log1p(total)]
        features = np.reshape(of_list, (3, -1, 2)).swapaxes(1, 2).reshape(6, -1)
        broad, sharp = weightings
        return Poll(voters, indptr, broad, sharp, features)

    def _similarities(
        self, queries: sp.csr_array, barred: sp.csr_array | None
    ) -> Iterator[Array]:
        """Yield the cosines for blocks of rows, with a row for each list."""
        n_queries, n_voters = queries.shape[0], len(self.weight)
        if n_queries <= _FEW_ROWS and barred is None:
            yield _dense_product(queries, self.vectors).reshape(-1, n_voters)
            return
        # Each term of a dense product is some hundred times as fast as a sparse one.
        uses = np.bincount(queries.indices, minlength=queries.shape[1])
        n_terms = uses * np.diff(self.vectors.indptr)
        is_common = n_terms > (n_queries / 150 + 1) * n_voters
        labels = np.flatnonzero(is_common)
        common, dense = self.vectors[labels].toarray(), queries[:, labels].toarray()
        sparse = keep_entries(queries, ~is_common[queries.indices])
        for rows in row_blocks(n_queries, n_voters, _BLOCK_CELLS):
            block = dense[rows] @ common
            if sparse.nnz:
                block += _dense_product(sparse[rows], self.vectors)
            block = block.reshape(-1, 2, n_voters)
            if barred is not None:
                row, voter = barred[rows].nonzero()
                block[row, :, voter] = 0
            yield block.reshape(-1, n_voters)


def _on_grid(values: Array) -> Array:
    """Round unit vectors so that their products are exact, in any order of adding.

    A row then has the same neighbours, whichever rows are predicted with it.
    """
    return np.rint(values * 2048) / 2048


def _dense_product(left: sp.csr_array, right: sp.csr_array) -> Array:
    """Lay all terms side by side and let `toarray` add them: faster than ``@``."""
    terms = right[left.indices]
    terms.data *= spread(left.data, terms.indptr)
    indptr = terms.indptr[left.indptr]
    return make_csr(terms.data, terms.indices, indptr, right.shape[1]).toarray()


def _nearest(cosines: Array) -> tuple[Array, Array, Array]:
    """Return the columns, values and counts of each row's highest positive values."""
    n_rows, n_voters = cosines.shape
    width = 8 * _N_NEIGHBORS
    floor = np.full((n_rows, 1), 1e-6, dtype=np.float32)
    if n_voters >= width:
        # The k-th highest of some disjoint sets' maxima is at most the k-th highest.
        sets = cosines[:, : n_voters // width * width].reshape(n_rows, -1, width)
        maxima = np.partition(sets.max(axis=1), -_N_NEIGHBORS, axis=1)
        floor = np.maximum(floor, maxima[:, [-_N_NEIGHBORS]])
    cells = np.flatnonzero(cosines >= floor)
    values = cosines.ravel()[cells]
    bounds = cells.searchsorted(np.arange(n_rows + 1) * n_voters)
    kept, indptr = top_entries(values, bounds, _N_NEIGHBORS)
    return cells[kept] % n_voters, values[kept], np.diff(indptr)
