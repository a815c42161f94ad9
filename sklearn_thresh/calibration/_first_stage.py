"""Evidence: what a score says by itself and beside the rest of its row."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._core.ordering import segment_ranks, top_k
from .._core.output import stack_rows
from .._core.scorers import split_scorers, union
from .._core.scores import Scores
from .._core.sparse import locate, row_maxima, row_sums, spread, stored_in, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from .._search import Pool, common_curve
from ..metrics import ratio
from ._candidates import Candidates
from ._network import Examples, Network, fit_linear

# A few dozen weights are learned as well from so many candidates and true labels.
_ENOUGH_CANDIDATES, _ENOUGH_TRUE = 200_000, 10_000
# A further scorer is read if its use is so many standard errors above none.
_CAUTION = 2.5


class FirstStage(NamedTuple):
    """Picks each row's candidates, and gives them log-odds that ignore their label.

    Attributes
    ----------
    top_k : int
        How many of each scorer's highest scores are candidates.
    signed : tuple of bool
        For each scorer in the input, whether its scores may be negative.
    scales : dict
        A `ScoreScale` for each scorer that is read, by its place and the best first.
    start : float
        Added to the best scorer's level, this gives the log-odds that `network`
        corrects.
    network : dict
    """

    top_k: int
    signed: tuple[bool, ...]
    scales: dict[int, dict[str, Any]]
    start: float
    network: dict[str, Any]

    @classmethod
    def plan(cls, data: TrainingSet, k: int, signed: tuple[bool, ...]) -> Self:
        """Return an unfitted stage, which reads only the scorers that tell something.

        A useless scorer would add its candidates, and its noise to every profile.
        """
        # A start of -3 gives the median score a probability of 5%.
        self = cls(
            k, signed, {place: {} for place in range(len(signed))}, -3.0, network={}
        )
        if len(signed) == 1:
            return self
        cells, columns = self._with_scales(data)._describe(data.scores)
        plain = [column for name, column in columns.items() if "plain" in name]
        truth = stored_in(cells, data.y)
        weight: Any = data.entry_weights(cells)
        losses = [_loss_within_labels(z, cells.indices, truth, weight) for z in plain]
        best = int(np.argmin(losses))

        # Rao's score test: in a label, do high scores go with the best one's misses?
        probabilities, labels = expit(plain[best]), cells.indices
        errors = weight * (truth - probabilities)
        variances = weight * probabilities * (1 - probabilities)
        useful = [best]
        for place, log_odds in enumerate(plain):
            sums = (np.bincount(labels, variances * each) for each in (log_odds, 1))
            centred = log_odds - ratio(*sums)[labels]
            by_row = row_sums(errors * centred, cells.indptr)
            by_group = np.bincount(data.groups, by_row)  # type: ignore[arg-type]
            if place != best and by_group.sum() > _CAUTION * np.linalg.norm(by_group):
                useful.append(place)
        return self._replace(scales={place: {} for place in useful})

    def fit(self, data: TrainingSet, rng: np.random.Generator) -> Self:
        """Learn the scales, and the logistic regression that reads them."""
        n_rows = _ENOUGH_CANDIDATES // min(self.top_k, data.n_labels) + 1
        n_rows = max(n_rows, _ENOUGH_TRUE * data.n_samples // max(data.y.nnz, 1))
        if data.n_samples > n_rows:
            data = data.take(np.sort(rng.choice(data.n_samples, n_rows, replace=False)))
        stage = self._with_scales(data)
        cells, columns = stage._describe(data.scores)
        offsets = columns["level"] + self.start
        examples = Examples.of(
            Candidates(cells, columns), offsets, data, cells.nnz, rng
        )
        network = fit_linear(examples, examples.standardise())
        return stage._replace(network=network._asdict())

    def candidates(self, scores: Scores) -> Candidates:
        """Return the candidates, with columns for each scorer and their log-odds."""
        cells, columns = self._describe(scores)
        correction = Network(**self.network).correction(columns)
        columns["shared log-odds"] = columns["level"] + self.start + correction
        if len(self.scales) > 1:
            cells = with_data(cells, columns["shared log-odds"].copy())
        return Candidates(cells, columns)

    def _with_scales(self, data: TrainingSet) -> Self:
        parts, scales = split_scorers(data.scores, self.signed), {}
        for place in self.scales:
            top = replace(parts[place], matrix=_top_scores(parts[place], self.top_k))
            scales[place] = ScoreScale.fit(data.with_scores(top))._asdict()
        return self._replace(scales=scales)

    def _describe(self, scores: Scores) -> tuple[sp.csr_array, dict[str, Array]]:
        parts = split_scorers(scores, self.signed)
        tops = [_top_scores(parts[place], self.top_k) for place in self.scales]
        if len(tops) == 1:
            (state,) = self.scales.values()
            return tops[0], ScoreScale(**state).describe(tops[0])
        cells = union(tops)
        columns: dict[str, Array] = {}
        for place, state in self.scales.items():
            scale, entries = ScoreScale(**state), parts[place].entries
            # Position -1, where this scorer gave no score, reads its lowest.
            found = locate(entries, cells)
            values = np.append(entries.data, scale.knots[0])[found]
            own = scale.describe(with_data(cells, values)) | {"is scored": found >= 0}
            suffix = f" of scorer {place}" if columns else ""
            columns |= {name + suffix: column for name, column in own.items()}
        return cells, columns


class ScoreScale(NamedTuple):
    """Two readings of a score that need no knowledge of the scorer.

    Its *level* is the log-odds of its quantile among all scores. Its *size* is its
    logarithm, or for signed scores its standardised value with the tails drawn in.

    Attributes
    ----------
    knots, levels : ndarray
        Some scores, and their levels.
    centre, unit : float
        A size is that of ``(score - centre) / unit``.
    signed : bool
    floor, tail, max_size : float
        What is added before the logarithm, where the tails start, and a bound on sizes.
    ranks : dict of int
        The places in a row, from 0, whose levels describe the row.
    curve : tuple of ndarray or None
        Some scores and their log-odds, as in `ScoreCalibrator`.
    """

    knots: Array
    levels: Array
    centre: float
    unit: float
    signed: bool
    floor: float
    tail: float
    max_size: float
    ranks: dict[str, int]
    curve: tuple[Array, Array] | None

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        """Learn the scale of one scorer's scores."""
        values, hits, signed = data.scores.entries.data, data.hits, data.scores.signed
        if len(values) == 0:
            values, hits = np.ones(1), np.ones(1, dtype=bool)
        # The levels reach further up than down, as the highest scores matter most.
        values, wanted = values.astype(np.float64), np.linspace(-7, 9, 100)
        quantiles = np.quantile(values, expit(wanted), method="nearest")
        knots, tied = np.unique(quantiles, return_inverse=True)
        levels = np.bincount(tied, wanted) / np.bincount(tied)
        if signed:
            # These quantiles of a normal distribution lie 3.3 deviations apart.
            low, centre, high = np.quantile(values, [0.1, 0.5, 0.98])
            unit = (high - low) / 3.3 or np.ptp(values) or 1
        else:
            centre, unit = 0, np.median(values[hits] if hits.any() else values)
        return cls(
            knots,
            levels,
            float(centre),
            float(unit),
            signed,
            floor=1e-4,
            tail=3.0,
            max_size=30.0,
            ranks={"second level": 1, "fifth level": 4},
            curve=common_curve(Pool.of(data)),
        )

    def describe(self, entries: sp.csr_array) -> dict[str, Array]:
        """Return columns for the scored entries."""
        indptr, counts = entries.indptr, entries.indptr[1:] - entries.indptr[:-1]
        level = np.interp(entries.data, self.knots, self.levels)
        with np.errstate(over="ignore"):
            relative = (entries.data.astype(np.float64) - self.centre) / self.unit
        if self.signed:
            size = self.tail * np.arcsinh(relative / self.tail)
        else:
            size = np.log(relative + self.floor)
        size = np.minimum(np.maximum(size, -self.max_size), self.max_size)
        rank = segment_ranks(entries.data, indptr)

        top_size, top_level = row_maxima(size, indptr), row_maxima(level, indptr)
        gap = size - spread(top_size, indptr)
        share, lowest = np.exp(gap), self.levels[0]
        total = np.maximum(row_sums(share, indptr), 1)
        of_entry = {
            "level": level,
            "size": size,
            "size below top": gap,
            "share of top": share,
            "level below top": level - spread(top_level, indptr),
            "log rank": np.log1p(rank),
            "is top": rank == 0,
        }
        if self.curve is not None:
            of_entry["plain log-odds"] = np.interp(entries.data, *self.curve)
        of_row = {
            "top size": top_size,
            "top level": top_level,
            # A row without so many scores counts as having the lowest one there.
            **{
                name: lowest + row_sums((level - lowest) * (rank == place), indptr)
                for name, place in self.ranks.items()
            },
            "log total share": np.log(total),
            "concentration": np.log(
                np.maximum(row_sums(share**2, indptr), 1) / total**2
            ),
            "log count": np.log1p(counts),
        }
        values = (
            *np.array([*of_entry.values()], np.float32),
            *np.array([*of_row.values()], np.float32).repeat(counts, 1),
        )
        return dict(zip(of_entry | of_row, values, strict=True))


def _loss_within_labels(
    log_odds: Array, labels: Array, truth: Array, weight: Array
) -> float:
    """Return the log loss after an offset for each label, with a wide prior.

    Without offsets, a scorer would win by knowing the labels' frequencies, which the
    label statistics learn anyway.
    """
    offsets, penalty = np.zeros(labels.max(initial=0) + 1), 0.3
    for _ in range(4):  # Newton's method, in bounded steps.
        expected = expit(log_odds + offsets[labels])
        slopes = np.bincount(labels, weight * (truth - expected), 1) - penalty * offsets
        curvatures = np.bincount(labels, weight * expected * (1 - expected), 1)
        offsets += (slopes / (curvatures + penalty)).clip(-1, 1)
    shifted = log_odds + offsets[labels]
    loss = weight @ (np.logaddexp(0, shifted) - truth * shifted)
    return float(loss + penalty * offsets @ offsets / 2)


def _top_scores(scores: Scores, k: int) -> sp.csr_array:
    return stack_rows([top_k(block.entries, k) for block in scores.blocks()])
