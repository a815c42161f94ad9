"""Tensors, frames and class probabilities, as the matrices that they stand for."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from .names import NamedMatrix, name_some
from .typing import Array, MatrixLike

_NUMPY_FLOATS = "torch.float16", "torch.float32", "torch.float64"
_CLASSES = {"0": 0, "1": 1, "0.0": 0, "1.0": 1, "False": 0, "True": 1}


def is_mapping(X: Any) -> bool:
    """Tell a dict of parts from SciPy's DOK matrix, which is a dict of cells."""
    return isinstance(X, Mapping) and not sp.issparse(X)


def as_matrix(X: MatrixLike) -> MatrixLike:
    """Unwrap what scikit-learn's checks would refuse, or would widen to float64."""
    if _is_instance(X, "torch", "Tensor"):
        X = X.detach().cpu()
        if X.is_floating_point() and str(X.dtype) not in _NUMPY_FLOATS:
            X = X.float()
        if str(X.layout) == "torch.strided" or X.ndim != 2:
            return X.to_dense().numpy()
        X = X.to_sparse_coo().coalesce()
        values = X.values() if X.values().element_size() != 2 else X.values().float()
        return sp.coo_array(
            (values.numpy(), tuple(X.indices().numpy())), tuple(X.shape)
        )
    if _is_instance(X, "polars", "DataFrame"):
        return X.to_numpy()
    return X


def with_label_columns(
    X: MatrixLike, labels: Array | None = None, is_single: bool | None = None
) -> MatrixLike:
    """Give each label one named column, where it has a struct's field or two classes.

    Parts of two columns are two classes for each label, or two labels for each scorer.
    The `labels` tell which, or `is_single`: whether `X` comes from one scorer.
    """
    if isinstance(X, np.ndarray) or sp.issparse(X):
        return X
    X = _without_structs(X)
    if (pairs := _class_pairs(X)) and is_single is not False:
        is_many = labels is None or len(labels) == len(pairs)
        if is_many and (is_single or _are_labels(X, pairs, labels)):
            return _of_class_one(pairs)
    if isinstance(X, dict):
        return {key: with_label_columns(part, labels, True) for key, part in X.items()}
    if type(X) in (list, tuple) and X and hasattr(X[0], "columns"):
        return [with_label_columns(part, labels, True) for part in X]
    return X


def _without_structs(X: MatrixLike) -> MatrixLike:
    """Spread a polars struct over columns. Several structs are several scorers."""
    if _is_instance(X, "polars", "Series") and hasattr(X.dtype, "fields"):
        return X.struct.unnest()
    is_frame = _is_instance(X, "polars", "DataFrame") and X.width
    if not (is_frame and all(hasattr(dtype, "fields") for dtype in X.dtypes)):
        return X
    frames = {column.name: column.struct.unnest() for column in X}
    return frames if len(frames) > 1 else frames[X.columns[0]]


def _class_pairs(X: MatrixLike) -> dict[Any, Array]:
    """Return each part's columns of class 0 and 1, if all parts have just those."""
    if getattr(getattr(X, "columns", None), "nlevels", 1) == 2:
        X = {name: X[name] for name in X.columns.unique(0)}
    pairs = {}
    for name, part in X.items() if isinstance(X, dict) else ():
        if getattr(part, "shape", ())[1:] != (2,) or sp.issparse(part):
            return {}
        classes = [_CLASSES.get(str(c), 2) for c in getattr(part, "columns", "01")]
        if classes not in ([0, 1], [1, 0]):
            return {}
        pairs[name] = np.asarray(as_matrix(part))[:, classes]
    return pairs if len({len(pair) for pair in pairs.values()}) == 1 else {}


def _are_labels(X: MatrixLike, pairs: dict[Any, Array], labels: Array | None) -> bool:
    if labels is not None and (labels.dtype == object or len(labels) != 2):
        return len(labels) != 2 or set(map(str, labels)) == set(map(str, pairs))
    if not all(map(are_complementary, pairs.values())):
        return False
    if len(pairs) == 2 and hasattr(X[next(iter(pairs))], "columns"):
        raise ValueError(
            f"{list(pairs)} in X could be two scorers, or the class probabilities of "
            "two labels. Pass y as a frame with the labels' names."
        )
    return len(pairs) != 2


def _of_class_one(pairs: dict[Any, Array]) -> NamedMatrix:
    if others := [name for name, pair in pairs.items() if not are_complementary(pair)]:
        raise ValueError(
            f"X has two columns for each label, but those of {name_some(others)} are "
            "not the probabilities of 0 and 1. Pass one column for each label: for two "
            "logits, that of class 1 minus that of class 0."
        )
    return NamedMatrix(np.column_stack([p[:, 1] for p in pairs.values()]), list(pairs))


def positive_class(X: MatrixLike) -> MatrixLike:
    """Reduce probabilities of shape (n_samples, n_labels, 2) to those of class 1."""
    if getattr(X, "ndim", 2) != 3:
        return X
    if X.shape[2] != 2 or not are_complementary(X):
        raise ValueError(
            f"X has shape {X.shape}. Scores need a row for each sample and a column "
            "for each label, or a last axis with the probabilities of 0 and 1. For two "
            "logits, pass X[:, :, 1] - X[:, :, 0]."
        )
    return X[:, :, 1]


def are_complementary(values: MatrixLike) -> bool:
    """Tell whether the last axis holds the probabilities of all classes."""
    return bool(np.allclose(values.sum(axis=-1), 1, atol=0.01) and values.min() >= 0)


def _is_instance(value: object, module: str, name: str) -> bool:
    # Nobody holds such an object without having imported its library.
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
