"""Iterative stratification: dealing rows to the parts that most lack their labels."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from .._core.output import check_dense_size
from .._core.sparse import segment_reduce, spread
from .._core.typing import Array

# A round deals one in this many of the rows left in a tier. Its rows cannot see each
# other's choices, but the rounds shrink, and the last ones hold a single row.
_ROUND_DIVISOR = 128


def stratify(
    y: sp.csr_array, sizes: Array, groups: Array | None, rng: np.random.Generator
) -> Array:
    """Return each row's part, so that every label is spread in proportion to `sizes`.

    The parts have exactly these sizes unless `groups`, integer codes of rows that stay
    together, prevent it. No part is empty if there are enough groups.
    """
    if groups is None:
        groups = np.arange(y.shape[0])
    _, groups, group_sizes = np.unique(groups, return_inverse=True, return_counts=True)
    counts = _group_counts(y, groups)
    totals = counts.sum(axis=0)
    totals[-1] *= 2  # Rows without labels form the last tier.
    rarest = segment_reduce(np.minimum, totals[counts.indices], counts.indptr)
    # Large groups and rare labels go first, while other rows can make up for them.
    tiers = np.frexp(rarest)[1] - 64 * np.frexp(group_sizes)[1]
    # Within a tier, a row with many labels is the hardest to fit in late.
    order = np.lexsort((rng.permutation(len(tiers)), -np.diff(counts.indptr), tiers))
    group_sizes = group_sizes[order]
    rounds = _rounds(group_sizes, tiers[order], max(_ROUND_DIVISOR, len(sizes)))
    parts = np.empty_like(order)
    parts[order] = _deal(counts[order], group_sizes, rounds, sizes, rng)
    return parts[groups]


def _group_counts(y: sp.csr_array, groups: Array) -> sp.csr_array:
    """Count each group's labels; a last column, which all rows have, counts rows."""
    n_rows = y.shape[0]
    members = sp.csr_array((np.ones(n_rows), (groups, np.arange(n_rows))))
    return members @ sp.hstack([y, sp.csr_array(np.ones((n_rows, 1)))], format="csr")


def _rounds(group_sizes: Array, tiers: Array, divisor: int) -> Iterator[range]:
    """Yield the groups that each round deals."""
    before = np.concatenate([[0], np.cumsum(group_sizes)])
    left = before[tiers.searchsorted(tiers, side="right")] - before[:-1]
    stops = before.searchsorted(before[:-1] + left // divisor, side="right") - 1
    start = 0
    while start < len(tiers):
        stop = max(int(stops[start]), start + 1)
        yield range(start, stop)
        start = stop


def _deal(
    counts: sp.csr_array,
    group_sizes: Array,
    rounds: Iterator[range],
    sizes: Array,
    rng: np.random.Generator,
) -> Array:
    """Give each group the part where it adds least to the labels' squared excess."""
    n_groups, n_parts = len(group_sizes), len(sizes)
    check_dense_size((counts.shape[1], n_parts), 8, "Use fewer folds.")
    shares = sizes / sizes.sum()
    excess = np.zeros((counts.shape[1], n_parts))
    # One row too many matters more to a rare label, and least to a part's size.
    totals = counts.sum(axis=0)
    totals[-1] = totals[:-1].max(initial=1)
    urgency = counts.data / totals[counts.indices] ** 1.5
    room = sizes.copy()
    parts = np.empty(n_groups, dtype=np.intp)
    for dealt in rounds:
        start, stop = dealt.start, dealt.stop
        bounds = counts.indptr[start : stop + 1]
        entries = slice(bounds[0], bounds[-1])
        labels, added = counts.indices[entries], counts.data[entries]
        due = added[:, None] * shares
        terms = (excess[labels] - due) * urgency[entries, None]
        costs = np.add.reduceat(terms, bounds[:-1] - bounds[0])
        costs += 1e-14 * rng.random(costs.shape)  # Breaks ties.
        is_open = room == sizes
        if is_open.sum() < n_groups - start:
            is_open = room >= min(group_sizes[start:stop].sum(), room.max())
        chosen = parts[start:stop] = np.where(is_open, costs, np.inf).argmin(axis=1)
        np.subtract.at(room, chosen, group_sizes[start:stop])
        np.subtract.at(excess, labels, due)
        np.add.at(excess, (labels, spread(chosen, bounds)), added)
    return parts
