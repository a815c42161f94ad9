"""Reading one score for each row and label out of any fitted model."""

import sys
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import Pipeline

from .sparse import canonical_csr
from .typing import Array, MatrixLike

RESPONSE_METHODS = (
    "predict_scores",
    "predict_proba",
    "decision_function",
    "predict",
    "transform",
)


def is_search(estimator: Any) -> bool:
    """Tell whether this is a parameter search; their base class is not public."""
    names = "estimator", "cv", "refit"
    return all(name in getattr(estimator, "__dict__", ()) for name in names)


def is_stack(estimator: Any) -> bool:
    """Tell whether this is a `StackingClassifier`, without importing all ensembles."""
    module = sys.modules.get("sklearn.ensemble")
    return isinstance(estimator, getattr(module, "StackingClassifier", ()))


def steps_of(model: Any, *, thaw: bool = False) -> list[tuple[str, Any]]:
    """List the models inside any pipelines and searches, with their parameter prefixes.

    With `thaw`, look inside a `FrozenEstimator` too.
    """
    if isinstance(model, Pipeline):
        inner = [step for step in model.steps if step[1] not in (None, "passthrough")]
    elif is_search(model) or (thaw and isinstance(model, FrozenEstimator)):
        inner = [("estimator", vars(model).get("best_estimator_", model.estimator))]
    else:
        inner = []
    return [
        (f"{name}__{prefix}", step)
        for name, each in inner
        for prefix, step in steps_of(each, thaw=thaw)
    ] or [("", model)]


def final_estimator(model: Any, *, thaw: bool = False) -> tuple[str, Any]:
    """Return the last of `steps_of`."""
    return steps_of(model, thaw=thaw)[-1]


def copy_feature_attributes(model: Any, wrapper: Any) -> None:
    """Give a wrapper what its fitted model knows of the features."""
    for name in ("n_features_in_", "feature_names_in_"):
        if hasattr(model, name):
            setattr(wrapper, name, getattr(model, name))


def find_response_method(model: Any, wanted: str = "auto") -> str:
    """Name the first of `RESPONSE_METHODS` that gives this model's scores."""
    if isinstance(model, type) or not hasattr(model, "fit"):
        raise ValueError(f"estimator must be an estimator instance; got {model!r}.")
    final = final_estimator(model, thaw=True)[1]
    # What these two offer depends on their first member, or leaves methods out.
    is_wrapper = isinstance(final, OneVsRestClassifier | MultiOutputClassifier)
    source = final.estimator if is_wrapper else final
    found = [name for name in RESPONSE_METHODS if hasattr(source, name)]
    if wanted in found:
        return wanted
    # A classifier's predictions are already cut, and only a scorer's output is scores.
    is_scorer = getattr(final, "_is_label_scorer", False)
    unfit = {"predict": is_classifier(final), "transform": not is_scorer}
    found = [name for name in found if not unfit.get(name)]
    if wanted != "auto" or not found:
        missing = "method that gives scores" if wanted == "auto" else wanted
        raise ValueError(
            f"{final!r} has no {missing}. Use a classifier with predict_proba or "
            "decision_function, a regressor or a scorer, and response_method='auto'."
        )
    return found[0]


def read_scores(
    model: Any, X: MatrixLike, method: str, n_labels: int | None
) -> MatrixLike:
    """Return scores of shape (n_samples, n_labels), sparse if the model's are.

    With None for `n_labels`, the model may give any number of columns.
    """
    response = _respond(model, X, method)
    if sp.issparse(response):
        scores = canonical_csr(response)
    elif isinstance(response, list):
        scores = _from_blocks(response, model.classes_)
    else:
        scores = _from_array(np.asarray(response), model, method, n_labels)
    if scores.ndim != 2 or n_labels not in (None, scores.shape[1]):
        raise ValueError(
            f"{method} of {model!r} gave scores of shape {scores.shape}, but y has "
            f"{n_labels} labels. y needs the columns that the model was fitted on, in "
            "the same order: for tags, use the MultiLabelBinarizer that it used."
        )
    return scores if scores.dtype.kind == "f" else scores.astype(np.float64)


def _respond(model: Any, X: MatrixLike, method: str) -> Any:
    if is_stack(model):
        # For several labels, its own predict_proba gives the probabilities of class 0.
        return _respond(model.final_estimator_, model.transform(X), method)
    if hasattr(model, method) and not is_stack(final_estimator(model, thaw=True)[1]):
        return getattr(model, method)(X)
    if isinstance(model, Pipeline):
        features = model[:-1].transform(X) if len(model) > 1 else X
        return _respond(model[-1], features, method)
    if isinstance(model, FrozenEstimator):
        return _respond(model.estimator, X, method)
    if is_search(model):
        return _respond(model.best_estimator_, X, method)
    # MultiOutputClassifier does not offer its members' decision_function.
    return np.column_stack([getattr(each, method)(X) for each in model.estimators_])


def _from_blocks(blocks: list[Array], classes: list[Array]) -> Array:
    """Read a list that holds class probabilities for each label."""
    for values in classes:
        if values.dtype.kind not in "biuf" or not set(values) <= {0, 1}:
            raise ValueError(
                f"The model's classes for a label are {values!r}, not 0 and 1. Fit it "
                "on a dense indicator matrix: KNeighborsClassifier, for one, accepts a "
                "sparse y and misreads it."
            )
    # A constant label has one column, all ones, whichever its class is.
    pairs = zip(blocks, classes, strict=True)
    return np.column_stack([block[:, -1] * values[-1] for block, values in pairs])


def _from_array(
    response: Array, model: Any, method: str, n_labels: int | None
) -> Array:
    if response.ndim == 1:
        return response[:, None]
    if response.ndim == 3 and response.shape[1] == 2:  # skorch stacks 1 - p and p.
        return response[:, 1]
    is_ours = getattr(final_estimator(model, thaw=True)[1], "_takes_sparse_y", False)
    if n_labels != 1 or method != "predict_proba" or is_ours:
        return response
    if response.shape[1] == 1 and np.array_equal(getattr(model, "classes_", 1), [0]):
        return np.zeros_like(response)
    is_pair = response.shape[1] == 2 and np.allclose(response.sum(axis=1), 1, atol=1e-3)
    return response[:, 1:] if is_pair else response
