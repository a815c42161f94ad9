"""How much a measured score depends on the rows that happened to be drawn."""

import numpy as np
import scipy.sparse as sp
from scipy.special import stdtrit

from .._core.examples import row_blocks
from .._core.sparse import stored_in, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics import Counts, Objective, label_counts, row_counts

# A metric that is a function is called once for each block, so it gets fewer.
_MAX_BLOCKS, _MAX_CALLS = 50, 10


class Jackknife:
    """Measures predictions again and again, without one block of rows each time.

    All predictions share the blocks, so their differences are paired. A group's rows
    lie in one block.
    """

    def __init__(
        self, data: TrainingSet, objective: Objective, rng: np.random.Generator
    ) -> None:
        self.data = data
        self.objective = objective
        rows = np.arange(data.n_samples)
        units = rows if data.groups is None else data.groups
        distinct, units = np.unique(units, return_inverse=True)
        most = _MAX_CALLS if objective._is_opaque else _MAX_BLOCKS
        self.n_blocks = min(len(distinct), most)
        self.blocks = blocks = rng.permutation(len(distinct))[units] % self.n_blocks
        weight = np.ones(data.n_samples) if data.weight is None else data.weight
        self.block_weights = sp.csr_array((weight, (blocks, rows)))

    def replicates(self, selection: sp.csr_array) -> Array:
        """Return the objective without each block in turn."""
        data, objective, blocks = self.data, self.objective, self.block_weights
        if self.n_blocks < 2:
            return np.full(1, np.nan)
        if objective._is_opaque:
            rests = (np.flatnonzero(self.blocks != b) for b in range(self.n_blocks))
            return np.array(
                [objective._score(data.truth_at(r), selection[r]) for r in rests]
            )
        masses = blocks.sum(axis=1)
        if objective._by_row:
            sums = blocks @ objective._value(row_counts(data, selection))
            return (sums.sum() - sums) / (masses.sum() - masses)
        hits = with_data(data.y, stored_in(data.y, selection))
        parts = [blocks @ each for each in (hits, data.known_only(selection), data.y)]
        holes = None if data.unknown is None else blocks @ data.unknown
        whole, values = label_counts(data, selection), []
        for some in row_blocks(self.n_blocks, data.n_labels):
            own = [part[some].toarray() for part in parts]
            own.append(
                masses[some, None] - (0 if holes is None else holes[some].toarray())
            )
            others = zip(*map(_without, whole, own), strict=True)
            values += [objective._from_label_counts(Counts(*each)) for each in others]
        return np.array(values)

    def error(self, replicates: Array) -> Array:
        """Return the standard error, for replicates along the last axis."""
        return np.sqrt((self.n_blocks - 1) * replicates.var(axis=-1))

    def margin(self, replicates: Array) -> Array:
        """Return half the width of the 95% interval."""
        return stdtrit(max(self.n_blocks - 1, 1), 0.975) * self.error(replicates)


def _without(whole: Array, part: Array) -> Array:
    # A ratio of two rounding errors could be anything.
    return np.where(part < whole * (1 - 1e-9), whole - part, 0)
