"""The expected metric of selecting the k likeliest entries, for every k at once.

Entries are taken as independent given the scores, and then the best selection of a
given size is the likeliest entries. F-scores and Jaccard are ratios of counts. Writing
1 / D as the integral of exp(-u D) over u > 0 turns their expectation into a product
over entries, and some 25 nodes give that integral to about five digits.

D. Lewis, "Evaluating and Optimizing Autonomous Text Classification Systems", 1995.
N. Ye, K. Chai, W. Lee and H. Chieu, "Optimizing F-measures: A Tale of Two Approaches",
2012.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.ordering import grouped_order
from .._core.sparse import (
    entry_positions,
    row_maxima,
    row_sums,
    segment_blocks,
    segment_cumsum,
    segment_ids,
    with_data,
)
from .._core.typing import Array
from ..metrics import Counts, FBeta, Jaccard, Objective, SubsetAccuracy
from .thresholds import pooled_slopes

# On a log scale the trapezoidal rule converges so fast that this coarse step will do.
_NODE_SPACING = 0.7


def best_row_selection(
    probabilities: sp.csr_array,
    unlisted: Array,
    objective: Objective,
    empty_odds: float,
    max_labels: int | None,
) -> Array:
    """Mark each row's best labels, given its expected positives outside the entries."""
    prefixes = Prefixes.of(probabilities)
    n_labels = probabilities.shape[1]
    gains = expected_gains(prefixes, unlisted, n_labels, objective, empty_odds)
    if max_labels is not None:
        gains[prefixes.sizes > max_labels] = -np.inf
    return prefixes.selection(prefixes.best_sizes(gains))


def best_batch_selection(
    probabilities: sp.csr_array, unlisted: Array, objective: Objective
) -> Array:
    """Mark the entries to select, given each label's expected positives outside them.

    Each label's own term is solved by itself. A pooled term has large counts, so it is
    replaced by its slope, which is updated until the selection stands still.
    """
    n_rows = probabilities.shape[0]
    places = entry_positions(probabilities).T.tocsr()
    prefixes = Prefixes.of(with_data(places, probabilities.data[places.data]))
    ranked, _, labels, lengths, indptr = prefixes
    positives = row_sums(ranked, indptr) + unlisted
    hits = segment_cumsum(ranked, indptr)
    own = np.zeros(len(ranked))
    if objective._pooled_share < 1:
        own = expected_gains(prefixes, unlisted, n_rows, objective)
        own *= objective._label_shares(positives, n_rows)[labels]

    # Start from the best cut for an F1 of 0.5. A few rounds reach the fixed point.
    sizes = row_sums(ranked >= 0.25, indptr)
    for _ in range(20):
        tp = row_sums(ranked * (lengths <= sizes[labels]), indptr)
        gain, loss = pooled_slopes(Counts(tp, sizes, positives, n_rows), objective)
        before = sizes
        sizes = prefixes.best_sizes(own + gain * hits - loss * (lengths - hits))
        if np.array_equal(sizes, before):
            break
    selected = np.empty(probabilities.nnz, dtype=bool)
    selected[places.data] = prefixes.selection(sizes)
    return selected


def unlisted_by_row(probabilities: sp.csr_array, background: Array) -> Array:
    """Return the expected number of true labels outside each row's entries."""
    listed = row_sums(background[probabilities.indices], probabilities.indptr)
    return (background.sum() - listed).clip(min=0)


def probability_of_none(probabilities: sp.csr_array, unlisted: Array) -> Array:
    """Return the probability that a row has no label, if they were independent."""
    below_one = probabilities.data.astype(np.float64).clip(max=1 - 1e-9)
    return np.exp(_log_none(below_one, probabilities.indptr, unlisted))


