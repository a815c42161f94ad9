"""Label scores from a linear model of low rank."""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.examples import Examples, row_blocks
from .._core.ordering import top_positive
from .._core.output import check_dense_size, stack_rows
from .._core.params import check_number, check_option, make_rng
from .._core.typing import MatrixLike, Seed
from ._base import BaseScorer
from ._low_rank import Design, fit_factors


class LEMLScorer(BaseScorer):
    """Score labels with a linear model of low rank.

    This is LEML [1]_ with the squared loss: it minimises
    ``|y - X W H'|^2 + alpha (|W|^2 + |H|^2)`` over W and H in turn. Memory grows with
    `n_components` times the number of rows, features and labels, never with a product
    of those. `fit_transform` scores each fold with a model fitted on the others.

    Parameters
    ----------
    n_components : int, default=128
        Rank of the model; at most the number of rows, features or labels is used.
    alpha : float, default=2.0
        Strength of the penalty, which suits rows of unit length such as TF-IDF.
    fit_intercept : bool, default=True
        Whether each label has an unpenalised offset, which LEML as published lacks.
    top_k : int or None, default=100
        Number of positive scores kept for each row; None keeps them all.
    max_iter : int, default=10
        Most rounds of updates.
    tol : float, default=1e-2
        Stop when a round adds less than this share of the loss removed so far.
    cv : int, splitter or iterable, default=5
        Folds of `fit_transform`. An integer means shuffled iterative stratification.
    sparse_output : bool, default=True
        Whether the scores are a sparse matrix. Under `set_output` they are a frame.
    n_jobs : int, default=None
        Number of folds fitted at once.
    random_state : int, RandomState or None, default=None
        Seed of the starting point and the folds.

    Attributes
    ----------
    components_ : ndarray of shape (rank, n_features)
        The transpose of W.
    label_embeddings_ : ndarray of shape (n_labels, rank)
        H. Labels that the same features predict lie close together.
    intercept_ : ndarray of shape (n_labels,)
        Each label's offset.
    n_iter_ : int
        Number of rounds run.
    classes_ : ndarray of shape (n_labels,)
        The labels' names if `y` was a frame, or else their indices.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    References
    ----------
    .. [1] H.-F. Yu, P. Jain, P. Kar and I. Dhillon, "Large-scale Multi-label Learning
       with Missing Labels", 2014.

    Examples
    --------
    >>> from sklearn_thresh.scorers import LEMLScorer
    >>> X, y = [[1, 0], [0, 1]] * 5, [[1, 1, 0], [0, 0, 1]] * 5
    >>> scorer = LEMLScorer(top_k=2, sparse_output=False, random_state=0).fit(X, y)
    >>> scorer.transform([[1, 0]]).round(1)
    array([[0.8, 0.8, 0. ]], dtype=float32)
    """

    def __init__(
        self,
        n_components: int = 128,
        *,
        alpha: float = 2.0,
        fit_intercept: bool = True,
        top_k: int | None = 100,
        max_iter: int = 10,
        tol: float = 1e-2,
        cv: Any = 5,
        sparse_output: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.top_k = top_k
        self.max_iter = max_iter
        self.tol = tol
        self.cv = cv
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_params(self) -> None:
        check_number("n_components", self.n_components, low=1, integer=True)
        check_number("alpha", self.alpha, low=0, high=math.inf, closed="neither")
        check_option("fit_intercept", self.fit_intercept, (True, False))
        check_number("top_k", self.top_k, low=1, integer=True, also=[None])
        check_number("max_iter", self.max_iter, low=1, integer=True)
        check_number("tol", self.tol, low=0)

    def _fit(self, data: Examples) -> None:
        self._check_params()
        sizes = *data.X.shape, data.y.shape[1]
        rank = min(self.n_components, *sizes)
        check_dense_size((sum(sizes), rank), 32, "Lower n_components.")
        # Dense features may lie far from zero, where float32 cannot centre them.
        dtype = np.float32 if sp.issparse(data.X) else np.float64
        weight = data.judged_weight
        X, y = data.X.astype(dtype, copy=False), data.y.astype(dtype)
        design = Design(X, weight.astype(dtype), self.fit_intercept)
        W, H, self.intercept_, self.n_iter_ = fit_factors(
            design,
            y,
            data.unknown,
            rank,
            alpha=float(self.alpha),
            max_iter=self.max_iter,
            tol=self.tol,
            seed=int(make_rng(self.random_state).integers(2**31)),
        )
        self.components_, self.label_embeddings_ = W.T, H

    def _score(self, X: MatrixLike) -> sp.csr_array:
        n_labels = len(self.classes_)
        k = min(self.top_k or n_labels, n_labels)
        check_dense_size((X.shape[0], k), 8, "Lower top_k, or pass fewer rows.")
        blocks = []
        for rows in row_blocks(X.shape[0], n_labels):
            codes = X[rows].astype(self.components_.dtype) @ self.components_.T
            scores = codes @ self.label_embeddings_.T
            scores += self.intercept_
            blocks.append(top_positive(scores.astype(np.float32, copy=False), k))
        return stack_rows(blocks)
