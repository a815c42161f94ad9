"""From a network's logits to label sets, and the tuning of that step."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.decision import Decision
from .._core.ordering import dense_top_k
from .._core.scores import Scores
from .._core.sparse import dense_entries, make_csr, spread, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from .._search import best_label_thresholds, best_threshold
from ..metrics import BalancedAccuracy, Constrained, Cost, Objective, PrecisionAtRecall

# How far a label's threshold follows the log of its frequency. The best cut on a
# probability is half the F1 that can be reached, which is less for rare labels.
_TILTS = (0.0, 0.15, 0.3, 0.45)
_STEPS = np.linspace(-0.6, 0.6, 9)


class OutputCut(NamedTuple):
    """A label is selected where its logit reaches `threshold` plus its offset."""

    threshold: float
    offsets: Array
    value: float


def above(
    logits: Array | sp.csr_array, floor: Array | float, fewest: int
) -> sp.csr_array:
    """Keep the logits that reach `floor`, and at least the `fewest` best of a row."""
    if not isinstance(logits, np.ndarray):
        return logits
    keep = logits >= floor
    if fewest:
        short = np.flatnonzero(keep.sum(axis=1) < fewest)
        keep[short] |= dense_top_k(logits[short], fewest)
    return dense_entries(logits, keep)


def contenders(logits: Array | sp.csr_array, per_row: int, fewest: int) -> sp.csr_array:
    """Keep the highest logits, about `per_row` for each row on average."""
    floor = -np.inf
    if isinstance(logits, np.ndarray) and per_row < logits.shape[1]:
        sample = logits[:: len(logits) // 16 + 1]
        rank = per_row * len(sample)
        floor = np.partition(sample, -rank, axis=None)[-rank]
        # Equal logits, such as those of unseen labels, could be nearly all of them.
        if (sample >= floor).sum() > 2 * rank:
            floor = np.nextafter(floor, np.float32(np.inf))
    return above(logits, floor, fewest)


def lift_ancestors(values: sp.csr_array, ancestors: sp.csr_array) -> sp.csr_array:
    """Raise each label to the highest value among its descendants, and a hair more.

    Any threshold, and any limit on a row's count, then keeps ancestors first.
    """
    reached = ancestors[values.indices]
    row_starts = np.arange(values.shape[0] + 1, dtype=np.int64) * values.shape[1]
    starts = spread(row_starts[:-1], values.indptr)
    cells = np.append(
        starts + values.indices, spread(starts, reached.indptr) + reached.indices
    )
    distinct, places = np.unique(cells, return_inverse=True)
    data = values.data.astype(np.float64)
    highest = np.full(len(distinct), -np.inf)
    np.maximum.at(highest, places, np.append(data, spread(data, reached.indptr)))
    labels = distinct % values.shape[1]
    depths = ancestors.indptr[labels + 1] - ancestors.indptr[labels]
    highest += 1e-9 * np.abs(highest) / (1 + depths)
    highest += np.finfo(np.float64).tiny / (1 + depths)
    return make_csr(
        highest, labels, np.searchsorted(distinct, row_starts), values.shape[1]
    )


def shift(
    logits: sp.csr_array, offsets: Array, ancestors: sp.csr_array | None
) -> sp.csr_array:
    """Return the values that one threshold cuts."""
    values = with_data(logits, logits.data - offsets[logits.indices])
    return values if ancestors is None else lift_ancestors(values, ancestors)


class Tuner(NamedTuple):
    """Finds the best cut of a network's logits on validation rows."""

    valid: TrainingSet
    objective: Objective
    positives: Array
    limits: tuple[int, int | None]
    ancestors: sp.csr_array | None
    fixed_threshold: float | None

    @property
    def per_row(self) -> int:
        """How many of a row's logits the search will normally need."""
        return 8 + 4 * self.valid.y.nnz // self.valid.n_samples

    @property
    def noise(self) -> float:
        """About what tuning on these rows adds to a value by luck."""
        if isinstance(self.objective, Cost):
            return 0.0
        return 0.1 / np.sqrt(self.valid.n_samples)

    def tune(self, logits: sp.csr_array) -> OutputCut:
        """Return the best threshold and offsets, with the objective's value."""
        cuts = [self._cut(logits, offsets) for offsets in self._offsets_to_try(logits)]
        return max(cuts, key=lambda cut: cut.value)

    def smooth(self, logits: sp.csr_array, cut: OutputCut) -> OutputCut:
        """Move a tuned threshold to the top of a parabola through its neighbourhood.

        The objective is smooth in the logit, so its highest spike is partly luck.
        """
        if self.fixed_threshold is not None or isinstance(self.objective, Constrained):
            return cut
        values = shift(logits, cut.offsets, self.ancestors)

        def value_at(step: float) -> float:
            return self.measure(Decision(values, values.data >= cut.threshold + step))

        bend, slope, _ = np.polyfit(_STEPS, [value_at(step) for step in _STEPS], 2)
        if bend > -1e-9:
            return cut
        step = float(np.clip(-slope / (2 * bend), _STEPS[0], _STEPS[-1]))
        moved = OutputCut(cut.threshold + step, cut.offsets, value_at(step))
        # Scores of few distinct values make real cliffs.
        return moved if moved.value >= cut.value - 2 * self.noise else cut

    def measure(self, decision: Decision) -> float:
        """Return the objective's value for a decision on the validation rows."""
        selection = decision.limited(*self.limits).indicator()
        return self.objective._score(self.valid, selection)

    def falls_short(self, cut: OutputCut) -> bool:
        """Tell whether lower logits might be needed to meet a recall target."""
        return isinstance(self.objective, PrecisionAtRecall) and (
            cut.value < 0 or self.objective.average == "macro"
        )

    def _cut(self, logits: sp.csr_array, offsets: Array) -> OutputCut:
        values = shift(logits, offsets.astype(np.float32), self.ancestors)
        threshold = self.fixed_threshold
        if threshold is None:
            threshold = best_threshold(self._with(values), self.objective, *self.limits)
        value = self.measure(Decision(values, values.data >= threshold))
        return OutputCut(threshold, offsets.astype(np.float32), value)

    def _offsets_to_try(self, logits: sp.csr_array) -> list[Array]:
        objective, zeros = self.objective, np.zeros(len(self.positives))
        if self.fixed_threshold is not None or objective.average in (
            "micro",
            "samples",
        ):
            return [zeros]
        if isinstance(objective, Cost):
            costs = objective.false_positive, objective.false_negative
            wrong, missed = (np.log(np.maximum(cost, 1e-30)) for cost in costs)
            return [zeros + (wrong - missed) - np.mean(wrong - missed)]
        if isinstance(objective, Constrained):
            own = best_label_thresholds(self._with(logits), objective, *self.limits)
            return [np.clip(own, -1e4, 1e4)]
        frequency = np.log1p(self.positives)
        typical = np.average(frequency, weights=self.positives + 1e-9)
        # Balanced accuracy cuts each label at its own frequency.
        tilts = (*_TILTS, 1) if isinstance(objective, BalancedAccuracy) else _TILTS
        return [tilt * (frequency - typical) for tilt in tilts]

    def _with(self, values: sp.csr_array) -> TrainingSet:
        return self.valid.with_scores(Scores.of_entries(values, signed=True))
