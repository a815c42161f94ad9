"""Any supported file as a stream of tables."""

import io
import json
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._core.sparse import canonical_csr, dense_entries, keep_entries
from ...datasets import (
    DECOMPRESSORS,
    Line,
    _xmc,
    check_count,
    excerpt,
    in_blocks,
    number_lines,
    read_lines,
)
from .arrays import checked_table, read_archive, read_npy
from .delimited import peek, read_delimited
from .frames import read_frames
from .parquet import read_parquet
from .source import ABSENT, Source, Table

_XMC_HEADER = re.compile(r"\s*[1-9]\d*(?: +\d+){1,2}\s*")
_XMC_ROW = re.compile(r"\s*+(?:[\d,]++\s++)?(?:\d++:\S++\s*+)++")
_BINARY_READERS = {
    ".npy": read_npy,
    ".npz": read_archive,
    ".parquet": read_parquet,
    ".pq": read_parquet,
}
_UNREADABLE = (".xlsx", ".xls", ".ods", ".pkl", ".pt", ".zip", ".feather", ".h5")


def read_blocks(source: Source) -> Iterator[Table]:
    """Yield a file's rows in blocks of bounded size. There is at least one."""
    is_empty = True
    for table in _blocks(source):
        is_empty = False
        check_count(source.path, table.matrix.shape[1], "labels")
        if source.means_unknown(ABSENT) and not (
            table.listed or sp.issparse(table.matrix)
        ):
            table = table._replace(unlisted=np.full(len(table.places), np.nan))
        yield _named(source, table._replace(matrix=_stored(source, table)))
    if is_empty:
        raise source.error("the file has no rows.")


def _stored(source: Source, table: Table) -> Any:
    """Keep only the scores that are not blank, or the labels that are not 0."""
    matrix: Any = table.matrix
    is_sparse = sp.issparse(matrix)
    values = matrix.data if is_sparse else matrix
    if source.holds_scores and not source.options.allow_blank:
        return matrix
    if values.dtype == np.float16:
        matrix = matrix.astype(np.float32)
    keep = ~np.isnan(values) if source.holds_scores else values != 0
    if table.unlisted is not None:
        # A stated 0 must stay apart from a label that is left out.
        keep = np.ones_like(keep)
    kept = keep_entries(matrix, keep) if is_sparse else dense_entries(matrix, keep)
    return kept if source.holds_scores else kept.astype(np.float32)


def _named(source: Source, table: Table) -> Table:
    """Drop names that only number the columns, and apply --label-names."""
    names, given = table.names, source.options.label_names
    if not table.listed and names and set(names) == set(map(str, range(len(names)))):
        in_order = table.matrix[:, np.argsort(list(map(int, names)))]
        matrix = canonical_csr(in_order) if sp.issparse(in_order) else in_order
        table, names = table._replace(matrix=matrix, numbered=True), None
    if given is None:
        return table._replace(names=names)
    if names is None:
        width = table.matrix.shape[1]
        if width > len(given) or (width < len(given) and not table.listed):
            problem = f"it has {width} labels, but --label-names gives {len(given)}."
            raise source.error(problem)
        names = list(given[:width])
    elif table.listed and not any(name.isdigit() for name in given):
        by_index = {str(i): name for i, name in enumerate(given)}
        names = [by_index.get(name, name) for name in names]
    return table._replace(names=names)


def _blocks(source: Source) -> Iterator[Table]:
    path = Path(source.path.lower())
    suffix = (path.with_suffix("") if path.suffix in DECOMPRESSORS else path).suffix
    if suffix in _UNREADABLE:
        raise source.error(f"{suffix} files cannot be read. Save it as CSV or Parquet.")
    if path.suffix in _BINARY_READERS:
        source.unit = "row"
        yield from _BINARY_READERS[path.suffix](source)
        return
    with closing(_lines(source)) as all_lines:
        sample, lines = peek(all_lines)
        sample = [line for line in sample if line[1].strip()]
        first = sample[0][1].lstrip() if sample else ""
        is_table = suffix in (".csv", ".tsv")
        if first.rstrip() in ("[", "{") or (suffix == ".json" and len(sample) == 1):
            raise source.error(
                "this is one JSON document. Save it as .jsonl, with a row on each "
                "line; in pandas, to_json(path, orient='records', lines=True)."
            )
        if suffix in (".jsonl", ".ndjson", ".json") or (
            not is_table and first.startswith(("{", "["))
        ):
            yield from read_frames(source, _json_frames(source, lines))
        elif not is_table and _is_xmc(source, sample):
            yield from _read_xmc(source, lines)
        else:
            yield from read_frames(source, read_delimited(source, lines))


def _lines(source: Source) -> Generator[Line, None, None]:
    encoding = source.options.encoding
    if source.path == "-":
        yield from number_lines(io.TextIOWrapper(sys.stdin.buffer, encoding), "-")
    else:
        yield from read_lines(source.path, encoding)


def _is_xmc(source: Source, sample: list[Line]) -> bool:
    texts = [text for _, text in sample if not text.lstrip().startswith("#")]
    if any(_XMC_ROW.fullmatch(text) for text in texts):
        return True
    has_header = bool(texts and _XMC_HEADER.fullmatch(texts[0]))
    return has_header and source.options.header == "auto"


def _read_xmc(source: Source, lines: Iterator[Line]) -> Iterator[Table]:
    sizes, lines = _xmc.read_header(source.path, lines)
    # A file of labels is a dataset, or else a matrix whose pairs are "label:1".
    use_pairs = source.holds_scores or sizes.n_features is not None
    use_pairs &= source.holds_scores or sizes.n_labels is None
    for i, block in enumerate(_xmc.read_blocks(source.path, sizes, lines)):
        if i == 0 and sizes.n_rows is None and block.target.nnz == 0:
            use_pairs = True
        matrix = block.data if use_pairs else block.target
        table = checked_table(source, matrix, np.array(block.lines))
        yield table._replace(listed=sizes.n_rows is None)


def _json_frames(source: Source, lines: Iterator[Line]) -> Iterator[pd.DataFrame]:
    key = "scores" if source.holds_scores else "labels"
    for block in in_blocks((line for line in lines if line[1].strip()), 2**21):
        rows = [_parse_json(source, *line) for line in block]
        records = [row if isinstance(row, dict) else {key: row} for row in rows]
        if len(set().union(*records)) * len(records) > 2**25:
            problem = f'too many different keys. Put each row\'s labels in "{key}".'
            raise source.error(problem, block[0][0])
        if source.means_unknown(ABSENT):
            flat = (
                k
                for row in records
                for k, v in row.items()
                if isinstance(v, int | float)
            )
            absent = dict.fromkeys(flat, ABSENT)
            records = [
                row | {k: ABSENT for k in absent if k not in row} for row in records
            ]
        yield pd.DataFrame(records, index=[n for n, _ in block], dtype=object)


def _parse_json(source: Source, number: int, text: str) -> dict | list:
    try:
        row = json.loads(text, object_pairs_hook=_distinct_keys)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", str(error))
    else:
        if isinstance(row, dict | list):
            return row
        cause = "Expecting { or ["
    raise source.error(
        f"expected one JSON object on each line; got {excerpt(text)} ({cause}).", number
    )


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key occurs twice")
    return record
