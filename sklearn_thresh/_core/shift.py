"""Noticing scores that are of another kind than those seen in `fit`.

Only gross changes count: logits for probabilities, percentages, another top-k. A batch
of hard rows, or of rows from one source, must pass. So each test asks for something
that training rows practically never show, with a wide margin.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import permutations
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from .scores import Scores
from .sparse import dense_entries, keep_entries, segment_reduce, with_data
from .typing import Array

_SAMPLED_CELLS = 2**18
# So many rows show what is usual in a batch, and what is possible in training.
_BATCH_ROWS, _TRAINING_ROWS = 20, 100
# A score is a stand-in if it is so many times as large as any other.
_FAR = 100
_DECILES = np.linspace(0.1, 0.9, 9)
FILLED_ZEROS = (
    "look like each row's top margins made dense: most are exactly 0, which lies above "
    "the negative ones. Pass scipy.sparse.csr_array(X), where a missing entry means "
    "'not scored'."
)


class ScoreShiftWarning(UserWarning):
    """The scores are unlike those seen in `fit`, so the result may be poor.

    Such scores are refused, unless the environment variable
    ``SKLEARN_THRESH_ALLOW_SHIFT`` is 1. This warning then takes the refusal's place.
    """


class ScoreSummary(NamedTuple):
    """What one scorer's scores look like, over rows that have any. Zeros do not count.

    Attributes
    ----------
    n_rows, n_scores : int
        The size of the sample that the rest describes.
    fewest, most : int
        The number of scores in a row.
    lowest, highest : float
    n_unit_rows, n_unit_scores : int
        How many rows have only scores from 0 to 1, and how many scores are in that
        range.
    deciles : ndarray or None
        Of the scores, where they must be told from another scorer's.
    has_zeros : bool
        Whether signed scores often had 0 as a value.
    """

    n_rows: int
    n_scores: int
    fewest: int
    most: int
    lowest: float
    highest: float
    n_unit_rows: int
    n_unit_scores: int
    deciles: Array | None = None
    has_zeros: bool = False

    @classmethod
    def of(cls, scores: Scores, *, among_several: bool = False) -> Self:
        values, counts, lows, tops = _describe_rows(scores)
        return cls(
            len(counts),
            len(values),
            int(counts.min(initial=scores.shape[1])),
            int(counts.max(initial=0)),
            *scores.bounds,
            int(np.count_nonzero((lows >= 0) & (tops <= 1))),
            int(np.count_nonzero((values >= 0) & (values <= 1))),
            np.quantile(values, _DECILES) if among_several and len(values) else None,
            bool(scores.signed and _share_of_zeros(scores) > 0.1),
        )

    def merged(self, other: Self) -> Self:
        """Describe the rows of both."""
        rules: Any = sum, sum, min, max, min, max, sum, sum, lambda _: None, any
        pairs = zip(rules, zip(self, other, strict=True), strict=True)
        return type(self)(*(rule(pair) for rule, pair in pairs))

    def mismatch(
        self, scores: Scores, depth: float, is_misled: Callable[[int], bool]
    ) -> str | None:
        """Say how new scores differ grossly from these, if they do.

        The model reads each of a row's `depth` highest scores in the light of the
        others. With a depth of 0, `is_misled` tells whether its labels change much,
        given the most scores that a training row had.
        """
        if self.n_rows < _BATCH_ROWS:
            return None
        if self.lowest < 0 and not self.has_zeros and has_filled_zeros(scores, self):
            return f"they {FILLED_ZEROS[:-1]}"
        if self._other_range(scores):
            # Stand-ins for missing scores say nothing of the others.
            return self._other_range(without_far_values(scores))
        return self._other_top_k(scores, depth, is_misled)

    def distance(self, values: Array) -> float:
        """Return from 0 to 1 how badly some non-zero scores fit this summary."""
        if self.deciles is None:
            return float(np.mean((values < self.lowest) | (values > self.highest)))
        # Kolmogorov's distance at the deciles, with room for ties and for rounding.
        room = 1e-3 * np.abs(self.deciles)
        below = np.mean(values[:, None] < self.deciles - room, axis=0)
        up_to = np.mean(values[:, None] <= self.deciles + room, axis=0)
        return float(np.max([below - _DECILES, _DECILES - up_to], initial=0))

    def _other_range(self, scores: Scores) -> str | None:
        lowest, highest = scores.bounds
        reach = max(self.highest, -self.lowest)
        floor, ceiling = -10 * reach, 10 * reach
        if self.lowest >= 0:
            floor = -reach / 2
        elif lowest >= 0 and self.highest < -2 * self.lowest:
            # Margins on both sides of 0 have lost one side, so less excess will do.
            ceiling = 3 * reach
        # A whole range's width beyond either end, where most of the scores cannot lie.
        below, above = 2 * self.lowest - self.highest, 2 * self.highest - self.lowest
        is_far = self.n_rows >= _TRAINING_ROWS and (lowest < below or highest > above)
        if is_far or lowest < floor or highest > ceiling or lowest < 0 <= self.lowest:
            values, _, lows, tops = _describe_rows(scores)
            is_shifted = float(np.mean((lows < floor) | (tops > ceiling))) >= 0.5
            n_far = np.sum((values < below) | (values > above)) * is_far
            is_shifted |= bool(n_far > max(len(values) / 2, _BATCH_ROWS))
            if self.lowest >= 0:
                # Margins after votes or percentages may be small, but most are below 0.
                is_shifted |= bool(np.sum(values < 0) > max(len(values) / 2, 4))
        elif 0 <= lowest <= highest <= 1 and self.n_unit_rows <= self.n_rows / 20:
            # Probabilities, where training rows were hardly ever in their range.
            _, counts, _, tops = _describe_rows(scores)
            is_shifted = len(np.unique(tops)) >= _BATCH_ROWS or (
                self.n_unit_rows == 0
                and self.n_rows >= _TRAINING_ROWS
                and (self.n_unit_scores / self.n_scores) ** counts.max(initial=0) < 1e-6
            )
        else:
            return None
        return (
            f"they range from {lowest:.3g} to {highest:.3g}, and those in fit from "
            f"{self.lowest:.3g} to {self.highest:.3g}"
            if is_shifted
            else None
        )

    def _other_top_k(
        self, scores: Scores, depth: float, is_misled: Callable[[int], bool]
    ) -> str | None:
        matrix, usual = scores.matrix, self.n_scores / self.n_rows
        # Where training rows all had about as many scores, one row can tell.
        is_steady = self.n_rows >= _TRAINING_ROWS and self.fewest >= 0.9 * self.most
        if scores.shape[0] < _BATCH_ROWS:
            if not is_steady:
                return None
            is_dense = isinstance(matrix, np.ndarray)
            n_scores = np.count_nonzero(matrix if is_dense else matrix.data)
            if self.fewest / 2 < n_scores / scores.shape[0] < 1.5 * self.most:
                return None
        _, counts, _, tops = _describe_rows(scores)
        if len(counts) == 0:
            return None
        # Not the maximum, as a top-k that keeps ties leaves some rows with more.
        typical = np.median(counts)
        has_fewer = is_steady and typical <= self.fewest / 2
        if len(np.unique(tops)) >= _BATCH_ROWS:
            # Rows that merely have few scores do not pile up at one number.
            is_piled = np.mean(counts == typical) >= 0.8
            has_fewer |= is_piled and np.quantile(counts, 0.95) <= 0.7 * usual
        has_more = counts.mean() > max(1.5 * self.most, self.most + 1)
        if not (has_fewer or has_more):
            return None
        if min(typical, self.fewest) >= depth if depth else not is_misled(self.most):
            return None
        return (
            f"a row has about {counts.mean():.0f} of them, and in fit had {usual:.0f}"
        )


def swapped_scorers(
    summaries: list[ScoreSummary], parts: list[Scores]
) -> tuple[int, int] | None:
    """Return two places if the first one's scores plainly are the second one's."""
    if len(summaries) < 2 or summaries[0].n_rows < _BATCH_ROWS:
        return None
    n_rows = parts[0].shape[0]
    if n_rows < _BATCH_ROWS:
        # A few rows may be unlike the usual ones, and then only the ranges can tell.
        pairs = zip(summaries, parts, strict=True)
        if all(s.lowest <= p.bounds[0] and p.bounds[1] <= s.highest for s, p in pairs):
            return None
        summaries = [each._replace(deciles=None) for each in summaries]
    samples = [_describe_rows(part)[0] for part in parts]
    samples = [values[:: len(values) // 2000 + 1] for values in samples]
    if min(map(len, samples)) < 5:
        return None
    far = np.array(
        [[each.distance(values) for each in summaries] for values in samples]
    )
    luck = 0.5 if n_rows < _BATCH_ROWS else 0.1 + 1 / np.sqrt(n_rows)
    for place, other in permutations(range(len(parts)), 2):
        own = far[place, place]
        # A scorer that has only drifted onto another leaves that one in its place.
        elsewhere = np.delete(far[other], other).min()
        is_vacated = elsewhere < own / 3 and elsewhere <= far[other, other]
        if own > luck and far[place, other] < own / 3 and is_vacated:
            return place, other
    return None


def has_filled_zeros(scores: Scores, summary: ScoreSummary | None = None) -> bool:
    """Tell whether signed scores are each row's top ones, with 0 for all others."""
    if not scores.signed or scores.bounds[0] >= 0 or _share_of_zeros(scores) < 0.3:
        return False
    values, counts, _, _ = _describe_rows(scores)
    if (values == np.round(values)).all():
        return False
    # A linear model gives 0 in every row for a label that it never saw.
    n_in_use = np.count_nonzero((scores.matrix != 0).sum(axis=0))
    if len(counts) >= _BATCH_ROWS and np.median(counts) >= 0.9 * n_in_use:
        return False
    if len(counts) >= _BATCH_ROWS and np.mean(counts == np.median(counts)) >= 0.8:
        return len(np.unique(values)) > 10
    # One row can tell, if every training row had about as many scores.
    is_steady = summary is not None and summary.fewest >= 0.9 * summary.most
    return is_steady and scores.matrix.size - len(values) >= _BATCH_ROWS


