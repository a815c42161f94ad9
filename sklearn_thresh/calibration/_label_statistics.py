"""Evidence: how each label's scores have turned out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._core.ordering import segment_ranks
from .._core.sparse import row_sums, spread, stored_in, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from .._search import Calibration, Histogram
from ._candidates import Candidates, Sample, below_best

# The log-odds at the middle of each bin, from the highest down.
_BINS = np.linspace(6, -12, 37)
# About how many true rows a label borrows for its offset and slope.
_SHRINKAGE = 4.0


@dataclass(frozen=True)
class LabelSums:
    """All that the statistics need of some rows. Sums of other rows can be added.

    Attributes
    ----------
    totals : csr_array of shape (n_sums, n_labels)
        Seven sums, and five more for each scorer after the first.
    binned : csr_array of shape (n_labels, n_bins)
        The weight of the candidates, and as the imaginary part, that of the true ones.
    n_rows : int
    """

    totals: sp.csr_array
    binned: sp.csr_array
    n_rows: int

    @classmethod
    def of(cls, candidates: Candidates, data: TrainingSet) -> "LabelSums":
        """Sum up the first stage's candidates for the rows of `data`."""
        cells, columns, _ = candidates
        labels, log_odds = cells.indices.astype(np.intp), columns["shared log-odds"]
        hits, weight = stored_in(cells, data.y), data.row_weights(cells)
        assert weight is not None
        sizes, probabilities = columns["size"], expit(log_odds)
        is_known, found, positives = data.is_known(cells), hits, data.positives
        if data.unknown is not None:
            # An unknown cell counts as its probability, or the label would seem rare.
            guesses = probabilities * ~is_known
            found = hits + guesses
            positives = positives + np.bincount(labels, weight * guesses, data.n_labels)
        terms = [1, found, probabilities, sizes, sizes**2, log_odds * found]
        for gap in _gaps(columns, further_scorers(columns)):
            variance = probabilities * (1 - probabilities) * is_known
            error = found - probabilities
            terms += [variance, variance * gap, variance * gap**2, error, error * gap]
        totals = [np.bincount(labels, weight * term, data.n_labels) for term in terms]
        bins = np.rint(2 * (_BINS[0] - log_odds.clip(_BINS[-1], _BINS[0])))
        counted, true = Histogram.of_entries(
            labels,
            bins.astype(np.uint8),
            hits,
            weight * is_known,
            (data.n_labels, len(_BINS)),
        )
        binned = with_data(counted, counted.data + 1j * true)
        return cls(sp.csr_array(np.array([positives, *totals])), binned, data.n_samples)

    def __add__(self, other: "LabelSums") -> "LabelSums":
        return LabelSums(*map(add, vars(self).values(), vars(other).values()))


