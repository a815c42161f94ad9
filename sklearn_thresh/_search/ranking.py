"""Entries sorted by score within each label or row."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.ordering import descending_codes, grouped_order, values_of_codes
from .._core.sparse import entry_blocks
from .._core.typing import Array


class Ranking(NamedTuple):
    """Entries by group, then by descending value, with true labels last in a tie."""

    values: Array
    hits: Array
    weights: Array | None
    indptr: Array


def rank_entries(
    groups: Array, n_groups: int, values: Array, hits: Array, weights: Array | None
) -> Ranking:
    """Sort entries within their `groups`."""
    if weights is None and values.dtype == np.float32:
        return _rank_packed(groups, n_groups, values, hits)
    order = np.concatenate([np.flatnonzero(~hits), np.flatnonzero(hits)])
    order = order[grouped_order(groups[order], values[order])]
    indptr = np.searchsorted(groups[order], np.arange(n_groups + 1, dtype=groups.dtype))
    return Ranking(
        values[order], hits[order], None if weights is None else weights[order], indptr
    )


def near_column_top(matrix: sp.csr_array, counts: Array) -> Array:
    """Mark each column's `counts` highest entries, one more, and what ties with it."""
    with np.errstate(over="ignore"):
        values = matrix.data.astype(np.float32, copy=False)
    no_hits = np.zeros(len(values), dtype=bool)
    ranked, _, _, indptr = _rank_packed(matrix.indices, len(counts), values, no_hits)
    last = np.minimum(indptr[:-1] + counts, indptr[1:] - 1).astype(np.intp)
    return values >= ranked[last][matrix.indices]


def _rank_packed(groups: Array, n_groups: int, values: Array, hits: Array) -> Ranking:
    """Sort once, with 31 bits of group, 32 of value and 1 of truth in each key."""
    one = np.uint64(1)
    blocks = list(entry_blocks(len(values)))
    # One key holds the group, 32 bits of value and the hit, so one sort orders all.
    keys = np.empty(len(values), dtype=np.uint64)
    for block in blocks:
        part = keys[block]
        part[:] = groups[block]
        part <<= np.uint64(32)
        part |= descending_codes(values[block])
        part <<= one
        part |= hits[block]
    keys.sort()
    indptr = np.searchsorted(keys, np.arange(n_groups + 1, dtype=np.uint64) << 33)
    values, hits = np.empty_like(values), np.empty_like(hits)
    for block in blocks:
        hits[block] = keys[block].astype(np.uint8) & 1
        values[block] = values_of_codes((keys[block] >> one).astype(np.uint32))
    return Ranking(values, hits, weights=None, indptr=indptr)
