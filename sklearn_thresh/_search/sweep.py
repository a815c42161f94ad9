"""The exact search for one threshold, for any objective of counts.

A false positive never helps, so the best cut is at the value of a true label, or above
all values. Each entry changes only its own label's or row's term of the objective, and
summing those changes from the top gives the objective at every such cut.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._core.decision import settled_by_limits
from .._core.ordering import descending_order
from .._core.sparse import BLOCK_ENTRIES, segment_blocks, segment_cumsum, segment_ids
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics import Constrained, Counts, Objective, RecallAtPrecision, ratio
from .grid import sweep_grid
from .placement import place_between
from .pool import Pool
from .ranking import Ranking, rank_entries
from .window import narrow

# Differences below this are rounding error, and count as ties.
TOLERANCE = 1e-12
# Fewer entries are sorted sooner than they are narrowed down.
NARROW_FROM = 50_000


class Cut(NamedTuple):
    """The two values that a threshold must separate, and the objective there."""

    lowest_in: float
    highest_out: float
    value: float


def best_threshold(
    data: TrainingSet,
    objective: Objective,
    min_labels: int = 0,
    max_labels: int | None = None,
) -> float:
    """Return the best single threshold for all labels, under the row limits."""
    limits = settled_by_limits(data.scores.entries, min_labels, max_labels)
    cut = best_cut(Pool.of(data, *limits), objective)
    if cut.lowest_in == np.inf and isinstance(objective, RecallAtPrecision):
        # No score was sure enough, so a higher one cannot be trusted either.
        return np.inf
    return float(place_between(cut.lowest_in, cut.highest_out, data.scores))


def threshold_curve(data: TrainingSet, objective: Objective) -> tuple[Array, Array]:
    """Return the true labels' distinct scores, ascending, and the objective at each."""
    pool = Pool.of(data)
    if objective._is_opaque:
        cuts, values = _sweep_opaque(pool, objective)
    else:
        cuts, values = _sweep(pool, objective, *_terms(pool, objective))
    return cuts[:0:-1], values[:0:-1]


def best_cut(pool: Pool, objective: Objective) -> Cut:
    """Return the best cut of a pool; among equals, the one that selects least."""
    if objective._is_opaque:
        cuts, values = _sweep_opaque(pool, objective)
        cut = float(cuts[values.argmax()])
        return Cut(cut, _highest_below(pool.entries.data, cut), values.max())
    settled, shares = _terms(pool, objective)
    # Sorting is the cost, so first rule out the bins that cannot hold the best cut.
    window, above = pool, settled
    limit = np.inf
    while NARROW_FROM <= window.entries.nnz < limit and window.hits.any():
        limit = window.entries.nnz / 2
        window, above = narrow(window, objective, above, shares)
    cuts, values = _sweep(window, objective, above, shares)
    # The first cut, at infinity, does not select what lies above the window either.
    values[0] = shares @ objective._value(settled)
    if objective._pooled_share:
        values[0] += objective._pooled_share * objective._value(settled.pooled())
    highest = values.max()
    best = np.argmax(values >= highest - TOLERANCE * max(abs(highest), 1))
    highest_out = _highest_below(window.entries.data, cuts[best])
    if best == 0 or highest_out == -np.inf:
        highest_out = _highest_below(pool.entries.data, cuts[best])
    return Cut(float(cuts[best]), highest_out, float(values[best]))


def _sweep_opaque(pool: Pool, objective: Objective) -> tuple[Array, Array]:
    """Do as `_sweep` for an objective that is no sum of terms."""
    if not isinstance(objective, Constrained):
        return sweep_grid(pool, objective)
    # A target over rows is made of four such sums.
    sums = [
        _sweep(pool, term, *_terms(pool, term))
        for term in (_RowTerm(objective, i, j) for i in (0, 1) for j in (0, 1))
    ]
    totals = np.reshape([values for _, values in sums], (2, 2, -1))
    return sums[0][0], objective._of_totals(np.where(totals > TOLERANCE, totals, 0))


