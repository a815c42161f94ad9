"""Searches for a metric that can only be called. None of them is exact.

Nothing is known of such a metric, so they try a bounded number of thresholds and keep
the best.
"""

from collections.abc import Callable

import numpy as np

from .._core.decision import Decision, cut_by_label
from .._core.sparse import stored_in
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics import FBeta, Objective
from .pool import Pool

# From cautious to generous, and kind to rare labels or not.
_SURROGATES = [
    FBeta(beta, average=average)
    for average in ("micro", "macro")
    for beta in (1, 0.7, 1.4, 0.5, 2, 0.25, 4, 12)
]
# Every try calls the user's metric, so the cuts for a label and the moves are few.
_N_CUTS, _MAX_MOVES = 16, 300


def sweep_grid(pool: Pool, objective: Objective) -> tuple[Array, Array]:
    """Return up to 33 cuts, descending from inf, and the objective at each."""
    data, entries = pool.data, pool.data.scores.entries
    is_free = stored_in(entries, pool.entries)
    forced = np.zeros_like(is_free) if pool.forced is None else pool.forced
    cuts = np.insert(np.unique(pool.entries.data[pool.hits])[::-1], 0, np.inf)
    values: dict[int, float] = {}

    def measure(first: int, last: int) -> None:
        for index in set(np.linspace(first, last, _N_CUTS + 1, dtype=int)) - {*values}:
            selected = forced.copy()
            selected[is_free] |= pool.entries.data >= cuts[index]
            selection = Decision(entries, selected).indicator()
            values[index] = objective._score(data, selection)

    # A coarse pass over all cuts, then a fine one around the best.
    measure(0, len(cuts) - 1)
    best, step = max(sorted(values), key=values.__getitem__), len(cuts) // _N_CUTS
    measure(max(best - step, 0), min(best + step, len(cuts) - 1))
    tried = sorted(values)
    return cuts[tried], np.array([values[index] for index in tried])


def grid_thresholds(
    data: TrainingSet,
    objective: Objective,
    limits: tuple[int, int | None],
    thresholds_for: Callable[[Objective], Array],
    overall: float,
    min_positives: int = 30,
) -> Array:
    """Choose among one `overall` cut and the thresholds that suit various F-scores.

    Labels with `min_positives` true rows may then each change to another of these, the
    most frequent first. Rarer labels would only fit their luck.
    """
    options = np.array(
        [np.full(data.n_labels, overall), *map(thresholds_for, _SURROGATES)]
    )
    values = [value_of(data, objective, each, *limits) for each in options]
    best, highest = options[np.argmax(values)], max(values)

    counts = np.bincount(data.y.indices, minlength=data.n_labels)
    labels = np.argsort(-counts, kind="stable")[: np.sum(counts >= min_positives)]
    moves = [
        (label, threshold)
        for label in labels[:_MAX_MOVES]
        for threshold in np.unique(options[:, label])
        if threshold != best[label]
    ]
    for label, threshold in moves[:_MAX_MOVES]:
        trial = best.copy()
        trial[label] = threshold
        if (value := value_of(data, objective, trial, *limits)) > highest:
            best, highest = trial, value
    return best


def value_of(
    data: TrainingSet,
    objective: Objective,
    thresholds: Array,
    min_labels: int = 0,
    max_labels: int | None = None,
) -> float:
    """Measure per-label thresholds on `data`."""
    decision = cut_by_label(data.scores, thresholds).limited(min_labels, max_labels)
    return objective._score(data, decision.indicator())
