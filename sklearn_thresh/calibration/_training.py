"""Fitting the blocks and the learner, so that no row's evidence has seen its labels.

Rows are handled by index and in chunks, so the training set is never copied whole.
"""

from collections.abc import Callable, Iterator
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
from .._core.sparse import with_data
from .._core.threads import map_threads
from .._core.training import TrainingSet
from .._core.typing import Array
from ..model_selection import Fold, make_folds, with_inferred_groups
from ._candidates import Candidates, expected_labels, to_probabilities
from ._centroids import Centroids, CentroidSums
from ._cooccurrence import Cooccurrence
from ._first_stage import FirstStage
from ._label_statistics import LabelStatistics, LabelSums
from ._neighbors import Neighbors
from ._network import Examples, Network, fit_network

# The names under which blocks are stored. They must never change.
BLOCKS: dict[str, Any] = {
    "first stage": FirstStage,
    "neighbors": Neighbors,
    "label statistics": LabelStatistics,
    "co-occurrence": Cooccurrence,
    "centroids": Centroids,
}
# Rows are described this many at a time, so that their columns stay small.
CHUNK_ROWS = 256
# All but the label statistics learn from a sample that is at most this large.
_MAX_ROWS, _MAX_CANDIDATES = 50_000, 4_000_000


class Model(NamedTuple):
    """Blocks of evidence, in the order in which they run, and the second network."""

    blocks: dict[str, Any]
    learner: Network

    def predict(self, scores: Scores) -> Candidates:
        """Return the candidates, with each step's log-odds as their columns."""
        candidates = self.blocks["first stage"].candidates(scores)
        return weigh(self.learner, _describe(self.blocks, candidates))


class Chunk(NamedTuple):
    """Some rows by index, and their candidates."""

    rows: Array
    candidates: Candidates


class _Part(NamedTuple):
    """A fold after the first stage: its sampled rows in chunks, and sums over all."""

    rows: Array
    chunks: list[Chunk]
    sums: LabelSums


class Fit(NamedTuple):
    """A model of some rows, and what can be reused of its training.

    Attributes
    ----------
    model : Model
    parts : list
        The inner folds.
    without : list of dict
        For each of them, the blocks that were fitted on the others.
    predicted : list of Chunk
        On request, out-of-fold log-odds for the sampled rows.
    """

    model: Model
    parts: list[_Part]
    without: list[dict[str, Any]]
    predicted: list[Chunk]


