"""The choice of the shrinkage, by cross-validation.

This does not use the folds of `model_selection`. It splits counts and not rows, which
takes milliseconds, and by a hash, so that `CSCut` needs no seed.
"""

import numpy as np

from .._core.training import TrainingSet
from .._core.typing import Array
from .bins import row_hashes
from .calibration import Calibration
from .histogram import Histogram
from .pool import Pool

# Each fold costs a fit, and all that is chosen on them is one number.
N_FOLDS = 3
# The best shrinkage is a broad optimum, which this many labels are enough to find.
MAX_LABELS = 400


def choose_shrinkage(pool: Pool, model: Calibration) -> float:
    """Lower the shrinkage for as long as held-out rows become clearly more likely.

    The likelihood is far less noisy than the objective, and serves every objective.
    """
    scored = np.flatnonzero(np.diff(pool.by_label.cells.indptr))
    by_frequency = scored[np.argsort(pool.data.positives[scored], kind="stable")]
    stride = -(-len(scored) // MAX_LABELS)
    labels = np.sort(by_frequency[::-stride])
    folds = [fold for fold in _folds(pool, labels) if fold[0].true.any()]
    models = [model.of_labels(labels)] * len(folds)

    # From 16 times an average label's true rows, down by a factor of 4 each time.
    candidates = 16 * pool.by_label.true.sum() / len(scored) / 4.0 ** np.arange(12)
    best, lowest_loss = candidates[0], np.inf
    for shrinkage in candidates:
        loss = 0.0
        for index, (train, test) in enumerate(folds):
            # Each fit starts from the last candidate's, so a few steps will do.
            models[index] = models[index].fitted(train, shrinkage, max_steps=6)
            loss += models[index].log_loss(test)
        if loss >= lowest_loss * (1 - 1e-4):
            break
        best, lowest_loss = shrinkage, loss
    return float(best)


def fold_numbers(data: TrainingSet) -> Array:
    """Return each row's fold, which depends on no seed and keeps groups whole."""
    units = row_hashes(data.scores.entries) if data.groups is None else data.groups
    return (units % N_FOLDS).astype(np.uint8)


def _folds(pool: Pool, labels: Array) -> list[tuple[Histogram, Histogram]]:
    """Split the rows, and return each fold's (train, test) counts for some labels."""
    data, entries = pool.data, pool.entries
    is_wanted = np.zeros(data.n_labels, dtype=bool)
    is_wanted[labels] = True
    kept = np.flatnonzero(is_wanted[entries.indices])
    groups = (np.cumsum(is_wanted) - 1)[entries.indices[kept]]
    bins, hits = pool.binned[kept], pool.hits[kept]

    per_row = np.diff(kept.searchsorted(entries.indptr))
    weights = None if data.weight is None else np.repeat(data.weight, per_row)
    folds = np.repeat(fold_numbers(data), per_row)

    def count(mask: Array) -> Histogram:
        at, shape = np.flatnonzero(mask), (len(labels), len(pool.bins.floors))
        weight = None if weights is None else weights[at]
        return Histogram.of_entries(groups[at], bins[at], hits[at], weight, shape)

    return [(count(folds != fold), count(folds == fold)) for fold in range(N_FOLDS)]
