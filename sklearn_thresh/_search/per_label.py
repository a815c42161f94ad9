"""The search for one threshold for each label."""

from functools import cached_property, partial

import numpy as np

from .._core.decision import cut_by_label, settled_by_limits
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics import Constrained, Objective, RecallAtPrecision
from .ascent import KEEP, CurveSearch
from .curves import Curves, label_curves
from .dense_curves import dense_label_curves
from .grid import grid_thresholds, value_of
from .placement import place_between
from .pool import Pool, counts_by_label
from .row_ascent import ascend_by_row
from .sweep import Cut, best_cut, best_threshold


def best_label_thresholds(
    data: TrainingSet,
    objective: Objective,
    min_labels: int = 0,
    max_labels: int | None = None,
    pinned: Array | None = None,
) -> Array:
    """Return a threshold for each label; one without positives gets the global cut.

    Without row limits the result is exact for micro, macro and weighted averages
    (pooled targets aside), and otherwise no single threshold's move improves it. Where
    `pinned` is not NaN, it is the label's threshold, and the others adapt to it.
    """
    limits = min_labels, max_labels
    if objective._by_row and isinstance(objective, Constrained):
        return np.full(data.n_labels, best_threshold(data, objective, *limits))
    if objective._is_opaque:
        search = partial(best_label_thresholds, data)
        overall = best_threshold(data, objective, *limits)
        return grid_thresholds(data, objective, limits, search, overall, 1)
    if pinned is None or np.isnan(pinned).all():
        unlimited = LabelSearch(data, objective).thresholds()
    else:
        forced = cut_by_label(data.scores, pinned).selected
        free = np.isnan(pinned)[data.scores.entries.indices]
        unlimited = LabelSearch(data, objective, forced, free).thresholds()
        unlimited = np.where(np.isnan(pinned), unlimited, pinned)
    if limits == (0, None):
        return unlimited
    # Limits tie a row's labels together, so try two approximations and a global cut.
    settled = settled_by_limits(data.scores.entries, *limits)
    overall = best_threshold(data, objective, *limits)
    options = [
        np.where(data.positives > 0, thresholds, overall)
        for thresholds in (
            LabelSearch(data, objective, *settled).thresholds(),
            unlimited,
            overall,
        )
    ]
    return max(options, key=lambda each: value_of(data, objective, each, *limits))


class LabelSearch:
    """One search, which finds the global cut only if it must."""

    def __init__(
        self,
        data: TrainingSet,
        objective: Objective,
        forced: Array | None = None,
        free: Array | None = None,
    ) -> None:
        self.data = data
        self.objective = objective
        self.forced = forced
        self.free = free

    @cached_property
    def pool(self) -> Pool:
        return Pool.of(self.data, self.forced, self.free)

    @cached_property
    def curves(self) -> Curves:
        data = self.data
        is_dense = isinstance(data.scores.matrix, np.ndarray)
        if is_dense and data.weight is data.unknown is self.free is None:
            return dense_label_curves(data)
        return label_curves(self.pool)

    @cached_property
    def overall_cut(self) -> Cut:
        return best_cut(self.pool, self.objective)

    @cached_property
    def overall(self) -> float:
        """The best single threshold."""
        cut = self.overall_cut
        return float(place_between(cut.lowest_in, cut.highest_out, self.data.scores))

    def thresholds(self) -> Array:
        data, objective = self.data, self.objective
        if objective._by_row:
            return ascend_by_row(self.pool, objective, self.overall)
        curves = self.curves
        search = CurveSearch(curves, counts_by_label(data, self.forced), objective)

        movable = np.isfinite(curves.highest_out[curves.indptr[:-1]])
        # The global cut would break a precision target on a label that is never true.
        if not isinstance(objective, RecallAtPrecision):
            movable &= data.positives > 0
        choice = np.where(movable, search.best_alone(), KEEP)
        if objective._pooled_share:
            choice = self._choose_jointly(search, choice, movable)
        thresholds = place_between(
            curves.lowest_in[choice], curves.highest_out[choice], data.scores
        )
        if (choice == KEEP).any():
            thresholds[choice == KEEP] = self.overall
        if isinstance(objective, RecallAtPrecision):
            # No score was sure enough, so a higher one cannot be trusted either.
            thresholds[(choice != KEEP) & (curves.tp[choice] == 0)] = np.inf
        return thresholds

    def _choose_jointly(
        self, search: CurveSearch, alone: Array, movable: Array
    ) -> Array:
        data, objective = self.data, self.objective
        has_target = isinstance(objective, Constrained)
        if not has_target and movable.all():
            # No label keeps the global cut, which costs more than all the rest.
            counts, starts = counts_by_label(data, self.forced), [alone]
            if objective._pooled_share < 1:
                starts.append(search.best_common(counts))
            return search.ascend(counts, starts, movable)

        selected = data.scores.entries.data >= data.scores.rounded(self.overall)
        if self.forced is not None and self.free is not None:
            selected = self.forced | (selected & self.free)
        counts = counts_by_label(data, selected)
        starts = [np.full(data.n_labels, KEEP), alone]
        if has_target:
            # Single moves cannot trade along a target; a cost of predicting can.
            starts += [
                np.where(movable, self.curves.best_at_cost(cost), KEEP)
                for cost in np.linspace(0, 1, 51)
            ]
        return search.ascend(counts, starts, movable)
