"""How far a measured rate may lie from the one that new rows would show.

The intervals are Clopper and Pearson's (1934). Weights and related cells lower the
number of trials that they rest on, as in E. Korn and B. Graubard, "Confidence Intervals
for Proportions with Small Expected Number of Positive Counts Estimated from Survey
Data", 1998.
"""

import numpy as np
import scipy.sparse as sp
from scipy.special import betaincinv, ndtri, stdtrit

from .._core.sparse import keep_entries, stored_in
from .._core.truth import Labelled
from .._core.typing import Array
from ._counts import ratio


def independent_units(truth: Labelled, groups: Array | None) -> sp.csr_array:
    """Return the matrix that adds up each group's rows, by weights whose mean is 1."""
    rows = np.arange(truth.n_samples)
    weight = np.ones(len(rows)) if truth.weight is None else truth.weight
    units = rows if groups is None else np.unique(groups, return_inverse=True)[1]
    return sp.csr_array((weight / (weight.mean() or 1), (units, rows)))


def rate_interval(
    good: sp.csr_array,
    bad: sp.csr_array,
    units: sp.csr_array,
    confidence: float,
    *,
    is_inverted: bool = False,
) -> Array:
    """Return the low and high end of good / (good + bad), for each column of counts.

    With `is_inverted`, `good` marks the cells that are not good, which are far fewer.
    """
    squares, ours, theirs = units.power(2).sum(axis=0), units @ good, units @ bad
    n_good, n_bad, good_cells = ours.sum(axis=0), theirs.sum(axis=0), squares @ good
    gg, gb, bb = (
        a.multiply(b).sum(axis=0)
        for a, b in ((ours, ours), (ours, theirs), (theirs, theirs))
    )
    if is_inverted:
        sizes = units.sum(axis=1)
        n_good, good_cells = sizes.sum() - n_good, squares.sum() - good_cells
        n_good *= n_good > 1e-10 * sizes.sum()
        gg, gb = sizes @ sizes - 2 * (sizes @ ours) + gg, sizes @ theirs - gb
    total = n_good + n_bad
    rate = ratio(n_good, total)
    # The squared residuals of the units, summed.
    residuals = (1 - rate) ** 2 * gg - 2 * rate * (1 - rate) * gb + rate**2 * bb
    by_variance = n_good * n_bad / np.maximum(residuals, 1e-100)
    by_cells = ratio(total**2, good_cells + squares @ bad)
    # A rate of 0 or 1 shows no variance, so a unit then counts as one trial at most.
    by_units = ratio(total**2, gg + 2 * gb + bb)
    n = np.where(n_good * n_bad > 0, np.minimum(by_variance, by_cells), by_units)
    tail = (1 - confidence) / 2
    if units.shape[0] < units.shape[1]:
        # The variance of a few groups is itself uncertain.
        n = n * (ndtri(tail) / stdtrit(max(units.shape[0] - 1, 1), tail)) ** 2
    hits, misses = rate * n, (1 - rate) * n
    low = np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0)
    high = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - tail), 1)
    return np.array([low, high])


def label_intervals(
    truth: Labelled, y_pred: sp.csr_array, groups: Array | None, confidence: float
) -> dict[str, Array]:
    """Return the columns "precision_low", "precision_high" and so on."""
    y_pred, units = truth.known_only(y_pred), independent_units(truth, groups)
    is_hit = stored_in(y_pred, truth.y)
    tp, fp = keep_entries(y_pred, is_hit), keep_entries(y_pred, ~is_hit)
    fn, not_tn = truth.y - tp, truth.y + fp
    not_tn = not_tn if truth.unknown is None else not_tn + truth.unknown
    jaccard = rate_interval(tp, fp + fn, units, confidence)
    found = {
        "precision": rate_interval(tp, fp, units, confidence),
        "recall": rate_interval(tp, fn, units, confidence),
        # F1 is a rising function of the Jaccard index, which is a plain proportion.
        "f1": 2 * jaccard / (1 + jaccard),
        "specificity": rate_interval(not_tn, fp, units, confidence, is_inverted=True),
        "npv": rate_interval(not_tn, fn, units, confidence, is_inverted=True),
    }
    return {
        f"{name}_{side}": values
        for name, ends in found.items()
        for side, values in zip(("low", "high"), ends, strict=True)
    }
