"""Per-label thresholds that borrow strength from other labels.

A label's own best threshold hangs on its few true rows. Here each label is calibrated
with the help of the others, and cut where an entry becomes worth selecting.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, rel_entr

from .._core.decision import cut_by_label, settled_by_limits
from .._core.sparse import segment_ids, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from .._decision import MARGIN, bayes_thresholds, break_even
from .._search import (
    TOLERANCE,
    Calibration,
    LabelSearch,
    Pool,
    best_cut,
    best_label_thresholds,
    bin_log_odds,
    choose_shrinkage,
    counts_by_label,
    grid_thresholds,
    place_between,
    value_of,
)
from ..metrics import Constrained, Counts, Objective, ratio

# Below this share of the rarest label's true rows, no label has anything to borrow.
NEGLIGIBLE_SHARE = 1 / 32
# The log-likelihood ratio that overrules the calibration, for each unit of shrinkage.
EVIDENCE_PER_POSITIVE = 0.5
# The probability of no hit at all, below which a label's scores are not believed.
REFUTED_AT = 0.01


def can_shrink(objective: Objective) -> bool:
    """Tell whether labels may borrow from each other without breaking a target."""
    if isinstance(objective, Constrained):
        return objective.average == "micro" and objective.confidence is None
    return objective._is_opaque or objective._is_smooth


def without_refuted_labels(data: TrainingSet, thresholds: Array) -> Array:
    """Withhold each label that was never true, though it would often be predicted."""
    is_empty = (data.positives == 0) & ~data.is_new
    if not is_empty.any():
        return thresholds
    selected = cut_by_label(data.scores, thresholds).selected
    counts = counts_by_label(data.with_unit_weights(), selected)
    # Labels differ, so each is granted half the others' precision.
    granted = ratio(counts.tp.sum(), counts.predicted[~is_empty].sum()) / 2
    is_refuted = is_empty & ((1 - granted) ** counts.predicted < REFUTED_AT)
    return np.where(is_refuted, np.inf, thresholds)


def shrunk_thresholds(
    data: TrainingSet,
    objective: Objective,
    shrinkage: float | None,
    limits: tuple[int, int | None],
    pinned: Array,
) -> tuple[Array, float]:
    """Return a threshold for each label, and the shrinkage; None cross-validates it.

    The global cut goes to labels without positives, and to all labels if it does as
    well on the training rows.
    """
    search = LabelSearch(data, objective)
    pool, has_positives = search.pool, data.positives > 0
    if limits == (0, None):
        overall, to_beat = search.overall, search.overall_cut.value
    else:
        settled = settled_by_limits(data.scores.entries, *limits)
        limited = LabelSearch(data, objective, *settled)
        overall, to_beat = limited.overall, limited.overall_cut.value
    if not pool.hits.any():
        return np.full(data.n_labels, overall), shrinkage or np.inf

    model = Calibration.shared(pool.by_label, bin_log_odds(pool))
    if shrinkage is None:
        shrinkage = choose_shrinkage(pool, model)
        is_negligible = (
            shrinkage < NEGLIGIBLE_SHARE * data.positives[has_positives].min()
        )
        if is_negligible and not objective._targets():
            return best_label_thresholds(data, objective, *limits), 0.0
    model = model.fitted(pool.by_label, shrinkage)

    if objective._targets():
        found = _at_one_probability(pool, model, objective, limits, pinned)
        options = np.where(
            np.isnan(pinned), [np.full_like(found, overall), found], pinned
        )
        return max(
            options, key=lambda t: value_of(data, objective, t, *limits)
        ), shrinkage

    def thresholds_for(objective: Objective) -> Array:
        cutoffs = _cutoffs(pool, model, objective)
        thresholds = _scores_at(cutoffs, pool, model)
        evidence = _evidence_against(thresholds, search, cutoffs)
        doubted = evidence > EVIDENCE_PER_POSITIVE * shrinkage
        if doubted.any():
            own = _own_thresholds(search, cutoffs, objective)
            thresholds = np.where(doubted, own, thresholds)
        return np.where(has_positives, thresholds.astype(np.float64), overall)

    if objective._is_opaque:
        return grid_thresholds(
            data, objective, limits, thresholds_for, overall
        ), shrinkage
    thresholds = thresholds_for(objective)
    if value_of(data, objective, thresholds, *limits) <= to_beat + TOLERANCE:
        thresholds[:] = overall
    return thresholds, shrinkage


def _at_one_probability(
    pool: Pool,
    model: Calibration,
    objective: Objective,
    limits: tuple[int, int | None],
    pinned: Array,
) -> Array:
    """Cut all labels at the same probability, which is best for any pooled target."""

    def at(log_odds: float) -> Array:
        found = _scores_at(np.full(len(pinned), expit(log_odds)), pool, model)
        return np.where(np.isnan(pinned), found, pinned)

    # The value rises up to where the target is just met, and falls after it.
    best, step = -3.0, 3.0
    for _ in range(6):
        grid = best + step * np.arange(-4, 5)
        values = [value_of(pool.data, objective, at(z), *limits) for z in grid]
        best, step = grid[np.argmax(values)], step / 4
    return at(best)


def _cutoffs(pool: Pool, model: Calibration, objective: Objective) -> Array:
    """Return the probability from which each label is worth predicting."""
    n_labels = pool.data.n_labels
    if objective._by_row:
        # A row's term does not depend on which label is right, so one cutoff serves.
        entries = pool.entries
        probabilities = model.entry_probabilities(entries.indices, pool.binned)
        cut = best_cut(
            replace(pool, entries=with_data(entries, probabilities)), objective
        )
        middle = (min(cut.lowest_in, 1) + max(cut.highest_out, 0)) / 2
        return np.full(n_labels, np.clip(middle, MARGIN, 1 - MARGIN))

    cells, probabilities = pool.by_label.cells, model.probabilities(pool.by_label)
    tp, predicted, true = (
        np.append(0, np.cumsum(amounts))
        for amounts in (cells.data * probabilities, cells.data, pool.by_label.true)
    )
    positives = pool.data.positives + np.diff((tp - true)[cells.indptr])
    # A label's probabilities fall along its cells, so one search finds every cut.
    keys = 2.0 * segment_ids(cells.indptr) - probabilities
    origins, starts = 2.0 * np.arange(n_labels), cells.indptr[:-1]

    def counts_at(cutoffs: Array) -> Counts:
        ends = keys.searchsorted(origins - cutoffs, side="right")
        selected = tp[ends] - tp[starts], predicted[ends] - predicted[starts]
        return Counts(*selected, positives, pool.data.label_totals)

    return bayes_thresholds(counts_at, objective, n_labels)


def _scores_at(cutoffs: Array, pool: Pool, model: Calibration) -> Array:
    """Return the score at which each label's probability reaches its cutoff."""
    scores, highest = pool.data.scores, pool.entries.data.max()
    admit_none = float(place_between(np.inf, highest, scores))
    admit_all = float(place_between(pool.bins.floors[-1], -np.inf, scores))
    weakness = -model.strengths_at(cutoffs)
    return scores.rounded(
        np.interp(weakness, -model.strengths, pool.bins.medians, admit_none, admit_all)
    )


