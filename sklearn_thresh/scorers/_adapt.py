"""Giving each kind of model its features and labels in the form that it can read."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from .._core.examples import Examples
from .._core.output import check_dense_size
from .._core.responses import final_estimator, is_search, is_stack, read_scores
from .._core.routing import fit_weighted
from .._core.targets import refuse_unknown
from .._core.truth import Truth
from .._core.typing import Array, MatrixLike
from ._known_rows import KnownRowsOneVsRest

# These fit one binary model for each label, and cannot learn a constant one.
PER_LABEL_MODELS = OneVsRestClassifier, MultiOutputClassifier, ClassifierChain


def fit_model(estimator: Any, data: Examples, labels: Array) -> Any:
    """Fit a clone of `estimator` on some of the labels."""
    model, truth = clone(estimator), Truth(data.y, data.unknown)
    prefix, final = final_estimator(model)
    if data.label_names is not None and hasattr(final, "_params_by_position"):
        # The model gets y without its names.
        params = final._params_by_position(data.label_names)
        model.set_params(**{prefix + name: value for name, value in params.items()})
    if len(labels) < data.n_labels:
        truth = truth.of_labels(labels)
        if isinstance(final, ClassifierChain) and np.ndim(final.order) == 1:
            order = np.asarray(final.order)
            kept = np.searchsorted(labels, order[np.isin(order, labels)])
            model.set_params(**{f"{prefix}order": kept.tolist()})
    # Any model can do without the rows of weight 0, or of which nothing is known.
    rows = np.flatnonzero(replace(truth, weight=data.weight).judged_weight)
    if get_tags(model).input_tags.pairwise:
        _refuse_unweighted_kernel(model, data)
    elif len(rows) < data.n_samples:
        data, truth = data.take(rows), truth.truth_at(rows)
    if truth.unknown is not None and truth.unknown.nnz:
        model, y = _skipping_unknown(model, truth), truth.y_with_nan()
    else:
        y = _adapt_labels(model, truth.y)
    fit_weighted(model, adapt_features(model, data.X), y, data.params)
    _raise_swallowed_interrupt(final_estimator(model)[1])
    return model


def adapt_features(model: Any, X: MatrixLike) -> MatrixLike:
    """Convert features for a skorch net, which reads no float64 and no `csr_array`."""
    prefix, final = final_estimator(model, thaw=True)
    if not _is_skorch(final) or prefix.replace("estimator__", ""):
        return X
    if sp.issparse(X):
        return sp.csr_matrix(X, dtype=np.float32)
    X = np.asarray(X)
    return X.astype(np.float32) if X.dtype == np.float64 else X


def scores_of(model: Any, X: MatrixLike, method: str, n_labels: int) -> MatrixLike:
    """Do as `read_scores`, but keep `set_output` away from a scorer's scores."""
    final = final_estimator(model, thaw=True)[1]
    if method == "transform" and getattr(final, "_is_label_scorer", False):
        while model is not final:
            if isinstance(model, Pipeline):
                X = model[:-1].transform(X) if len(model) > 1 else X
                model = model[-1]
            else:
                model = vars(model).get("best_estimator_", model.estimator)
        method = "_unwrapped_transform"
    return read_scores(model, adapt_features(model, X), method, n_labels)


def refuse_single_label_model(estimator: Any, n_labels: int) -> None:
    """Raise for one of scikit-learn's models that learn one label at a time."""
    final = final_estimator(estimator)[1]
    # Other libraries often leave their tags unset.
    if n_labels == 1 or not type(final).__module__.startswith("sklearn."):
        return
    tags = get_tags(final)
    # A stack takes several labels if its members do, though its tags do not say so.
    if (
        tags.classifier_tags is None
        or isinstance(final, PER_LABEL_MODELS)
        or is_stack(final)
    ):
        return
    if not (tags.classifier_tags.multi_label or tags.target_tags.multi_output):
        raise ValueError(
            f"{final!r} learns one label, and y has {n_labels}. Use "
            f"OneVsRestClassifier({final!r})."
        )


def placeholder_labels(model: Any) -> Array:
    """Return the labels for which a fitted one-vs-rest model answers a bare 0 or 1."""
    final = final_estimator(model, thaw=True)[1]
    members = final.estimators_ if isinstance(final, OneVsRestClassifier) else []
    return np.flatnonzero([type(m) is not type(final.estimator) for m in members])


def named_labels(model: Any) -> Array | None:
    """Return the names of a fitted model's score columns, if it keeps any."""
    final = final_estimator(model, thaw=True)[1]
    classes = getattr(final, "classes_", None)
    is_named = isinstance(classes, np.ndarray) and classes.dtype == object
    return classes if is_named else None


def _refuse_unweighted_kernel(model: Any, data: Examples) -> None:
    is_weighted = any(name.endswith("sample_weight") for name in data.params)
    if data.weight is not None and not data.weight.all() and not is_weighted:
        raise ValueError(
            f"{model!r} gets no sample_weight, and reads a column for each training "
            "row. Take the rows of weight 0 out of the kernel, and their columns too."
        )


def _skipping_unknown(model: Any, truth: Truth) -> Any:
    """Return the model in a form that takes NaN in a sparse y, or raise."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return model.set_params(**{name: _skipping_unknown(last, truth)})
    is_per_label = type(model) in (OneVsRestClassifier, MultiOutputClassifier)
    if is_per_label and not get_tags(model).input_tags.pairwise:
        return KnownRowsOneVsRest(model.estimator, n_jobs=model.n_jobs)
    if not getattr(final_estimator(model)[1], "_is_label_scorer", False):
        refuse_unknown(truth, f"{model!r}, unlike OneVsRestClassifier,")
    return model


def _adapt_labels(model: Any, y: sp.csr_array) -> MatrixLike:
    final = final_estimator(model)[1]
    is_single = y.shape[1] == 1
    if getattr(final, "_takes_sparse_y", False):
        return y
    # A search hands y to metrics too, and few of them take it sparse.
    if isinstance(final, OneVsRestClassifier) and not (is_single or is_search(model)):
        return y
    check_dense_size(
        y.shape, 4, f"{final!r} needs y dense; OneVsRestClassifier does not."
    )
    dense = y.astype(np.float32 if _is_skorch(final) else y.dtype).toarray()
    needs_columns = isinstance(final, MultiOutputClassifier | ClassifierChain) or (
        _is_skorch(final) and not _is_skorch(final, "NeuralNetBinaryClassifier")
    )
    return dense.ravel() if is_single and not needs_columns else dense


def _is_skorch(model: Any, name: str = "NeuralNet") -> bool:
    # Nobody holds a net without having imported skorch.
    return isinstance(model, getattr(sys.modules.get("skorch"), name, ()))


def _raise_swallowed_interrupt(model: Any) -> None:
    """Raise the Ctrl-C that skorch caught, which shows as an epoch that never ended."""
    is_timed = _is_skorch(model) and "epoch_timer" in dict(model.callbacks_)
    if is_timed and model.history and "dur" not in model.history[-1]:
        raise KeyboardInterrupt
