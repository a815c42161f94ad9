"""Checks of what comes with the rows: labels, weights and groups."""

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array

from .containers import as_matrix
from .names import column_names, column_order, without_names
from .sparse import as_indicator, canonical_csr, dense_entries, keep_entries
from .truth import Labelled, Truth
from .typing import Array, MatrixLike

USE_IMPUTER = (
    "Leave out those rows, or fill the cells in with "
    "sklearn_thresh.supervision.LabelImputer(sample_posterior=True)."
)


def check_truth(
    y: MatrixLike,
    sample_weight: MatrixLike = None,
    *,
    labels: Array | None = None,
    input_name: str = "y",
) -> Truth:
    """Check a matrix of 0, 1 and NaN. Nulls and masked cells count as NaN.

    A 1-d `y` is one label. A frame's columns are put in the order of `labels`.
    """
    stored = _non_zero_cells(y, labels, input_name)
    weight = check_sample_weight(sample_weight, stored.shape[0])
    is_true = stored.data == 1
    if is_true.all():
        return Truth(as_indicator(stored), None, weight)
    others = stored.data[~is_true & ~np.isnan(stored.data)]
    if len(others):
        raise ValueError(
            f"{input_name} must be a binary indicator matrix of 0 and 1, but holds "
            f"{others[0]:g}. {_way_out(others, input_name)}"
        )
    true, unknown = (as_indicator(keep_entries(stored, m)) for m in (is_true, ~is_true))
    return Truth(true, unknown, weight)


def check_indicator(
    y: MatrixLike, *, labels: Array | None = None, input_name: str = "y"
) -> sp.csr_array:
    """Return a 0/1 matrix as a canonical int32 CSR array that stores only its ones."""
    truth = check_truth(y, labels=labels, input_name=input_name)
    if truth.unknown is not None:
        raise ValueError(
            f"{input_name} must hold 0 and 1, but holds NaN. Only true labels can be "
            "unknown."
        )
    return truth.y


def refuse_unknown(truth: Labelled, user: object) -> None:
    """Raise for a `user` that needs every cell."""
    if truth.unknown is not None and truth.unknown.nnz:
        raise ValueError(
            f"y contains NaN, and {user} cannot skip unknown cells. {USE_IMPUTER}"
        )


def refuse_all_unknown(truth: Labelled, input_name: str = "y") -> None:
    """Raise if there is nothing to learn from, or to measure."""
    if truth.unknown is not None and not truth.judged_weight.any():
        raise ValueError(
            f"{input_name} contains NaN in every cell that has weight. At least one "
            "must be known, as 0 or 1."
        )


def nulls_as_nan(y: MatrixLike) -> MatrixLike:
    """Replace what a conversion to numbers would drop, or would fail on."""
    if np.ma.isMaskedArray(y):
        return (
            np.ma.filled(y.astype(np.float64), np.nan) if np.ma.is_masked(y) else y.data
        )
    if hasattr(y, "isna") and object in np.ravel(y.dtypes).tolist():
        return np.where(y.isna(), np.nan, y.to_numpy(dtype=object))
    return y


def _non_zero_cells(
    y: MatrixLike, labels: Array | None, input_name: str
) -> sp.csr_array:
    if y is None:
        raise ValueError("This step requires y to be passed, but the target y is None.")
    order = column_order(column_names(y), labels, input_name=input_name)
    try:
        y = nulls_as_nan(as_matrix(without_names(y)))
        y = check_array(
            y,
            accept_sparse="csr",
            dtype="numeric" if sp.issparse(y) or _is_numeric(y) else np.float64,
            ensure_2d=False,
            ensure_all_finite="allow-nan",
            input_name=input_name,
        )
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{input_name} must be a 0/1 indicator matrix of shape (n_samples, "
            "n_labels); MultiLabelBinarizer makes one from lists of tags. "
            + str(error).splitlines()[0]
        ) from error
    if y.ndim == 1:
        y = y.reshape(-1, 1)
    if order is not None:
        y = y[:, order]
    if sp.issparse(y):
        stored = canonical_csr(y)
        return stored if stored.data.all() else keep_entries(stored, stored.data != 0)
    y = y.astype(np.float32) if y.dtype == np.float16 else y
    return dense_entries(y, y != 0)


def _way_out(values: Array, name: str) -> str:
    if (values != np.round(values.astype(np.float64))).any():
        return (
            "These look like scores: were the scores and the labels swapped? If they "
            f"are shares of votes, pass {name} >= 0.5, with NaN for unknown cells."
        )
    if (first := values[0]) < 0:
        return (
            f"If that means unknown, pass np.where({name} == {first:g}, np.nan, "
            f"{name}); if it means absent, pass {name} > 0."
        )
    return "Give each label a column of its own, with 1 where it applies."


def _is_numeric(y: MatrixLike) -> bool:
    return isinstance(y, np.ndarray) and y.dtype.kind in "biuf"


def check_sample_weight(sample_weight: MatrixLike, n_samples: int) -> Array | None:
    """Return None, or one non-negative float64 weight for each row."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_samples, sample_weight)
    weight = check_array(
        sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight"
    )
    if weight.shape != (n_samples,):
        raise ValueError(
            f"sample_weight has shape {weight.shape}; expected one weight for each "
            f"row, ({n_samples},)."
        )
    if weight.min() < 0:
        raise ValueError(f"sample_weight must not be negative; got {weight.min():g}.")
    if not weight.any():
        raise ValueError("sample_weight is all zero; give some row a non-zero weight.")
    return weight


def check_groups(groups: MatrixLike, n_samples: int) -> Array | None:
    """Return None, or each row's group as an integer code."""
    if groups is None:
        return None
    groups = check_array(groups, dtype=None, ensure_2d=False, input_name="groups")
    if groups.shape != (n_samples,):
        raise ValueError(
            f"groups has shape {groups.shape}; expected one group for each row, "
            f"({n_samples},)."
        )
    return np.unique(groups, return_inverse=True)[1]


def check_segments(segments: MatrixLike, n_samples: int) -> tuple[Array, Array]:
    """Return the distinct segments in order, and each row's place among them."""
    if segments is None:
        raise ValueError(
            "segments is missing. Pass each row's segment, as in "
            "segments=frame['site']. Through a pipeline or a search, enable metadata "
            "routing."
        )
    values = np.asarray(segments, dtype=object)
    if values.shape != (n_samples,):
        raise ValueError(
            f"segments has shape {values.shape}; expected one segment for each row, "
            f"({n_samples},)."
        )
    items = [v.item() if isinstance(v, np.generic) else v for v in values]
    names = set(items)
    for name in names:
        if not isinstance(name, str | int | float) or name != name or name == "":
            raise ValueError(
                f"segments has the missing or unusable value {name!r}. Give every row "
                "a name or a number, such as 'unknown'."
            )
    ordered = sorted(names, key=lambda name: (isinstance(name, str), name))
    places = {name: place for place, name in enumerate(ordered)}
    return np.array(ordered, dtype=object), np.array([places[v] for v in items])