def _evidence_against(thresholds: Array, search: LabelSearch, cutoffs: Array) -> Array:
    """Test the entries between each threshold and the label's own best one.

    Too many true ones below a threshold, or too few above, reveal a label whose scores
    mean something else than the others' do. Returns a log-likelihood ratio.
    """
    data, curves = search.data, search.curves
    counts = counts_by_label(data, cut_by_label(data.scores, thresholds).selected)
    own = curves.best_at_cost(cutoffs)
    between = np.abs(curves.predicted[own] - counts.predicted)
    rate = ratio(np.abs(curves.tp[own] - counts.tp), between).clip(max=1)
    return between * (rel_entr(rate, cutoffs) + rel_entr(1 - rate, 1 - cutoffs))


def _own_thresholds(search: LabelSearch, cutoffs: Array, objective: Objective) -> Array:
    """Cut each label by its own rows, at cutoffs that no longer rest on calibration."""
    curves, nothing = search.curves, search.pool.settled_by_label()
    own = curves.best_at_cost(cutoffs)
    for _ in range(0 if objective._by_row else 2):
        counts = nothing._replace(tp=curves.tp[own], predicted=curves.predicted[own])
        own = curves.best_at_cost(break_even(counts, objective))
    scores = search.data.scores
    return place_between(curves.lowest_in[own], curves.highest_out[own], scores)
