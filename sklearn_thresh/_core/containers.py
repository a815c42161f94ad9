"""Tensors, frames and class probabilities, as the matrices that they stand for."""

import sys

import numpy as np
import scipy.sparse as sp

from .typing import MatrixLike

_NUMPY_FLOATS = "torch.float16", "torch.float32", "torch.float64"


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
