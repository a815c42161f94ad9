"""Thresholds whose precision or recall target holds on new rows, with a confidence.

Each cut is put to a one-sided exact binomial test. Entries of one row or group are not
independent, and weights are uneven, so the test counts Kish's effective number of rows
or groups. For one label and unweighted rows, that is the plain count.
"""

import numpy as np
from scipy.special import betainc

from .._core.ordering import descending_order, stable_order
from .._core.sparse import locate, segment_cumsum, segment_ids, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics._constrained import Constrained, RecallAtPrecision


def certified_thresholds(
    data: TrainingSet, objective: Constrained
) -> tuple[Array, Array]:
    """Return thresholds and whether each is certified: one a label, one if pooled."""
    entries = data.scores.entries
    if isinstance(objective, RecallAtPrecision):
        certify, tested, hits = _precision_cut, entries, data.hits
    else:
        # Recall is a rate among the true labels, scored or not.
        found = locate(entries, data.y)
        values = np.append(entries.data, entries.dtype.type(-np.inf))[found]
        certify, tested, hits = _recall_cut, with_data(data.y, values), found >= 0
    rows = segment_ids(tested.indptr)
    units = rows if data.groups is None else data.groups[rows]
    weights = np.ones(len(rows)) if data.weight is None else data.weight[rows]

    order = descending_order(tested.data)
    parts = [order]
    if objective.average == "macro":
        order = order[stable_order(tested.indices[order])]
        sizes = np.bincount(tested.indices, minlength=data.n_labels)
        parts = np.split(order, np.cumsum(sizes)[:-1])
    assert objective.confidence is not None
    target, risk = objective._target[1], 1 - objective.confidence
    found_cuts = [
        certify(tested.data[part], hits[part], weights[part], units[part], target, risk)
        for part in parts
    ]
    thresholds, certified = map(np.array, zip(*found_cuts, strict=True))
    return thresholds.astype(np.float64), certified


def _precision_cut(
    values: Array, hits: Array, weights: Array, units: Array, target: float, risk: float
) -> tuple[float, bool]:
    """Test in a fixed sequence from the top, restarting at a few set places.

    A sequence stops at its first failure, so it spends its share of the risk only once.
    The restarts keep one early mistake among few rows from ending the search.
    """
    if not hits.any() or target == 1:
        return np.inf, False
    ends = np.flatnonzero(np.append(values[1:] < values[:-1], True))
    mass = np.cumsum(weights)
    precision = (np.cumsum(weights * hits) / mass)[ends]
    size = (mass**2 / np.cumsum(_square_increments(weights, units)))[ends]

    fewest = np.log(risk) / np.log(target)
    n_starts = int(np.clip(np.log(size.max() / fewest) / np.log(4), 0, 5)) + 1
    risk /= n_starts
    fewest = np.log(risk) / np.log(target)
    starts = np.searchsorted(
        np.maximum.accumulate(size), fewest * 4.0 ** np.arange(n_starts)
    )
    passed = np.append(_p_value(precision, size, target) <= risk, False)
    reach = [start + passed[start:].argmin() - 1 for start in starts if passed[start]]
    return (values[ends[max(reach)]], True) if reach else (np.inf, False)


def _recall_cut(
    values: Array, hits: Array, weights: Array, units: Array, target: float, risk: float
) -> tuple[float, bool]:
    """Recall only grows as the cut falls, so the first cut that passes is safe."""
    if not hits.any():
        return -np.inf, False
    mass = np.cumsum(weights)
    size = mass[-1] ** 2 / _square_increments(weights, units).sum()
    passed = hits & (_p_value(mass / mass[-1], size, target) <= risk)
    return (values[passed.argmax()], True) if passed.any() else (-np.inf, False)


def _p_value(rate: Array, size: Array | float, target: float) -> Array:
    """Return the chance of so high a `rate` in `size` trials, if `target` were true."""
    successes = np.clip(rate, 1e-300, 1) * size
    return betainc(successes, size - successes + 1, target)


def _square_increments(weights: Array, units: Array) -> Array:
    """Return what each entry adds to the sum of the units' squared weights."""
    order = stable_order(units)
    starts = np.flatnonzero(np.diff(units[order], prepend=-1))
    unit_mass = np.empty(len(order))
    unit_mass[order] = segment_cumsum(weights[order], np.append(starts, len(order)))
    return weights * (2 * unit_mass - weights)
