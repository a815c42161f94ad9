"""Weighted ridge regression with an intercept, and its exact held-out predictions."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp
from scipy.linalg import solve

from .._core.examples import row_blocks
from .._core.typing import Array

# From row numbers to their features, so that no matrix of all rows is needed.
FeatureMap: TypeAlias = Callable[[Array], Array]

# A larger group is taken out of the normal equations, whose size is fixed.
_LARGE_GROUP = 1024
_BLOCK_CELLS = 2**21


class Ridge:
    """The normal equations, in axes on which they are diagonal for any penalty.

    Axis 0 is the intercept, and the others are the features' principal axes.
    """

    def __init__(self, features: FeatureMap, y: sp.csr_array, weight: Array) -> None:
        self.features, self.y, self.weight = features, y, weight
        self.total = weight.sum()
        rows = np.flatnonzero(weight)
        self.width = features(rows[:1]).shape[1] + 1
        gram, moments = self._sums(rows, self._plain)
        self.centre = gram[0, 1:] / self.total
        scatter = gram[1:, 1:]
        scatter -= np.outer(gram[0, 1:], self.centre)
        variances, self.axes = np.linalg.eigh(scatter)
        self.variances = variances.clip(min=0)
        moments[1:] = self.axes.T @ (moments[1:] - np.outer(self.centre, moments[0]))
        self.moments = moments

    def coefficients(self, alpha: float) -> tuple[Array, Array]:
        """Return the weights of the centred features, and each label's mean."""
        solution = self.moments / self._diagonal(alpha)[:, None]
        return self.axes @ solution[1:], solution[0]

    def held_out(
        self, rows: Array, groups: Array, alphas: Array, labels: Array | slice
    ) -> Iterator[tuple[Array, Array]]:
        """Yield rows, and by penalty their predictions from a fit without their group.

        `rows` must be whole groups, and `groups` has a code for each of all rows.
        """
        sizes = np.bincount(groups)[groups[rows]]
        order = np.lexsort([groups[rows], sizes])
        rows, sizes = rows[order], sizes[order]
        y, moments = self.y[:, labels], self.moments[:, labels]
        for size in np.unique(sizes):
            table = rows[sizes == size].reshape(-1, size)
            if size > _LARGE_GROUP:
                for group in table:
                    yield from self._without_large(group, alphas, labels)
                continue
            cost = size * (self.width + len(alphas) * y.shape[1])
            for block in row_blocks(len(table), cost, _BLOCK_CELLS):
                found = self._without_small(table[block], alphas, y, moments)
                yield table[block].ravel(), found

    def _without_small(
        self, table: Array, alphas: Array, y: sp.csr_array, moments: Array
    ) -> Array:
        """Solve (I - H) e = r, for H each group's block of the hat matrix.

        r are its residuals, and e those of a fit without it (An et al., 2007).
        """
        rows, found = table.ravel(), []
        Z, truth = self._rotated(rows), y[rows].toarray()
        by_group = Z.reshape(*table.shape, -1).swapaxes(1, 2)
        for alpha in alphas:
            scaled = Z / self._diagonal(alpha)
            residuals = (truth - scaled @ moments).reshape(*table.shape, -1)
            hat = scaled.reshape(*table.shape, -1) @ by_group
            hat *= self.weight[table][:, None]
            errors = np.linalg.solve(np.eye(table.shape[1]) - hat, residuals)
            found.append(truth - errors.reshape(truth.shape))
        return np.array(found)

    def _without_large(
        self, group: Array, alphas: Array, labels: Array | slice
    ) -> Iterator[tuple[Array, Array]]:
        gram, moments = self._sums(group, self._rotated)
        rest = (self.moments - moments)[:, labels]
        solutions = np.array(
            [solve(np.diag(self._diagonal(alpha)) - gram, rest) for alpha in alphas]
        )
        cost = self.width + len(alphas) * rest.shape[1]
        for block in row_blocks(len(group), cost, _BLOCK_CELLS):
            yield group[block], self._rotated(group[block]) @ solutions

    def _diagonal(self, alpha: float) -> Array:
        # A trace of penalty keeps the intercept finite if a group holds all the weight.
        return np.append(self.total * (1 + 1e-9), self.variances + alpha)

    def _plain(self, rows: Array) -> Array:
        return np.column_stack([np.ones(len(rows)), self.features(rows)])

    def _rotated(self, rows: Array) -> Array:
        centred = self.features(rows) - self.centre
        return np.column_stack([np.ones(len(rows)), centred @ self.axes])

    def _sums(self, rows: Array, design: FeatureMap) -> tuple[Array, Array]:
        """Return Z'WZ and Z'Wy over some rows."""
        gram = np.zeros((self.width, self.width))
        moments = np.zeros((self.width, self.y.shape[1]))
        for block in row_blocks(len(rows), self.width, _BLOCK_CELLS):
            roots = np.sqrt(self.weight[rows[block], None])
            Z = design(rows[block]) * roots
            gram += Z.T @ Z
            moments += (self.y[rows[block]].T @ (Z * roots)).T
        return gram, moments
