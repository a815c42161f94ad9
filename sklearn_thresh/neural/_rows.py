"""Rows as a network reads them, and the batches that it trains on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from .._core.scorers import union
from .._core.sparse import canonical_csr, locate, segment_ids, spread, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics import with_ancestors
from ._residual import Residual
from ._settings import Settings


@dataclass(frozen=True)
class Rows:
    """What a network needs of some rows.

    Attributes
    ----------
    inputs : csr_array of shape (n_samples, n_scorers * n_labels)
        Scaled scores in float32.
    residual : Residual
        Its stored entries are the scored labels. All zero for a plain network.
    """

    inputs: sp.csr_array
    residual: Residual

    def __len__(self) -> int:
        return self.inputs.shape[0]

    def take(self, rows: Array | slice) -> "Rows":
        """Return some of the rows."""
        scored, unscored = self.residual
        return Rows(self.inputs[rows], Residual(scored[rows], unscored))


@dataclass(frozen=True)
class Batch:
    """The rows of one step.

    Attributes
    ----------
    rows : Rows
    y : csr_array of shape (n_samples, n_labels)
    pairs : csr_array of shape (n_samples, n_labels) or None
        The cells that get a logit, or None for all of them.
    weight : ndarray or None
        Weights in the loss, which broadcast against the logits.
    """

    rows: Rows
    y: sp.csr_array
    pairs: sp.csr_array | None
    weight: Array | None

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, matrix: sp.csr_array) -> Array:
        """Return where the entries of `matrix` lie in the flattened logits."""
        if self.pairs is not None:
            return locate(self.pairs, matrix).astype(np.int64)
        row_starts = np.arange(len(self), dtype=np.int64) * matrix.shape[1]
        return spread(row_starts, matrix.indptr) + matrix.indices


@dataclass(frozen=True)
class Batches:
    """Labelled rows, walked in whole batches: a row at a time is 30 times slower."""

    rows: Rows
    data: TrainingSet
    size: int
    settings: Settings
    seed: int
    shuffler: np.random.Generator | None = None

    def __len__(self) -> int:
        return -(-len(self.rows) // self.size)

    def __iter__(self) -> Iterator[Batch]:
        # Unshuffled rows meet the same negatives each time, so that losses compare.
        rng = self.shuffler or np.random.default_rng(self.seed)
        order = np.arange(len(self.rows))
        if self.shuffler:
            rng.shuffle(order)
        for chosen in np.array_split(order, len(self)):
            yield self._make_batch(chosen, rng)

    def _make_batch(self, chosen: Array, rng: np.random.Generator) -> Batch:
        rows, truth = self.rows.take(chosen), self.data.truth_at(chosen)
        settings, y, pairs, factors = self.settings, truth.y, None, []
        if settings.n_negatives is not None:
            pairs = draw_pairs(
                union([rows.residual.scored, y]), settings.n_negatives, rng
            )
            factors.append(pairs.data)
        if (unknown := truth.unknown) is not None:
            factors.append(
                1 - unknown.toarray() if pairs is None else truth.is_known(pairs)
            )
        if (weight := truth.weight) is not None:
            factors.append(
                weight[:, None] if pairs is None else spread(weight, pairs.indptr)
            )
        if settings.hierarchy_cost:
            wrong = count_wrong_ancestors(y, settings.ancestors, pairs)
            factors.append(1 + settings.hierarchy_cost * wrong)
        product = np.asarray(math.prod(factors), dtype=np.float32) if factors else None
        return Batch(rows, y, pairs, product)


def draw_pairs(
    known: sp.csr_array, n_negatives: int, rng: np.random.Generator
) -> sp.csr_array:
    """Add random labels to each row's `known` ones, and give every pair a weight.

    A drawn label stands for all that were not drawn, which keeps the loss unbiased.
    """
    n_rows, n_labels = known.shape
    labels = rng.integers(n_labels, size=n_rows * n_negatives)
    weights = np.full(len(labels), n_labels / max(n_negatives, 1))
    indptr = np.arange(n_rows + 1) * n_negatives
    drawn = canonical_csr(sp.csr_array((weights, labels, indptr), shape=known.shape))
    drawn.data[locate(known, drawn) >= 0] = 0
    return drawn + with_data(known, np.ones(known.nnz))


def count_wrong_ancestors(
    y: sp.csr_array, ancestors: sp.csr_array, pairs: sp.csr_array | None
) -> Array:
    """Count for each cell the label's ancestors that lie above no true label."""
    right = with_ancestors(y, ancestors)
    depths = np.diff(ancestors.indptr)
    if pairs is None:
        return depths - (ancestors @ right.toarray().T).T
    shared = ancestors[pairs.indices].multiply(right[segment_ids(pairs.indptr)])
    return depths[pairs.indices] - shared.sum(axis=1)