class _RowTerm(Objective):
    """One of a target's two rates in a row, or whether the row has that rate."""

    average = "samples"

    def __init__(self, target: Constrained, rate: int, counts_rows: int) -> None:
        self.target, self.rate, self.counts_rows = target, rate, counts_rows

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        good, trials = self.target._fractions(counts)[self.rate]
        return 1.0 * (trials > 0) if self.counts_rows else ratio(good, trials)


def _highest_below(values: Array, bound: float) -> float:
    return float(np.where(values < bound, values, -np.inf).max(initial=-np.inf))


def _terms(pool: Pool, objective: Objective) -> tuple[Counts, Array]:
    """Return the settled counts of the rows or labels, and the share of each."""
    data = pool.data
    if not objective._by_row:
        shares = objective._label_shares(data.positives, data.label_totals)
        return pool.settled_by_label(), shares
    return pool.settled_by_row(), data.judged_weight / data.judged_weight.sum()


def _sweep(
    pool: Pool, objective: Objective, settled: Counts, shares: Array
) -> tuple[Array, Array]:
    """Return the useful cuts, descending from inf, and the objective at each."""
    entries = pool.entries
    cuts = np.insert(np.unique(entries.data[pool.hits])[::-1], 0, np.inf)
    values = np.zeros(len(cuts))
    if objective._pooled_share:
        pooled = _pooled_counts(cuts, pool, settled.pooled())
        values += objective._pooled_share * objective._value(pooled)
    if objective._pooled_share < 1:
        groups = segment_ids(entries.indptr) if objective._by_row else entries.indices
        weights = None if objective._by_row else pool.weights
        ranking = rank_entries(groups, len(shares), entries.data, pool.hits, weights)
        values += _sum_of_terms(cuts, ranking, settled, shares, objective)
    return cuts, values


def _pooled_counts(cuts: Array, pool: Pool, settled: Counts) -> Counts:
    scores, weights, hits = pool.entries.data, pool.weights, pool.hits
    tp = _sum_from(cuts, scores[hits], None if weights is None else weights[hits])
    return settled.plus(tp, _sum_from(cuts, scores, weights))


def _sum_of_terms(
    cuts: Array, ranking: Ranking, settled: Counts, shares: Array, objective: Objective
) -> Array:
    """Sum the values of the ranking's groups, weighted by `shares`, at each cut."""
    initial = objective._value(settled)
    total = np.full(len(cuts), shares @ initial)
    # Each block costs a pass over the cuts, so it should not be smaller than they are.
    size = max(BLOCK_ENTRIES // 4, len(cuts))
    for groups, values, counts in _running_counts(ranking, settled, size):
        after = objective._value(counts, groups)
        before = np.roll(after, 1)
        firsts = np.flatnonzero(np.diff(groups, prepend=-1))
        before[firsts] = initial[groups[firsts]]
        total += _sum_from(cuts, values, (after - before) * shares[groups])
    return total


def _running_counts(
    ranking: Ranking, settled: Counts, size: int
) -> Iterator[tuple[Array, Array, Counts]]:
    """Yield each entry's group, value, and its group's counts once it is selected."""
    for segments, entries, indptr in segment_blocks(ranking.indptr, size):
        groups = segment_ids(indptr)
        hits = ranking.hits[entries]
        if ranking.weights is None:
            predicted = np.arange(1.0, len(groups) + 1) - indptr[groups]
            tp = segment_cumsum(hits, indptr)
        else:
            predicted = segment_cumsum(ranking.weights[entries], indptr)
            tp = segment_cumsum(ranking.weights[entries] * hits, indptr)
        groups += segments.start
        yield groups, ranking.values[entries], settled.take(groups).plus(tp, predicted)


def _sum_from(cuts: Array, values: Array, amounts: Array | None) -> Array:
    """Sum, for each cut, the amounts (by default ones) whose values reach it."""
    if amounts is None:
        return len(values) - np.searchsorted(np.sort(values), cuts)
    order = descending_order(values)
    running = np.zeros(len(values) + 1)
    np.cumsum(amounts[order], out=running[1:])
    return running[np.searchsorted(-values[order], -cuts, side="right")]
