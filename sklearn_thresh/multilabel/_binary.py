"""Fitting a copy of any classifier, and reading probabilities out of it."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import (
    LogisticRegression,
    LogisticRegressionCV,
    RidgeClassifier,
    RidgeClassifierCV,
    SGDClassifier,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import LinearSVC

from .._core.routing import fit_weighted
from .._core.typing import Array, MatrixLike

_LINEAR_MODELS = (
    LinearSVC,
    LogisticRegression,
    LogisticRegressionCV,
    RidgeClassifier,
    RidgeClassifierCV,
    SGDClassifier,
)


def fit_copy(estimator: Any, X: MatrixLike, codes: Array, params: Any) -> Any:
    """Fit a clone on classes numbered from 0; return None if only one occurs."""
    if not len(codes) or codes.min() == codes.max():
        return None
    model = clone(estimator)
    fit_weighted(model, X, codes.astype(np.int64), params)
    return model


def class_proba(model: Any, X: MatrixLike, n_classes: int = 2) -> Array:
    """Return class probabilities; without any, squashed margins or a hard vote."""
    if hasattr(model, "predict_proba"):
        proba = np.asarray(model.predict_proba(X), dtype=np.float64)
    elif hasattr(model, "decision_function"):
        margins = np.asarray(model.decision_function(X), dtype=np.float64)
        if n_classes == 2:
            margins = np.column_stack([np.zeros(len(margins)), margins])
        proba = softmax(margins, axis=1)
    else:
        proba = 1.0 * (np.reshape(model.predict(X), (-1, 1)) == np.arange(n_classes))
    if proba.shape[1:] != (n_classes,) or np.isnan(proba).any():
        found = "NaN" if np.isnan(proba).any() else f"shape {proba.shape}"
        raise ValueError(
            f"{model!r} must score each of {n_classes} classes, but gave {found}. "
            "Use another estimator, or other settings."
        )
    return proba.clip(0, 1)


def is_linear(estimator: Any) -> bool:
    """Tell whether `class_proba` is the logistic of a linear function of the features.

    Exact types only: a subclass may answer otherwise.
    """
    if type(estimator) is Pipeline:
        *first, last = (step for _, step in estimator.steps)
        scales = len(first) == 1 and type(first[0]) in (StandardScaler, MaxAbsScaler)
        return scales and not getattr(first[0], "clip", False) and _is_logistic(last)
    return _is_logistic(estimator)


def _is_logistic(estimator: Any) -> bool:
    return (
        type(estimator) in _LINEAR_MODELS
        and getattr(estimator, "loss", None) != "modified_huber"
        and getattr(estimator, "multi_class", None) != "multinomial"
    )


def linear_form(model: Any) -> tuple[Array, float]:
    """Return the weights and the intercept of a fitted binary model that is linear."""
    if type(model) is not Pipeline:
        return np.ravel(model.coef_).astype(np.float64), np.ravel(model.intercept_)[0]
    scaler, (weights, intercept) = model[0], linear_form(model[-1])
    if scaler.scale_ is not None:
        weights = weights / scaler.scale_
    if getattr(scaler, "with_mean", False):
        intercept -= scaler.mean_ @ weights
    return weights, intercept


def join_columns(X: MatrixLike, labels: MatrixLike) -> MatrixLike:
    """Append label columns to the features, in the features' format."""
    if not labels.shape[1]:
        return X
    if sp.issparse(X):
        return sp.hstack([X, sp.csr_array(labels, dtype=X.dtype)], format="csr")
    dense = labels.toarray() if sp.issparse(labels) else labels
    return np.hstack([X, dense.astype(X.dtype)])
