"""The cells that get a probability, and what the blocks of evidence say of them."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._core.ordering import segment_ranks
from .._core.sparse import keep_entries, row_maxima, row_sums, spread, with_data
from .._core.truth import Labelled
from .._core.typing import Array, MatrixLike

# In longer rows, a sort ranks the values sooner than comparing all pairs does.
_SHORT_ROW = 400
# Lower probabilities of unknown cells count as 0, which keeps the tables sparse.
_LEAST_GUESS = 0.01


class Candidates(NamedTuple):
    """Some labels of each row, described by named columns.

    Attributes
    ----------
    cells : csr_array of shape (n_samples, n_labels)
        Its entries are the candidates; its values put those of a row in order.
    columns : dict of ndarray of shape (cells.nnz,)
        The evidence so far. Each block reads some columns, and adds its own.
    groups : ndarray of shape (n_samples,) or None
        In training, each row's group, which must not count as evidence for it.
    """

    cells: sp.csr_array
    columns: dict[str, Array]
    groups: Array | None = None


def to_probabilities(log_odds: Array) -> Array:
    """Keep clear of the 0 and 1 to which single precision would round."""
    return expit(np.minimum(np.maximum(log_odds, -16), 16))


def expected_labels(truth: Labelled, log_odds: sp.csr_array) -> sp.csr_array:
    """Return the true labels, and a probability for the unknown cells that have one.

    In the tables of evidence, a 0 there would speak against the label.
    """
    if truth.unknown is None:
        return truth.y
    guesses = with_data(log_odds, to_probabilities(log_odds.data).astype(np.float32))
    is_kept = ~truth.is_known(guesses) & (guesses.data >= _LEAST_GUESS)
    return truth.y.astype(np.float32) + keep_entries(guesses, is_kept)


def below_best(values: Array, indptr: Array) -> Array:
    """Return each value minus the highest in its row."""
    return values - spread(row_maxima(values, indptr), indptr)


def unit_rows(values: Array, indptr: Array) -> Array:
    """Scale positive values to rows of length 1."""
    return values / spread(np.sqrt(row_sums(values**2, indptr)), indptr)


def profile(cells: sp.csr_array, log_odds: Array, inverse_frequency: Array) -> Array:
    """Turn each row into a unit vector, in which weak scores and rare labels count."""
    values = np.cbrt(to_probabilities(log_odds)) * inverse_frequency[cells.indices]
    return unit_rows(values, cells.indptr)


def ranks_in_rows(values: Array, indptr: Array) -> Array:
    """Do as `segment_ranks`, for the short rows that candidates mostly have."""
    from ._kernels.rows import rank_in_rows

    if len(values) > _SHORT_ROW * (len(indptr) - 1):
        return segment_ranks(values, indptr)
    ranks = np.empty(len(values), dtype=np.int32)
    rank_in_rows(as_ints(indptr), np.ascontiguousarray(values, np.float64), ranks)
    return ranks


def top_in_rows(values: Array, indptr: Array, k: int) -> tuple[Array, Array]:
    """Return the positions of each row's `k` highest values, and their `indptr`."""
    kept = (ranks_in_rows(values, indptr) < k).nonzero()[0]
    return kept, kept.searchsorted(indptr)


def products_at(
    cells: sp.csr_array,
    left: tuple[Array, Array],
    factors: list[Array] | Array,
    right: sp.csr_array,
    n_squared: int = 0,
) -> Array:
    """Return the values at `cells` of several sparse products, a row for each.

    The left factors have the `indptr` and `indices` in `left`, and `factors` as values.
    For the last `n_squared`, the right factor is squared. The rest of each product is
    never formed.
    """
    from ._kernels.rows import multiply_at_cells

    sums = np.zeros((cells.nnz, len(factors)))
    multiply_at_cells(
        *map(as_ints, left),
        np.ascontiguousarray(np.transpose(factors), np.float32),
        *as_parts(right),
        as_ints(cells.indptr),
        as_ints(cells.indices),
        cells.shape[1],
        n_squared,
        sums,
    )
    return sums.T


def as_ints(values: MatrixLike) -> Array:
    """Return indices as the kernels take them."""
    return np.ascontiguousarray(values, np.int32)


def as_parts(matrix: sp.csr_array) -> tuple[Array, Array, Array]:
    """Return a matrix as the kernels take it."""
    data = np.ascontiguousarray(matrix.data, np.float32)
    return as_ints(matrix.indptr), as_ints(matrix.indices), data
