"""The bins in which the best single cut can lie, so that only those need sorting.

A true positive never lowers an objective and a false one never raises it. No cut in a
bin can therefore beat selecting all of the bin's true entries and none of its false
ones. A bin for which even that loses to a cut between bins is ruled out.
"""

import numpy as np

from .._core.sparse import (
    segment_blocks,
    segment_cumsum,
    segment_ids,
    segment_reduce,
)
from .._core.typing import Array
from ..metrics import Counts, Objective
from .histogram import Histogram
from .pool import Pool


def narrow(
    pool: Pool, objective: Objective, settled: Counts, shares: Array
) -> tuple[Pool, Counts]:
    """Return the entries of the promising bins, and the counts of all above them.

    `settled` and `shares` are by row for an objective over rows, or else by label.
    """
    histogram = pool.by_row if objective._by_row else pool.by_label
    weight, true = histogram.by_bin()
    changes = np.zeros((2, len(weight)))
    if objective._pooled_share < 1:
        changes += _changes(histogram, settled, shares, objective)
    if objective._pooled_share:
        changes += _pooled_changes(weight, true, settled.pooled(), objective)

    whole, at_best = changes
    reached = np.append(0, np.cumsum(whole))
    margin = 1e-9 * (1 + np.abs(reached).max())
    is_promising = reached[:-1] + at_best >= reached.max() - margin
    promising = np.flatnonzero(is_promising & (true > 0))
    first, last = promising.min(initial=len(true)), promising.max(initial=-1)

    cells, above = histogram.cells, histogram.cells.indices < first
    tp, predicted = (
        segment_reduce(np.add, amounts * above, cells.indptr)
        for amounts in (histogram.true, cells.data)
    )
    inside = (pool.binned >= int(first)) & (pool.binned < int(last) + 1)
    return pool.only(inside), settled.plus(tp, predicted)


def _pooled_changes(
    weight: Array, true: Array, settled: Counts, objective: Objective
) -> Array:
    """Return what each bin adds to the pooled term whole, and by its true entries."""
    tp = settled.tp + np.append(0, np.cumsum(true))
    predicted = settled.predicted + np.append(0, np.cumsum(weight))
    values = objective._value(settled._replace(tp=tp, predicted=predicted))
    lucky = settled._replace(tp=tp[1:], predicted=predicted[:-1] + true)
    reached = np.array([values[1:], objective._value(lucky)])
    return objective._pooled_share * (reached - values[:-1])


def _changes(
    histogram: Histogram, settled: Counts, shares: Array, objective: Objective
) -> Array:
    """Return the same for the sum of the labels' or rows' own terms."""
    cells, initial = histogram.cells, objective._value(settled)
    changes = np.zeros((2, cells.shape[1]))
    for segments, block, indptr in segment_blocks(cells.indptr):
        weight, true = cells.data[block], histogram.true[block]
        groups = segment_ids(indptr).astype(np.intp) + segments.start
        counts = settled.take(groups).plus(
            segment_cumsum(true, indptr), segment_cumsum(weight, indptr)
        )
        after = objective._value(counts, groups)
        before = np.roll(after, 1)
        firsts = indptr[:-1][np.diff(indptr) > 0]
        before[firsts] = initial[groups[firsts]]
        lucky = counts._replace(predicted=counts.predicted - weight + true)
        at_best = np.where(true > 0, objective._value(lucky, groups), before)
        for total, value in zip(changes, (after, at_best), strict=True):
            amounts = (value - before) * shares[groups]
            total += np.bincount(cells.indices[block], amounts, len(total))
    return changes
