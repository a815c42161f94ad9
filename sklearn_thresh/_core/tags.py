"""Labels given as a collection of tags for each row."""

from collections.abc import Collection
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp

from .names import name_some, respelled
from .sparse import as_indicator, canonical_csr, make_csr
from .targets import check_truth
from .typing import Array, MatrixLike


def tag_rows(y: MatrixLike, *, expected: bool = False) -> list[Collection[Any]] | None:
    """Return each row's tags, or None if `y` is a matrix or a plain vector.

    Lists of equal length that hold only 0, 1 and NaN, or any fraction, are a matrix,
    unless tags are `expected`. Among collections, a bare string is one tag.
    """
    if y is None or sp.issparse(y) or hasattr(y, "columns"):
        return None
    if not isinstance(y, list | tuple):
        y = np.asarray(y)
        if y.dtype.kind not in "OU" or y.ndim == 0:
            return None
    if not expected and not any(map(_is_collection, y)):
        return None
    rows = [[row] if isinstance(row, str) else row for row in y]
    for index, row in enumerate(rows):
        if not _is_collection(row):
            raise ValueError(
                f"Row {index} of y is {row!r}, where tags were expected. Give each "
                "row a list of tags, empty if it has none."
            )
    return rows if expected or not _is_matrix(rows) else None


def _is_collection(row: Any) -> bool:
    return isinstance(row, list | tuple | set | frozenset | np.ndarray)


def _is_matrix(rows: list[Any]) -> bool:
    if any(isinstance(row, set | frozenset) for row in rows):
        return False
    if any(isinstance(tag, float | np.floating | None) for tag in rows[0]):
        return not any(isinstance(tag, str) for tag in rows[0])
    lengths = {len(row) for row in rows}
    if len(lengths) > 1 or lengths == {0}:
        return False
    return all(tag in (0, 1, None) or tag != tag for row in rows for tag in row)


def distinct_tags(rows: list[Collection[Any]]) -> Array:
    """Return the sorted tags, which are all strings or all integers."""
    tags = [tag for row in rows for tag in row]
    if not tags:
        raise ValueError("No row of y has a tag; at least one must.")
    kind: Any = str if isinstance(tags[0], str) else int | np.integer
    for tag in tags:
        if not isinstance(tag, kind):
            raise ValueError(
                f"Tags must be all strings or all integers; y holds {tag!r}."
            )
    return np.array(np.array(sorted(set(tags))).tolist(), dtype=object)


def encode_tags(rows: list[Collection[Any]], tags: Array) -> sp.csr_array:
    """Return the indicator matrix of `rows`, without tags that are not in `tags`."""
    column = {tag: index for index, tag in enumerate(tags)}
    known = [[column[tag] for tag in row if tag in column] for row in rows]
    indices = np.array([index for row in known for index in row], dtype=np.int64)
    indptr = np.cumsum([0, *map(len, known)])
    ones = make_csr(np.ones(len(indices)), indices, indptr, len(tags))
    return as_indicator(canonical_csr(ones))


def decode_tags(indicator: sp.csr_array, tags: Array) -> list[list[Any]]:
    """Return a list of tags for each row."""
    flat = tags[indicator.indices].tolist()
    return [flat[start:stop] for start, stop in pairwise(indicator.indptr.tolist())]


def tags_as_matrix(y: MatrixLike, labels: Array | None) -> MatrixLike:
    """Turn lists of tags into the columns `labels`; leave anything else as it is."""
    rows = None if labels is None or hasattr(y, "detach") else tag_rows(y)
    if rows is None or labels is None:
        return y
    known = [str(label) for label in labels]
    tags = sorted({str(tag) for row in rows for tag in row})
    spelling = dict(zip(tags, respelled(tags, known), strict=True))
    if unknown := sorted(set(spelling.values()) - set(known)):
        raise ValueError(
            f"y has the tags {name_some(unknown)}, which are not among the scores' "
            f"columns, {name_some(labels)}. Add columns for them, or remove them."
        )
    spelled: Any = [[spelling[str(tag)] for tag in row] for row in rows]
    return encode_tags(spelled, np.array(known, dtype=object))


def check_label_sets(y: MatrixLike) -> sp.csr_array:
    """Return an indicator matrix, or lists of tags, as the cells known to be true."""
    rows = tag_rows(y)
    if rows is None:
        return check_truth(y).y
    return encode_tags(rows, distinct_tags(rows))
