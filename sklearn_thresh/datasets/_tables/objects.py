"""Frames, arrays and collections that are in memory already."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._core.containers import are_complementary, as_matrix, is_mapping
from ..._core.names import name_some
from ..._core.sparse import canonical_csr
from .arrays import as_label_matrix, check_shape, checked_table
from .frames import read_frames
from .records import collection, with_index
from .source import Source, Table


def read_object(source: Source) -> Iterator[Table]:
    """Yield the rows of `source.content`."""
    content = _as_pandas(source, source.content)
    source.unit = "row"
    if isinstance(content, pd.DataFrame):
        frames = [with_index(source, content)] if len(content) else []
        yield from read_frames(source, frames)
    elif is_mapping(content) or isinstance(content, list | tuple):
        yield from read_frames(source, collection(source, content))
    else:
        matrix = as_matrix(content)
        matrix = canonical_csr(matrix) if sp.issparse(matrix) else np.asarray(matrix)
        matrix = as_label_matrix(source, matrix) if matrix.ndim == 3 else matrix
        check_shape(source, matrix.shape, matrix.dtype)
        # The checks settle labels in place.
        yield checked_table(source, matrix if source.holds_scores else matrix.copy(), 1)


def _as_pandas(source: Source, content: Any) -> Any:
    """Turn other libraries' frames and series into pandas' own, with their nesting."""
    name = "scores" if source.holds_scores else "labels"
    if isinstance(content, pd.Series):
        return content.to_frame(name)
    if is_mapping(content) or isinstance(content, list | tuple):
        return _of_parts(source, content)
    if isinstance(content, np.ndarray) and content.ndim == 1:
        is_flat = content.dtype.kind not in "OUV"
        return (
            content
            if is_flat
            else pd.DataFrame(content if content.dtype.names else {name: list(content)})
        )
    if hasattr(content, "columns") and not isinstance(content, pd.DataFrame):
        names = getattr(content, "column_names", content.columns)
        return pd.DataFrame({name: _cells(content[name]) for name in names})
    if hasattr(content, "to_list") or hasattr(content, "to_pylist"):
        return pd.DataFrame({name: _cells(content)})
    return content


def _cells(column: Any) -> Any:
    values = np.asarray(column[:1])
    if values.ndim == 1 and values.dtype.kind == "f":
        return np.asarray(column)
    # NumPy would drop the names of a struct's fields.
    cells = column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
    return pd.Series(cells, dtype=object)


def _of_parts(source: Source, content: Any) -> Any:
    """Join a frame or an array for each label, with its probabilities of 0 and 1."""
    is_named = isinstance(content, Mapping)
    parts = dict(content) if is_named else dict(enumerate(content))
    if parts and all(getattr(part, "ndim", 0) == 2 for part in parts.values()):
        frames = {name: pd.DataFrame(as_matrix(part)) for name, part in parts.items()}
        arrays = [frame.to_numpy() for frame in frames.values()]
        if all(
            a.shape[1] == 2 and a.dtype.kind == "f" and are_complementary(a)
            for a in arrays
        ):
            source.note("of each label's two columns, that of class 1")
            if len({len(a) for a in arrays}) == 1:
                return pd.DataFrame({k: _second(frame) for k, frame in frames.items()})
        if any(isinstance(part, pd.DataFrame) for part in parts.values()):
            raise source.error(
                f"{name_some(list(parts))} are frames, but not each one label's "
                "probabilities of 0 and 1 for the same rows. Pass one frame at a time."
            )
    plain = {
        name: part.to_dict()
        if isinstance(part, pd.Series) and not isinstance(part.index, pd.RangeIndex)
        else np.asarray(as_matrix(part))
        if getattr(part, "shape", ()) and not sp.issparse(part)
        else part
        for name, part in parts.items()
    }
    return plain if is_named else list(plain.values())


def _second(frame: pd.DataFrame) -> pd.Series:
    """Return the column of class 1, wherever it stands."""
    return frame.iloc[:, int(str(frame.columns[0]) not in ("1", "True"))]
