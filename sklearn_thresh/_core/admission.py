"""What an outermost `fit` does first: refuse scores that would mislead it."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from .inputs import drop_unweighted
from .scorers import find_signed, side_by_side, split_scorers
from .shift import FILLED_ZEROS, has_filled_zeros, without_far_values
from .sparse import keep_entries
from .training import TrainingSet

# A sample of rows with so many true labels shows which way the scores point.
_SAMPLED_TRUE, _SAMPLED_ROWS = 300, 100
# In standard errors: chance gives this once in a few hundred thousand fits.
_BEYOND_CHANCE = 4.5


def admit(data: TrainingSet) -> TrainingSet:
    """Return the rows that count, with stand-ins such as -1e9 drawn in."""
    data = drop_unweighted(data)
    parts = split_scorers(data.scores, find_signed(data.scores, data.n_labels))
    usual = list(map(without_far_values, parts))
    if any(a is not b for a, b in zip(parts, usual, strict=True)):
        matrix = side_by_side([part.matrix for part in usual])
        signed = any(part.signed for part in usual)
        if sp.issparse(matrix) and not signed:
            matrix = keep_entries(matrix, matrix.data > 0)
        data = data.with_scores(replace(data.scores, matrix=matrix, signed=signed))
    step = min(data.y.nnz // _SAMPLED_TRUE, data.n_samples // _SAMPLED_ROWS) + 1
    for place, part in enumerate(usual):
        sample = data.with_scores(part).take(np.arange(0, data.n_samples, step))
        name = place if data.scorer_names is None else repr(data.scorer_names[place])
        whose = f"The scores of scorer {name}" if len(parts) > 1 else "The scores"
        known = sample.with_known_scores()
        if has_filled_zeros(sample.scores) or _zeros_rank_lowest(known):
            raise ValueError(f"{whose} {FILLED_ZEROS}")
        if _is_reversed(known):
            raise ValueError(
                f"{whose} are lower for true labels than for false ones, far beyond "
                "chance, but a higher score must mean a likelier label. If they are "
                "distances or ranks, turn them round: pass -X, or for a sparse matrix "
                "set X.data = 1 / (1 + X.data). Otherwise check that 1 in y means true."
            )
    return data


def _zeros_rank_lowest(data: TrainingSet) -> bool:
    """Tell whether a mass of zeros is less often true than the scores below 0."""
    if not data.scores.signed:
        return False
    values, hits = data.scores.entries.data, data.hits
    is_zero, is_negative = values == 0, values < 0
    # Among a few kinds of vote, 0 is an abstention and may mean anything.
    if is_zero.sum() <= len(values) / 2 or len(np.unique(values)) <= 10:
        return False
    expected = hits[is_zero | is_negative].mean() * is_negative.sum()
    return bool(hits[is_negative].sum() > 1 + expected + _BEYOND_CHANCE * expected**0.5)


def _is_reversed(data: TrainingSet) -> bool:
    """Test the true cells' ranks within each label, as van Elteren (1960) does."""
    entries, hits = data.scores.entries, data.hits
    values, labels = entries.data, entries.indices
    # Most scores are plainly the right way round, which is quicker to see.
    if not hits.any() or np.mean(values < np.sort(values[hits])[hits.sum() // 2]) > 0.5:
        return False
    ordered = np.sort(values)
    ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    sizes = np.bincount(labels).clip(min=1)
    centred = ranks - (np.bincount(labels, ranks) / sizes)[labels]
    rates = np.bincount(labels, hits) / sizes
    # For each label: the true cells' summed rank, and its variance by chance.
    sums = np.bincount(labels, centred * hits)
    variances = np.bincount(labels, centred**2) * rates * (1 - rates)
    # What the sum would be at an area under the ROC curve of 0.4.
    weak = 0.1 * np.sqrt(12 * variances * sizes * rates * (1 - rates)).sum()
    is_sure = -sums.sum() > max(_BEYOND_CHANCE * np.sqrt(variances.sum()), weak, 1e-6)
    # One frequent label that is reversed must not speak for the others.
    return bool(is_sure and (sums[variances > 0] < 0).mean() > 0.5)
