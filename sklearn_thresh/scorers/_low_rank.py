"""Alternating least squares for a linear map of low rank from features to labels."""

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import randomized_svd

from .._core.examples import row_blocks
from .._core.sparse import segment_ids, with_data
from .._core.typing import Array, MatrixLike

# Each solve starts from the last one's result, so a few steps keep up with it.
_CG_STEPS = 5


class Design:
    """A weighted and centred feature matrix that is never formed."""

    def __init__(self, X: MatrixLike, weight: Array, centre: bool) -> None:
        self.X, self.weight = X, weight[:, None]
        self.shares = weight / weight.sum() if centre else np.zeros_like(weight)
        self.mean = self.shares @ X
        squares = weight @ (X * X) - weight.sum() * self.mean**2
        self.squares = np.maximum(squares, 0)[:, None]

    def times(self, matrix: Array) -> Array:
        """Multiply the centred features by `matrix`."""
        product = self.X @ matrix
        product -= self.mean @ matrix
        return product

    def transposed_times(self, centred: Array) -> Array:
        """Multiply the weighted transpose by columns that are centred themselves."""
        return self.X.T @ (self.weight * centred)


def fit_factors(
    design: Design,
    known: sp.csr_array,
    unknown: sp.csr_array | None,
    rank: int,
    *,
    alpha: float,
    max_iter: int,
    tol: float,
    seed: int,
) -> tuple[Array, Array, Array, int]:
    """Minimise ``|y - X W H' - b|^2 + alpha (|W|^2 + |H|^2)`` over the known cells.

    Returns W, H, b and the rounds. It stops when a round adds less than `tol` of all
    that was gained over W = H = 0. Unknown cells take the last round's predictions,
    which is the EM algorithm of Srebro and Jaakkola (2003).
    """
    y = known if unknown is None else _scaled_up(known, unknown, design.weight.ravel())
    H = _leading_label_directions(y, design.weight, rank, seed)
    W = np.zeros((design.X.shape[1], rank), dtype=y.dtype)
    ridge = alpha * np.eye(rank)
    gain, n_iter = 0.0, 0
    while n_iter < max_iter:
        n_iter += 1
        targets = y @ H
        targets -= design.shares @ targets
        W = _solve(design, design.transposed_times(targets), W, _dots(H, H), alpha)
        codes = design.times(W)
        weighted = design.weight * codes
        moments = y.T @ weighted
        H = moments @ np.linalg.pinv(codes.T @ weighted + ridge).astype(y.dtype)
        previous, gain = gain, _dots(H, moments).sum() - alpha * _dots(W, W).sum()
        means = design.shares @ y
        if unknown is not None:
            y = known + _predicted_at(unknown, codes, H, means)
        W, H = _balance(W, H)
        if abs(gain - previous) <= tol * gain:
            break
    return W, H, means - H @ (design.mean @ W), n_iter


def _scaled_up(
    known: sp.csr_array, unknown: sp.csr_array, weight: Array
) -> sp.csr_array:
    """Let the known cells stand for the others, so that EM starts near its end."""
    shares = (1 - weight @ unknown / weight.sum()).clip(min=1e-6)
    return with_data(known, (known.data / shares[known.indices]).astype(known.dtype))


def _predicted_at(
    cells: sp.csr_array, codes: Array, H: Array, means: Array
) -> sp.csr_array:
    values = []
    for rows in row_blocks(*cells.shape):
        block = cells[rows]
        predicted = codes[rows] @ H.T + means
        values.append(predicted[segment_ids(block.indptr), block.indices])
    return with_data(cells, np.concatenate(values))


def _leading_label_directions(
    y: sp.csr_array, weight: Array, rank: int, seed: int
) -> Array:
    scaled = sp.diags_array(np.sqrt(weight.ravel())) @ y
    _, values, directions = randomized_svd(scaled, rank, n_iter=2, random_state=seed)
    # A direction that starts at zero would stay there.
    return np.ascontiguousarray(directions.T * np.sqrt(values + 1e-3), dtype=y.dtype)


def _solve(
    design: Design, right: Array, start: Array, scales: Array, alpha: float
) -> Array:
    """Approach the best W for a fixed H by conjugate gradients.

    The columns of H are orthogonal, so each column of W has a system of its own:
    ``(scales[j] X'X + alpha) W[:, j] = right[:, j]``.
    """

    def apply(matrix: Array) -> Array:
        return design.transposed_times(design.times(matrix)) * scales + alpha * matrix

    diagonal = design.squares * scales + alpha
    W, residual = start.copy(), right - apply(start)
    direction, size = np.zeros_like(W), np.zeros_like(scales)
    for _ in range(_CG_STEPS):
        scaled = residual / diagonal
        previous, size = size, _dots(residual, scaled)
        direction *= _divide(size, previous)
        direction += scaled
        change = apply(direction)
        step = _divide(size, _dots(direction, change))
        W += step * direction
        residual -= step * change
    return W


def _balance(W: Array, H: Array) -> tuple[Array, Array]:
    """Return the orthogonal factors of least norm that have the same product.

    Alternating steps alone would take many rounds to shift scale between the two.
    """
    (root_w, inverse_w), (root_h, inverse_h) = _gram_roots(W), _gram_roots(H)
    left, values, right = np.linalg.svd(root_w.T @ root_h)
    return (
        W @ (inverse_w @ left * np.sqrt(values)).astype(W.dtype),
        H @ (inverse_h @ right.T * np.sqrt(values)).astype(H.dtype),
    )


def _gram_roots(factor: Array) -> tuple[Array, Array]:
    """Return R and S such that ``Q = factor S`` is orthonormal, ``factor = Q R'``."""
    exact = factor.astype(np.float64, copy=False)
    values, vectors = np.linalg.eigh(exact.T @ exact)
    roots = np.sqrt(np.where(values > 1e-12 * values.max(), values, 0))
    return vectors * roots, _divide(vectors, roots)


def _dots(a: Array, b: Array) -> Array:
    return np.einsum("ij,ij->j", a, b)


def _divide(a: Array, b: Array) -> Array:
    return np.divide(a, b, out=np.zeros_like(a), where=b > np.finfo(b.dtype).tiny)
