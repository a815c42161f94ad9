"""Parquet files and folders of them, a batch of rows at a time."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .._files import FREE_EXPANSION, check_count, check_expansion
from .frames import read_frames
from .source import Source, Table

_BLOCK_CELLS, _BLOCK_ROWS = 2**21, 2**14


def read_parquet(source: Source) -> Iterator[Table]:
    """Yield blocks of rows, once the sizes that the file declares have been checked."""
    try:
        yield from read_frames(source, _frames(source))
    except (FileNotFoundError, PermissionError):
        raise
    except (pa.ArrowException, OSError) as error:
        raise source.error(f"it is damaged, or is not Parquet ({error}).") from error


def _parts(root: Path) -> dict[Path, dict[str, str]]:
    """Return a table's files in order, with the columns that their folders spell."""
    if not root.is_dir():
        return {root: {}}

    def in_order(path: Path) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))

    found = {}
    for path in sorted(root.rglob("*"), key=in_order):
        steps = path.relative_to(root).parts
        if path.is_file() and not any(step[0] in "._" for step in steps):
            pairs = (step.partition("=") for step in steps[:-1] if "=" in step)
            found[path] = {name: unquote(value) for name, _, value in pairs}
    return found


def _frames(source: Source) -> Iterator[pd.DataFrame]:
    n_rows, parts = 0, _parts(Path(source.path))
    for path, constants in parts.items():
        with open(path, "rb") as stream:
            file = pq.ParquetFile(stream)
            rows_at_once = _BLOCK_CELLS // _checked_width(source, file, path)
            index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
            levels = {
                n: n.removeprefix("__index_").removesuffix("__")
                for n in index
                if index[1:]
            }
            source.index = list(levels.values())
            counted, start = _counted_ids(file, index, len(parts) > 1), n_rows
            for batch in file.iter_batches(
                max(min(rows_at_once, _BLOCK_ROWS), 1), use_threads=False
            ):
                frame = batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
                frame = frame.rename(columns=levels) if levels else frame
                frame.index = range(n_rows + 1, n_rows + len(frame) + 1)
                for name, ids in counted.items():
                    ids = ids[n_rows - start :][: len(frame)]
                    column = pd.Series(ids, frame.index, name=name)
                    frame = pd.concat([column, frame], axis=1)
                n_rows += len(frame)
                yield frame.assign(**constants) if constants else frame


def _checked_width(source: Source, file: pq.ParquetFile, path: Path) -> int:
    """Return the mean number of values in a row, if the file is within the limits."""
    metadata, size = file.metadata, path.stat().st_size
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    n_values, expanded, texts = 0, sum(g.total_byte_size for g in groups), {}
    for i in range(metadata.num_columns):
        column, chunks = file.schema.column(i), [group.column(i) for group in groups]
        n_values += (count := sum(chunk.num_values for chunk in chunks))
        # A run of equal values takes no room in the file, however long it is.
        expanded += count * max(column.length, column.max_repetition_level > 0)
        if column.physical_type == "BYTE_ARRAY":
            texts[column.path] = chunks
    width = max(n_values // max(metadata.num_rows, 1), 1)
    check_count(source.path, metadata.num_rows, "rows")
    check_count(source.path, width, "labels")
    check_expansion(source.path, expanded := expanded + metadata.num_rows, size)
    if source.holds_scores:
        source.check_memory(n_values)
    # Nor does the file declare how long its text is, if it stores repeats only once.
    for name, chunks in texts.items():
        is_coded = not any("DELTA" in e for chunk in chunks for e in chunk.encodings)
        longest = max((chunk.total_uncompressed_size for chunk in chunks), default=1)
        step = _BLOCK_ROWS if is_coded else max(FREE_EXPANSION // (longest or 1), 1)
        coded = pq.ParquetFile(path, read_dictionary=[name] if is_coded else None)
        for i in range(len(groups)):
            for batch in coded.iter_batches(step, [i], [name], use_threads=False):
                expanded += sum(map(_text_bytes, batch.columns))
                check_expansion(source.path, expanded, size)
    return width


def _text_bytes(array: Any) -> int:
    """Return the size that an array's text will have, without spelling it out."""
    if pa.types.is_dictionary(array.type):
        lengths = pc.binary_length(array.dictionary).take(array.indices)
        return pc.sum(lengths).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else array.nbytes


def _counted_ids(file: pq.ParquetFile, index: Any, is_part: bool) -> dict[str, range]:
    """Return an evenly spaced index, of which pandas stores only the ends."""
    for level in index:
        if isinstance(level, dict):
            ids = range(level["start"], level["stop"], level["step"])
            is_default = is_part or (ids.start, ids.step) == (0, 1)
            if len(ids) == file.metadata.num_rows and (level["name"] or not is_default):
                return {level["name"] or "": ids}
    return {}
