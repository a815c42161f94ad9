"""The losses of a predicted label set, and the decision that is best for F1."""

import numpy as np
import scipy.sparse as sp

from .._core.examples import row_blocks
from .._core.ordering import dense_top_k
from .._core.output import stack_rows
from .._core.sparse import make_csr, segment_ids
from .._core.truth import Truth
from .._core.typing import Array
from ..metrics import ratio, row_counts
from ._label_sets import Distribution, mark

LOSSES = "subset", "hamming", "f1"


def mean_score(
    loss: str, truth: sp.csr_array, guess: sp.csr_array, weight: Array | None
) -> float:
    """Return one minus the mean loss. `truth` may have further columns."""
    guess = make_csr(guess.data, guess.indices, guess.indptr, truth.shape[1])
    counts = row_counts(Truth(truth), guess)
    errors = counts.fp + counts.fn
    losses = {
        "subset": errors > 0,
        "hamming": errors / counts.total,
        "f1": ratio(errors, counts.positives + counts.predicted),
    }
    return float(1 - np.average(losses[loss], weights=weight))


def best_f1_sets(distribution: Distribution) -> sp.csr_array:
    """Return each row's set of highest expected F1; two empty sets have an F1 of 1.

    This is the general F-measure maximiser of Dembczyński et al. (2011). Among the
    guesses of k labels, expected F1 is a sum with one term for each label, so the best
    one holds the k highest terms.
    """
    weight, sets = distribution
    sizes, size_codes = np.unique(np.diff(sets.indptr), return_inverse=True)
    selections = []
    for rows in row_blocks(weight.shape[0], len(sizes) * sets.shape[1]):
        block = weight[rows]
        shape = block.shape[0], len(sizes)
        cells = segment_ids(block.indptr) * len(sizes) + size_codes[block.indices]
        by_size = sp.csr_array(
            (block.data, (cells, block.indices)), shape=(np.prod(shape), sets.shape[0])
        )
        joint = (by_size @ sets).toarray().reshape(*shape, -1)
        size_proba = by_size.sum(axis=1).reshape(shape)
        selections.append(mark(_maximise_f1(joint, size_proba, sizes)))
    return stack_rows(selections)


def _maximise_f1(joint: Array, size_proba: Array, sizes: Array) -> Array:
    """`joint[row, s, label]` is P(the label is true, and the set has `sizes[s]`)."""
    n_rows, _, n_labels = joint.shape
    best = np.zeros((n_rows, n_labels), dtype=bool)
    best_value = size_proba @ (sizes == 0)
    rows = np.arange(n_rows)
    for k in range(1, n_labels + 1):
        factor = 2 / (sizes + k)
        # No guess of k labels or more can do better than hold every true label.
        is_open = size_proba[rows] @ (sizes * factor) > best_value[rows]
        if not is_open.any():
            break
        if not is_open.all():
            rows, joint = rows[is_open], joint[is_open]
        terms = factor @ joint
        guess = dense_top_k(terms, k)
        value = terms.sum(axis=1, where=guess)
        better = value > best_value[rows]
        best[rows[better]], best_value[rows[better]] = guess[better], value[better]
    return best
