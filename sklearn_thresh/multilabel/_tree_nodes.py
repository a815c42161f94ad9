"""The models at one node of a label tree: one for each child, on the same rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._core.clustering import without_empty_columns
from .._core.examples import Examples
from .._core.sparse import make_csr
from .._core.typing import Array, MatrixLike
from ._binary import class_proba, fit_copy, is_linear, linear_form

_LONGEST_SQUARE = 2.0


class NodeModel(Protocol):
    def proba(self, X: MatrixLike) -> Array:
        """Return each child's probability, given that the node holds a true label."""


@dataclass(frozen=True, eq=False)
class _Estimators:
    """The fitted models; a child that every row has needs none."""

    models: list[Any]

    def proba(self, X: MatrixLike) -> Array:
        proba = np.ones((X.shape[0], len(self.models)))
        for child, model in enumerate(self.models):
            if model is not None:
                proba[:, child] = class_proba(model, X)[:, 1]
        return proba


@dataclass(frozen=True, eq=False)
class _Weights:
    """Linear models as one sparse matrix, with a row for each of `features`."""

    features: Array
    weights: sp.csr_array
    intercepts: Array

    def proba(self, X: MatrixLike) -> Array:
        if sp.issparse(X):
            margins = (X[:, self.features] @ self.weights).toarray()
        else:
            margins = X[:, self.features] @ self.weights.toarray()
        return expit(margins + self.intercepts)


def fit_node(
    estimator: Any, data: Examples, min_effect: float, is_default: bool
) -> NodeModel:
    """Fit a model for each column of `data.y`, of which none is empty."""
    X, targets = data.X, data.y.T.astype(bool).toarray()
    if not is_linear(estimator):
        return _Estimators([fit_copy(estimator, X, y, data.params) for y in targets])
    # A feature that these rows lack would get no weight, and most are like that.
    features = np.arange(X.shape[1])
    if sp.issparse(X):
        X, features = without_empty_columns(X)
    X = X.astype(np.float64)
    reach = abs(X).max(axis=0)
    reach = reach.toarray().ravel() if sp.issparse(reach) else reach
    kept, values, intercepts = [], [], []
    for weights, intercept in _linear_models(estimator, X, targets, data, is_default):
        kept.append(np.flatnonzero(np.abs(weights) * reach > min_effect))
        values.append(weights[kept[-1]].astype(data.X.dtype))
        intercepts.append(intercept)
    indptr = np.cumsum([0, *map(len, kept)])
    by_child = make_csr(
        np.concatenate(values), np.concatenate(kept), indptr, len(reach)
    )
    by_child, used = without_empty_columns(by_child)
    return _Weights(features[used], by_child.T.tocsr(), np.array(intercepts))


def _linear_models(
    estimator: Any, X: MatrixLike, targets: Array, data: Examples, is_default: bool
) -> Iterator[tuple[Array, float]]:
    """Yield each child's weights and intercept."""
    # The dual method is quick on rows of about unit length, such as TF-IDF's.
    is_suited = sp.issparse(X) and X.multiply(X).sum(axis=1).max() <= _LONGEST_SQUARE
    if is_default and is_suited and data.params.keys() <= {"sample_weight"}:
        from ._dual import fit_logistic_regressions

        weight = np.ones(X.shape[0]) if data.weight is None else data.weight
        coefs, intercepts = fit_logistic_regressions(X, targets.T, estimator.C * weight)
        for y, coef, intercept in zip(targets, coefs.T, intercepts, strict=True):
            yield (0 * coef, np.inf) if y.all() else (coef, float(intercept))
        return
    for y in targets:
        model = fit_copy(estimator, X, y, data.params)
        yield (np.zeros(X.shape[1]), np.inf) if model is None else linear_form(model)
