"""Each label set as one class."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.examples import Examples, row_blocks
from .._core.params import check_number, check_option
from .._core.sparse import canonical_csr, dense_entries
from .._core.typing import Array, MatrixLike
from ._binary import class_proba, fit_copy
from ._joint import BaseJointClassifier
from ._label_sets import Distribution, distinct_sets, set_keys
from ._losses import LOSSES


class LabelPowersetClassifier(BaseJointClassifier):
    """Treat each label set of the training rows as one class of a multi-class model.

    It does best where a few sets cover most rows. Other sets have probability 0. See
    :ref:`multilabel`.

    Parameters
    ----------
    estimator : classifier, default=None
        Any multi-class classifier; by default a logistic regression. Without
        `predict_proba`, the softmax of its margins stands in.
    loss : {"subset", "hamming", "f1"}, default="subset"
        What `predict` minimises. "subset" takes the most probable set, "hamming" each
        label more likely than not, and "f1" the set of highest expected F1 in its row.
        The last two may give a set that no training row has.
    min_count : float, default=0
        Sets with fewer rows, by weight, are pruned. Each of their rows moves to the
        largest remaining set within its own, or is left out if there is none but the
        empty one.
    max_label_sets : int, default=1000
        `fit` raises a ValueError if more sets than this remain.

    Attributes
    ----------
    estimator_ : estimator or None
        The model, whose class i is row i of `label_sets_`; None if there is one set.
    label_sets_ : sparse array of shape (n_sets, n_labels)
        The sets that remain.
    classes_ : ndarray
        The labels: sorted tags, a frame's column names, or column indices. For a 1-d
        `y`, its two classes.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    Examples
    --------
    The set of the last row is pruned, and that row counts for {a, b}:

    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_thresh.multilabel import LabelPowersetClassifier
    >>> X, y = [[0]] * 5, [["a"], ["a"], ["a", "b"], ["a", "b"], ["a", "b", "c"]]
    >>> model = LabelPowersetClassifier(DummyClassifier(), min_count=2).fit(X, y)
    >>> model.predict_set_proba([[0], [0]], [["a"], ["a", "b"]])
    array([0.4, 0.6])
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        loss: str = "subset",
        min_count: float = 0,
        max_label_sets: int = 1000,
    ) -> None:
        self.estimator = estimator
        self.loss = loss
        self.min_count = min_count
        self.max_label_sets = max_label_sets

    def _check_params(self) -> None:
        check_option("loss", self.loss, LOSSES)
        check_number("min_count", self.min_count, low=0)
        check_number("max_label_sets", self.max_label_sets, low=1, integer=True)

    def _fit(self, data: Examples) -> None:
        data = data.weighted()
        sets, codes = distinct_sets(data.y)
        counts = np.bincount(codes, data.weight)
        kept = np.flatnonzero(counts >= self.min_count)
        self._check_n_sets(len(kept), counts)
        self.label_sets_ = sets[kept]
        if len(kept) < len(counts):
            codes = _largest_within(sets, self.label_sets_, counts[kept])[codes]
            data, codes = data.take(np.flatnonzero(codes >= 0)), codes[codes >= 0]
        self.estimator_ = fit_copy(self._base_estimator(), data.X, codes, data.params)

    def _check_n_sets(self, n_kept: int, counts: Array) -> None:
        if not n_kept:
            raise ValueError(
                f"min_count={self.min_count} prunes every label set: the most frequent "
                f"has a count of {counts.max():g}. Lower min_count."
            )
        if n_kept > self.max_label_sets:
            enough = np.floor(np.sort(counts)[-self.max_label_sets - 1]) + 1
            pruning = (
                f"Set min_count={enough:.0f}, or use"
                if enough <= counts.max()
                else "Use"
            )
            raise ValueError(
                f"{n_kept:,} label sets would each be a class, which is more than "
                f"max_label_sets={self.max_label_sets:,}. {pruning} "
                "RandomKLabelsetsClassifier with a small subset_size, or "
                "ProbabilisticClassifierChain."
            )

    @property
    def _row_cost(self) -> int:
        return sum(self.label_sets_.shape)

    def _class_proba(self, X: MatrixLike) -> Array:
        if self.estimator_ is None:
            return np.ones((X.shape[0], 1))
        return class_proba(self.estimator_, X, self.label_sets_.shape[0])

    def _mode(self, X: MatrixLike) -> sp.csr_array:
        return canonical_csr(self.label_sets_[self._class_proba(X).argmax(axis=1)])

    def _marginals(self, X: MatrixLike) -> Array:
        return self._class_proba(X) @ self.label_sets_

    def _distributions(self, X: MatrixLike) -> Iterable[Distribution]:
        proba = self._class_proba(X)
        return [Distribution(dense_entries(proba, proba > 0), self.label_sets_)]

    def _set_proba(self, X: MatrixLike, sets: sp.csr_array) -> Array:
        code_of = {key: code for code, key in enumerate(set_keys(self.label_sets_))}
        codes = np.array([code_of.get(key, -1) for key in set_keys(sets)])
        return self._class_proba(X)[np.arange(len(codes)), codes] * (codes >= 0)

    def _draw(self, X: MatrixLike, n_draws: int, rng: np.random.Generator) -> Array:
        proba = self._class_proba(X)
        counts = rng.multinomial(n_draws, proba / proba.sum(axis=1, keepdims=True))
        codes = np.repeat(np.arange(counts.size) % counts.shape[1], counts.ravel())
        shuffled = rng.permuted(codes.reshape(-1, n_draws), axis=1)
        return self.label_sets_.astype(bool).toarray()[shuffled]


def _largest_within(sets: sp.csr_array, kept: sp.csr_array, counts: Array) -> Array:
    """Return for each set its largest, then most frequent, kept subset; or -1.

    The empty set stands only for itself.
    """
    sizes = np.diff(kept.indptr)
    preferred = np.lexsort((-counts, -sizes))
    candidates, sizes = kept[preferred].T.tocsr(), sizes[preferred]
    codes = np.empty(sets.shape[0], dtype=np.intp)
    for rows in row_blocks(sets.shape[0], len(sizes)):
        block = sets[rows]
        is_empty = np.diff(block.indptr)[:, None] == 0
        fits = ((block @ candidates).toarray() == sizes) & ((sizes > 0) | is_empty)
        codes[rows] = np.where(fits.any(axis=1), preferred[fits.argmax(axis=1)], -1)
    return codes
