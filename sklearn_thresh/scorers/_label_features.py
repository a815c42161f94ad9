"""A vector that describes each label."""

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array

from .._core.names import column_order
from .._core.typing import Array, MatrixLike


def described_labels(label_features: MatrixLike) -> Array | None:
    """Return the index of a pandas frame, unless it only holds integers."""
    if not hasattr(label_features, "iloc") or label_features.index.dtype.kind in "iu":
        return None
    return label_features.index.to_numpy(dtype=object)


def check_label_features(
    label_features: MatrixLike, labels: Array | None
) -> MatrixLike:
    """Return an array or a CSR array, in the order of `labels` if they are given."""
    if not sp.issparse(label_features) and np.ndim(label_features) != 2:
        raise ValueError(
            "label_features needs a row of numbers for each label. Pass names "
            "through the vectorizer or embedding model that made X."
        )
    described = check_array(
        label_features, "csr", dtype=np.float64, input_name="label_features"
    )
    described = sp.csr_array(described) if sp.issparse(described) else described
    if labels is None:
        return described
    if described.shape[0] != len(labels):
        raise ValueError(
            f"label_features has {described.shape[0]} rows, and y has "
            f"{len(labels)} labels. Give each label one row, and each label "
            "without training rows a column of NaN in y."
        )
    is_named = hasattr(label_features, "iloc") and labels.dtype == object
    names = label_features.index if is_named else None
    order = column_order(names, labels, input_name="label_features.T")
    return described if order is None else described[order]
