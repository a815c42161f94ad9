"""A few ranges of values, which get finer towards the top."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit

from .._core.ordering import descending_order
from .._core.sparse import entry_blocks, segment_reduce, spread
from .._core.typing import Array

# A line in log-odds is fitted as well from these bins as from single scores.
N_BINS = 32
# The quantiles come from a sample of rows that holds about this many true entries.
SAMPLED_HITS = 4000


class Bins(NamedTuple):
    """Ranges of values, from the highest down.

    Attributes
    ----------
    floors, medians : ndarray of shape (n_bins,)
        Each bin's lowest and middle value.
    levels : ndarray of shape (n_bins,)
        The share of all entries that lie above the bin's middle.
    """

    floors: Array
    medians: Array
    levels: Array

    def locate(self, values: Array) -> Array:
        """Return the bin of each value."""
        found = np.zeros(len(values), dtype=np.uint8)
        for block in entry_blocks(len(values)):
            part, counter = values[block], found[block]
            # With so few bins, comparing is many times faster than a binary search.
            for floor in self.floors[:-1]:
                counter += (part < floor).view(np.uint8)
        return found


def choose_bins(entries: sp.csr_array, hits: Array, row_weight: Array | None) -> Bins:
    """Cut at weighted quantiles. Some entry must be true."""
    lowest = entries.data.min()
    stride = np.count_nonzero(hits) // SAMPLED_HITS
    if stride > 1:
        samples = row_hashes(entries) % stride
        has_hit = segment_reduce(np.logical_or, hits, entries.indptr)
        rows = np.flatnonzero(samples == np.bincount(samples[has_hit]).argmax())
        hits = sp.csr_array((hits, entries.indices, entries.indptr))[rows].data
        entries = entries[rows]
        row_weight = None if row_weight is None else row_weight[rows]
    weights = None if row_weight is None else spread(row_weight, entries.indptr)
    hit_rate = np.average(hits, weights=weights)

    if weights is None:
        values = np.sort(entries.data)[::-1]
        above = np.arange(len(values) + 1.0)
    else:
        order = descending_order(entries.data)
        values, above = entries.data[order], np.append(0, np.cumsum(weights[order]))
    above /= above[-1]

    def quantiles(levels: Array) -> Array:
        # The nudge keeps rounding from deciding a level that falls between two entries.
        return values.take(above.searchsorted(levels + 1e-11) - 1, mode="clip")

    floors = quantiles(expit(np.linspace(logit(hit_rate / 40), 3, N_BINS - 1)))
    floors = np.unique(np.append(floors[floors > values[-1]], lowest))[::-1]
    bounds = np.append(0, above[len(values) - values[::-1].searchsorted(floors)])
    levels = np.clip((bounds[:-1] + bounds[1:]) / 2, 1e-9, 1 - 1e-9)
    return Bins(floors, quantiles(levels), levels)


def row_hashes(entries: sp.csr_array) -> Array:
    """Return a number for each row that looks random, but is the same for its copies.

    Choices made by it depend neither on a seed nor on the order of the rows.
    """
    with np.errstate(over="ignore"):
        bits = entries.data.astype(np.float32, copy=False).view(np.uint32)
    hashes = np.zeros(entries.shape[0], dtype=np.uint64)
    filled = np.flatnonzero(np.diff(entries.indptr))
    for part in bits, entries.indices:
        sums = np.add.reduceat(part, entries.indptr[filled], dtype=part.dtype)
        hashes[filled] ^= sums.astype(np.uint32)
        # Fibonacci hashing: the product's high bits depend on all of the factor's.
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return (hashes >> np.uint64(40)).astype(np.intp)
