"""Predicted label sets, written as they come."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse as sp

from .._core.output import stack_rows
from .._core.reference import Estimate
from .._core.scorers import union
from .._core.sparse import segment_ids, stored_in, values_at
from .._core.tags import decode_tags
from .._core.typing import Array
from ..datasets import (
    SEPARATORS,
    Form,
    csv_bytes,
    csv_rows,
    read_npz,
    show_key,
    split_key,
    unescape,
)

_BLOCK_CELLS = 2**21
_SAMPLED_ROWS = 200
Rows = tuple[list[str], list[list[Any]]]


class Predictions(NamedTuple):
    """The label sets of consecutive rows, and what is to be written beside them."""

    ids: list[str] | None
    selection: sp.csr_array
    to_review: sp.csr_array | None = None
    estimate: Estimate | None = None


Writer = Callable[[BinaryIO, Iterable[Predictions], Array, Form], None]


def choose_writer(path: str | None, as_json: bool) -> Writer:
    """Return the writer for a file's suffix, or for standard output."""
    writers: dict[str, Writer] = {
        ".csv": partial(_write_delimited, None),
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


def holds_predictions(
    labels: Array, form: Form, has_probabilities: bool, path: str
) -> bool:
    """Tell whether a file has the columns that `predict` writes now, or by default."""
    suffix = Path(path).suffix.lower()
    if suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            # SciPy compresses what it saves, and `predict` does not.
            if any(member.compress_type for member in archive.infolist()):
                return False
        arrays = read_npz(path)
        return "indptr" in arrays and arrays["data"].dtype.kind in "bi"
    if form.layout == "lines":
        with open(path, encoding="utf-8") as file:
            lines = csv_rows(islice(file, _SAMPLED_ROWS), form.separator)
            tags = {
                tag for cells in list(lines)[form.has_header :] for tag in cells[1:]
            }
        return tags <= {form.no_label, *map(str, labels)}
    rows = _first_rows(path, suffix, form)
    names = [str(label) for label in labels]
    n_keys = len(split_key(form.ids)) or 1
    if form.layout == "wide" and set(names) <= set(rows):
        values = rows[names].to_numpy(dtype=float)
        if has_probabilities:
            is_ours = (values == values.round(6).clip(0, 1)).all()
        else:
            is_ours = np.isin(values, (0, 1)).all()
        rest = set(rows) - {*names, *(f"review {name}" for name in names)}
        return bool(is_ours) and len(rest) <= n_keys
    if not form.has_header:
        return rows.shape[1] <= 2 and not rows.iloc[:, -1].str.match(r"0\.\d").any()
    rest = set(rows) - {"review"}
    if has_probabilities or "labels" in rest:
        rest -= {"probabilities", "probability"}
    tags = {"labels", form.tags or ("label" if form.layout == "long" else "labels")}
    return not tags.isdisjoint(rest) and len(rest - tags) <= n_keys


def _first_rows(path: str, suffix: str, form: Form) -> pd.DataFrame:
    if suffix == ".parquet":
        file = pq.ParquetFile(path)
        rows = next(file.iter_batches(_SAMPLED_ROWS), file.schema_arrow.empty_table())
        return rows.to_pandas(ignore_metadata=True)
    if suffix == ".jsonl":
        with open(path, "rb") as lines:
            return pd.DataFrame(map(json.loads, islice(lines, _SAMPLED_ROWS)))
    separator = "\t" if suffix == ".tsv" else form.separator
    header = 0 if form.has_header else None
    return pd.read_csv(
        path, sep=separator, header=header, nrows=_SAMPLED_ROWS, dtype=object
    ).rename(columns=lambda name: unescape(str(name)))


def _row_blocks(
    blocks: Iterable[Predictions], labels: Array, form: Form
) -> Iterator[Rows]:
    """Yield the columns' names with some rows."""
    step = max(_BLOCK_CELLS // len(labels), 1) if form.layout == "wide" else 2**14
    arrange, n_rows = {"wide": _wide, "long": _long}.get(form.layout, _tags), 0
    for ids, selection, to_review, estimate in blocks:
        for start in range(0, selection.shape[0], step):
            rows = slice(start, start + step)
            part = Predictions(
                None,
                selection[rows],
                None if to_review is None else to_review[rows],
                estimate
                and estimate._replace(probabilities=estimate.probabilities[rows]),
            )
            columns, owners = arrange(part, labels, form)
            # A long table cannot do without ids, so its rows are counted from 1.
            named = [ids[start + i] if ids else str(n_rows + i + 1) for i in owners]
            if form.ids is not None:
                names = split_key(form.ids)
                parts = [split_key(each) if names[1:] else [each] for each in named]
                key = {n: [each[i] for each in parts] for i, n in enumerate(names)}
                columns = key | columns
            elif not form.columns and (ids is not None or form.layout == "long"):
                columns = {"id" if "id" not in columns else "row_id": named} | columns
            columns = {n: columns[n] for n in form.columns if n in columns} | columns
            n_rows += part.selection.shape[0]
            yield list(columns), list(map(list, zip(*columns.values(), strict=True)))


def _probabilities(estimate: Estimate, cells: sp.csr_array) -> Array:
    listed, background = estimate
    return (
        values_at(listed, cells, background[cells.indices]).astype(np.float64).round(6)
    )


def _tags(part: Predictions, labels: Array, form: Form) -> tuple[dict[str, Any], Any]:
    selection = part.selection
    tags = decode_tags(selection, labels)
    if form.no_label:
        tags = [list(map(str, each)) or [form.no_label] for each in tags]
    columns: dict[str, Any] = {form.tags or "labels": tags}
    if part.estimate is not None:
        values = np.split(
            _probabilities(part.estimate, selection), selection.indptr[1:-1]
        )
        columns["probabilities"] = [each.tolist() for each in values]
    if part.to_review is not None:
        columns["review"] = decode_tags(part.to_review, labels)
    return columns, range(selection.shape[0])


def _wide(part: Predictions, labels: Array, form: Form) -> tuple[dict[str, Any], Any]:
    values = part.selection.toarray()
    if part.estimate is not None:
        every = sp.csr_array(np.ones(values.shape))
        values = _probabilities(part.estimate, every).reshape(values.shape)
    columns = dict(zip(map(str, labels), values.T.tolist(), strict=True))
    if part.to_review is not None:
        names = (f"review {label}" for label in labels)
        columns.update(zip(names, part.to_review.toarray().T.tolist(), strict=True))
    return columns, range(len(values))


def _long(part: Predictions, labels: Array, form: Form) -> tuple[dict[str, Any], Any]:
    cells = union([m for m in (part.selection, part.to_review) if m is not None])
    columns = {form.tags or "label": labels[cells.indices].tolist()}
    if part.estimate is not None:
        columns["probability"] = _probabilities(part.estimate, cells).tolist()
    if part.to_review is not None:
        columns["review"] = (1 * stored_in(cells, part.to_review)).tolist()
    return columns, segment_ids(cells.indptr).tolist()


def _write_delimited(
    separator: str | None,
    file: BinaryIO,
    blocks: Iterable[Predictions],
    labels: Array,
    form: Form,
) -> None:
    between = form.tag_separator or ";"
    special = set('"[{(' + (form.tag_separator or SEPARATORS))
    needs_json = between == "[" or any(
        special.intersection(str(label)) for label in labels
    )

    def join(tags: Sequence[Any]) -> str:
        return (
            json.dumps(tags, ensure_ascii=False)
            if needs_json
            else between.join(map(str, tags))
        )

    for i, (names, rows) in enumerate(_row_blocks(blocks, labels, form)):
        if form.layout == "tags":
            rows = [
                [join(c) if isinstance(c, list) else c for c in row] for row in rows
            ]
        elif form.layout == "lines":
            rows = [[*row[:-1], *map(str, row[-1])] for row in rows]
            names = list(form.header)
        header = [names] if i == 0 and form.has_header else []
        file.write(csv_bytes([*header, *rows], separator or form.separator))
        file.flush()


def _write_json_lines(
    file: BinaryIO, blocks: Iterable[Predictions], labels: Array, form: Form
) -> None:
    for names, rows in _row_blocks(blocks, labels, form):
        lines = (json.dumps(dict(zip(names, row, strict=True))) for row in rows)
        file.write("".join(f"{line}\n" for line in lines).encode())
        file.flush()


def _write_parquet(
    file: BinaryIO, blocks: Iterable[Predictions], labels: Array, form: Form
) -> None:
    tag = pa.string() if isinstance(labels[0], str) or form.no_label else pa.int64()
    writer = None
    try:
        for names, rows in _row_blocks(blocks, labels, form):
            columns = list(zip(*rows, strict=True)) or [()] * len(names)
            kinds = (
                _arrow_type(n, c, tag, form)
                for n, c in zip(names, columns, strict=True)
            )
            schema = pa.schema(zip(names, kinds, strict=True))
            writer = writer or pq.ParquetWriter(file, schema)
            writer.write_table(pa.table(columns, schema=schema))
    finally:
        if writer is not None:
            writer.close()


def _arrow_type(name: str, cells: Sequence[Any], tag: Any, form: Form) -> Any:
    """Name a column's type, which a block without any label would not show."""
    if form.layout == "long":
        kinds = {
            form.tags or "label": tag,
            "probability": pa.float64(),
            "review": pa.int8(),
        }
        return kinds.get(name, pa.string())
    if isinstance(cells[0], list):
        return pa.list_(pa.float64() if name == "probabilities" else tag)
    return {str: pa.string(), float: pa.float64(), int: pa.int8()}[type(cells[0])]


def _write_npz(
    file: BinaryIO, blocks: Iterable[Predictions], labels: Array, form: Form
) -> None:
    """Write what `scipy.sparse.load_npz` reads, with the names and ids beside it."""
    all_ids, selections, to_review, estimates = zip(*blocks, strict=True)
    if to_review[0] is not None or estimates[0] is not None:
        raise ValueError(
            "an .npz file has no place for reviews or probabilities. Use CSV."
        )
    matrix = stack_rows(list(selections))
    arrays = {name: getattr(matrix, name) for name in ("data", "indices", "indptr")}
    if labels.dtype == object:
        arrays["label_names"] = labels.astype(str)
    if all_ids[0] is not None:
        arrays["ids"] = np.array([show_key(i) for ids in all_ids for i in ids])
    np.savez(file, format=b"csr", shape=matrix.shape, **arrays)
