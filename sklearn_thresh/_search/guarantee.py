"""Thresholds whose precision or recall target holds on new rows, with a confidence.

Each cut is put to a one-sided exact binomial test. Entries of one row or group are not
independent, and weights are uneven, so the test counts an effective number of trials.
For one label and unweighted rows, that is the plain count.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from .._core.ordering import descending_order, stable_order
from .._core.sparse import locate, segment_cumsum, segment_ids, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics import Constrained, RecallAtPrecision


class _Trials(NamedTuple):
    """Entries by descending value; `units` are their rows or groups."""

    values: Array
    hits: Array
    weights: Array
    units: Array

    def effective_sizes(self) -> Array:
        """Return for each prefix the number of independent trials that it is worth.

        This is Kish's effective number of units, but at most the total weight in units
        of the heaviest row: the failures that were not drawn may be the heavy ones.
        """
        order = stable_order(self.units)
        starts = np.flatnonzero(np.diff(self.units[order], prepend=-1))
        bounds = np.append(starts, len(order))
        unit_mass = np.empty(len(order))
        unit_mass[order] = segment_cumsum(self.weights[order], bounds)
        squares = np.cumsum(self.weights * (2 * unit_mass - self.weights))
        mass = np.cumsum(self.weights)
        return mass**2 / np.maximum(squares, mass)


def certified_thresholds(
    data: TrainingSet, objective: Constrained
) -> tuple[Array, Array]:
    """Return thresholds and whether each is certified: one a label, one if pooled."""
    data = data.with_known_scores()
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
    weight = np.ones(data.n_samples) if data.weight is None else data.weight
    weight = weight / weight.max()

    order = descending_order(tested.data)
    parts = [order]
    if objective.average == "macro":
        order = order[stable_order(tested.indices[order])]
        sizes = np.bincount(tested.indices, minlength=data.n_labels)
        parts = np.split(order, np.cumsum(sizes)[:-1])
    assert objective.confidence is not None
    targets = np.broadcast_to(objective._target[1], len(parts))
    risk = 1 - objective.confidence
    trials = (
        _Trials(tested.data[part], hits[part], weight[rows[part]], units[part])
        for part in parts
    )
    cuts = [certify(each, t, risk) for each, t in zip(trials, targets, strict=True)]
    thresholds, certified = map(np.array, zip(*cuts, strict=True))
    return thresholds.astype(np.float64), certified


def _precision_cut(trials: _Trials, target: float, risk: float) -> tuple[float, bool]:
    """Test in a fixed sequence from the top, restarting at a few set places.

    A sequence stops at its first failure, so it spends its share of the risk only once.
    The restarts keep one early mistake among few rows from ending the search.
    """
    values, hits, weights, _ = trials
    if not hits.any() or target == 1:
        return np.inf, False
    ends = np.flatnonzero(np.append(values[1:] < values[:-1], True))
    precision = (np.cumsum(weights * hits) / np.cumsum(weights))[ends]
    size = trials.effective_sizes()[ends]

    fewest = np.log(risk) / np.log(target)
    n_starts = int(np.clip(np.log(size.max() / fewest) / np.log(4), 0, 5)) + 1
    risk /= n_starts
    fewest = np.log(risk) / np.log(target)
    starts = np.searchsorted(
        np.maximum.accumulate(size), fewest * 4.0 ** np.arange(n_starts)
    )
    passed = np.append(_passes(precision, size, target, risk), False)
    reach = [start + passed[start:].argmin() - 1 for start in starts if passed[start]]
    return (values[ends[max(reach)]], True) if reach else (np.inf, False)


def _recall_cut(trials: _Trials, target: float, risk: float) -> tuple[float, bool]:
    """Recall only grows as the cut falls, so the first cut that passes is safe."""
    if not trials.hits.any():
        return -np.inf, False
    mass = np.cumsum(trials.weights)
    size = np.full(len(mass), trials.effective_sizes()[-1])
    passed = trials.hits & _passes(mass / mass[-1], size, target, risk)
    return (trials.values[passed.argmax()], True) if passed.any() else (-np.inf, False)


def _passes(rates: Array, sizes: Array, target: float, risk: float) -> Array:
    """Tell which rates are too high for their sizes, if `target` were the truth."""
    passed = rates > target
    sizes = sizes[passed]
    successes = rates[passed].clip(max=1) * sizes
    passed[passed] = betainc(successes, sizes - successes + 1, target) <= risk
    return passed
