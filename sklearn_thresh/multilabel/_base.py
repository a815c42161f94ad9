"""What the classifiers share: checked input, and answers in the form of `y`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MetaEstimatorMixin,
    is_regressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.examples import Examples, row_blocks
from .._core.fitting import atomic_fit
from .._core.forms import read_targets, read_truth, write_targets
from .._core.names import check_row_ids
from .._core.output import check_dense_size, stack_rows
from .._core.params import check_number
from .._core.responses import final_estimator
from .._core.routing import accepted_params, estimator_params, estimator_router
from .._core.seen import note_rows, refuse_seen_rows
from .._core.sparse import canonical_csr
from .._core.stored import Stored
from .._core.targets import check_groups, check_sample_weight, refuse_unknown
from .._core.typing import Array, MatrixLike
from ._binary import is_linear
from ._losses import mean_score


class BaseLabelSetClassifier(
    Stored, ClassifierMixin, MetaEstimatorMixin, BaseEstimator, ABC
):
    """Base class of the classifiers that build on a single-label `estimator`."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {
        "sample_weight": True,
        "groups": True,
    }

    _takes_sparse_y = True

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
        **params: Any,
    ) -> Self:
        """Fit copies of the estimator.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numeric features, or a scorer's scores.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The labels as 0 and 1, or a list or set of tags for each row, or a vector
            of two classes. `predict` answers in the same form.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row. Rows of weight 0 are left out. Other weights are
            refused if they differ and the estimator takes none.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay together in every split.
        **params : dict
            Other arguments of the estimator's `fit`.

        Returns
        -------
        self : object
            The fitted classifier. If fitting fails, it is left as it was.
        """
        rows = {"X": X, "y": y, "sample_weight": sample_weight, "groups": groups}
        check_row_ids(**rows | params)
        with atomic_fit(self):
            estimator = check_classifier(self._base_estimator())
            n_jobs = getattr(self, "n_jobs", None)
            check_number("n_jobs", n_jobs, integer=True, also=[None])
            self._check_params()
            X = self._check_features(X, reset=True)
            truth, self.classes_, self._form, self._dtype = read_targets(y)
            refuse_unknown(truth, type(self).__name__)
            data = check_examples(X, truth.y, sample_weight, groups)
            if self.estimator is None:
                params = accepted_params(estimator, data.weight, None) | params
            else:
                (params,) = estimator_params(self, data.weight, data.groups, params)
            self._fit(replace(data, params=params))
            self._seen_rows = note_rows(X, data.weight)
        return self

    def predict(self, X: MatrixLike) -> MatrixLike:
        """Predict label sets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.

        Returns
        -------
        {ndarray, sparse matrix, list of lists} of length n_samples
            The labels in the form that `y` had in `fit`. For a frame, an array with
            the columns `classes_`.
        """
        return self._as_targets(self._select_all(self._new_features(X)))

    def predict_proba(self, X: MatrixLike) -> Array:
        """Give each label's own probability, whatever the other labels are.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.

        Returns
        -------
        ndarray of shape (n_samples, n_labels), or (n_samples, 2) after a 1-d `y`
            The marginal probabilities, in the order of `classes_`.
        """
        X = self._new_features(X)
        self._check_dense_labels(X)
        return self._as_proba([self._marginals(X[rows]) for rows in self._blocks(X)])

    @available_if(lambda model: model._form != "binary" and model._n_labels == 2)
    def decision_function(self, X: MatrixLike) -> Array:
        """Give each label's probability less one half. Only for exactly two labels.

        scikit-learn's ranking scorers take two labels for two classes, and would drop
        a column of `predict_proba`. They try this method first, and leave it whole.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.

        Returns
        -------
        ndarray of shape (n_samples, 2)
        """
        return self.predict_proba(X) - 0.5

    def score(
        self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None
    ) -> float:
        """Return one minus the mean `loss`, or the share of exact matches without one.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.
        y : {array-like, sparse matrix} of length n_samples
            The true labels. A tag that `fit` never saw counts as missed.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.

        Returns
        -------
        float
            From 0 to 1; greater is better.
        """
        check_row_ids(X=X, y=y, sample_weight=sample_weight)
        X = self._new_features(X)
        truth = self._read_truth(y, X)
        weight = check_sample_weight(sample_weight, X.shape[0])
        loss = getattr(self, "loss", "subset")
        return mean_score(loss, truth, self._select_all(X), weight)

    def get_metadata_routing(self) -> MetadataRouter:
        """Describe how metadata reaches the estimator.

        Returns
        -------
        MetadataRouter
            The routes.
        """
        if self.estimator is None:
            return MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return estimator_router(self, "fit")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        inner = get_tags(self._base_estimator()).input_tags
        tags.input_tags.sparse = inner.sparse
        tags.input_tags.allow_nan = inner.allow_nan
        tags.input_tags.positive_only = inner.positive_only
        return tags

    @abstractmethod
    def _check_params(self) -> None:
        """Check the classifier's own parameters."""

    @abstractmethod
    def _fit(self, data: Examples) -> None:
        """Learn from checked rows."""

    @abstractmethod
    def _select(self, X: MatrixLike) -> sp.csr_array:
        """Return the predicted indicator of one block of checked rows."""

    @abstractmethod
    def _marginals(self, X: MatrixLike) -> Array:
        """Return each label's probability for one block of checked rows."""

    def _fit_as_member(self, data: Examples) -> Self:
        """Fit on rows that an ensemble has checked, and routed parameters for."""
        self.classes_, self.n_features_in_ = np.arange(data.y.shape[1]), data.X.shape[1]
        self._form, self._dtype = "dense", np.dtype(np.int64)
        self._fit(data)
        return self

    def _base_estimator(self) -> Any:
        if self.estimator is None:
            return LogisticRegression(max_iter=1000)
        return self.estimator

    @property
    def _labels(self) -> Array:
        """A name for each column of the indicator."""
        return self.classes_[1:] if self._form == "binary" else self.classes_

    @property
    def _n_labels(self) -> int:
        return len(self._labels)

    @property
    def _row_cost(self) -> int:
        """About how many values one row needs while it is predicted."""
        return self._n_labels

    def _blocks(self, X: MatrixLike) -> Iterator[slice]:
        return row_blocks(X.shape[0], self._row_cost)

    def _select_all(self, X: MatrixLike) -> sp.csr_array:
        return stack_rows([self._select(X[rows]) for rows in self._blocks(X)])

    def _check_features(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        # Linear models are applied directly, which skips their own check. Any other
        # is left to say whether it takes NaN, since a pipeline's tags do not.
        finite = True if is_linear(self._base_estimator()) else "allow-nan"
        X = validate_data(
            self,
            X,
            accept_sparse="csr",
            dtype=(np.float64, np.float32),
            ensure_all_finite=finite,
            reset=reset,
        )
        return canonical_csr(X) if sp.issparse(X) else X

    def _new_features(self, X: MatrixLike) -> MatrixLike:
        check_is_fitted(self)
        # The loss and the search may be changed without a new fit.
        self._check_params()
        return self._check_features(X, reset=False)

    def _refuse_training_rows(self, X: MatrixLike) -> None:
        refuse_seen_rows(self, self._new_features(X))

    def _read_truth(self, y: MatrixLike, X: MatrixLike) -> sp.csr_array:
        """Return the indicator of new labels, with more columns for unknown tags."""
        given = read_truth(y, self.classes_, self._form)
        refuse_unknown(given, type(self).__name__)
        truth = given.y
        width = truth.shape[1] if self._form == "tags" else 0
        expected = X.shape[0], max(self._n_labels, width)
        if truth.shape != expected:
            raise ValueError(
                f"y has shape {truth.shape}; expected {expected}: a row for each row "
                "of X, and the labels seen in fit."
            )
        return truth

    def _check_dense_labels(self, X: MatrixLike) -> None:
        check_dense_size((X.shape[0], self._n_labels), 8, "Pass fewer rows at a time.")

    def _as_targets(self, selection: sp.csr_array) -> MatrixLike:
        return write_targets(selection, self.classes_, self._form, self._dtype)

    def _as_proba(self, blocks: list[Array]) -> Array:
        # Sums of probabilities may round to just above 1.
        proba = np.vstack(blocks).clip(0, 1)
        return np.hstack([1 - proba, proba]) if self._form == "binary" else proba


def check_classifier(estimator: Any) -> Any:
    """Return `estimator` if copies of it can learn classes from features."""
    is_instance = not isinstance(estimator, type) and hasattr(estimator, "predict")
    if not is_instance or is_regressor(estimator):
        raise ValueError(
            "estimator must be a classifier instance, such as LogisticRegression(); "
            f"got {estimator!r}."
        )
    if isinstance(final_estimator(estimator)[1], FrozenEstimator):
        raise ValueError(
            "estimator is frozen, but copies of it must be fitted. To build on a "
            "fitted model, put LabelScorer(FrozenEstimator(model)) before this step."
        )
    if get_tags(estimator).input_tags.pairwise:
        raise ValueError(
            f"{estimator!r} reads a precomputed kernel, but it must be given features."
        )
    return estimator


def check_examples(
    X: MatrixLike, y: sp.csr_array, sample_weight: MatrixLike, groups: MatrixLike
) -> Examples:
    """Join checked features and labels with their weights and groups."""
    n_rows = X.shape[0]
    if y.shape[0] != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {y.shape[0]}."
        )
    weight = check_sample_weight(sample_weight, n_rows)
    return Examples(X, y, weight, check_groups(groups, n_rows))
