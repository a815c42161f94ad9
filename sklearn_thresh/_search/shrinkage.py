"""Per-label thresholds that borrow strength from other labels.

A label's own best threshold hangs on its few true rows. Here each label is calibrated
with the help of the others, and cut where an entry becomes worth selecting.
"""

import numpy as np
from scipy.special import rel_entr

from .._core.decision import settled_by_limits
from .._core.scores import Scores
from .._core.sparse import segment_reduce, spread
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics._counts import ratio
from ..metrics._objective import Objective
from .calibration import Calibration, choose_shrinkage
from .histogram import Bins, Histogram, choose_bins, fold_histograms, label_histogram
from .per_label import LabelSearch, best_label_thresholds, value_of
from .placement import place_between
from .prices import expected_prices, prices_at, row_price
from .sweep import TOLERANCE

N_FOLDS = 3
# The best shrinkage is a broad optimum, which this many labels are enough to find.
MAX_VALIDATED_LABELS = 400
# Below this share of the rarest label's true rows, no label has anything to borrow.
NEGLIGIBLE_SHARE = 1 / 32
# The log-likelihood ratio that overrules the calibration, for each unit of shrinkage.
EVIDENCE_PER_POSITIVE = 0.5


def shrunk_thresholds(
    data: TrainingSet,
    objective: Objective,
    shrinkage: float | None,
    min_labels: int = 0,
    max_labels: int | None = None,
) -> tuple[Array, float]:
    """Return a threshold for each label, and the shrinkage; None cross-validates it.

    The global cut goes to labels without positives, and to all labels if it does as
    well on the training rows.
    """
    limits = min_labels, max_labels
    settled = settled_by_limits(data.scores.entries, *limits)
    search = LabelSearch(data, objective, *settled)
    overall = np.full(data.n_labels, search.overall)
    if not search.pool.hits.any():
        return overall, np.inf if shrinkage is None else shrinkage

    bins = choose_bins(search.ranking)
    histogram = label_histogram(search.ranking, bins)
    model = Calibration.shared(histogram, bins)
    has_positives = data.positives > 0
    if shrinkage is None:
        shrinkage = _cross_validate(search, bins, histogram, model)
        if shrinkage < NEGLIGIBLE_SHARE * data.positives[has_positives].min():
            return best_label_thresholds(data, objective, *limits), 0.0
    model = model.fitted(histogram, shrinkage)

    prices = _prices(search, bins, histogram, model)
    thresholds = _scores_at(model.strengths_at(prices), model, bins, data.scores)
    doubted = _evidence_against(search, thresholds, prices)
    doubted = doubted > EVIDENCE_PER_POSITIVE * shrinkage
    if doubted.any():
        thresholds = np.where(doubted, _own_thresholds(search, prices), thresholds)
    thresholds = np.where(has_positives, thresholds, overall)
    gain = value_of(data, objective, thresholds, *limits) - search.overall_cut.value
    return thresholds if gain > TOLERANCE else overall, shrinkage


def _cross_validate(
    search: LabelSearch, bins: Bins, histogram: Histogram, model: Calibration
) -> float:
    scored = np.flatnonzero(np.diff(histogram.cells.indptr))
    by_frequency = scored[np.argsort(search.data.positives[scored], kind="stable")]
    stride = -(-len(scored) // MAX_VALIDATED_LABELS)
    labels = np.sort(by_frequency[stride // 2 :: stride])
    folds = fold_histograms(search.pool, bins, labels, N_FOLDS)
    mean_positives = histogram.true.sum() / len(scored)
    return choose_shrinkage(model.of_labels(labels), folds, 16 * mean_positives)


def _prices(
    search: LabelSearch, bins: Bins, histogram: Histogram, model: Calibration
) -> Array:
    pool, objective = search.pool, search.objective
    if objective._by_row:
        entries = pool.entries
        chances = model.entry_chances(entries.indices, bins.locate(entries.data))
        return np.full(pool.data.n_labels, row_price(pool, chances, objective))
    chances = model.chances(histogram)
    return expected_prices(histogram, chances, pool.settled_by_label(), objective)


def _scores_at(
    strengths: Array, model: Calibration, bins: Bins, scores: Scores
) -> Array:
    admit_all, admit_none = place_between(
        np.array([bins.starts[0], np.inf]), np.array([-np.inf, bins.highest]), scores
    )
    return scores.rounded(
        np.interp(strengths, model.strengths, bins.medians, admit_all, admit_none)
    )


def _evidence_against(search: LabelSearch, thresholds: Array, prices: Array) -> Array:
    """Test the entries between each threshold and the label's own best, at its price.

    Too many true ones below a threshold, or too few above, reveal a label whose scores
    mean something else than the others' do. Returns a log-likelihood ratio.
    """
    values, hits, weights, indptr = search.ranking
    selected = values >= spread(thresholds, indptr)
    tp, predicted = (
        segment_reduce(np.add, mask if weights is None else mask * weights, indptr)
        for mask in (selected & hits, selected)
    )
    curves = search.curves
    own = curves.best_at_prices(prices)
    between = np.abs(curves.predicted[own] - predicted)
    rate = ratio(np.abs(curves.tp[own] - tp), between).clip(max=1)
    return between * (rel_entr(rate, prices) + rel_entr(1 - rate, 1 - prices))


def _own_thresholds(search: LabelSearch, prices: Array) -> Array:
    """Cut each label by its own rows, at prices that no longer rest on calibration."""
    curves, settled = search.curves, search.pool.settled_by_label()
    own = curves.best_at_prices(prices)
    for _ in range(0 if search.objective._by_row else 2):
        counts = settled._replace(
            tp=settled.tp + curves.tp[own],
            predicted=settled.predicted + curves.predicted[own],
        )
        own = curves.best_at_prices(prices_at(counts, search.objective))
    scores = search.data.scores
    return place_between(curves.lowest_in[own], curves.highest_out[own], scores)
