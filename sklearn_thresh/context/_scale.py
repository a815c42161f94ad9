"""What a score says by itself and beside the rest of its row, on any scorer's scale."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._core.ordering import segment_ranks
from .._core.sparse import spread
from .._core.typing import Array
from ._rows import row_maxima, row_sums

_LEVELS = np.linspace(-7, 9, 100)


class ScoreScale(NamedTuple):
    """Two readings of a score that need no knowledge of the scorer.

    Its level is the log-odds of its quantile among all scores. Its size is its
    logarithm, or for signed scores its standardised value with the tails drawn in.
    """

    knots: Array
    levels: Array
    centre: float
    unit: float
    signed: bool

    @classmethod
    def fit(cls, values: Array, hits: Array, signed: bool) -> "ScoreScale":
        """Learn the scale from scores, and a mask of those that are true."""
        if len(values) == 0:
            values, hits = np.ones(1), np.ones(1, dtype=bool)
        values = values.astype(np.float64)
        quantiles = np.quantile(values, expit(_LEVELS), method="nearest")
        knots, tied = np.unique(quantiles, return_inverse=True)
        levels = np.bincount(tied, _LEVELS) / np.bincount(tied)
        if signed:
            low, centre, high = np.quantile(values, [0.1, 0.5, 0.98])
            unit = (high - low) / 3.3 or np.ptp(values) or 1
        else:
            centre, unit = 0, np.median(values[hits] if hits.any() else values)
        return cls(knots, levels, float(centre), float(unit), signed)

    def features(self, entries: sp.csr_array) -> Array:
        """Describe each entry, a feature to a row; level and size come first."""
        indptr, counts = entries.indptr, np.diff(entries.indptr)
        level = np.interp(entries.data, self.knots, self.levels)
        with np.errstate(over="ignore"):
            relative = (entries.data.astype(np.float64) - self.centre) / self.unit
        size = 3 * np.arcsinh(relative / 3) if self.signed else np.log(relative + 1e-4)
        size = size.clip(-30, 30)
        rank = segment_ranks(entries.data, indptr)

        top_size, top_level = row_maxima(size, indptr), row_maxima(level, indptr)
        gap = size - spread(top_size, indptr)
        share = np.exp(gap)
        total = row_sums(share, indptr).clip(min=1)
        lowest = self.levels[0]
        second, fifth = (
            lowest + row_sums((level - lowest) * (rank == place), indptr)
            for place in (1, 4)
        )
        concentration = np.log(row_sums(share**2, indptr).clip(min=1) / total**2)
        of_row = top_size, top_level, second, fifth, np.log(total), concentration
        of_entry = level, size, gap, share, level - spread(top_level, indptr)
        return np.concatenate(
            [
                np.array([*of_entry, np.log1p(rank), rank == 0], np.float32),
                np.array([*of_row, np.log1p(counts)], np.float32).repeat(counts, 1),
            ]
        )
