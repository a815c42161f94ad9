"""Any supported file as a stream of tables."""

import io
import os
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..._core.sparse import canonical_csr, dense_entries, keep_entries
from .. import _xmc
from .._files import (
    DECOMPRESSORS,
    TOO_DEEP,
    Line,
    check_count,
    number_lines,
    read_lines,
)
from .arrays import checked_table, read_archive, read_npy
from .delimited import peek, read_delimited
from .fasttext import fasttext_frames, is_fasttext
from .frames import read_frames
from .labels import spelled_as_known
from .objects import read_object
from .records import json_document, json_lines
from .source import ABSENT, Source, Table

_XMC_HEADER = re.compile(r"\s*[1-9]\d*(?: +\d+){1,2}\s*")
_XMC_ROW = re.compile(r"\s*+(?:[\d,]++\s++)?(?:\d++:\S++\s*+)++")
_BINARY_READERS = {".npy": read_npy, ".npz": read_archive}
_UNREADABLE = (".xlsx", ".xls", ".ods", ".pkl", ".pt", ".zip", ".feather", ".h5")


def read_blocks(source: Source) -> Generator[Table, None, None]:
    """Yield a file's rows in blocks of bounded size. There is at least one."""
    is_empty = True
    for table in _within_depth(source):
        is_empty = False
        check_count(source.path, table.matrix.shape[1], "labels")
        if source.means_unknown(ABSENT) and not (
            table.listed or sp.issparse(table.matrix)
        ):
            table = table._replace(unlisted=np.full(len(table.places), np.nan))
        named = _named(source, table._replace(matrix=_stored(source, table)))
        yield spelled_as_known(source, named)
    if is_empty:
        raise source.error("the file has no rows.")


def _within_depth(source: Source) -> Iterator[Table]:
    try:
        yield from _blocks(source)
    except RecursionError:
        raise source.error(TOO_DEEP) from None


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
    numbers = (
        source.legend if given is None else {str(i): n for i, n in enumerate(given)}
    )
    if given is not None and (names is None or not set(given).isdisjoint(names)):
        source.used.add("label_names")
    if numbers and names is None:
        width = table.matrix.shape[1]
        names = [numbers.get(str(i), "") for i in range(width)]
        if "" in names or (width < len(numbers) and not table.listed):
            owner = "its list of names" if given is None else "--label-names"
            problem = f"it has {width} labels, but {owner} gives {len(numbers)}."
            raise source.error(problem)
    elif names and table.listed and not any(map(str.isdigit, numbers.values())):
        source.used.update(["label_names"] * (not numbers.keys().isdisjoint(names)))
        names = [numbers.get(name, name) for name in names]
    return table._replace(names=names)


def _blocks(source: Source) -> Iterator[Table]:
    if source.content is not None:
        yield from read_object(source)
        return
    path = Path(source.path.lower())
    suffix = (path.with_suffix("") if path.suffix in DECOMPRESSORS else path).suffix
    if suffix in _UNREADABLE:
        raise source.error(f"{suffix} files cannot be read. Save it as CSV or Parquet.")
    if path.suffix in (".parquet", ".pq") or os.path.isdir(source.path):
        from .parquet import read_parquet

        source.unit = "row"
        yield from read_parquet(source)
        return
    if path.suffix in _BINARY_READERS:
        source.unit = "row"
        yield from _BINARY_READERS[path.suffix](source)
        return
    with closing(_lines(source)) as all_lines:
        sample, lines = peek(all_lines)
        sample = [line for line in sample if line[1].strip()]
        first = sample[0][1].lstrip() if sample else ""
        is_table = suffix in (".csv", ".tsv")
        is_json = suffix in (".jsonl", ".ndjson", ".json")
        if is_json or (not is_table and first.startswith(("{", "["))):
            is_single = suffix == ".json" and len(sample) == 1
            is_open = first.rstrip().endswith(tuple("[{,"))
            is_open &= suffix != ".jsonl" or first.strip() == "["
            read = json_document if is_single or is_open else json_lines
            yield from read_frames(source, read(source, lines))
        elif not is_table and is_fasttext(first):
            if os.path.isfile(source.path):
                # A pipe cannot be read again, with fastText's own line ends.
                lines = read_lines(source.path, source.options.encoding, "\n")
            yield from read_frames(source, fasttext_frames(source, lines))
        elif not is_table and _is_xmc(source, sample):
            yield from _read_xmc(source, lines)
        else:
            yield from read_frames(source, read_delimited(source, lines))


def _lines(source: Source) -> Generator[Line, None, None]:
    encoding = source.options.encoding
    if source.path == "-":
        return number_lines(io.TextIOWrapper(sys.stdin.buffer, encoding), "-")
    return read_lines(source.path, encoding)


def _is_xmc(source: Source, sample: list[Line]) -> bool:
    texts = [text for _, text in sample if not text.lstrip().startswith("#")]
    if any(_XMC_ROW.fullmatch(text) for text in texts):
        return True
    has_header = bool(texts and _XMC_HEADER.fullmatch(texts[0]))
    return has_header and source.options.header == source.options.layout == "auto"


def _read_xmc(source: Source, lines: Iterator[Line]) -> Iterator[Table]:
    source.reading = "label numbers, as in Extreme Classification text"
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
