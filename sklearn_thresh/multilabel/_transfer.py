"""Another task's predictions as features."""

import warnings
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import DataDimensionalityWarning, NotFittedError
from sklearn.random_projection import SparseRandomProjection
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.examples import row_blocks
from .._core.fitting import atomic_fit
from .._core.params import check_option, is_option, make_rng
from .._core.responses import find_response_method, read_scores
from .._core.stored import Stored
from .._core.typing import Array, MatrixLike, Seed


class TransferFeatures(Stored, TransformerMixin, BaseEstimator):
    """Append a fitted model's predictions to the features.

    The model may have learned other labels, on other rows. If it also read other
    features, a fixed random projection maps ours to as many as it needs.

    Parameters
    ----------
    estimator : FrozenEstimator
        A fitted classifier, regressor or scorer of numeric features. It is never
        fitted again.
    response_method : str, default="auto"
        The method whose output is appended. "auto" prefers probabilities.
    project : bool or "auto", default="auto"
        Whether to project. "auto" does so unless `X` has the model's features: columns
        with all their names or, where either has no names, as many columns.
    random_state : int, RandomState or None, default=None
        Seed of the projection.

    Attributes
    ----------
    projection_ : SparseRandomProjection or None
        The map to the model's features, if one is used.
    n_predictions_ : int
        Number of appended columns.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    References
    ----------
    J. Read, "From Multi-label Learning to Cross-Domain Transfer: A Model-Agnostic
    Approach", 2023.

    Examples
    --------
    >>> from sklearn.frozen import FrozenEstimator
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from sklearn_thresh.multilabel import TransferFeatures
    >>> source = FrozenEstimator(DecisionTreeRegressor().fit([[0], [1]], [5, 7]))
    >>> TransferFeatures(source).fit_transform([[0], [1]]).tolist()
    [[0.0, 5.0], [1.0, 7.0]]
    """

    def __init__(
        self,
        estimator: Any,
        *,
        response_method: str = "auto",
        project: bool | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.response_method = response_method
        self.project = project
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Find how the features reach the model.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numeric features.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        with atomic_fit(self):
            check_option("project", self.project, ("auto", True, False))
            self._method = find_response_method(self.estimator, self.response_method)
            width = _input_width(self.estimator)
            X = self._check_features(X, reset=True)
            self._columns = self._shared_columns(width)
            if self._columns is None and is_option(self.project, [False]):
                raise ValueError(
                    f"X does not have the {width} features of the estimator. Pass "
                    "those, or set project='auto'."
                )
            self.projection_ = None
            if self._columns is None or is_option(self.project, [True]):
                seed = int(make_rng(self.random_state).integers(2**31))
                projection = SparseRandomProjection(
                    width, dense_output=not sp.issparse(X), random_state=seed
                )
                projection.set_output(transform="default")
                with warnings.catch_warnings():
                    # More columns than X has are wanted here.
                    warnings.simplefilter("ignore", DataDimensionalityWarning)
                    self.projection_ = projection.fit(X)
            self.n_predictions_ = self._predictions(X[:1]).shape[1]
        return self

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Return the features, and after them the model's predictions.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numeric features.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_features + `n_predictions_`)
            Sparse if `X` is.
        """
        check_is_fitted(self)
        X = self._check_features(X, reset=False)
        width = max(self.estimator.n_features_in_, self.n_predictions_)
        blocks = [self._predictions(X[rows]) for rows in row_blocks(X.shape[0], width)]
        if sp.issparse(X):
            added = sp.vstack([type(X)(block) for block in blocks])
            return sp.hstack([X, added], format="csr", dtype=X.dtype)
        added = np.vstack([b.toarray() if sp.issparse(b) else b for b in blocks])
        return np.hstack([X, added], dtype=X.dtype)

    def get_feature_names_out(self, input_features: MatrixLike = None) -> Array:
        """Name the columns of `transform`.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Names of the features; by default those seen in `fit`.

        Returns
        -------
        ndarray of str
            Those names, and then "transfer0", "transfer1" and so on.
        """
        own = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        added = [f"transfer{column}" for column in range(self.n_predictions_)]
        return np.array([*own, *added], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _check_features(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        dtype = np.float64, np.float32
        return validate_data(self, X, accept_sparse="csr", dtype=dtype, reset=reset)

    def _shared_columns(self, width: int) -> Array | None:
        """Return where the model's features stand in `X`, if they do."""
        theirs = getattr(self.estimator, "feature_names_in_", None)
        if theirs is None or not hasattr(self, "feature_names_in_"):
            return np.arange(width) if self.n_features_in_ == width else None
        position = {name: column for column, name in enumerate(self.feature_names_in_)}
        if not position.keys() >= set(theirs):
            return None
        return np.array([position[name] for name in theirs])

    def _predictions(self, X: MatrixLike) -> MatrixLike:
        projection = self.projection_
        X = X[:, self._columns] if projection is None else projection.transform(X)
        if hasattr(self.estimator, "feature_names_in_"):
            # A model that was fitted on a frame may pick its columns by name.
            import pandas as pd

            values = X.toarray() if sp.issparse(X) else X
            X = pd.DataFrame(values, columns=self.estimator.feature_names_in_)
        return read_scores(self.estimator, X, self._method, None)


def _input_width(estimator: Any) -> int:
    """Return the number of features of a fitted model."""
    try:
        check_is_fitted(estimator)
    except NotFittedError as error:
        raise ValueError(
            "estimator is not fitted. Pass FrozenEstimator(fitted_model), which stays "
            "fitted when a search or a cross-validation clones it."
        ) from error
    if not hasattr(estimator, "n_features_in_"):
        raise ValueError(
            "estimator must read numeric features. If it starts with a text "
            "vectoriser, pass only the steps after that."
        )
    return int(estimator.n_features_in_)
