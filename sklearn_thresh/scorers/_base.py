"""What all scorers share: checked rows, and scores for rows held out of training."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from functools import partial
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.examples import Examples, count_rows
from .._core.fitting import atomic_fit
from .._core.names import check_row_ids, column_names
from .._core.origin import Origin, note_origin
from .._core.output import format_output, stack_rows
from .._core.params import check_option
from .._core.seen import is_tuning_on, note_rows, refuse_seen_rows
from .._core.stored import Stored
from .._core.targets import (
    check_groups,
    check_sample_weight,
    check_truth,
    refuse_all_unknown,
)
from .._core.truth import Truth
from .._core.typing import Array, MatrixLike
from ..model_selection import make_folds, map_folds


def stack_scores(blocks: list[MatrixLike]) -> MatrixLike:
    """Join blocks of rows; the result is sparse if any of them is."""
    if any(map(sp.issparse, blocks)):
        return stack_rows([sp.csr_array(block) for block in blocks])
    return blocks[0] if len(blocks) == 1 else np.vstack(blocks)


class BaseScorer(Stored, TransformerMixin, BaseEstimator, ABC):
    """Base class of the transformers from features to label scores."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    # Wrappers give other models a dense y, and never take their transform for scores.
    _takes_sparse_y = True
    _is_label_scorer = True

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
    ) -> Self:
        """Learn to score labels.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels, as 0, 1 and NaN for unknown.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.
        groups : array-like of shape (n_samples,), default=None
            Only matters to `fit_transform`.

        Returns
        -------
        self : object
            The fitted scorer.
        """
        with atomic_fit(self):
            return self._fit_checked(self._check_examples(X, y, sample_weight, groups))

    def fit_transform(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
    ) -> MatrixLike:
        """Fit, and score each row with a model that has not seen it.

        A thresholder must learn from these scores. Those of ``fit(X, y).transform(X)``
        look better than any new row's will.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels, as 0, 1 and NaN for unknown.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.
        groups : array-like of shape (n_samples,), default=None
            A row is scored without any row of its group.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            Held-out scores.
        """
        with atomic_fit(self):
            return self._fit_and_score(
                self._check_examples(X, y, sample_weight, groups)
            )

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Score the labels of new rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            Scores, in the order of `classes_`.
        """
        scores = self._new_scores(X)
        if is_tuning_on(self):
            self._refuse_training_rows(X)
        return self._format(scores)

    def get_feature_names_out(self, input_features: MatrixLike = None) -> Array:
        """Name the score columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Ignored.

        Returns
        -------
        ndarray of str of shape (n_labels,)
            The labels' names if `y` was a frame, or else "label0", "label1" and so on.
        """
        check_is_fitted(self)
        prefix = "" if self.classes_.dtype == object else "label"
        return np.array([f"{prefix}{label}" for label in self.classes_], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    @abstractmethod
    def _fit(self, data: Examples) -> None:
        """Check the scorer's own parameters and learn."""

    @abstractmethod
    def _score(self, X: MatrixLike) -> MatrixLike:
        """Return an array or a canonical CSR array of scores for checked features."""

    def _check_features(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        floats = np.float64, np.float32
        X = validate_data(self, X, accept_sparse="csr", dtype=floats, reset=reset)
        return sp.csr_array(X) if sp.issparse(X) else X

    def _check_examples(
        self, X: MatrixLike, y: MatrixLike, weight: MatrixLike, groups: MatrixLike
    ) -> Examples:
        check_row_ids(X=X, y=y, sample_weight=weight, groups=groups)
        X = self._check_features(X, reset=True)
        truth = y if isinstance(y, Truth) else check_truth(y)
        n_rows = truth.n_samples
        if count_rows(X) != n_rows:
            raise ValueError(
                f"X and y have inconsistent numbers of samples: {count_rows(X)} and "
                f"{n_rows}."
            )
        weight = check_sample_weight(weight, n_rows)
        groups, names = check_groups(groups, n_rows), column_names(y)
        data = Examples(X, truth.y, weight, groups, names, unknown=truth.unknown)
        refuse_all_unknown(data)
        return data

    def _fit_checked(self, data: Examples) -> Self:
        check_option("sparse_output", self._gives_sparse, (True, False))
        names = data.label_names
        self.classes_ = np.arange(data.y.shape[1]) if names is None else names
        self._fit(data)
        self._seen_rows = None
        if self._learns_from_rows:
            self._seen_rows = note_rows(self._as_seen(data.X), data.judged_weight)
        return self

    @property
    def _learns_from_rows(self) -> bool:
        return True

    def _as_seen(self, X: MatrixLike) -> MatrixLike:
        """Return checked features in the form by which rows are recognised."""
        return X

    def _refuse_training_rows(self, X: MatrixLike) -> None:
        refuse_seen_rows(self, self._as_seen(self._check_features(X, reset=False)))

    def _fit_and_score(self, data: Examples) -> MatrixLike:
        rows, scores = self._fit_checked(data)._held_out_scores(data)
        if not np.array_equal(rows, np.arange(data.y.shape[0])):
            raise ValueError(
                f"cv={self.cv!r} does not test every row exactly once, which "
                "fit_transform needs. Use an integer or a k-fold splitter."
            )
        return note_origin(self._format(scores), self)

    @property
    def _origin(self) -> Origin:
        """What a thresholder should know of the scores of `fit_transform`."""
        # Leave-one-out scores come from all but the very model that is shipped.
        is_by_folds = hasattr(self, "cv") and self._learns_from_rows
        return Origin(refitted=type(self).__name__ if is_by_folds else None)

    def _held_out_scores(self, data: Examples) -> tuple[Array, MatrixLike]:
        """Return sorted row indices, and their scores by models that lack them."""
        refuse_single_group(data)
        folds = make_folds(self.cv, data.y, data.groups, self.random_state)
        if not folds:
            return np.arange(1), self._score(data.X)
        # A generator of folds cannot be cloned, and a fold's model needs none.
        unfitted = self._for_folds(clone(copy(self).set_params(cv=None)))
        blocks = map_folds(partial(_score_fold, unfitted, data), folds, self.n_jobs)
        rows = np.concatenate([test for _, test in folds])
        order = np.argsort(rows, kind="stable")
        return rows[order], stack_scores(blocks)[order]

    def _for_folds(self, unfitted: Self) -> Self:
        """Adapt the clone that is fitted on each fold, now that this one is fitted."""
        return unfitted

    def _new_scores(self, X: MatrixLike) -> MatrixLike:
        check_is_fitted(self)
        return self._score(self._check_features(X, reset=False))

    def _unwrapped_transform(self, X: MatrixLike) -> MatrixLike:
        """Do as `transform`, whatever `set_output` says."""
        return self._format(self._new_scores(X), for_frame=False)

    @property
    def _gives_sparse(self) -> bool:
        """Whether scores that are computed sparse stay so."""
        return getattr(self, "sparse_output", True)

    @property
    def _may_be_dense(self) -> bool:
        """Whether a 0 may stand for the scores that are not stored."""
        return True

    def _format(self, scores: MatrixLike, *, for_frame: bool = True) -> MatrixLike:
        if not sp.issparse(scores):
            return scores
        own = getattr(self, "_sklearn_output_config", {})
        container = own.get("transform", get_config()["transform_output"])
        is_frame = for_frame and container != "default" and self._may_be_dense
        return format_output(scores, sparse=self._gives_sparse and not is_frame)


def refuse_single_group(data: Examples) -> None:
    """Raise if several rows are all of one group, so that none can be held out."""
    if data.groups is not None and len(data.groups) > 1 and not np.ptp(data.groups):
        raise ValueError(
            "All rows are in one group, so none can be held out for scoring. Pass at "
            "least two groups, or groups=None."
        )


def _score_fold(
    scorer: BaseScorer, data: Examples, train: Array, test: Array
) -> MatrixLike:
    if get_tags(scorer).input_tags.pairwise:
        data = replace(data, X=_safe_indexing(data.X, train, axis=1))
    fitted = clone(scorer)._fit_checked(data.take(train))
    return fitted._score(_safe_indexing(data.X, test))