class Trainer:
    """Fits models on parts of one training set."""

    def __init__(
        self,
        data: TrainingSet,
        top_k: int,
        n_neighbors: int,
        n_proposals: int,
        rng: np.random.Generator,
    ) -> None:
        self.n_neighbors, self.n_proposals, self.rng = n_neighbors, n_proposals, rng
        signed = find_signed(data.scores, data.n_labels)
        data, rows = with_inferred_groups(data), np.arange(data.n_samples)
        # One group alone is still best split, as rows.
        has_groups = data.groups is not None and np.ptp(data.groups) > 0
        self.data = replace(data, groups=data.groups if has_groups else rows)
        self.data = self.data.with_unit_weights()
        self.groups: Any = self.data.groups
        self.weight: Any = self.data.weight

        matrix: Any = data.scores.matrix
        most = top_k * len(signed)
        n_stored = matrix.nnz if sp.issparse(matrix) else np.count_nonzero(matrix)
        per_row = min(min(n_stored / len(rows), most) + n_proposals, data.n_labels)
        size = min(_MAX_ROWS, max(int(_MAX_CANDIDATES / max(per_row, 1)), 100))
        self.is_sampled = rng.permutation(rows) < size
        self.n_candidates = int(per_row * min(size, len(rows)))
        self.first = FirstStage.plan(self.data.take(self.sampled(rows)), top_k, signed)
        # Small arrays are done with before the GIL could be let go.
        self.map = partial(map_threads, is_worthwhile=self.n_candidates > 100_000)

    def sampled(self, rows: Array) -> Array:
        """Return those of the rows that the networks and the neighbours learn from."""
        return rows[self.is_sampled[rows]]

    def folds(self, rows: Array, n_folds: int | None = None) -> list[Fold]:
        """Split rows by group, or else singly; a lone row serves as both sides."""
        n_folds = n_folds or (5 if len(rows) >= 100 else 3)
        # No stratification: it deals each label's true rows evenly, so their number in
        # the other folds would give away how many a held-out fold has.
        y, seed = sp.csr_array((len(rows), 1)), int(self.rng.integers(2**31))
        folds = make_folds(n_folds, y, self.groups[rows], seed)
        folds = folds or make_folds(n_folds, y, None, seed)
        for _, test in folds:
            # However small a fold is, it must have a row to describe.
            self.is_sampled[rows[test[0]]] = True
        return [(rows[a], rows[b]) for a, b in folds] or [(rows, rows)]

    def fit(self, rows: Array, *, predicts: bool = False) -> Fit:
        """Fit the first stage, then the tables, then the second network."""
        folds = self.folds(rows)
        sample = self.data.take(self.sampled(rows))
        first = self.first.fit(sample, self.rng)
        parts = [self._start(first, test) for _, test in folds]

        # The second network must learn from evidence that has not seen a row's own
        # labels. So the neighbours leave out its group, and the tables its fold.
        fit_blocks, everyone = self._blocks_of(first, parts), range(len(parts))
        others = [[j for j in everyone if j != i] or [i] for i in everyone]
        blocks, *without = self.map(fit_blocks, [everyone, *others])
        chunks = [(i, chunk) for i in everyone for chunk in parts[i].chunks]
        n_candidates = sum(chunk.candidates.cells.nnz for _, chunk in chunks)

        def describe(task: tuple) -> tuple[int, Examples, Chunk | None]:
            (fold, (part, start)), rng = task
            found = _describe(without[fold], start, self.groups[part])
            truth = self.data.truth_at(part)
            offsets = found.columns["label log-odds"]
            examples = Examples.of(found, offsets, truth, n_candidates, rng)
            return fold % 2, examples, Chunk(part, found) if predicts else None

        described = self.map(
            describe, zip(chunks, self.rng.spawn(len(chunks)), strict=True)
        )
        whole, halves = self.rng.spawn(2)
        jobs: list[Callable] = [
            partial(
                fit_network, [each for _, each, _ in described], (64, 32), 4000, whole
            ),
            partial(_predict_halves, described if predicts else [], halves),
        ]
        learner, predicted = self.map(lambda job: job(), jobs)
        return Fit(Model(blocks, learner), parts, without, predicted)

    def extend(self, fit: Fit, rows: Array) -> Model:
        """Return a model with the same networks, and with more rows in its tables."""
        first = fit.model.blocks["first stage"]
        parts = [*fit.parts, self._start(first, rows)]
        blocks = self._blocks_of(first, parts)(range(len(parts)))
        return Model(blocks, fit.model.learner)

    def predict(self, model: Model, rows: Array) -> Iterator[Chunk]:
        """Yield each step's log-odds, for rows that the model's tables do not hold."""

        def run(part: Array) -> Chunk:
            return Chunk(part, model.predict(self.data.scores.take(part)))

        for block in _split(rows, 32):
            yield from self.map(run, _split(block))

    def _start(self, first: FirstStage, rows: Array) -> _Part:
        def run(part: Array) -> tuple[Chunk | None, LabelSums]:
            taken = self.data.take(part)
            candidates = first.candidates(taken.scores)
            # Rows outside the sample only stream through the sums.
            chunk = Chunk(part, candidates) if self.is_sampled[part[0]] else None
            return chunk, LabelSums.of(candidates, taken)

        pieces = _split(self.sampled(rows)) + _split(rows[~self.is_sampled[rows]], 16)
        chunks, sums = zip(*self.map(run, pieces), strict=True)
        return _Part(rows, [chunk for chunk in chunks if chunk], reduce(add, sums))

    def _blocks_of(self, first: FirstStage, parts: list[_Part]) -> Callable:
        """Return a function that fits the blocks, with some parts in their tables."""
        weight = self.weight
        rows = [np.concatenate([c.rows for c in part.chunks]) for part in parts]
        log_odds = [
            stack_rows(
                [with_data(c.cells, c.columns["shared log-odds"]) for _, c in p.chunks]
            )
            for p in parts
        ]
        ys = [
            expected_labels(self.data.truth_at(own), each)
            for own, each in zip(rows, log_odds, strict=True)
        ]
        sample, scores = np.concatenate(rows), stack_rows(log_odds)
        # By expected counts, as the true ones would tell a row of its own rare label.
        expected = weight[sample] @ with_data(scores, to_probabilities(scores.data))
        inverse_frequency = np.log1p(len(sample) / (1 + expected)).astype(np.float32)

        shared: dict[str, Any] = {"first stage": first}
        if self.n_neighbors:
            known = stack_rows(ys), weight[sample], self.groups[sample]
            places = self.data.positions
            places = sample if places is None else places[sample]
            indexed = TrainingSet(
                Scores.of_entries(scores, signed=True), *known, positions=places
            )
            shared["neighbors"] = Neighbors.fit(
                indexed, inverse_frequency, self.n_neighbors, self.n_proposals, self.rng
            )
        centroid_sums = self.map(
            lambda i: CentroidSums.of(
                log_odds[i], ys[i], weight[rows[i]], inverse_frequency
            ),
            range(len(parts)),
        )

        def fit_blocks(chosen: list[int]) -> dict[str, Any]:
            used = np.concatenate([rows[i] for i in chosen])
            growth = self.data.n_samples / sum(len(parts[i].rows) for i in chosen)
            of_labels = reduce(add, (parts[i].sums for i in chosen))
            of_centroids = reduce(add, (centroid_sums[i] for i in chosen))
            return shared | {
                "label statistics": LabelStatistics.fit(of_labels, growth),
                "co-occurrence": Cooccurrence.fit(
                    stack_rows([ys[i] for i in chosen]), weight[used], inverse_frequency
                ),
                "centroids": Centroids.fit(of_centroids, inverse_frequency),
            }

        return fit_blocks


