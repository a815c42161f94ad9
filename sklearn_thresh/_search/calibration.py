"""The probability that an entry is true, from its score's bin and its label.

One smooth curve for all labels turns each bin into a strength. A label's log-odds are
a straight line in that strength. The line is drawn towards the one that is usual for
labels as frequent as this, by a normal prior whose precision is the shrinkage.

Every constant here is relative to the counts, so the scale of the weights is moot.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit, logit

from .._core.sparse import spread, with_data
from .._core.typing import Array
from .histogram import Histogram
from .pool import Pool

# A true row carries about this much Fisher information on its label's log-odds.
INFORMATION_PER_POSITIVE = 0.5
MIN_SLOPE = 0.05


class Calibration(NamedTuple):
    """A line for each label.

    Attributes
    ----------
    strengths : ndarray of shape (n_bins,)
        Descending, and standardised over the entries that are in doubt.
    traits : ndarray of shape (2, n_labels)
        What makes labels alike: a constant, and the logarithm of the frequency that
        their scores suggest. Their true frequency would give the answers away.
    lines : ndarray of shape (2, n_labels)
        Intercepts and slopes.
    """

    strengths: Array
    traits: Array
    lines: Array

    @classmethod
    def shared(cls, histogram: Histogram, log_odds: Array) -> "Calibration":
        """Give all labels the line that has these log-odds in each bin."""
        weight, _ = histogram.by_bin()
        probability = expit(log_odds)
        strengths, mean, deviation = _standardise(
            log_odds, weight * probability * expit(-log_odds)
        )
        expected = histogram.cells @ probability
        # The floor keeps a label that is hardly ever scored from being an outlier.
        frequency, _, _ = _standardise(
            np.log(expected + expected.mean() / 20), expected
        )
        ones = np.ones(len(expected))
        return cls(
            strengths, np.stack([ones, frequency]), np.outer([mean, deviation], ones)
        )

    def relative_to(self, shared: "Calibration") -> tuple[Array, Array]:
        """Return each label's offset and slope on the log-odds of a shared line."""
        slopes = self.lines[1] / shared.lines[1]
        return self.lines[0] - slopes * shared.lines[0], slopes

    def of_labels(self, labels: Array) -> "Calibration":
        return self._replace(traits=self.traits[:, labels], lines=self.lines[:, labels])

    def log_odds(self, histogram: Histogram) -> Array:
        """Return the log-odds of each stored cell."""
        cells = histogram.cells
        result = self.strengths.take(cells.indices)
        result *= spread(self.lines[1], cells.indptr)
        result += spread(self.lines[0], cells.indptr)
        # Further out, a probability is 0 or 1 for every purpose.
        return np.clip(result, -30, 30, out=result)

    def probabilities(self, histogram: Histogram) -> Array:
        """Return the probability that an entry is true, for each stored cell."""
        odds = np.exp(self.log_odds(histogram))
        return odds / (1 + odds)

    def entry_probabilities(self, labels: Array, bins: Array) -> Array:
        """Return, in single precision, the probability of each (label, bin) pair."""
        intercepts, slopes = self.lines.astype(np.float32)
        result = self.strengths.astype(np.float32)[bins]
        result *= slopes[labels]
        result += intercepts[labels]
        return expit(result, out=result)

    def log_loss(self, histogram: Histogram) -> float:
        log_odds = self.log_odds(histogram)
        total = histogram.cells.data @ np.log1p(np.exp(log_odds))
        return float(total - histogram.true @ log_odds)

    def strengths_at(self, probabilities: Array) -> Array:
        """Return the strength at which each label reaches the given probability."""
        return (logit(probabilities) - self.lines[0]) / self.lines[1]

    def fitted(
        self, histogram: Histogram, shrinkage: float, max_steps: int = 25
    ) -> "Calibration":
        """Fit the lines of the labels that have entries, by Newton's method."""
        scored, histogram = histogram.without_empty_groups()
        model = self.of_labels(scored)
        total = histogram.true.sum()
        variance = 1 / (INFORMATION_PER_POSITIVE * max(shrinkage, 1e-9 * total))
        for _ in range(max_steps):
            step = model._newton_target(histogram, variance) - model.lines
            # Far from the optimum a full step overshoots.
            lines = model.lines + step / np.abs(step).max(axis=0, initial=1)
            np.maximum(lines[1], MIN_SLOPE, out=lines[1])
            moved = np.abs(lines - model.lines).mean()
            model = model._replace(lines=lines)
            # A smaller change of log-odds moves hardly any threshold.
            if moved < 0.02:
                break
        lines = self.lines.copy()
        lines[:, scored] = model.lines
        return self._replace(lines=lines)

    def _newton_target(self, histogram: Histogram, variance: float) -> Array:
        """Solve the quadratic approximation, for the usual lines and then each one."""
        cells, probabilities = histogram.cells, self.probabilities(histogram)
        expected = cells.data * probabilities
        powers = np.vander(self.strengths, 3, increasing=True)
        gradient = (with_data(cells, histogram.true - expected) @ powers[:, :2]).T
        a, b, c = (with_data(cells, expected * (1 - probabilities)) @ powers).T
        curvature = np.array([[a, b], [b, c]])
        pull = gradient + _apply(curvature, self.lines)

        # The inverse of 1 + variance * curvature: the share that a label borrows.
        a, b, c = 1 + variance * a, variance * b, 1 + variance * c
        borrowed = np.array([[c, -b], [-b, a]]) / (a * c - b * b)
        weights = np.einsum("ijl,jkl->ikl", borrowed, curvature)
        pairs = self.traits[:, None] * self.traits
        normal = np.tensordot(pairs, weights, (2, 2)).swapaxes(1, 2).reshape(4, 4)
        # A trend with frequency must show in more than a few labels.
        normal[2:, 2:] += np.eye(2) * 2 * normal[0, 0] / len(a)
        moments = self.traits @ _apply(borrowed, pull).T
        trend = np.linalg.lstsq(normal, moments.ravel(), rcond=1e-9)[0].reshape(2, 2)
        return _apply(borrowed, variance * pull + trend.T @ self.traits)


