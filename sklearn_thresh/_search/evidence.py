"""How surely a rate exceeds its target, at every cut of some ranked entries.

The entries of one row or group are not independent, so the tests count these *units*.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, betainc, rel_entr

from .._core.ordering import stable_order
from .._core.sparse import segment_cumsum
from .._core.typing import Array


class Tally(NamedTuple):
    """Each unit's successes and trials, as entries are selected one after another.

    Attributes
    ----------
    units : ndarray of shape (n_entries,)
    good, trials : ndarray of shape (n_entries,)
        What selecting each entry adds to its unit.
    start_good, start_trials : ndarray of shape (n_units,)
        What each unit has while nothing is selected.
    """

    units: Array
    good: Array
    trials: Array
    start_good: Array
    start_trials: Array

    def states(self) -> tuple[Array, Array]:
        """Return the successes and trials of each entry's unit, once it is selected."""
        order = stable_order(self.units)
        starts = np.flatnonzero(np.diff(self.units[order], prepend=-1))
        bounds, found = np.append(starts, len(order)), np.empty((2, len(order)))
        for sums, amounts in zip(found, (self.good, self.trials), strict=True):
            sums[order] = segment_cumsum(amounts[order], bounds)
        return found[0] + self.start_good[self.units], found[1] + self.start_trials[
            self.units
        ]

    def flawless(self) -> "Tally":
        """Return the tally if every trial succeeded."""
        return self._replace(good=self.trials, start_good=self.start_trials)

    def of_rates(self, units: Array, n_units: int) -> "Tally":
        """Make each unit one trial of a larger one, with its rate as the success."""
        good, trials = self.states()
        had_trials = trials - self.trials > 1e-9
        before = np.where(
            had_trials, (good - self.good) / (trials - self.trials + 1e-300), 0
        )
        has_trials = self.start_trials > 0
        rates = self.start_good / np.where(has_trials, self.start_trials, 1)
        return Tally(
            units[self.units],
            good / trials - before,
            1.0 * ~had_trials,
            np.bincount(units, rates, n_units),
            np.bincount(units, has_trials, n_units),
        )

    def total_trials(self) -> Array:
        return self.start_trials.sum() + np.cumsum(self.trials)


def pooled_p_values(tally: Tally, target: float, copies: float = 1) -> Array:
    """Test the units' pooled rate at each cut, as if each unit came `copies` times.

    A unit's surplus is its successes beyond the target's share of its trials. As in the
    test of Gaffke (2005), the surpluses get random exponential weights, and one unit is
    added that is as large as the largest and fails throughout. The p-value is the
    probability that the sum is not above 0, with each sign's part matched by a gamma
    distribution. With one trial in each unit, this is the exact binomial test.
    """
    good, trials = tally.states()
    after = good - target * trials
    before = after - (tally.good - target * tally.trials)
    start = tally.start_good - target * tally.start_trials
    # The weights are at most 1, and the failure that was not drawn may have that.
    largest = np.maximum.accumulate(
        np.maximum(trials, tally.start_trials.max(initial=1))
    )

    def gamma(sign: int, added: Array | float) -> tuple[Array, Array]:
        a, b, first = ((sign * each).clip(min=0) for each in (after, before, start))
        mean, variance = (
            (copies * (np.sum(first**k) + np.cumsum(a**k - b**k)) + added**k).clip(1e-9)
            for k in (1, 2)
        )
        return mean**2 / variance, variance / mean

    (shape, scale), (rival_shape, rival_scale) = (
        gamma(1, 0),
        gamma(-1, target * largest),
    )
    p_values = np.ones(len(after))
    leads = shape * scale > rival_shape * rival_scale
    odds = rival_scale[leads] / (scale + rival_scale)[leads]
    p_values[leads] = betainc(shape[leads], rival_shape[leads], odds)
    return p_values


def mean_p_values(tally: Tally, target: float, copies: float = 1) -> Array:
    """Test the units' mean success by Hoeffding and Bentkus (Bates et al., 2021)."""
    total, n_units = _sums(tally, copies)
    losses = (n_units - total).clip(0, n_units)
    rate = (total / n_units).clip(target, 1)
    hoeffding = np.exp(
        -n_units * (rel_entr(rate, target) + rel_entr(1 - rate, 1 - target))
    )
    most = np.ceil(losses - 1e-6).astype(np.int64).clip(0)
    bentkus = np.e * bdtr(most, np.ceil(n_units - 1e-6).astype(np.int64), 1 - target)
    return np.fmin(hoeffding, bentkus)


def conformal_failures(tally: Tally, target: float, copies: float = 1) -> Array:
    """Return 0 where the mean success holds in expectation, and 1 elsewhere.

    In conformal risk control (Angelopoulos et al., 2022), the next unit counts as lost.
    """
    total, n_units = _sums(tally, copies)
    return 1.0 * (total < target * (n_units + 1) - 1e-9)


def _sums(tally: Tally, copies: float) -> tuple[Array, Array]:
    total = tally.start_good.sum() + np.cumsum(tally.good)
    return copies * total, copies * tally.total_trials()
