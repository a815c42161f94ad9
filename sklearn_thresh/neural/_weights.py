"""A network's weights as plain arrays, and its forward pass in NumPy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.output import check_dense_size
from .._core.sparse import (
    entry_blocks,
    keep_entries,
    segment_blocks,
    segment_ids,
    with_data,
)
from .._core.typing import Array
from ._rows import Rows

# Rows go dense this many cells at a time.
_BLOCK_CELLS = 2**20
# The partners of a label with fewer true rows would spell those rows out.
_FEWEST_ROWS = 5


class Weights(NamedTuple):
    """Everything that training learns.

    Attributes
    ----------
    embeddings : ndarray of shape (n_inputs, dim)
        Without `coefs`, it may be a CSR array, whose stored entries alone are trained.
    coefs, intercepts : list of ndarray
        The layers after the embeddings; each of `coefs` is (n_out, n_in). With no
        `coefs`, the embedded row plus the one intercept is the logit.
    gains : ndarray of shape (n_labels,)
        The factor on each label's residual where it was scored.
    links : csr_array of shape (n_inputs, n_inputs) or None
        The share of each score that is added to a parent's.
    """

    embeddings: Array | sp.csr_array
    coefs: list[Array]
    intercepts: list[Array]
    gains: Array
    links: sp.csr_array | None


def check_trainable(shape: tuple[int, int], advice: str) -> None:
    """Refuse weights whose training would not fit in memory."""
    # The start, the weights, the best so far, the gradient and two moments.
    advice = f"Training keeps six copies of the weights. {advice}"
    check_dense_size((6, *shape), 4, advice)


def random_layers(
    dim: int, n_labels: int, rng: np.random.Generator
) -> tuple[list[Array], list[Array]]:
    """Return two hidden layers that keep their input's size, and a silent output."""
    coefs = [random_table((dim, dim), np.sqrt(2 / dim), rng) for _ in range(2)]
    coefs.append(np.zeros((n_labels, dim), dtype=np.float32))
    return coefs, [np.zeros(len(coef), dtype=np.float32) for coef in coefs]


def glorot_layers(
    n_inputs: int, dim: int, n_labels: int, rng: np.random.Generator
) -> tuple[Array, list[Array], list[Array]]:
    """Draw all weights as Glorot and Bengio (2010) do, with intercepts of 0."""
    shapes = (n_inputs, dim), (dim, dim), (dim, dim), (n_labels, dim)
    table, *coefs = (
        (2 * rng.random(shape, dtype=np.float32) - 1)
        * np.float32(np.sqrt(6 / sum(shape)))
        for shape in shapes
    )
    return table, coefs, [np.zeros(len(coef), dtype=np.float32) for coef in coefs]


def without_rare_labels(y: sp.csr_array) -> sp.csr_array:
    """Blank the labels whose co-occurrence must not reach the stored weights."""
    counts = np.bincount(y.indices, minlength=y.shape[1])
    return keep_entries(y, counts[y.indices] >= _FEWEST_ROWS)


def cooccurrence_embeddings(
    y: sp.csr_array, dim: int, rng: np.random.Generator
) -> Array:
    """Return a random projection of the labels' co-occurrence, in rows of equal size.

    Labels that are true together start out alike. Unlike scores, `y` has no noise.
    """
    codes = random_table((y.shape[1], dim), 0.05, rng)
    y, given = without_rare_labels(y), y
    truth = with_data(y, np.ones(y.nnz, dtype=np.float32))
    mean = np.bincount(y.indices, minlength=y.shape[1]).astype(np.float32) @ codes
    table, rare = np.zeros_like(codes), np.setdiff1d(given.indices, y.indices)
    table[rare] = codes[rare]
    # Blocks of rows no larger than the table keep memory flat in their number.
    for rows in entry_blocks(y.shape[0], max(len(table), 4096)):
        block = truth[rows]
        table += block.T @ (block @ codes - mean / y.shape[0])
    sizes = np.sqrt(np.einsum("ij,ij->i", table, table) / dim)
    table /= np.maximum(sizes, 1e-3)[:, None]
    return np.add(table, codes, out=table)


def random_table(shape: tuple[int, int], std: float, rng: np.random.Generator) -> Array:
    """Draw normal weights without a float64 copy."""
    table = rng.standard_normal(shape, dtype=np.float32)
    table *= np.float32(std)
    return table


def logit_blocks(
    weights: Weights, rows: Rows, *, scored_only: bool
) -> Iterator[Array | sp.csr_array]:
    """Yield the logits of runs of rows: dense, or sparse for the scored labels only."""
    scored = rows.residual.scored
    if scored_only:
        size = _BLOCK_CELLS // weights.embeddings.shape[1] + 1
        runs = [run for run, _, _ in segment_blocks(scored.indptr, size)]
    else:
        runs = list(entry_blocks(len(rows), _BLOCK_CELLS // scored.shape[1] + 1))
    forward = _scored_logits if scored_only else _all_logits
    for run in runs:
        yield forward(weights, rows if len(runs) == 1 else rows.take(run))


def _hidden(weights: Weights, inputs: sp.csr_array) -> Array:
    if weights.links is not None:
        inputs = inputs + inputs @ weights.links
    hidden = inputs @ weights.embeddings
    hidden = hidden.toarray() if sp.issparse(hidden) else hidden
    for coef, intercept in zip(weights.coefs[:-1], weights.intercepts, strict=False):
        hidden = np.maximum(hidden @ coef.T + intercept, 0)
    return hidden


def _all_logits(weights: Weights, rows: Rows) -> Array:
    scored, unscored = rows.residual
    logits = _hidden(weights, rows.inputs)
    if weights.coefs:
        logits = logits @ weights.coefs[-1].T
    logits += weights.intercepts[-1]
    cells = segment_ids(scored.indptr), scored.indices
    of_scored = logits[cells] + weights.gains[scored.indices] * scored.data
    logits += unscored
    logits[cells] = of_scored
    return logits


def _scored_logits(weights: Weights, rows: Rows) -> sp.csr_array:
    scored = rows.residual.scored
    labels = scored.indices
    hidden = _hidden(weights, rows.inputs)[segment_ids(scored.indptr)]
    logits = np.einsum("ij,ij->i", hidden, weights.coefs[-1][labels])
    logits += weights.intercepts[-1][labels] + weights.gains[labels] * scored.data
    return with_data(scored, logits)
