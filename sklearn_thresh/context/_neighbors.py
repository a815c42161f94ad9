"""Votes of the training rows that resemble a row's scores.

Only their true labels vote. Their errors would be more telling, but a training row's
scores were made from the other rows' labels, and would hand the voter's own back.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.ordering import top_k
from .._core.output import stack_rows
from .._core.sparse import dense_entries, spread, with_data
from .._core.typing import Array
from ._rows import row_maxima, row_sums, unit_rows

_N_NEIGHBORS = 64
_MAX_PROFILE = 64
_BLOCK_CELLS = 2**22


def profiles(chances: sp.csr_array, rarity: Array) -> sp.csr_array:
    """Turn rows of chances into unit vectors, in which weak scores count too."""
    values = np.sqrt(chances.data) * rarity[chances.indices]
    kept = top_k(with_data(chances, values), _MAX_PROFILE)
    return _on_grid(unit_rows(kept, kept.data))


class Voters(NamedTuple):
    """Training rows, found by their scores and by their label sets.

    Attributes
    ----------
    by_scores, by_labels : csr_array of shape (n_labels, n_voters)
        Unit vectors, a column for each voter.
    y : csr_array of shape (n_voters, n_labels)
    weight : ndarray of shape (n_voters,)
    """

    by_scores: sp.csr_array
    by_labels: sp.csr_array
    y: sp.csr_array
    weight: Array

    @classmethod
    def fit(
        cls, queries: sp.csr_array, y: sp.csr_array, weight: Array, rarity: Array
    ) -> "Voters":
        """Index rows by their `profiles` and their true labels."""
        by_labels = _on_grid(unit_rows(y, rarity[y.indices])).T.tocsr()
        return cls(queries.T.tocsr(), by_labels, y.astype(np.float32), weight)

    def poll(
        self, queries: sp.csr_array, barred: sp.csr_array | None
    ) -> tuple[list[sp.csr_array], list[Array]]:
        """Return the labels' shares of several votes, and features of each row.

        `barred` marks the voters that a row may not ask: itself and its group.
        """
        votes, features = [], []
        for index in self.by_scores, self.by_labels:
            blocks = _similarities(queries, index, barred)
            nearest = stack_rows([_nearest(block) for block in blocks])
            cosines, indptr = nearest.data, nearest.indptr
            best = row_maxima(cosines, indptr)
            features += [best, row_sums(cosines, indptr) / _N_NEIGHBORS]
            relative = (cosines / spread(best, indptr)).clip(min=0.02)
            for power in 4, 16:
                ballots = relative**power * self.weight[nearest.indices]
                total = row_sums(ballots, indptr)
                shares = with_data(nearest, ballots / spread(total, indptr))
                votes.append(shares @ self.y)
            features.append(np.log1p(total))
        return votes, features


def _on_grid(vectors: sp.csr_array) -> sp.csr_array:
    """Round unit vectors so that their products are exact, in any order of adding.

    A row then has the same neighbours, whichever rows are predicted with it.
    """
    return with_data(vectors, np.rint(vectors.data * 2048) / 2048)


def _similarities(
    queries: sp.csr_array, index: sp.csr_array, barred: sp.csr_array | None
) -> Iterator[Array]:
    """Yield the product in dense blocks of rows, with 0 for the barred voters."""
    n_queries, n_voters = queries.shape[0], index.shape[1]
    if n_queries <= 8 and barred is None:
        yield (queries @ index).toarray()
        return
    # A dense product is about a hundred times as fast for each term as a sparse one.
    uses = np.bincount(queries.indices, minlength=len(index.indptr) - 1)
    is_common = uses * np.diff(index.indptr) > (n_queries / 200 + 1) * n_voters
    common = index[np.flatnonzero(is_common)].toarray()
    dense = queries[:, np.flatnonzero(is_common)].toarray()
    sparse = with_data(queries, queries.data * ~is_common[queries.indices]).copy()
    sparse.eliminate_zeros()
    step = max(_BLOCK_CELLS // n_voters, 1)
    for start in range(0, n_queries, step):
        rows = slice(start, start + step)
        block = dense[rows] @ common
        if sparse.nnz:
            block += (sparse[rows] @ index).toarray()
        if barred is not None:
            block[barred[rows].nonzero()] = 0
        yield block


def _nearest(similarities: Array) -> sp.csr_array:
    """Keep the highest positive values of each row."""
    n_rows, n_voters = similarities.shape
    width = 8 * _N_NEIGHBORS
    floor = np.full((n_rows, 1), 1e-6, dtype=np.float32)
    if n_voters >= width:
        # The k-th highest of some disjoint sets' maxima is at most the k-th highest.
        sets = similarities[:, : n_voters // width * width].reshape(n_rows, -1, width)
        maxima = np.partition(sets.max(axis=1), -_N_NEIGHBORS, axis=1)
        floor = np.maximum(floor, maxima[:, [-_N_NEIGHBORS]])
    return top_k(dense_entries(similarities, similarities >= floor), _N_NEIGHBORS)
