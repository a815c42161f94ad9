"""Synthetic sparse scores of any size, with a long tail of labels."""

import numpy as np
import scipy.sparse as sp
from scipy.special import expit


def make_extreme(
    n_rows: int, n_labels: int = 670_000, per_row: int = 50, seed: int = 0
) -> tuple[sp.csr_array, sp.csr_array]:
    """Return float32 scores with `per_row` entries a row, and about five true labels.

    Labels differ in frequency and in how far their scores can be trusted.
    """
    rng = np.random.default_rng(seed)
    bias = np.random.default_rng(0).normal(0, 0.7, n_labels)
    labels = np.empty((n_rows, per_row), dtype=np.int32)
    scores = np.empty((n_rows, per_row), dtype=np.float32)
    true = np.empty((n_rows, per_row), dtype=bool)
    # One label from each of `per_row` bands keeps a row's labels distinct and sorted.
    band = n_labels // per_row
    for start in range(0, n_rows, 10_000):
        rows = slice(start, start + 10_000)
        shape = labels[rows].shape
        labels[rows] = np.arange(per_row) * band + (band * rng.random(shape) ** 3) // 1
        logits = rng.normal(-4, 2.5, shape)
        true[rows] = rng.random(shape) < expit(logits + bias[labels[rows]])
        scores[rows] = expit(logits)
    indptr = np.arange(n_rows + 1, dtype=np.int32) * per_row
    size = n_rows, n_labels
    y_indptr = np.append(0, true.sum(axis=1).cumsum()).astype(np.int32)
    y_parts = np.ones(y_indptr[-1], dtype=np.int8), labels[true], y_indptr
    X = sp.csr_array((scores.ravel(), labels.ravel(), indptr), shape=size)
    return X, sp.csr_array(y_parts, shape=size)
