"""Each label's scores, gathered into a limited number of bins.

A bin is a run of neighbouring scores. Every gap between two scores has a priority that
depends on those two alone, and a label keeps the gaps of highest priority. More rows
can only add rivals, so a gap that was closed would be closed among all the rows too:
the bins come out the same however the rows are ordered, divided and merged.
"""

from typing import NamedTuple

import numpy as np

from ..._core.ordering import grouped_order, segment_ranks
from ..._core.typing import Array


class Bins(NamedTuple):
    """Bins by label, then by descending score.

    Attributes
    ----------
    labels : ndarray of int
    lowest, highest : ndarray
        The extreme scores in each bin.
    weights : ndarray of shape (n_bins, 2, n_folds)
        The weight of its false and of its true entries, in each fold of the rows.
    """

    labels: Array
    lowest: Array
    highest: Array
    weights: Array

    def take(self, which: Array) -> "Bins":
        """Return the bins at some indices."""
        return Bins._make(column.take(which, axis=0) for column in self)

    def joined(self, starts: Array) -> "Bins":
        """Make one bin of each run, from one of `starts` to the next."""
        return Bins(
            self.labels[starts],
            np.minimum.reduceat(self.lowest, starts),
            self.highest[starts],
            np.add.reduceat(self.weights, starts),
        )


def combine(parts: list[Bins], n_bins: int) -> Bins:
    """Sort bins that may overlap, and join them into at most `n_bins` a label."""
    bins = Bins(*map(np.concatenate, zip(*parts, strict=True)))
    if len(bins.labels) == 0:
        return bins
    bins = bins.take(grouped_order(bins.labels, bins.highest))
    # Complex numbers compare by their real part first, so this restarts at each label.
    floor = np.minimum.accumulate(1j * bins.lowest.astype(float) - bins.labels).imag
    is_first = np.diff(bins.labels, prepend=-1) > 0
    starts = np.flatnonzero(is_first | (bins.highest < np.roll(floor, 1)))

    is_first = is_first[starts]
    indptr = np.append(np.flatnonzero(is_first), len(starts))
    if np.diff(indptr).max() > n_bins:
        priority = _gap_priority(bins.highest[starts], floor[starts - 1])
        priority[is_first] = np.inf
        starts = starts[segment_ranks(priority, indptr) < n_bins]
    return bins.joined(starts)


def _gap_priority(below: Array, above: Array) -> Array:
    """Rate each gap by the coarsest binary fraction that falls into it.

    Keeping the best gaps thus lays an even grid over wherever the scores are.
    """
    a, b = (_stretch(each).view(np.uint64) for each in (below, above))
    # A double has 11 bits of exponent above 52 of fraction.
    exponent = np.maximum(a >> 52 & 0x7FF, b >> 52 & 0x7FF)
    differing_bits = np.frexp((a ^ b).astype(np.float64))[1]
    priority = exponent.astype(np.float32) + np.minimum(differing_bits, 53)
    # Zero is the coarsest point of all.
    return np.where((a ^ b) >> 63, 2**12, priority).astype(np.float32)


def _stretch(scores: Array) -> Array:
    """Widen the surroundings of 0 and 1, where probabilities crowd.

    A logit would do so without limit, and spend the bins on a tail down to 1e-30.
    """
    scores = scores.astype(np.float64)
    return np.cbrt(scores) + np.cbrt(scores - 1)
