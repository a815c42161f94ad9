"""Many logistic regressions on the same sparse rows, by dual coordinate descent.

This is LIBLINEAR's method [1], for all of a node's children at once. They share each
row's features, so one pass over a row serves them all. Only a tree's `fit` imports this
file, which loads Numba.

[1] H.-F. Yu, F.-L. Huang and C.-J. Lin, "Dual Coordinate Descent Methods for Logistic
    Regression and Maximum Entropy Models", 2011.
"""

import numba
import numpy as np
import scipy.sparse as sp

from .._core.kernels import CSR, FLOATS, INTS, at, compiled
from .._core.typing import Array

_MAX_EPOCHS = 100
# The mean error of the dual variables' log-odds at which to stop.
_TOLERANCE = 0.02


def fit_logistic_regressions(
    X: sp.csr_array, y: Array, costs: Array
) -> tuple[Array, Array]:
    """Return weights of shape (n_features, n_targets), and intercepts.

    Each column of `y` is a target. A row's loss counts `costs` times against half the
    squared weights, of which the intercept is one.
    """
    X = sp.hstack([X, np.ones((X.shape[0], 1))], format="csr", dtype=np.float32)
    parts = X.indptr.astype(np.int32), X.indices.astype(np.int32), X.data
    signs = np.where(y, np.float32(1), np.float32(-1)).copy(order="C")
    weights = np.zeros((X.shape[1], y.shape[1]), dtype=np.float32)
    shares, log_odds = np.zeros_like(signs), np.full_like(signs, -5)
    # The order of the rows changes only how soon the one optimum is reached.
    rng, costs = np.random.default_rng(0), costs.astype(np.float32)
    for _ in range(_MAX_EPOCHS):
        order = rng.permutation(len(signs)).astype(np.int32)
        error = _sweep(*parts, order, costs, signs, shares, log_odds, weights)
        if error < _TOLERANCE * signs.size:
            break
    return weights[:-1], weights[-1]


@compiled(*CSR, INTS, FLOATS, *[numba.float32[:, ::1]] * 4)
def _sweep(
    indptr: Array,
    indices: Array,
    data: Array,
    order: Array,
    costs: Array,
    signs: Array,
    shares: Array,
    log_odds: Array,
    weights: Array,
) -> float:
    """Improve each row's dual variables, which are `shares` of its cost."""
    n_targets, error = signs.shape[1], 0.0
    margins, steps = np.empty(n_targets, np.float32), np.empty(n_targets, np.float32)
    for row in order:
        margins[:], square = 0, np.float32(0)
        for entry in range(indptr[row], indptr[row + 1]):
            feature, value = at(indices[entry]), data[entry]
            square += value * value
            for target in range(n_targets):
                margins[target] += value * weights[feature, target]
        curvature = square * costs[row]
        for target in range(n_targets):
            # At the optimum, a share's log-odds are minus its row's signed margin.
            margin, old = signs[row, target] * margins[target], shares[row, target]
            point, share = log_odds[row, target], old
            error += abs(point + margin)
            for _ in range(8):  # Newton's method.
                slope = point + margin + curvature * (share - old)
                move = slope / (1 + curvature * share * (1 - share))
                point -= min(max(move, -2), 2)
                share = 1 / (1 + np.exp(-point))
                if abs(move) < 0.1:
                    break
            log_odds[row, target], shares[row, target] = point, share
            steps[target] = signs[row, target] * costs[row] * (share - old)
        for entry in range(indptr[row], indptr[row + 1]):
            feature, value = at(indices[entry]), data[entry]
            for target in range(n_targets):
                weights[feature, target] += value * steps[target]
    return error
