"""Fitting the blocks and the learner, so that no row's evidence has seen its labels.

Rows are handled by index and in chunks, so the training set is never copied whole.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.examples import row_blocks
from .._core.output import stack_rows
from .._core.scorers import find_signed
from .._core.scores import Scores
from .._core.sparse import spread, with_data
from .._core.threads import map_threads
from .._core.training import TrainingSet
from .._core.typing import Array
from ..model_selection import plain_folds, with_inferred_groups
from ._candidates import (
    Candidates,
    Part,
    Sample,
    expected_labels,
    to_probabilities,
)
from ._centroids import Centroids
from ._cooccurrence import Cooccurrence
from ._first_stage import FirstStage
from ._label_statistics import LabelStatistics, LabelSums, further_scorers
from ._neighbors import Neighbors
from ._network import (
    Examples,
    Network,
    averaged,
    fit_network,
    with_hidden_layers,
)
from ._whole_row import WholeRow

# The names under which blocks are stored, in the order in which they run. The names
# must never change.
BLOCKS: dict[str, Any] = {
    "first stage": FirstStage,
    "neighbors": Neighbors,
    "label statistics": LabelStatistics,
    "co-occurrence": Cooccurrence,
    "centroids": Centroids,
    "whole row": WholeRow,
}
# Rows are described this many at a time, so that their columns stay small.
CHUNK_ROWS = 256
# All but the label statistics learn from a sample that is at most this large.
_MAX_ROWS, _MAX_CANDIDATES = 50_000, 4_000_000
# Epochs, and the most steps that they may take. The priors stop overfitting, so twice
# as long gains nothing.
_HALF_TRAINING, _FINAL_TRAINING = (20, 500), (15, 2500)


class Model(NamedTuple):
    """Blocks of evidence, in the order in which they run, and any second network."""

    blocks: dict[str, Any]
    learner: Network | None

    def predict(self, scores: Scores) -> Candidates:
        """Return the candidates, with each step's log-odds as their columns."""
        candidates = self.blocks["first stage"].candidates(scores)
        return weigh(self.learner, _describe(self.blocks, candidates))


class Chunk(NamedTuple):
    """Some rows by index, and their candidates."""

    rows: Array
    candidates: Candidates


