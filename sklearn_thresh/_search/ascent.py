"""Coordinate ascent over the labels' curves.

For a weighted sum of the labels' own values, one step reaches the optimum. For a ratio
of pooled counts N / D, such as micro-F1, a label's move helps exactly when it raises
N - value * D. The steps are then Dinkelbach's iteration, and end at the global optimum.

W. Dinkelbach, "On Nonlinear Fractional Programming", 1967.
I. Pillai, G. Fumera and F. Roli, "Threshold Optimisation for Multi-label Classifiers",
2013.
"""

from collections.abc import Callable

import numpy as np

from .._core.ordering import descending_order
from .._core.sparse import segment_ids
from .._core.typing import Array
from ..metrics import Counts, Objective
from .curves import Curves
from .sweep import TOLERANCE

KEEP = -1


def coordinate_ascent(
    choice: Array,
    best_moves: Callable[[Array], tuple[Array, Array]],
    value_of: Callable[[Array], float],
) -> Array:
    """Improve a choice for each label until no single label's move helps.

    `best_moves` gives each label's best alternative, and its gain if it moved alone.
    """
    value = value_of(choice)
    while True:
        best, gains = best_moves(choice)
        movers = np.flatnonzero(gains > TOLERANCE)
        movers = movers[np.argsort(-gains[movers], kind="stable")]
        # Moves that help singly may clash, so try fewer until they add up.
        while len(movers):
            trial = choice.copy()
            trial[movers] = best[movers]
            if (reached := value_of(trial)) > value:
                choice, value = trial, reached
                break
            movers = movers[: len(movers) // 2]
        else:
            return choice


class CurveSearch:
    """Choose a point on each label's curve.

    Parameters
    ----------
    curves : Curves
    settled : Counts
        Each label's counts before any point is added.
    objective : Objective
        One that is not averaged over rows.
    """

    def __init__(self, curves: Curves, settled: Counts, objective: Objective) -> None:
        self.curves = curves
        self.objective = objective
        self.labels = labels = segment_ids(curves.indptr)
        self.points = settled.take(labels).plus(curves.tp, curves.predicted)
        self.own_values = objective._value(self.points, labels)

    def best_alone(self) -> Array:
        """Return the point that maximises each label's own value."""
        return self.curves.argmax(self.own_values)

    def best_common(self, settled: Counts) -> Array:
        """Return the best points that lie above one score, whatever their label.

        They are no worse than the best single threshold, which selects the same true
        labels and some false ones besides.
        """
        curves, objective = self.curves, self.objective
        starts = curves.indptr[:-1]
        steps = np.delete(np.arange(len(curves.tp)), starts)
        steps = steps[descending_order(curves.lowest_in[steps])]
        labels = self.labels[steps]

        def summed(values: Array, shares: Array | float = 1.0) -> Array:
            return np.append(0, np.cumsum(np.diff(values)[steps - 1] * shares))

        pooled = settled.pooled().plus(summed(curves.tp), summed(curves.predicted))
        shares = objective._label_shares(settled.positives, settled.total)
        values = objective._pooled_share * objective._value(pooled)
        values += summed(self.own_values, shares[labels])
        return starts + np.bincount(labels[: values.argmax()], minlength=len(starts))

    def moved(self, counts: Counts, choice: Array) -> Counts:
        """Return the counts after moving each label to its point, unless `KEEP`."""
        stays = choice == KEEP
        return counts._replace(
            tp=np.where(stays, counts.tp, self.points.tp[choice]),
            predicted=np.where(stays, counts.predicted, self.points.predicted[choice]),
        )

    def ascend(self, counts: Counts, starts: list[Array], movable: Array) -> Array:
        """Improve the best of some choices until no single label's move helps."""

        def best_moves(choice: Array) -> tuple[Array, Array]:
            gains = self._gains(self.moved(counts, choice))
            best = self.curves.argmax(gains)
            return best, movable * gains[best]

        def value(choice: Array) -> float:
            return self.objective._from_label_counts(self.moved(counts, choice))

        return coordinate_ascent(max(starts, key=value), best_moves, value)

    def _gains(self, counts: Counts) -> Array:
        """Return the objective's change if one label alone moved, for each point."""
        objective, labels = self.objective, self.labels
        pooled = counts.pooled()
        after = pooled._replace(
            tp=(pooled.tp - counts.tp)[labels] + self.points.tp,
            predicted=(pooled.predicted - counts.predicted)[labels]
            + self.points.predicted,
        )
        gains = objective._value(after) - objective._value(pooled)
        gains *= objective._pooled_share
        if objective._pooled_share < 1:
            shares = objective._label_shares(counts.positives, counts.total)[labels]
            gains += shares * (self.own_values - objective._value(counts)[labels])
        return gains
