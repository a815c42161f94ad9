"""Noticing labels that were never judged, and were given as zeros all the same."""

import warnings

import numpy as np
import scipy.sparse as sp

from .names import name_some
from .scorers import find_signed, split_scorers
from .sparse import keep_entries
from .training import TrainingSet
from .typing import Array

_SAMPLED_CELLS = 2**16
# The probability of a warning, if all labels' scores mean the same.
_FALSE_ALARMS = 0.01


def warn_of_unlabelled(data: TrainingSet, stacklevel: int = 3) -> None:
    """Warn of labels that are never true, though they often have a high score."""
    is_empty = (data.positives == 0) & ~data.is_new
    if not is_empty.any() or data.y.nnz < 20:
        return
    parts = split_scorers(data.scores, find_signed(data.scores, data.n_labels))
    p_values = np.min([_p_values(data.with_scores(p), is_empty) for p in parts], axis=0)
    if p_values.min() < _FALSE_ALARMS / data.n_labels / len(parts):
        names = (
            np.arange(data.n_labels) if data.label_names is None else data.label_names
        )
        suspects = names[np.argsort(p_values)[: np.sum(p_values < _FALSE_ALARMS)]]
        warnings.warn(
            f"The labels {name_some(suspects)} have many high scores, but y never has "
            "them, so those scores count as wrong. If these labels were not judged, "
            "give their cells as NaN, which means unknown, and not as 0.",
            stacklevel=stacklevel,
        )


def _p_values(data: TrainingSet, is_empty: Array) -> Array:
    """Return how likely it is that all of a label's high scores are false."""
    matrix = data.scores.matrix
    step = min(matrix.size // _SAMPLED_CELLS, data.y.nnz // 200) + 1
    sample = data.take(np.arange(0, data.n_samples, step)).with_known_scores()
    entries, hits = sample.scores.entries, sample.hits
    if not hits.any():
        return np.ones(data.n_labels)
    # High is the median score of a true label, and is compared among the other labels.
    high = np.median(entries.data[hits])
    is_high = (entries.data >= high) & ~is_empty[entries.indices]
    precision = hits[is_high].sum() / (is_high.sum() + 2)
    empty = np.flatnonzero(is_empty)
    if isinstance(matrix, np.ndarray):
        rows, places = np.nonzero(matrix[:, empty] >= high)
        ones = np.ones(len(rows))
        found = sp.csr_array((ones, (rows, empty[places])), shape=matrix.shape)
    else:
        found = keep_entries(matrix, matrix.data >= high)
    counts = np.bincount(data.known_only(found).indices, minlength=data.n_labels)
    # Labels differ, so each is granted half the others' precision.
    return (1 - precision / 2) ** (counts * is_empty)