class Trainer:
    """Fits a model by cross-fitting, as scikit-learn's `TargetEncoder` does.

    The second network must learn from evidence that has not seen a row's own labels. So
    the neighbours leave out its group, and the tables its fold.
    """

    def __init__(
        self,
        data: TrainingSet,
        top_k: int,
        settings: dict[str, Any],
        rng: np.random.Generator,
    ) -> None:
        self.rng, signed = rng, find_signed(data.scores, data.n_labels)
        data, rows = with_inferred_groups(data), np.arange(data.n_samples)
        # One group alone is still best split, as rows.
        has_groups = data.groups is not None and np.ptp(data.groups) > 0
        self.groups: Any = data.groups if has_groups else rows
        self.data = replace(data, groups=self.groups).with_unit_weights()
        self.settings = settings | {
            "positions": rows if data.positions is None else data.positions
        }
        matrix: Any = data.scores.matrix
        n_stored = matrix.nnz if sp.issparse(matrix) else np.count_nonzero(matrix)
        per_row = min(int(n_stored) / len(rows), top_k * len(signed), data.n_labels)
        size = min(_MAX_ROWS, max(int(_MAX_CANDIDATES / max(per_row, 1)), 100))
        self.is_sampled = rng.permutation(rows) < size
        self.first = FirstStage.plan(self.data.take(self.is_sampled), top_k, signed)
        # Small arrays are done with before the GIL could be let go.
        self.map = partial(
            map_threads, is_worthwhile=per_row * min(size, len(rows)) > 50_000
        )

    def fit_tables(self, n_folds: int) -> None:
        """Fit the first stage and the blocks, and describe the sample out of fold."""
        seed = int(self.rng.integers(2**31))
        self.folds = plain_folds(n_folds, self.groups, seed)
        for rows in self.folds:
            # However small a fold is, it must have a row to describe.
            self.is_sampled[rows[0]] = True
        self.first = self.first.fit(self.data.take(self.is_sampled), self.rng)
        parts, chunks = zip(*map(self._start, self.folds), strict=True)
        sample = self._sample(
            list(parts), further_scorers(chunks[0][0].candidates.columns)
        )
        fits = {name: block.prepare(sample) for name, block in list(BLOCKS.items())[1:]}

        def fit_blocks(left_out: int | None) -> dict[str, Any]:
            chosen = [i for i in range(len(parts)) if i != left_out] or [0]
            return {"first stage": self.first} | {
                name: fit(chosen) for name, fit in fits.items() if fit
            }

        def describe(task: tuple[int, Chunk]) -> tuple[int, Chunk]:
            fold, (rows, start) = task
            return fold, Chunk(
                rows, _describe(self.without[fold], start, self.groups[rows])
            )

        self.blocks, *self.without = self.map(fit_blocks, [None, *range(len(parts))])
        self.described = self.map(
            describe, [(i, c) for i, own in enumerate(chunks) for c in own]
        )

    def hold_out(self) -> list[Chunk]:
        """Return each step's log-odds, from a network of the other half's folds."""
        n_candidates = sum(chunk.candidates.cells.nnz for _, chunk in self.described)
        chunks = [
            Examples.of(
                found,
                found.columns["label log-odds"],
                self.data.truth_at(rows),
                n_candidates,
                self.rng,
            )
            for _, (rows, found) in self.described
        ]
        sides = np.repeat(
            [fold % 2 for fold, _ in self.described], [len(c.truth) for c in chunks]
        )
        self.examples = Examples.joined(chunks)
        blank = self.examples.standardise()

        def fit_half(task: tuple[int, np.random.Generator]) -> Network:
            side, rng = task
            others = self.examples.take(sides != side)
            start = with_hidden_layers(blank, (32, 16), rng)
            return fit_network(others, start, *_HALF_TRAINING, rng)

        self.halves = self.map(fit_half, enumerate(self.rng.spawn(2)))

        def weighed(task: tuple[int, Chunk]) -> Chunk:
            fold, (rows, found) = task
            return Chunk(rows, weigh(self.halves[fold % 2], found))

        return self.map(weighed, self.described)

    def model(self) -> Model:
        """Return the tables of all rows, and a network that starts from the halves'."""
        learner = fit_network(
            self.examples, averaged(self.halves), *_FINAL_TRAINING, self.rng
        )
        return Model(self.blocks, learner)

    def predict_rest(self) -> Iterator[Chunk]:
        """Yield each step's log-odds for the rows outside the sample.

        They are in the label statistics, so each needs the tables without its fold.
        """
        for fold, rows in enumerate(self.folds):
            model = Model(self.without[fold], self.halves[fold % 2])
            for block in _split(rows[~self.is_sampled[rows]], 32):
                pieces = _split(block)
                found = self.map(model.predict, map(self.data.scores.take, pieces))
                yield from map(Chunk, pieces, found)

    def _start(self, rows: Array) -> tuple[Part, list[Chunk]]:
        def run(part: Array) -> tuple[Chunk | None, LabelSums]:
            taken = self.data.take(part)
            candidates = self.first.candidates(taken.scores)
            # Rows outside the sample only stream through the sums.
            chunk = Chunk(part, candidates) if self.is_sampled[part[0]] else None
            return chunk, LabelSums.of(candidates, taken)

        sampled = rows[self.is_sampled[rows]]
        pieces = _split(sampled) + _split(rows[~self.is_sampled[rows]], 16)
        found, sums = zip(*self.map(run, pieces), strict=True)
        chunks = [chunk for chunk in found if chunk]
        log_odds = stack_rows(
            [with_data(c.cells, c.columns["shared log-odds"]) for _, c in chunks]
        )
        truth, groups = self.data.truth_at(sampled), self.groups[sampled]
        n_labels, holders = self.data.n_labels, spread(groups, truth.y.indptr)
        pairs = np.unique(holders.astype(np.int64) * n_labels + truth.y.indices)
        part = Part(
            sampled,
            log_odds,
            np.concatenate([c.columns["level"] for _, c in chunks]),
            expected_labels(truth, log_odds),
            np.asarray(truth.weight),
            groups,
            np.bincount(pairs % n_labels, minlength=n_labels),
            reduce(add, sums),
        )
        return part, chunks

    def _sample(self, parts: list[Part], scorers: list[str]) -> Sample:
        # By expected counts, as the true ones would tell a row of its own rare label.
        expected = sum(
            p.weight @ with_data(p.log_odds, to_probabilities(p.log_odds.data))
            for p in parts
        )
        inverse_frequency = np.log1p(self.is_sampled.sum() / (1 + expected)).astype(
            np.float32
        )
        settings = self.settings | {"scorers": scorers}
        return Sample(parts, inverse_frequency, settings, self.rng)


def _describe(
    blocks: dict[str, Any], start: Candidates, groups: Array | None = None
) -> Candidates:
    """Let each later block add its columns to those of the first stage."""
    candidates = Candidates(start.cells, start.columns.copy(), groups)
    for block in list(blocks.values())[1:]:
        candidates = block.describe(candidates)
    return candidates


def weigh(learner: Network | None, candidates: Candidates) -> Candidates:
    """Replace the evidence by each step's log-odds, from the simplest."""
    columns = candidates.columns
    steps = {name: column for name, column in columns.items() if "plain" in name}
    steps["shared log-odds"] = columns["shared log-odds"]
    steps["label log-odds"] = columns["label log-odds"]
    if learner is not None:
        steps["context log-odds"] = steps["label log-odds"] + learner.correction(
            columns
        )
    return Candidates(candidates.cells, steps)


def _split(rows: Array, n_chunks: int = 1) -> list[Array]:
    return [rows[part] for part in row_blocks(len(rows), 1, n_chunks * CHUNK_ROWS)]
