"""Any multi-label model as a scorer."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import UNUSED, MetadataRouter

from .._core.examples import Examples, count_rows, row_blocks
from .._core.fitting import atomic_fit
from .._core.names import check_row_ids, column_order
from .._core.ordering import dense_top_k, top_k
from .._core.output import check_dense_size
from .._core.params import check_number, check_option
from .._core.responses import (
    RESPONSE_METHODS,
    copy_feature_attributes,
    final_estimator,
    find_response_method,
    is_search,
)
from .._core.routing import estimator_params, estimator_router
from .._core.seen import refuse_training_rows
from .._core.sparse import canonical_csr, dense_entries
from .._core.typing import Array, MatrixLike, Seed
from ._adapt import (
    PER_LABEL_MODELS,
    fit_model,
    named_labels,
    placeholder_labels,
    refuse_single_label_model,
    scores_of,
)
from ._base import BaseScorer, stack_scores

# Each call to a model with thousands of members has a high fixed cost.
_BLOCK_CELLS = 2**25
_PROBED_ROWS = 256


class LabelScorer(MetaEstimatorMixin, BaseScorer):
    """Use any multi-label model as a pipeline step that gives one score a label.

    `fit_transform` scores each fold with a model fitted on the others. A label that is
    never present in the training rows gets the lowest score, and one that is always
    present the highest, unless the model is one of our scorers.

    Parameters
    ----------
    estimator : estimator
        A multi-label classifier or regressor from scikit-learn or skorch, alone or in
        a pipeline or search. Wrap it in :class:`~sklearn.frozen.FrozenEstimator` if it
        is already fitted, on other rows than those given here.
    response_method : str, default="auto"
        The method that gives the scores. "auto" prefers "predict_proba" to
        "decision_function", and takes "predict" for a regressor.
    top_k : int or None, default=None
        Keep only this many scores for each row, in a sparse matrix.
    cv : int, splitter or iterable, default=5
        Folds of `fit_transform`. An integer means shuffled iterative stratification.
    n_jobs : int, default=None
        Number of folds fitted at once.
    random_state : int, RandomState or None, default=None
        Seed of the folds. The estimator keeps its own.

    Attributes
    ----------
    estimator_ : estimator or None
        The model fitted on all rows; None if every label was constant.
    estimator_labels_ : ndarray of int
        The columns of `y` that it was fitted on. Wrappers that fit one model a label
        are not shown the constant ones.
    response_method_ : str
        The method in use.
    classes_ : ndarray of shape (n_labels,)
        The labels' names if `y` was a frame, or else their indices.
    n_features_in_ : int
        Number of features, if the estimator has this attribute.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if the estimator has this attribute.

    Examples
    --------
    A tree alone would give a list of three arrays, the last all ones:

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn_thresh.scorers import LabelScorer
    >>> X, y = [[0], [1]], [[1, 0, 0], [0, 1, 0]]
    >>> LabelScorer(DecisionTreeClassifier()).fit(X, y).transform(X)
    array([[1., 0., 0.],
           [0., 1., 0.]])
    """

    # Weights are the estimator's to request.
    __metadata_request__fit: ClassVar[dict[str, Any]] = {
        "sample_weight": UNUSED,
        "groups": True,
    }

    def __init__(
        self,
        estimator: Any,
        *,
        response_method: str = "auto",
        top_k: int | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.response_method = response_method
        self.top_k = top_k
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
        **params: Any,
    ) -> Self:
        """Fit the estimator on all rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of length n_samples
            Whatever the estimator takes, such as raw text.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels, as 0, 1 and NaN for unknown.
        sample_weight, groups : array-like of shape (n_samples,), default=None
            Passed on to the estimator. Rows of weight 0 are left out. Other weights are
            refused if they differ and the estimator takes none.
        **params : dict
            Other arguments of the estimator's `fit`.

        Returns
        -------
        self : object
            The fitted scorer.
        """
        with atomic_fit(self):
            check_row_ids(X=X, **params)
            data = self._check_examples(X, y, sample_weight, groups)
            return self._fit_checked(self._with_params(data, params))

    def fit_transform(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
        **params: Any,
    ) -> MatrixLike:
        """Fit, and score each row with a model that has not seen it or its group.

        Parameters
        ----------
        X, y, sample_weight, groups, **params
            As in `fit`.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            Held-out scores.
        """
        with atomic_fit(self):
            check_row_ids(X=X, **params)
            data = self._check_examples(X, y, sample_weight, groups)
            return self._fit_and_score(self._with_params(data, params))

    def get_metadata_routing(self) -> MetadataRouter:
        """Describe how metadata reaches the estimator.

        Returns
        -------
        MetadataRouter
            The routes.
        """
        return estimator_router(self, "fit", "fit_transform")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    @property
    def _is_frozen(self) -> bool:
        return isinstance(final_estimator(self.estimator)[1], FrozenEstimator)

    @property
    def _wraps_scorer(self) -> bool:
        return isinstance(final_estimator(self.estimator)[1], BaseScorer)

    def _check_features(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        has_no_rows = X is None or np.isscalar(X) or isinstance(X, Iterator)
        (rows,) = [X] if has_no_rows else indexable(X)
        if count_rows(rows) is None:
            rows = np.asarray(rows)
        if not count_rows(rows):
            raise ValueError(f"X must be a matrix or a list of rows; got {X!r}.")
        return rows

    def _with_params(self, data: Examples, params: dict[str, Any]) -> Examples:
        (routed,) = estimator_params(self, data.weight, data.groups, params)
        return replace(data, params=routed)

    def _fit(self, data: Examples) -> None:
        methods = "auto", *RESPONSE_METHODS
        check_option("response_method", self.response_method, methods)
        check_number("top_k", self.top_k, low=1, integer=True, also=[None])
        self.response_method_ = find_response_method(
            self.estimator, self.response_method
        )
        self.estimator_labels_ = np.arange(data.y.shape[1])
        self._order: Array | None = None
        if self._is_frozen:
            self.estimator_ = clone(self.estimator).fit(data.X, data.y)
            known = named_labels(self.estimator_)
            self._order = column_order(known, data.label_names, input_name="the model")
            constant = placeholder_labels(self.estimator_)
            present = self._probe(data.X)[0, constant] > 0.5 if len(constant) else []
        else:
            constant, present = _constant_labels(data)
            self._fit_estimator(data, constant)
            if self.estimator_ is not None:
                # A search may have chosen a model that has other methods.
                self.response_method_ = find_response_method(
                    self.estimator_, self.response_method
                )
        if self._wraps_scorer:
            # Ours cope with constant labels, and some score them by their description.
            constant, present = constant[:0], present[:0]
        low, high = 0, 1
        if len(constant) and self.response_method_ == "decision_function":
            margins = self._probe(data.X)
            low, high = margins.min(initial=0) - 1, margins.max(initial=0) + 1
        elif len(constant) and self.response_method_ == "predict":
            values = self._probe(data.X)
            low, high = values.min(initial=0), values.max(initial=1)
        self._constants = constant, np.where(present, high, low)
        copy_feature_attributes(self.estimator_, self)

    def _fit_estimator(self, data: Examples, constant: Array) -> None:
        n_labels = data.y.shape[1]
        refuse_single_label_model(self.estimator, n_labels)
        is_per_label = isinstance(final_estimator(self.estimator)[1], PER_LABEL_MODELS)
        if is_per_label or (n_labels == 1 and not self._wraps_scorer):
            self.estimator_labels_ = np.delete(self.estimator_labels_, constant)
        self.estimator_ = None
        if len(self.estimator_labels_):
            self.estimator_ = fit_model(self.estimator, data, self.estimator_labels_)

    def _held_out_scores(self, data: Examples) -> tuple[Array, MatrixLike]:
        if self._is_frozen:
            self._refuse_training_rows(data.weighted().X)
            return np.arange(data.y.shape[0]), self._score(data.X)
        return super()._held_out_scores(data)

    @property
    def _learns_from_rows(self) -> bool:
        return not self._is_frozen

    def _refuse_training_rows(self, X: MatrixLike) -> None:
        super()._refuse_training_rows(X)
        refuse_training_rows(self.estimator_, X)

    @property
    def _may_be_dense(self) -> bool:
        # Among the best few margins, a 0 would pass for a high score.
        methods = "decision_function", "predict"
        return self.top_k is None or self.response_method_ not in methods

    def _for_folds(self, unfitted: Self) -> Self:
        # A fold's search could choose margins, where this one gives probabilities.
        search: Any = self.estimator_
        if is_search(search) and len(_response_methods(search)) > 1:
            best = clone(search.estimator).set_params(
                **clone(search.best_params_, safe=False)
            )
            return unfitted.set_params(estimator=best)
        return unfitted

    def _respond(self, X: MatrixLike) -> MatrixLike:
        if self.estimator_ is None:
            return np.empty((count_rows(X) or 0, 0))
        n_labels = len(self.estimator_labels_)
        scores = scores_of(self.estimator_, X, self.response_method_, n_labels)
        if self._order is None:
            return scores
        scores = scores[:, self._order]
        return canonical_csr(scores) if sp.issparse(scores) else scores

    def _probe(self, X: MatrixLike) -> Array:
        return self._respond(_safe_indexing(X, slice(_PROBED_ROWS)))

    def _score(self, X: MatrixLike) -> MatrixLike:
        shape = count_rows(X) or 0, len(self.classes_)
        final = final_estimator(self.estimator, thaw=True)[1]
        if self.top_k is None and not getattr(final, "_takes_sparse_y", False):
            check_dense_size(shape, 8, "Set top_k, or pass fewer rows at a time.")
        if self.top_k is None:
            return self._score_block(X)
        blocks = row_blocks(*shape, _BLOCK_CELLS)
        return stack_scores([self._score_block(_safe_indexing(X, b)) for b in blocks])

    def _score_block(self, X: MatrixLike) -> MatrixLike:
        scores = self._respond(X)
        if sp.issparse(scores):
            return scores if self.top_k is None else top_k(scores, self.top_k)
        constant, values = self._constants
        if len(constant):
            learned = scores
            scores = np.empty((len(learned), len(self.classes_)), learned.dtype)
            scores[:, self.estimator_labels_] = learned
            scores[:, constant] = values
        if self.top_k is None:
            return scores
        # A NaN must reach the thresholder's check, and not drop out of the ranking.
        return dense_entries(scores, dense_top_k(scores, self.top_k) | np.isnan(scores))


def _constant_labels(data: Examples) -> tuple[Array, Array]:
    """Return the labels that never or always occur, and which of them always do."""
    truth = replace(data.truth_at(np.flatnonzero(data.judged_weight)), weight=None)
    counts = truth.positives
    constant = np.flatnonzero((counts == 0) | (counts == truth.label_totals))
    return constant, counts[constant] > 0


def _response_methods(search: Any) -> set[str]:
    """Return the methods that would give the scores of a fitted search's candidates."""
    found = set()
    for params in search.cv_results_["params"]:
        with suppress(ValueError):
            found.add(
                find_response_method(
                    clone(search.estimator).set_params(**clone(params, safe=False))
                )
            )
    return found