class Prefixes(NamedTuple):
    """The entries of each segment, a row or a label, from the likeliest down.

    Attributes
    ----------
    probabilities : ndarray
    order : ndarray
        Where each entry came from.
    segments, sizes : ndarray
        Each entry's segment, and the length of the prefix that ends with it.
    indptr : ndarray
    """

    probabilities: Array
    order: Array
    segments: Array
    sizes: Array
    indptr: Array

    @classmethod
    def of(cls, matrix: sp.csr_array | sp.csc_array) -> "Prefixes":
        segments = segment_ids(matrix.indptr)
        order = grouped_order(segments, matrix.data)
        sizes = np.arange(1, len(order) + 1) - matrix.indptr[segments]
        probabilities = matrix.data[order].astype(np.float64).clip(max=1 - 1e-9)
        return cls(probabilities, order, segments, sizes, matrix.indptr)

    def best_sizes(self, gains: Array) -> Array:
        """Return each segment's shortest prefix with most gain over selecting none."""
        best = row_maxima(gains, self.indptr)
        winners = np.flatnonzero((gains == best[self.segments]) & (gains > 0))[::-1]
        sizes = np.zeros(len(best), dtype=np.intp)
        sizes[self.segments[winners]] = self.sizes[winners]
        return sizes

    def selection(self, sizes: Array) -> Array:
        """Mark, in the entries' own order, the prefixes of the given sizes."""
        selected = np.empty(len(self.order), dtype=bool)
        selected[self.order] = self.sizes <= sizes[self.segments]
        return selected


def expected_gains(
    prefixes: Prefixes,
    unlisted: Array,
    total: int,
    objective: Objective,
    empty_odds: float = 1.0,
) -> Array:
    """Return what each prefix is expected to gain over selecting nothing.

    A segment has `total` cells. Those that are not entries hold a Poisson number of
    true ones, with mean `unlisted`. `empty_odds` says how much more often a segment
    holds no true cell at all than independence would have it.
    """
    probabilities, _, segments, sizes, indptr = prefixes
    if isinstance(objective, FBeta | Jaccard):
        gains = np.empty(len(probabilities))
        for among, entries, bounds in segment_blocks(indptr, 2**12):
            block = probabilities[entries], sizes[entries], bounds, unlisted[among]
            gains[entries] = _expected_ratios(*block, total, objective)
        if objective.zero_division:
            # Selecting nothing is perfect where nothing is true.
            none = np.exp(_log_none(probabilities, indptr, unlisted))
            gains -= np.minimum(empty_odds * none, 1)[segments]
        return gains
    if isinstance(objective, SubsetAccuracy):
        log_none = _log_none(probabilities, indptr, unlisted)[segments]
        log_odds = segment_cumsum(
            np.log(probabilities) - np.log1p(-probabilities), indptr
        )
        return np.exp(log_none + log_odds) - empty_odds * np.exp(log_none)
    # Costs are linear in the counts, so expected counts are all that they need.
    positives = (row_sums(probabilities, indptr) + unlisted)[segments]
    chosen = Counts(segment_cumsum(probabilities, indptr), sizes, positives, total)
    nothing = chosen._replace(tp=0, predicted=0)
    return objective._value(chosen, segments) - objective._value(nothing, segments)


def _log_none(probabilities: Array, indptr: Array, unlisted: Array) -> Array:
    return row_sums(np.log1p(-probabilities), indptr) - unlisted


def _expected_ratios(
    probabilities: Array,
    sizes: Array,
    indptr: Array,
    unlisted: Array,
    total: int,
    objective: FBeta | Jaccard,
) -> Array:
    factor = float(objective.beta) ** 2 if isinstance(objective, FBeta) else 1.0
    nodes, weights = quadrature((1 + factor) * total)
    segments = segment_ids(indptr)
    # What a true cell takes off exp(-u D), and the mean of what each entry leaves.
    loss = -np.expm1(-factor * nodes)
    left = 1 - probabilities[:, None] * loss
    running = _running_sums(np.log(left))
    exponents = -np.outer(sizes, nodes) - np.outer(unlisted[segments], loss)
    exponents += running[indptr[1:][segments]]
    starts = indptr[segments]
    if isinstance(objective, Jaccard):
        integral = np.exp(exponents - running[1:]) @ weights
        return segment_cumsum(probabilities, indptr) * integral
    hits = _running_sums(probabilities[:, None] * (1 - loss) / left)
    integrand = np.exp(exponents - running[starts]) * (hits[1:] - hits[starts])
    return (1 + factor) * integrand @ weights


def _running_sums(values: Array) -> Array:
    running = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=running[1:])
    return running


def quadrature(largest: float) -> tuple[Array, Array]:
    """Return u and w for which sum(w * exp(-u * D)) is 1 / D, from 1 to `largest`."""
    # Beyond these ends, the integrand adds next to nothing for any such D.
    nodes = np.exp(np.arange(2.5, -np.log(largest) - 6, -_NODE_SPACING))
    weights = _NODE_SPACING * nodes
    # The last node stands for all smaller ones too, where the integrand is flat.
    weights[-1] /= 1 - np.exp(-_NODE_SPACING)
    return nodes, weights
