"""Parquet files, a batch of rows at a time."""

import os
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .._files import check_count, check_expansion
from .frames import read_frames
from .source import Source, Table

_BLOCK_CELLS = 2**21


def read_parquet(source: Source) -> Iterator[Table]:
    """Yield blocks of rows, once the sizes that the file declares have been checked."""
    with open(source.path, "rb") as file:
        try:
            yield from read_frames(source, _frames(source, pq.ParquetFile(file)))
        except (pa.ArrowException, OSError) as error:
            problem = f"it is damaged, or is not Parquet ({error})."
            raise source.error(problem) from error


def _frames(source: Source, file: pq.ParquetFile) -> Iterator[pd.DataFrame]:
    rows_at_once = _BLOCK_CELLS // _checked_width(source, file.metadata)
    counted, start = _counted_ids(file), 0
    for batch in file.iter_batches(max(min(rows_at_once, 2**14), 1)):
        frame = batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
        stop = start + len(frame)
        for name, ids in counted.items():
            frame = pd.concat([pd.Series(ids[start:stop], name=name), frame], axis=1)
        frame.index, start = range(start + 1, stop + 1), stop
        yield frame


def _checked_width(source: Source, metadata: pq.FileMetaData) -> int:
    """Return the mean number of values in a row."""
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    n_values = sum(
        group.column(i).num_values for group in groups for i in range(group.num_columns)
    )
    width = max(n_values // max(metadata.num_rows, 1), 1)
    check_count(source.path, metadata.num_rows, "rows")
    check_count(source.path, width, "labels")
    expanded = sum(group.total_byte_size for group in groups)
    check_expansion(source.path, expanded, os.path.getsize(source.path))
    if source.holds_scores:
        source.check_memory(n_values)
    return width


def _counted_ids(file: pq.ParquetFile) -> dict[str, range]:
    """Return an evenly spaced index, of which pandas stores only the ends."""
    for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict):
            ids = range(index["start"], index["stop"], index["step"])
            is_default = index["name"] is None and (ids.start, ids.step) == (0, 1)
            if len(ids) == file.metadata.num_rows and not is_default:
                return {index["name"] or "": ids}
    return {}
