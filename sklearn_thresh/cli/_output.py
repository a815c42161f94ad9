"""Predicted label sets, written as they come."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse as sp

from .._core.output import stack_rows
from .._core.tags import decode_tags
from .._core.typing import Array
from ..io import csv_bytes
from ._input.tags import SEPARATORS

_BLOCK_CELLS = 2**21


class Predictions(NamedTuple):
    """The label sets of consecutive rows."""

    ids: list[str] | None
    selection: sp.csr_array
    to_review: sp.csr_array | None = None


Writer = Callable[[BinaryIO, Iterable[Predictions], Array, bool], None]


def choose_writer(path: str | None, as_json: bool) -> Writer:
    """Return the writer for a file's suffix, or for standard output."""
    writers: dict[str, Writer] = {
        ".csv": partial(_write_delimited, ","),
        ".tsv": partial(_write_delimited, "\t"),
        ".jsonl": _write_json_lines,
        ".parquet": _write_parquet,
        ".npz": _write_npz,
    }
    suffix = Path(path or "").suffix.lower() or (".jsonl" if as_json else ".csv")
    if suffix not in writers or (as_json and suffix != ".jsonl"):
        wanted = ".jsonl with --json" if as_json else f"one of {', '.join(writers)}"
        raise ValueError(f"{path}: the output's name must end in {wanted}.")
    return writers[suffix]


def _row_blocks(
    blocks: Iterable[Predictions], labels: Array, wide: bool
) -> Iterator[tuple[list[str], list[list[Any]]]]:
    """Yield the columns' names with some rows: an id, then tags or else 0 and 1."""
    step = max(_BLOCK_CELLS // len(labels), 1) if wide else 2**14
    for ids, selection, to_review in blocks:
        names = [str(label) for label in labels] if wide else ["labels"]
        matrices = [selection] if to_review is None else [selection, to_review]
        if to_review is not None:
            names += [f"review {name}" for name in names] if wide else ["review"]
        id_name = "id" if "id" not in names else "row_id"
        for start in range(0, selection.shape[0], step):
            parts = [matrix[start : start + step] for matrix in matrices]
            if wide:
                rows = np.hstack([part.toarray() for part in parts]).tolist()
            else:
                tags = (decode_tags(part, labels) for part in parts)
                rows = list(map(list, zip(*tags, strict=True)))
            if ids is None:
                yield names, rows
            else:
                pairs = zip(ids[start : start + step], rows, strict=True)
                yield [id_name, *names], [[each, *row] for each, row in pairs]


def _write_delimited(
    separator: str,
    file: BinaryIO,
    blocks: Iterable[Predictions],
    labels: Array,
    wide: bool,
) -> None:
    special = set(SEPARATORS + '"[{(')
    needs_json = any(special.intersection(str(label)) for label in labels)

    def join(tags: Sequence[Any]) -> str:
        if needs_json:
            return json.dumps(tags, ensure_ascii=False)
        return ";".join(map(str, tags))

    for i, (names, rows) in enumerate(_row_blocks(blocks, labels, wide)):
        if not wide:
            rows = [
                [join(c) if isinstance(c, list) else c for c in row] for row in rows
            ]
        file.write(csv_bytes(rows if i else [names, *rows], separator))
        file.flush()


def _write_json_lines(
    file: BinaryIO, blocks: Iterable[Predictions], labels: Array, wide: bool
) -> None:
    for names, rows in _row_blocks(blocks, labels, wide):
        lines = (json.dumps(dict(zip(names, row, strict=True))) for row in rows)
        file.write("".join(f"{line}\n" for line in lines).encode())
        file.flush()


def _write_parquet(
    file: BinaryIO, blocks: Iterable[Predictions], labels: Array, wide: bool
) -> None:
    tag = pa.string() if isinstance(labels[0], str) else pa.int64()
    kind = pa.int8() if wide else pa.list_(tag)
    writer = None
    try:
        for names, rows in _row_blocks(blocks, labels, wide):
            kinds = (pa.string() if isinstance(c, str) else kind for c in rows[0])
            schema = pa.schema(zip(names, kinds, strict=True))
            writer = writer or pq.ParquetWriter(file, schema)
            writer.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema))
    finally:
        if writer is not None:
            writer.close()


def _write_npz(
    file: BinaryIO, blocks: Iterable[Predictions], labels: Array, wide: bool
) -> None:
    """Write what `scipy.sparse.load_npz` reads, with the names and ids beside it."""
    all_ids, selections, to_review = zip(*blocks, strict=True)
    if to_review[0] is not None:
        raise ValueError("an .npz file has no place for the labels to review. Use CSV.")
    matrix = stack_rows(list(selections))
    arrays = {name: getattr(matrix, name) for name in ("data", "indices", "indptr")}
    if labels.dtype == object:
        arrays["label_names"] = labels.astype(str)
    if all_ids[0] is not None:
        arrays["ids"] = np.concatenate(all_ids)
    np.savez(file, format=b"csr", shape=matrix.shape, **arrays)