def without_far_values(scores: Scores) -> Scores:
    """Tie stand-ins such as -1e9 with the nearest real score, as they have no scale."""
    matrix: Any = scores.matrix
    usual = values = matrix.data if sp.issparse(matrix) else matrix
    low, high = scores.bounds
    while (far := max(-low, high)) >= _FAR:
        rest = usual[np.abs(usual) < far]
        # A high score that is common is a real one.
        is_common = high == far and len(rest) < 0.99 * usual.size
        if is_common or not rest.any() or _FAR * float(np.abs(rest).max()) > far:
            break
        usual, low, high = rest, float(rest.min()), float(rest.max())
    if usual is values:
        return scores
    # Among scores that are otherwise never negative, a stand-in means "not scored".
    clipped = values.clip(min(low, 0), high)
    if sp.issparse(matrix):
        clipped = keep_entries(with_data(matrix, clipped), (clipped > 0) | (low < 0))
    return replace(scores, matrix=clipped, signed=low < 0)


def _sample(scores: Scores) -> Any:
    step = min(scores.matrix.size // _SAMPLED_CELLS, scores.shape[0] // 500) + 1
    return scores.matrix[::step] if step > 1 else scores.matrix


def _share_of_zeros(scores: Scores) -> float:
    values = matrix.data if sp.issparse(matrix := _sample(scores)) else matrix
    return 1 - np.count_nonzero(values) / values.size if values.size else 0.0


def _describe_rows(scores: Scores) -> tuple[Array, Array, Array, Array]:
    """Return a sample's non-zero scores, and each row's count, lowest and highest."""
    matrix = _sample(scores)
    entries = matrix if sp.issparse(matrix) else dense_entries(matrix, matrix != 0)
    values, indptr = entries.data, np.unique(entries.indptr)
    if not values.all():
        kept = np.flatnonzero(values)
        values, indptr = values[kept], np.unique(kept.searchsorted(indptr))
    lows, tops = (segment_reduce(f, values, indptr) for f in (np.minimum, np.maximum))
    return values, np.diff(indptr), lows, tops
