"""Labels that are known for some rows, and unknown for others."""

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array

from .._core.names import column_names, column_order, name_some
from .._core.sparse import canonical_csr, dense_entries, keep_entries, segment_ids
from .._core.tags import encode_tags, tag_rows
from .._core.typing import Array, MatrixLike


def check_known(
    known: MatrixLike, n_rows: int, labels: Array, *, tags: bool
) -> sp.csr_array:
    """Return the known labels as stored entries, zeros included."""
    shape = n_rows, len(labels)
    if known is None:
        return sp.csr_array(shape)
    rows = tag_rows(known) if tags else None
    if rows is None or any(tag is None or tag != tag for row in rows for tag in row):
        given = _read_matrix(known, labels)
    elif strangers := {tag for row in rows for tag in row} - set(labels):
        raise ValueError(
            f"known holds {name_some(sorted(strangers, key=str))}, which fit never "
            "saw. Leave those tags out."
        )
    else:
        given = encode_tags(rows, labels)
    if given.shape != shape:
        raise ValueError(
            f"known has shape {given.shape}; expected {shape}: a row for each row of "
            "X, and the labels seen in fit."
        )
    return given


def _read_matrix(known: MatrixLike, labels: Array) -> sp.csr_array:
    order = column_order(column_names(known), labels, input_name="known")
    known = check_array(
        known,
        accept_sparse="csr",
        dtype=np.float64,
        ensure_all_finite="allow-nan",
        input_name="known",
    )
    known = known if order is None else known[:, order]
    given = canonical_csr(known) if sp.issparse(known) else dense_entries(known)
    given = keep_entries(given, ~np.isnan(given.data))
    others = given.data[(given.data != 0) & (given.data != 1)]
    if len(others):
        raise ValueError(
            f"known must hold 1, 0, or NaN for an unknown label; got {others[0]:g}."
        )
    return given


def unknown_as_nan(given: sp.csr_array) -> Array:
    """Return the entries dense, with NaN where there is none."""
    known = np.full(given.shape, np.nan)
    known[segment_ids(given.indptr), given.indices] = given.data
    return known