def bin_log_odds(pool: Pool) -> Array:
    """Return the log-odds of each bin of scores, over all labels."""
    return _smooth_log_odds(logit(pool.bins.levels), *pool.by_label.by_bin())


def common_curve(pool: Pool) -> tuple[Array, Array]:
    """Return ascending scores, and the log-odds that each has over all labels."""
    if not pool.hits.any():
        # All that is known is that a scored label is seldom true.
        return np.zeros(1), logit([0.5 / (pool.entries.nnz + 1)])
    values, (weight, _) = pool.entries.data, pool.by_label.by_bin()
    # A bin that spans the gap between the false and the true has its mean in that gap.
    amounts = values if pool.weights is None else values * pool.weights
    means = np.bincount(pool.binned, amounts, len(weight)) / weight
    scores = np.sort(means)
    log_odds = bin_log_odds(pool)[::-1]
    # Go on to the extreme scores, so that these do not tie with their bins' middles.
    steps = np.diff(log_odds)[[0, -1]] / 2 if len(scores) > 1 else np.zeros(2)
    log_odds = np.r_[log_odds[0] - steps[0], log_odds, log_odds[-1] + steps[1]]
    is_new = np.r_[
        values.min() < scores[0], scores == scores, values.max() > scores[-1]
    ]
    return np.r_[values.min(), scores, values.max()][is_new], log_odds[is_new]


def _apply(matrices: Array, vectors: Array) -> Array:
    """Multiply each label's 2 x 2 matrix and vector."""
    return matrices[:, 0] * vectors[0] + matrices[:, 1] * vectors[1]


def _standardise(values: Array, weights: Array) -> tuple[Array, float, float]:
    mean = np.average(values, weights=weights)
    deviation = np.sqrt(np.average((values - mean) ** 2, weights=weights))
    deviation = max(deviation, MIN_SLOPE)
    return (values - mean) / deviation, mean, deviation


def _smooth_log_odds(positions: Array, weight: Array, true: Array) -> Array:
    """Fit falling log-odds to the bins, with a penalty on their curvature."""
    weight, true = weight / true.sum(), true / true.sum()
    # A trace of both outcomes in each bin keeps the optimum finite.
    weight, true = weight + 2e-5, true + 1e-5
    gaps = np.diff(positions).clip(min=1e-3)[:, None]
    slopes = np.diff(np.eye(len(positions)), axis=0) / gaps
    bends = np.diff(slopes, axis=0) / np.sqrt(gaps[1:] + gaps[:-1])
    # A slight cost of bending carries the curve straight through bins with few rows.
    penalty = 0.005 * bends.T @ bends
    log_odds = np.full(len(weight), logit(true.sum() / weight.sum()))
    # Newton's method, in steps of at most 2 in log-odds.
    for _ in range(30):
        probability = expit(log_odds)
        curvature = np.diag(weight * probability * (1 - probability) + 1e-12) + penalty
        step = np.linalg.solve(
            curvature, true - weight * probability - penalty @ log_odds
        )
        log_odds += step / max(np.abs(step).max() / 2, 1)
        if np.abs(step).max() < 0.01:
            break
    # Bins that are out of order share their mean, which keeps the overall rate.
    rates = expit(log_odds.clip(-30, 30))
    falling = isotonic_regression(rates, weights=weight, increasing=False).x
    return logit(falling) - 1e-6 * np.arange(len(log_odds))
