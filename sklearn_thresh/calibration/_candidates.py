"""The cells that get a probability, and what the blocks of evidence say of them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._core.ordering import segment_ranks
from .._core.sparse import (
    keep_entries,
    row_maxima,
    row_sums,
    segment_ids,
    spread,
    with_data,
)
from .._core.truth import Labelled
from .._core.typing import Array

# A table that was made of fewer rows than these could spell them out.
FEWEST_ROWS = 5
# Square tables hold only so many of the most frequent labels.
_MAX_LABELS = 1024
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


class Part(NamedTuple):
    """The sampled rows of one fold, after the first stage.

    Attributes
    ----------
    rows : ndarray
    log_odds : csr_array
        The candidates, with the first stage's log-odds.
    levels : ndarray of shape (log_odds.nnz,)
    y : csr_array
        The true labels, and a guess at each unknown cell.
    weight, groups : ndarray
    n_groups : ndarray of shape (n_labels,)
        How many groups are known to have each label.
    sums : LabelSums
        Over all the fold's rows, sampled or not.
    """

    rows: Array
    log_odds: sp.csr_array
    levels: Array
    y: sp.csr_array
    weight: Array
    groups: Array
    n_groups: Array
    sums: Any


class Sample(NamedTuple):
    """What the blocks of evidence learn from.

    A block's `prepare` takes it, and returns a function that fits the block on the
    parts at some indices.

    Attributes
    ----------
    parts : list of Part
    inverse_frequency : ndarray of shape (n_labels,)
    settings : dict
        The calibrator's parameters, and the rows' positions in the user's `X`.
    rng : Generator
    """

    parts: list[Part]
    inverse_frequency: Array
    settings: dict[str, Any]
    rng: np.random.Generator

    def is_shown(self, chosen: Sequence[int]) -> Array:
        """Return whether so many groups have each label that a table may describe it.

        Only the chosen parts count, or the answer would tell a held-out row its labels.
        """
        return np.sum([self.parts[i].n_groups for i in chosen], axis=0) >= FEWEST_ROWS


def add_up(parts: Iterable[tuple[Array, ...]]) -> list[Any]:
    """Add several parts' arrays, place by place, into new arrays."""
    return [sum(arrays) for arrays in zip(*parts, strict=True)]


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


def top_in_rows(values: Array, indptr: Array, k: int) -> tuple[Array, Array]:
    """Return the positions of each row's `k` highest values, and their `indptr`."""
    kept = (segment_ranks(values, indptr) < k).nonzero()[0]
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
    indptr, inner = left
    # Number the labels that are in use, and in a small table each row's cells from 1.
    slots = np.zeros(cells.shape[1], dtype=np.int32)
    slots[cells.indices] = 1
    used = slots.nonzero()[0]
    slots[used], width = np.arange(1, len(used) + 1), len(used) + 1
    table = np.zeros(cells.shape[0] * width, dtype=np.int32)
    table[segment_ids(cells.indptr) * width + slots[cells.indices]] = np.arange(
        1, cells.nnz + 1
    )
    # List every term of the product, and keep those that fall on a cell.
    starts = right.indptr[inner]
    sizes = right.indptr[inner + 1] - starts
    ends = sizes.cumsum(dtype=np.int32)
    terms = (starts - ends + sizes).repeat(sizes)
    terms += np.arange(len(terms), dtype=terms.dtype)
    places = (segment_ids(indptr) * width).repeat(sizes)
    places += slots.take(right.indices.take(terms))
    places = table.take(places)
    kept = places.nonzero()[0]
    places, values = (
        places.take(kept).astype(np.intp),
        right.data.take(terms.take(kept)),
    )
    counts = np.diff(kept.searchsorted(ends), prepend=0)
    powers = [values] * (len(factors) - n_squared) + [values * values] * n_squared
    return np.array(
        [
            np.bincount(places, factor.repeat(counts) * power, cells.nnz + 1)[1:]
            for factor, power in zip(factors, powers, strict=True)
        ]
    )


def frequent_places(inverse_frequency: Array) -> Array:
    """Number the most frequent labels in their own order; the others get -1."""
    kept = np.sort(np.argsort(inverse_frequency, kind="stable")[:_MAX_LABELS])
    places = np.full(len(inverse_frequency), -1, dtype=np.int32)
    places[kept] = np.arange(len(kept))
    return places
