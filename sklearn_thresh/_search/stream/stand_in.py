"""A sketch as weighted rows, so that the searches over rows can run on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._core.scores import Scores
from ..._core.sparse import make_csr, segment_reduce
from ..._core.training import TrainingSet
from ..._core.typing import Array
from ...metrics import Cost, Counts, Objective
from ..placement import place_between
from .sketch import Sketch


@dataclass(frozen=True, eq=False)
class _Cells(TrainingSet):
    """Rows of one cell each, whose weights add up to far more than the real rows'.

    `real_totals` holds the real rows' weight, and that of all the cells.
    """

    real_totals: tuple[Array | float, float] = (1.0, 1.0)

    @cached_property
    def label_totals(self) -> Array | float:
        real, cells = self.real_totals
        return real * (self.total_weight / cells)


class StandIn:
    """Rows with one score each, and the same counts at every cut between two bins.

    `signed` and `precision` describe the scores, as in `Scores`.

    Attributes
    ----------
    data : TrainingSet
        For each fold, a false and a true row at the middle of each bin. For each label,
        a true row without a score.
    objective : Objective
        What to maximise on `data`.
    """

    def __init__(
        self, sketch: Sketch, objective: Objective, signed: bool, precision: np.dtype
    ) -> None:
        n_labels = len(sketch.positives)
        self.sketch = sketch
        self.bins = bins = sketch.bins(np.arange(n_labels))
        middles = bins.lowest + (bins.highest / 2 - bins.lowest / 2)
        self.middles = middles.astype(precision).astype(middles.dtype)
        # Bins for an objective over rows hold gains and losses, which simply add up.
        self.objective = Cost() if objective._by_row else objective

        is_true, at, folds = bins.weights.swapaxes(0, 1).nonzero()
        weight, labels = bins.weights[at, is_true, folds], bins.labels[at]
        unscored = sketch.positives - np.bincount(labels, weight * is_true, n_labels)
        missed = np.flatnonzero(unscored > 1e-9 * sketch.positives)
        # The last row is empty, and makes sure that there is one.
        weight = np.concatenate([weight, unscored[missed], [np.max(sketch.total)]])
        rows, n_false = np.arange(len(weight) + 1), len(at) - is_true.sum()
        X = make_csr(self.middles[at], labels, rows.clip(max=len(at)), n_labels)
        true = np.concatenate([labels[n_false:], missed])
        starts = (rows - n_false).clip(0, len(true))
        y = make_csr(np.ones(len(true), dtype=np.int32), true, starts, n_labels)
        has_folds = sketch.weights.shape[-1] > 1
        groups = np.pad(folds, (0, len(missed) + 1)) if has_folds else None
        self.data = _Cells(
            Scores(X, signed, precision),
            y,
            weight,
            groups,
            is_searched=True,
            real_totals=(sketch.total, float(weight.sum())),
        )

    def between_bins(self, thresholds: Array) -> Array:
        """Move the thresholds that fall inside a bin to the gap that they stand for."""
        bins, scores = self.bins, self.data.scores
        indptr = bins.labels.searchsorted(np.arange(len(thresholds) + 1))
        selected = self._selected(thresholds)
        lowest_in = np.where(selected, bins.lowest, np.inf)
        lowest_in = segment_reduce(np.minimum, lowest_in, indptr, empty=np.inf)
        highest_out = np.where(selected, -np.inf, bins.highest)
        highest_out = segment_reduce(np.maximum, highest_out, indptr, empty=-np.inf)
        rounded = scores.rounded(thresholds)
        in_gap = (highest_out < rounded) & (rounded <= lowest_in)
        return np.where(
            in_gap, thresholds, place_between(lowest_in, highest_out, scores)
        )

    def counts(self, thresholds: Array) -> Counts:
        """Count each label's selected entries."""
        bins = self.bins.take(np.flatnonzero(self._selected(thresholds)))
        fp, tp = (
            np.bincount(bins.labels, weight, len(thresholds))
            for weight in bins.weights.sum(axis=2).T
        )
        return Counts(tp, tp + fp, self.sketch.positives, self.sketch.total)

    def _selected(self, thresholds: Array) -> Array:
        return self.middles >= self.data.scores.rounded(thresholds)[self.bins.labels]