def _describe(
    blocks: dict[str, Any], start: Candidates, groups: Array | None = None
) -> Candidates:
    """Let each later block add its columns to those of the first stage."""
    candidates = Candidates(start.cells, start.columns.copy(), groups)
    for block in list(blocks.values())[1:]:
        candidates = block.describe(candidates)
    return candidates


def weigh(learner: Network, candidates: Candidates) -> Candidates:
    """Replace the evidence by each step's log-odds, from the simplest."""
    columns = candidates.columns
    steps = {name: column for name, column in columns.items() if "plain" in name}
    steps["shared log-odds"] = columns["shared log-odds"]
    steps["label log-odds"] = columns["label log-odds"]
    steps["context log-odds"] = columns["label log-odds"] + learner.correction(columns)
    return Candidates(candidates.cells, steps)


def _predict_halves(described: list, rng: np.random.Generator) -> list[Chunk]:
    """Predict each half of the training rows by a small network of the other half."""
    found = []
    for half in sorted({half for half, *_ in described}):
        others = [examples for each, examples, _ in described if each != half]
        learner = fit_network(others, (32, 16), 1000, rng)
        own = (chunk for each, _, chunk in described if each == half)
        found += [Chunk(rows, weigh(learner, candidates)) for rows, candidates in own]
    return found


def _split(rows: Array, n_chunks: int = 1) -> list[Array]:
    return [rows[part] for part in row_blocks(len(rows), 1, n_chunks * CHUNK_ROWS)]
