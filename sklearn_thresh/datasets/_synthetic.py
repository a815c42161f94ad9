"""Synthetic scores with a known pattern of errors."""

import math

import numpy as np

from .._core.output import check_dense_size
from .._core.params import check_number, make_rng
from .._core.typing import Array, Seed


def make_label_scores(
    n_samples: int,
    n_labels: int = 1000,
    n_patterns: int = 50,
    sparsity: float = 0.95,
    fpr: float = 0,
    fnr: float = 0,
    noise: float = 0.02,
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Generate label sets and the scores that an imperfect model gives them.

    Each row's labels are one of a few random patterns. Its scores are those labels,
    some of them flipped, plus Gaussian noise and clipped at 0 [1]_. Every call draws
    new patterns, so make training and test rows in one call and split them.

    Parameters
    ----------
    n_samples : int
        Number of rows.
    n_labels : int, default=1000
        Number of labels. One that is in no pattern never occurs: by default about
        8% of them, which caps macro-F1 near 0.92.
    n_patterns : int, default=50
        Number of label sets that the rows draw from.
    sparsity : float, default=0.95
        Share of zeros in the patterns.
    fpr : float, default=0
        Probability that an absent label is scored as if it were present.
    fnr : float, default=0
        Probability that a present label is scored as if it were absent.
    noise : float, default=0.02
        Standard deviation of the noise.
    random_state : int, RandomState or None, default=None
        Seed. With the same seed, `y` does not depend on `fpr`, `fnr` or `noise`.

    Returns
    -------
    scores : ndarray of float32 of shape (n_samples, n_labels)
        Non-negative scores.
    y : ndarray of int32 of shape (n_samples, n_labels)
        The true labels.

    References
    ----------
    .. [1] K. Draszawka and J. Szymański, "From Scores to Predictions in Multi-Label
       Classification: Neural Thresholding Strategies", 2023, section 5.1.1.

    Examples
    --------
    >>> from sklearn_thresh.datasets import make_label_scores
    >>> scores, y = make_label_scores(100, n_labels=40, random_state=0)
    >>> bool(((scores > 0.5) == y).all())
    True
    """
    sizes = {"n_samples": n_samples, "n_labels": n_labels, "n_patterns": n_patterns}
    for name, size in sizes.items():
        check_number(name, size, low=1, integer=True)
    for name, share in {"sparsity": sparsity, "fpr": fpr, "fnr": fnr}.items():
        check_number(name, share, low=0, high=1)
    check_number("noise", noise, low=0, high=math.inf, closed="left")
    largest = max(n_samples, n_patterns), n_labels
    check_dense_size(largest, 12, "Ask for fewer rows, patterns or labels.")

    rng = make_rng(random_state)
    # The paper's cut of a sigmoid of uniform weights is a cut of the weights' ranks.
    ranks = rng.permutation(n_patterns * n_labels).reshape(n_patterns, n_labels)
    patterns = ranks >= round(sparsity * ranks.size)
    y = patterns[rng.integers(n_patterns, size=n_samples)]

    draws = rng.random(y.shape, dtype=np.float32)
    corrupted = np.where(y, draws >= fnr, draws < fpr)
    scores = rng.standard_normal(dtype=np.float32, out=draws)
    scores *= noise
    scores += corrupted
    return np.maximum(scores, 0, out=scores), y.astype(np.int32)
