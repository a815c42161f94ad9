"""A table of thresholds as a model."""

import csv
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import scipy.sparse as sp

from .._core.names import with_names
from ..cuts import CSCut
from ..datasets import (
    Line,
    PathLike,
    check_count,
    excerpt,
    file_error,
    read_lines,
    unescape,
)

_HEADER = re.compile(r'\W*?label"? *([,;\t])[ "]*threshold\b', re.IGNORECASE)


def load_table(path: PathLike) -> CSCut:
    """Return the cut that a table of `export_thresholds` stands for."""
    lines = read_lines(path, "utf-8-sig")
    read = _json_rows if Path(path).suffix.lower() == ".json" else _delimited_rows
    table: dict[Any, float] = {}
    for number, label, cell in read(path, lines):
        if not label or label in table:
            problem = (
                f"{excerpt(label)} occurs twice." if label else "a label is blank."
            )
            raise file_error(path, problem, number)
        table[label] = _read_threshold(path, number, label, cell)
    if not table:
        raise file_error(path, "the table has no labels.")
    check_count(path, len(table), "labels")
    # A model without names exports its positions.
    is_numbered = set(table) == set(map(str, range(len(table))))
    table = {int(k): v for k, v in table.items()} if is_numbered else table
    blank = sp.csr_array((1, len(table)))
    cut = CSCut(table, sparse_output=False)
    cut.fit(with_names(blank, None if is_numbered else list(table)))
    # The table is the whole model: 0 is a score like any other, and no rows were seen.
    cut.signed_ = True
    del cut.references_
    return cut


def _json_rows(path: PathLike, lines: Iterator[Line]) -> list[tuple[None, str, Any]]:
    text = "\n".join(line for _, line in lines)
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        raise file_error(
            path, f"this is not JSON ({error.msg}).", error.lineno
        ) from None
    except RecursionError:
        pairs = None
    if not isinstance(pairs, tuple):
        raise file_error(path, 'expected thresholds by label, as in {"roof": 0.5}.')
    return [(None, label, cell) for label, cell in pairs]


def _delimited_rows(
    path: PathLike, lines: Iterator[Line]
) -> Iterator[tuple[int, str, str]]:
    headers = ((n, m[1], text) for n, text in lines if (m := _HEADER.match(text)))
    first, separator, header = next(headers, (0, "", ""))
    if not first:
        raise file_error(
            path,
            "this is not a saved thresholder, nor a table that starts with the "
            "columns 'label' and 'threshold'.",
        )
    width = header.count(separator) + 1
    texts = (f"{text}\n" for _, text in lines)
    rows = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            number = first + rows.line_num
            if any(cell.strip() for cell in cells[width:]):
                problem = "more cells than the header has. Write decimals with a point."
                raise file_error(path, problem, number)
            if any(cell.strip() for cell in cells):
                yield number, unescape(cells[0]).strip(), [*cells, ""][1]
    except csv.Error as error:
        raise file_error(path, f"{error}.", first + rows.line_num) from None


def _read_threshold(path: PathLike, line: int | None, label: str, cell: Any) -> float:
    if isinstance(cell, list | tuple):
        cell = "a list or an object"
    try:
        value = float(str(cell).replace(",", "."))
    except ValueError:
        value = math.nan
    if math.isnan(value):
        problem = f"the threshold of {excerpt(label)} is {excerpt(cell)}, not a number."
        raise file_error(path, problem, line)
    return value
