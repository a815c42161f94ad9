"""A sketch as weighted rows, so that the searches over rows can run on it."""

import numpy as np

from ..._core.scores import Scores
from ..._core.sparse import make_csr, segment_reduce
from ..._core.training import TrainingSet
from ..._core.typing import Array
from ...metrics._cost import Cost
from ...metrics._counts import Counts
from ...metrics._objective import Objective
from ..placement import place_between
from .sketch import Sketch


class StandIn:
    """Rows with one score each, and the same counts at every cut between two bins.

    `signed` and `precision` describe the scores, as in `Scores`.

    Attributes
    ----------
    data : TrainingSet
        A false row and a true row at the middle of each bin, and for each label a true
        row without a score.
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
        unscored = sketch.positives - np.bincount(bins.labels, bins.true, n_labels)
        missed = np.flatnonzero(unscored > 1e-9 * sketch.positives)
        # Bins for an objective over rows hold gains and losses, which simply add up.
        self.objective = Cost() if objective._by_row else objective

        false, true = np.flatnonzero(bins.false), np.flatnonzero(bins.true)
        scored = np.concatenate([false, true])
        weight = np.concatenate([bins.false[false], bins.true[true], unscored[missed]])
        if len(weight) == 0:
            weight = np.ones(1)
        rows = np.arange(len(weight) + 1)
        starts = rows.clip(max=len(scored))
        X = make_csr(self.middles[scored], bins.labels[scored], starts, n_labels)
        labels = np.concatenate([bins.labels[true], missed])
        starts = (rows - len(false)).clip(0, len(labels))
        y = make_csr(np.ones(len(labels), dtype=np.int32), labels, starts, n_labels)
        self.data = TrainingSet(Scores(X, signed, precision), y, weight)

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
        bins = self.bins.take(self._selected(thresholds))
        tp, fp = (
            np.bincount(bins.labels, weight, len(thresholds))
            for weight in (bins.true, bins.false)
        )
        return Counts(tp, tp + fp, self.sketch.positives, self.sketch.total)

    def _selected(self, thresholds: Array) -> Array:
        return self.middles >= self.data.scores.rounded(thresholds)[self.bins.labels]
