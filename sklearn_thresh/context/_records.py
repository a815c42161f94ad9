"""Each label's track record: how its scores have turned out."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._core.ordering import segment_ranks
from .._core.sparse import spread
from .._core.typing import Array
from ._rows import below_best, row_sums

# Precisions of the normal priors on a label's own offset and slope.
_OFFSET_PENALTY, _SLOPE_PENALTY = 2.0, 16.0


class Records(NamedTuple):
    """Statistics of each label, all drawn towards those of the average label.

    Attributes
    ----------
    table : ndarray of shape (n_labels, n_statistics)
        Starts with a correction of the shared log-odds (intercept and slope), and the
        mean and deviation of the sizes of the label's scores.
    """

    table: Array

    @classmethod
    def fit(
        cls,
        labels: Array,
        log_odds: Array,
        sizes: Array,
        hits: Array,
        weight: Array,
        positives: Array,
        growth: float,
    ) -> "Records":
        """Sum up scored entries. `growth` scales a fold's counts to all the rows."""

        def total(values: Array | float) -> Array:
            return np.bincount(labels, weight * values, len(positives))

        def smoothed(values: Array, among: Array | float, prior: float) -> Array:
            sums, counts = total(values * among), total(among)
            return (sums + prior * sums.sum() / (counts.sum() or 1)) / (counts + prior)

        chances = expit(log_odds)
        found, expected = total(hits), total(chances)
        mean = smoothed(sizes, 1, prior=2)
        deviation = np.sqrt(smoothed((sizes - mean[labels]) ** 2, 1, prior=4)) + 0.05
        telling = np.flatnonzero(hits | (chances > 1e-3))
        lines = _fit_lines(
            labels[telling],
            log_odds[telling],
            hits[telling],
            weight[telling],
            len(mean),
        )
        statistics = [
            *lines,
            mean,
            deviation,
            smoothed(log_odds, hits, prior=2),
            np.log((found + 1) / (expected + 1)),
            np.log((positives - found + 1) / (positives + 2)),
            *(np.log1p(growth * count) for count in (positives, expected, total(1))),
        ]
        return cls(np.stack(statistics, axis=1, dtype=np.float32))

    def features(
        self, candidates: sp.csr_array, shared: Array, sizes: Array
    ) -> list[Array]:
        """Describe the candidates; the first feature corrects the `shared` log-odds."""
        indptr = candidates.indptr
        statistics = self.table.take(candidates.indices, axis=0).T
        intercept, slope, mean, deviation = statistics[:4]
        own = shared + intercept + slope * shared
        chances = expit(own)
        others = spread(row_sums(chances, indptr), indptr) - chances
        return [
            own,
            shared,
            (sizes - mean) / deviation,
            np.log1p(segment_ranks(own, indptr)),
            np.log(others + 0.02),
            below_best(own, indptr),
            *statistics,
        ]


def _fit_lines(
    labels: Array, log_odds: Array, hits: Array, weight: Array, n_labels: int
) -> tuple[Array, Array]:
    """Fit a penalised logistic regression for each label at once, by Newton."""
    pivot = log_odds[hits].mean() if hits.any() else 0
    x = log_odds - pivot
    offset, slope = np.zeros((2, n_labels))
    for _ in range(5):
        chances = expit(log_odds + offset[labels] + slope[labels] * x)
        error, variance = weight * (hits - chances), weight * chances * (1 - chances)
        terms = error, error * x, variance, variance * x, variance * x * x
        sums: list[Array] = [np.bincount(labels, term, n_labels) for term in terms]
        to_offset, to_slope, a, b, c = sums
        to_offset = to_offset - _OFFSET_PENALTY * offset
        to_slope = to_slope - _SLOPE_PENALTY * slope
        a, c = a + _OFFSET_PENALTY, c + _SLOPE_PENALTY
        determinant = a * c - b * b
        offset += ((c * to_offset - b * to_slope) / determinant).clip(-1, 1)
        slope += ((a * to_slope - b * to_offset) / determinant).clip(-0.25, 0.25)
    return offset - slope * pivot, slope
