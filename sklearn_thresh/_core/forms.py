"""The forms in which a classifier takes labels, and gives them back."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets

from .names import column_names, name_some
from .output import format_output
from .tags import decode_tags, distinct_tags, encode_tags, tag_rows
from .targets import check_truth, nulls_as_nan
from .truth import Truth
from .typing import Array, MatrixLike


class Targets(NamedTuple):
    """Checked labels, with what is needed to restore their form.

    `form` is "dense", "sparse", "tags", or "binary" for a vector of two classes, whose
    second class is the one label.
    """

    truth: Truth
    classes: Array
    form: str
    dtype: np.dtype


def read_targets(y: MatrixLike) -> Targets:
    """Check `y` in any of its forms."""
    integer = np.dtype(np.int64)
    rows = tag_rows(y)
    if rows is not None:
        tags = distinct_tags(rows)
        return Targets(Truth(encode_tags(rows, tags)), tags, "tags", integer)
    if y is not None and not sp.issparse(y) and not hasattr(y, "columns"):
        y = np.asarray(nulls_as_nan(y))
        if y.ndim == 1:
            return _read_vector(y)
    truth, names = check_truth(y), column_names(y)
    dtype = getattr(y, "dtype", integer)
    return Targets(
        truth,
        np.arange(truth.n_labels) if names is None else names,
        "sparse" if sp.issparse(y) else "dense",
        dtype if dtype.kind in "biuf" else integer,
    )


def _read_vector(y: Array) -> Targets:
    if y.dtype.kind == "f" and np.isnan(y).any():
        return Targets(check_truth(y), np.array([0, 1], y.dtype), "binary", y.dtype)
    y = check_array(y, dtype=None, ensure_2d=False, input_name="y")
    classes = np.unique(y)
    if len(classes) > 2 and y.dtype.kind != "f":
        raise ValueError(_describe_classes(classes))
    check_classification_targets(y)
    if len(classes) == 1 and classes[0] in (0, 1):
        classes = np.array([0, 1], dtype=y.dtype)
    if len(classes) != 2:
        raise ValueError(_describe_classes(classes))
    return Targets(check_truth(y == classes[1]), classes, "binary", y.dtype)


def _describe_classes(classes: Array) -> str:
    return (
        "Only binary classification is supported for a 1-d y, and its class values "
        f"are {name_some(classes)}. Give each row a list of tags, as in "
        "[['a', 'b'], ['a']], or pass an indicator matrix."
    )


def write_targets(
    selection: sp.csr_array, classes: Array, form: str, dtype: np.dtype
) -> MatrixLike:
    """Return predicted labels in the form that `read_targets` found."""
    if form == "tags":
        return decode_tags(selection, classes)
    if form == "binary":
        return classes[np.diff(selection.indptr)]
    advice = "Fit on a sparse y, or pass fewer rows at a time."
    if dtype == np.float16:  # Sparse matrices have no such type.
        dtype = np.dtype(np.float32)
    selection = selection.astype(dtype)
    return format_output(selection, sparse=form == "sparse", advice=advice)


def read_truth(y: MatrixLike, classes: Array, form: str) -> Truth:
    """Check new labels; tags that `fit` never saw get extra columns at the end."""
    if form == "binary":
        values = np.ravel(nulls_as_nan(y))
        is_unknown = values != values
        others = np.unique(values[~np.isin(values, classes) & ~is_unknown])
        if len(others):
            raise ValueError(
                f"y holds {name_some(others)}, but the classes seen in fit are "
                f"{name_some(classes)}."
            )
        return check_truth(np.where(is_unknown, np.nan, values == classes[1]))
    rows = tag_rows(y, expected=form == "tags")
    if rows is None:
        truth = check_truth(y, labels=classes if classes.dtype == object else None)
        if truth.n_labels != len(classes):
            raise ValueError(
                f"y has {truth.n_labels} columns, but fit saw {len(classes)} labels."
            )
        return truth
    new_tags = {tag for row in rows for tag in row} - set(classes)
    tags = np.array([*classes, *new_tags], dtype=object)
    return Truth(encode_tags(rows, tags))