class LabelStatistics(NamedTuple):
    """Statistics of each label, all drawn towards those of the average label.

    This is target encoding with shrinkage (Micci-Barreca, 2001). As in scikit-learn's
    `TargetEncoder`, a training row must be described by the other folds' statistics.

    Attributes
    ----------
    names : list of str
    table : ndarray of shape (n_labels, len(names))
    floor : float
        Added to the expected number of other labels before its logarithm.
    scorers : list of str
        The columns of the further scorers, in the order that numbers their gaps.
    """

    names: list[str]
    table: Array
    floor: float
    scorers: list[str]

    @classmethod
    def prepare(cls, sample: Sample) -> Callable[[Sequence[int]], Self]:
        sums = [part.sums for part in sample.parts]
        n_rows = sum(each.n_rows for each in sums)

        def fit(chosen: Sequence[int]) -> Any:
            total = reduce(add, (sums[i] for i in chosen))
            return cls.fit(total, n_rows / total.n_rows, sample.settings["scorers"])

        return fit

    @classmethod
    def fit(cls, sums: LabelSums, growth: float, scorers: list[str]) -> Self:
        """Derive the statistics; `growth` scales a fold's counts to all the rows."""
        totals = sums.totals.toarray()
        positives, scored, found, expected, sizes, squares, when_true = totals[:7]

        # Each label borrows `prior` rows of the average label.
        def smoothed(sums: Array, counts: Array, prior: float) -> Array:
            return (sums + prior * sums.sum() / (counts.sum() or 1)) / (counts + prior)

        mean = smoothed(sizes, scored, prior=2)
        deviations = (squares - 2 * mean * sizes + mean**2 * scored).clip(min=0)
        variance = smoothed(deviations, scored, prior=4)
        offsets, slopes = _label_lines(sums.binned)
        statistics = {
            "label offset": offsets,
            "label slope": slopes - 1,
            "mean size": mean,
            "size deviation": np.sqrt(variance) + 0.05,
            "log-odds when true": smoothed(when_true, found, prior=2),
            "log found over expected": np.log((found + 1) / (expected + 1)),
            "log unscored share": np.log((positives - found + 1) / (positives + 2)),
            "log positives": np.log1p(growth * positives),
            "log expected": np.log1p(growth * expected),
            "log scored": np.log1p(growth * scored),
        }
        # One scorer may be the better judge of one label, and another of the next. So
        # take a Newton step towards the slope of the label's errors on their gap.
        for place, of_gap in enumerate(totals[7:].reshape(-1, 5, len(positives))):
            weight, gaps, gap_squares, errors, products = of_gap
            usual = gaps / (weight + 2)
            curvature = gap_squares - 2 * usual * gaps + usual**2 * weight
            statistics[f"usual gap {place}"] = usual
            # The constant is the precision of a prior that the slope is 0.
            statistics[f"gap slope {place}"] = (products - usual * errors) / (
                curvature + 15
            )
        table = np.stack([*statistics.values()], axis=1, dtype=np.float32)
        return cls([*statistics], table, floor=0.02, scorers=scorers)

    def describe(self, candidates: Candidates) -> Candidates:
        """Add the statistics, and the first stage's log-odds as they correct them."""
        cells, columns, _ = candidates
        indptr, shared = cells.indptr, columns["shared log-odds"]
        statistics = self.table.take(cells.indices, axis=0).T
        columns.update(zip(self.names, statistics, strict=True))
        own = shared + columns["label offset"] + columns["label slope"] * shared
        probabilities = expit(own)
        others = spread(row_sums(probabilities, indptr), indptr) - probabilities
        centred = columns["size"] - columns["mean size"]
        columns |= {
            "label log-odds": own,
            "size for label": centred / columns["size deviation"],
            "log label rank": np.log1p(segment_ranks(own, indptr)),
            "log other labels": np.log(others + self.floor),
            "log-odds below top": below_best(own, indptr),
        }
        for place, gap in enumerate(_gaps(columns, self.scorers)):
            columns[f"gap {place}"] = excess = gap - columns[f"usual gap {place}"]
            columns[f"gap effect {place}"] = excess * columns[f"gap slope {place}"]
        return candidates


def further_scorers(columns: Iterable[str]) -> list[str]:
    """Name the columns with the plain log-odds of each scorer after the first."""
    return [name for name in columns if name.startswith("plain log-odds of")]


def _gaps(columns: dict[str, Array], scorers: Sequence[str]) -> list[Array]:
    """Return how far each further scorer's log-odds lie above the first one's."""
    return [columns[name] - columns["plain log-odds"] for name in scorers]


def _label_lines(binned: sp.csr_array) -> tuple[Array, Array]:
    """Fit each label's offset and slope on the log-odds, as `ScoreCalibrator` does."""
    histogram = Histogram(with_data(binned, binned.data.real), binned.data.imag)
    if not histogram.true.any():
        return np.zeros(binned.shape[0]), np.ones(binned.shape[0])
    shared = Calibration.shared(histogram, _BINS)
    return shared.fitted(histogram, _SHRINKAGE).relative_to(shared)
