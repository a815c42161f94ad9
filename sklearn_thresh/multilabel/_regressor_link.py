"""The distribution of one continuous target, from any regressor."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict

from .._core.typing import Array, MatrixLike

# Fewer errors than this do not show the shape of a distribution.
_ROWS_IN_CELL = 200


class Link(NamedTuple):
    """One target's distribution: a prediction, plus an error that like rows had.

    Rows are alike if they share a cell in a grid over the prediction and the expected
    size of its error.
    """

    mean: Any
    spread: Any
    mean_edges: Array
    spread_edges: Array  # a row of edges for each range of the mean
    errors: Array  # by cell, and within it by value
    indptr: Array

    def cells(self, means: Array, spreads: Array) -> Array:
        ranges = np.searchsorted(self.mean_edges, means)
        within = (spreads[:, None] > self.spread_edges[ranges]).sum(axis=1)
        return ranges * (self.spread_edges.shape[1] + 1) + within

    def draw(self, X: MatrixLike, quantiles: Array) -> tuple[Array, Array]:
        """Return each row's expected value, and its value at the given quantile."""
        means = self.mean.predict(X)
        cells = self.cells(means, self.spread.predict(X))
        first, sizes = self.indptr[cells], np.diff(self.indptr)[cells]
        # Ties can leave a cell empty; the nearest error stands in.
        positions = first + (quantiles * sizes).astype(np.intp)
        return means, means + self.errors.take(positions, mode="clip")


def fit_link(estimator: Any, X: MatrixLike, target: Array, folds: list[Any]) -> Link:
    """Fit the target and the size of its error, and keep the out-of-fold errors."""
    # Under metadata routing, scikit-learn 1.6.0 fails on its default of params=None.
    means = cross_val_predict(estimator, X, target, cv=folds, params={})
    errors = target - means
    spreads = cross_val_predict(estimator, X, abs(errors), cv=folds, params={})
    side = max(int(np.sqrt(len(target) / _ROWS_IN_CELL)), 1)
    levels = np.arange(1, side) / side
    mean_edges = np.quantile(means, levels, method="lower")
    ranges = np.searchsorted(mean_edges, means)
    spread_edges = [
        np.quantile(spreads[rows] if rows.any() else spreads, levels, method="lower")
        for rows in ranges == np.arange(side)[:, None]
    ]
    link = Link(
        clone(estimator).fit(X, target),
        clone(estimator).fit(X, abs(errors)),
        mean_edges,
        np.array(spread_edges),
        errors,
        np.array([0, len(errors)]),
    )
    cells = link.cells(means, spreads)
    order = np.lexsort([errors, cells])
    indptr = np.searchsorted(cells[order], np.arange(side**2 + 1))
    return link._replace(errors=errors[order], indptr=indptr)
