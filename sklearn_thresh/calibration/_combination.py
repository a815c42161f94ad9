"""Several scorers' scores as one, by a weight for each scorer."""

from functools import reduce
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from .._core.compat import logistic_regression
from .._core.output import stack_rows
from .._core.scorers import find_signed, split_scorers, union
from .._core.scores import Scores
from .._core.sparse import locate, stored_in, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from .._search import Pool, common_curve

# A weight for each scorer is learned as well from a sample of this size.
_ENOUGH_SCORES = 2_000_000


class Combination(NamedTuple):
    """A logistic regression on the scorers' log-odds: stacking (Wolpert, 1992).

    Attributes
    ----------
    signed : tuple of bool
        For each scorer, whether its scores may be negative.
    curves : list of tuple
        For each scorer, some scores and their log-odds.
    weights : ndarray of shape (2 * n_scorers,)
        For each scorer, the weight of its log-odds and that of giving no score.
    """

    signed: tuple[bool, ...]
    curves: list[tuple[Array, Array]]
    weights: Array

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        """Learn each scorer's curve, and then the weights."""
        signed = find_signed(data.scores, data.n_labels)
        step = data.scores.matrix.size // _ENOUGH_SCORES + 1
        data = data.take(np.arange(0, data.n_samples, step)).with_unit_weights()
        parts = split_scorers(data.scores, signed)
        curves = [common_curve(Pool.of(data.with_scores(part))) for part in parts]
        self = cls(signed, curves, np.tile([1 / len(parts), 0], len(parts)))
        cells, columns = self._describe(data.scores)
        truth = stored_in(cells, data.y)
        if truth[data.is_known(cells)].all() or not truth.any():
            return self
        model = logistic_regression(C=1, solver="newton-cholesky")
        model.fit(np.transpose(columns), truth, data.entry_weights(cells))
        return self._replace(weights=model.coef_[0])

    def combine(self, scores: Scores) -> Scores:
        """Return one signed score wherever any scorer gave one."""
        blocks = []
        for cells, columns in map(self._describe, scores.blocks()):
            # Unlike BLAS, a plain sum rounds a cell alike in any batch.
            total = reduce(np.add, map(np.multiply, columns, self.weights))
            blocks.append(with_data(cells, total))
        return Scores.of_entries(stack_rows(blocks), signed=True)

    def _describe(self, scores: Scores) -> tuple[sp.csr_array, list[Array]]:
        parts = [part.entries for part in split_scorers(scores, self.signed)]
        cells, columns = union(parts), []
        for entries, (knots, log_odds) in zip(parts, self.curves, strict=True):
            # Position -1, where this scorer gave no score, reads its lowest.
            found = locate(entries, cells)
            values = np.append(entries.data, knots[0])[found]
            columns += [np.interp(values, knots, log_odds), found < 0]
        return cells, columns
