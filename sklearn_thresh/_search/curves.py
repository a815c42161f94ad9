"""Every useful cut of every label, with its counts.

Only the true entries are sorted. They give the cuts, and each other entry is just
counted into the gap between two of them.
"""

from typing import NamedTuple

import numpy as np

from .._core.sparse import entry_blocks, segment_cumsum, segment_ids, spread
from .._core.threads import map_threads
from .._core.typing import Array
from .pool import Pool
from .ranking import rank_entries

# With more slots than cuts, most entries find their cut by one look-up.
SLOTS_PER_CUT = 4


class Curves(NamedTuple):
    """For each label: selecting nothing, then cutting at each true row's score.

    `indptr` delimits the labels' points. For the two bounds, see `place_between`.
    """

    lowest_in: Array
    highest_out: Array
    tp: Array
    predicted: Array
    indptr: Array

    def argmax(self, values: Array) -> Array:
        """Return each label's first point with the highest of `values`."""
        starts = self.indptr[:-1]
        highest = spread(np.maximum.reduceat(values, starts), self.indptr)
        winners = np.flatnonzero(values == highest)
        return winners[np.searchsorted(winners, starts)]

    def best_at_cost(self, costs: Array | float) -> Array:
        """Return the points with most hits, less a cost for each prediction."""
        each = spread(np.broadcast_to(costs, len(self.indptr) - 1), self.indptr)
        return self.argmax(self.tp - each * self.predicted)


def label_curves(pool: Pool) -> Curves:
    """Find the curves of a pool's entries."""
    labels, values, weights = pool.entries.indices, pool.entries.data, pool.weights
    true = np.flatnonzero(pool.hits)
    lowest_in, tp, indptr = true_cuts(
        labels[true],
        pool.data.n_labels,
        values[true],
        None if weights is None else weights[true],
    )
    points = _PointFinder(lowest_in, indptr).last_without(labels, values)
    left_out = np.bincount(points, weights, len(tp)).astype(np.float64)
    highest_out = np.full_like(lowest_in, -np.inf)
    np.maximum.at(highest_out, points, values)
    # What a point is the last to leave out, the next one selects.
    added = np.roll(left_out, 1)
    added[indptr[:-1]] = 0
    return Curves(lowest_in, highest_out, tp, segment_cumsum(added, indptr), indptr)


def true_cuts(
    labels: Array, n_labels: int, values: Array, weights: Array | None
) -> tuple[Array, Array, Array]:
    """Return `lowest_in`, `tp` and `indptr` of the curves, from the true entries."""
    all_true = np.ones(len(values), dtype=bool)
    values, _, weights, indptr = rank_entries(
        labels, n_labels, values, all_true, weights
    )
    tp = segment_cumsum(all_true if weights is None else weights, indptr)
    # A tie is selected whole.
    starts_run = np.ones(len(values) + 1, dtype=bool)
    np.not_equal(values[1:], values[:-1], out=starts_run[1:-1])
    starts_run[indptr] = True
    ends = np.flatnonzero(starts_run[1:])
    starts = np.searchsorted(ends, indptr)
    return (
        np.insert(values[ends], starts[:-1], np.inf),
        np.insert(tp[ends], starts[:-1], 0),
        starts + np.arange(n_labels + 1),
    )


class _PointFinder:
    """A search among a label's cuts, which a table has all but finished.

    A value's rough quantile among all cuts picks one of its label's slots. There are
    several slots for each cut, so few hold more than one.
    """

    def __init__(self, cuts: Array, indptr: Array) -> None:
        self.next_cuts = np.roll(cuts, -1)
        self.next_cuts[indptr[1:] - 1] = -np.inf
        prefixes = _prefixes(cuts)
        self.quantiles = _quantiles_by_prefix(np.delete(prefixes, indptr[:-1]))

        self.n_slots = SLOTS_PER_CUT * np.diff(indptr).astype(np.intp)
        self.first_slots = np.cumsum(self.n_slots + 1) - (self.n_slots + 1)
        starts = self._slots(segment_ids(indptr), prefixes) + 1
        starts[indptr[:-1]] = self.first_slots
        lengths = np.diff(starts, append=self.first_slots[-1] + self.n_slots[-1] + 1)
        points = np.arange(len(cuts), dtype=np.min_scalar_type(-len(cuts)))
        self.last_before_slot = np.repeat(points, lengths)

    def last_without(self, labels: Array, values: Array) -> Array:
        """Return for each entry the last point of its label that leaves it out."""
        points = np.empty(len(values), dtype=np.intp)
        too_early = np.empty(len(values), dtype=bool)

        def look_up(block: slice) -> None:
            part = values[block]
            slots = self._slots(labels[block].astype(np.intp), _prefixes(part))
            found = self.last_before_slot.take(slots).astype(np.intp)
            found += part < self.next_cuts.take(found)
            np.less(part, self.next_cuts.take(found), out=too_early[block])
            points[block] = found

        blocks = list(entry_blocks(len(values)))
        map_threads(look_up, blocks, is_worthwhile=len(blocks) > 8)
        rest = np.flatnonzero(too_early)
        for block in entry_blocks(len(rest)):
            at = rest[block]
            slots = self._slots(labels[at], _prefixes(values[at]))
            points[at] = self._bisect(values[at], points[at] + 1, slots)
        return points

    def _bisect(self, values: Array, low: Array, slots: Array) -> Array:
        """Go on for the few that lie below more than one of their slot's cuts."""
        low, high = low.astype(np.intp), self.last_before_slot[slots + 1]
        pending = np.flatnonzero(low < high)
        while len(pending):
            middle = (low[pending] + high[pending]) >> 1
            is_out = values[pending] < self.next_cuts[middle]
            low[pending[is_out]] = middle[is_out] + 1
            high[pending[~is_out]] = middle[~is_out]
            pending = pending[low[pending] < high[pending]]
        return low

    def _slots(self, labels: Array, prefixes: Array) -> Array:
        slots = self.n_slots.take(labels)
        slots *= self.quantiles.take(prefixes)
        # The quantiles are fractions of 2^16.
        slots >>= 16
        slots += self.first_slots.take(labels)
        return slots


def _quantiles_by_prefix(prefixes: Array) -> Array:
    """Return for any prefix the share of these that reach it, in units of 2**-16."""

    def by_value(table: Array) -> Array:
        # By their bits, positive floats ascend, and then negative ones descend.
        return np.append(table[2**15 - 1 :: -1], table[2**15 :])

    above = np.cumsum(by_value(np.bincount(prefixes, minlength=2**16)))
    quantiles = by_value((above * ((2**16 - 1) / (above[-1] + 1))).astype(np.uint16))
    quantiles[2**15] = quantiles[0]  # -0.0 ties with 0.0.
    return quantiles


def _prefixes(values: Array) -> Array:
    """Return the top 16 bits of each value in single precision."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32, copy=False).view(np.uint32) >> 16
