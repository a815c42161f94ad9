"""Frames, arrays and collections that are in memory already."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._core.containers import as_matrix
from ..._core.sparse import canonical_csr
from .arrays import check_shape, checked_table
from .frames import read_frames
from .records import collection
from .source import Source, Table


def read_object(source: Source) -> Iterator[Table]:
    """Yield the rows of `source.content`."""
    content: Any = source.content
    source.unit = "row"
    if isinstance(content, pd.Series):
        content = content.to_frame("scores" if source.holds_scores else "labels")
    if hasattr(content, "columns"):
        yield from read_frames(source, [_as_frame(content)] if len(content) else [])
    elif isinstance(content, Mapping | list | tuple):
        yield from read_frames(source, collection(source, content))
    else:
        matrix = as_matrix(content)
        matrix = canonical_csr(matrix) if sp.issparse(matrix) else np.asarray(matrix)
        check_shape(source, matrix.shape, matrix.dtype)
        # The checks settle labels in place.
        yield checked_table(source, matrix if source.holds_scores else matrix.copy(), 1)


def _as_frame(content: Any) -> pd.DataFrame:
    """Return a frame as `to_csv` would write it, with its index as a column."""
    if not isinstance(content, pd.DataFrame):
        names = getattr(content, "column_names", content.columns)
        content = pd.DataFrame(
            {name: list(np.asarray(content[name])) for name in names}
        )
    index = content.index
    if any(index.names) or not index.equals(pd.RangeIndex(len(index))):
        content = content.rename_axis(
            [name or "" for name in index.names]
        ).reset_index()
    return content.set_axis(range(1, len(content) + 1))
