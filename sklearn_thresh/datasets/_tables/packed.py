"""Cells that hold a whole row: tags, a list of scores, or scores by name."""

import ast
import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..._core.sparse import with_data
from .._files import excerpt
from .._rows import SparseRows
from .cells import CellReader, parse_numbers
from .source import BLANK, UNDECIDED, Source, Table, clean_name
from .tags import find_separator, split_tags, without_wrapping

CONTAINERS = (list, tuple, set, frozenset, dict, np.ndarray)


def read_packed(reader: CellReader, cells: pd.Series, keys: pd.Series | None) -> Table:
    """Read a column with a row in each cell; `keys` names the items of its lists."""
    if keys is None and _are_vectors(reader.source, cells):
        frame = pd.DataFrame(np.stack([np.asarray(c, dtype=object) for c in cells]))
        frame.index = cells.index
        is_narrow = getattr(cells.iloc[0], "dtype", None) == np.float32
        frame = frame.astype(np.float32) if is_narrow else frame.infer_objects()
        return Table(reader.read_frame(frame), cells.index.to_numpy())
    source = reader.source
    columns: dict[str, int] = {}
    found: list[tuple[Any, Any, str]] = []
    rows, unlisted = SparseRows(), np.zeros(len(cells))
    separator = find_separator(source, cells)
    source.form.layout, source.form.tags = "tags", str(cells.name)
    source.form.tag_separator = source.form.tag_separator or separator
    for i, (place, cell) in enumerate(cells.items()):
        cell = cell if source.holds_scores else without_wrapping(cell)
        if _is_unjudged(source, cell):
            cell, unlisted[i] = [], np.nan
        elif isinstance(cell, dict):
            unlisted[i] = UNDECIDED
        elif not (source.holds_scores or isinstance(cell, CONTAINERS) or pd.isna(cell)):
            cell = split_tags(source, str(cell), separator)
        try:
            row = _pairs(source, cell, None if keys is None else keys.iloc[i])
        except ValueError as error:
            raise source.error(f"{error}; got {excerpt(cell)}.", place) from None
        positions = [columns.setdefault(name, len(columns)) for name in row]
        # Each entry holds its place among the values, until those are checked.
        rows.append(positions, range(len(found), len(found) + len(row)))
        found.extend((value, place, name) for name, value in row.items())
    raw = [value for value, _, _ in found]
    reader.check(values := parse_numbers(raw), found.__getitem__)
    reader.check_marks(raw, found.__getitem__)
    places = rows.matrix(len(columns))
    matrix = with_data(places, values[places.data.astype(np.intp)])
    table = Table(matrix, cells.index.to_numpy(), list(columns), listed=True)
    return table if source.holds_scores else table._replace(unlisted=unlisted)


def _is_unjudged(source: Source, cell: Any) -> bool:
    if isinstance(cell, CONTAINERS) or not source.options.unknown:
        return False
    return source.means_unknown(BLANK if is_blank(cell) else cell)


def unpack_text(cells: pd.Series) -> pd.Series:
    """Read lists and dicts of scores that a CSV file holds as JSON, or as Python's."""

    def unpack(cell: Any) -> Any:
        for parse in json.loads, ast.literal_eval:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                return parse(cell)
        return cell

    first = cells.iloc[0]
    return (
        cells.map(unpack)
        if isinstance(first, str) and first[:1] in tuple("[{")
        else cells
    )


def is_blank(cell: Any) -> bool:
    """Tell whether a cell is null, or only white space."""
    if isinstance(cell, str):
        return not cell.strip()
    return not isinstance(cell, CONTAINERS) and bool(pd.isna(cell))


def _are_vectors(source: Source, cells: pd.Series) -> bool:
    """Tell whether the cells are equally long lists with a number for each label."""
    if not all(isinstance(cell, list | np.ndarray) for cell in cells):
        return False
    if len(set(map(len, cells))) > 1 or len(cells.iloc[0]) == 0:
        return False
    if any(isinstance(item, CONTAINERS) for cell in cells for item in cell):
        return False
    if source.holds_scores:
        return True
    # Tags may be numbers too, but not the same two in every row.
    return len(cells.iloc[0]) > 1 and all(set(cell) <= {0, 1} for cell in cells)


def _pairs(source: Source, cell: Any, keys: Any) -> dict[str, Any]:
    """Return the value that a cell gives each label in it."""
    if isinstance(cell, dict):
        return _distinct(cell.items())
    if is_blank(cell):
        if source.options.allow_blank:
            return {}
        more = "" if source.holds_scores else " or --unknown=blank"
        raise ValueError(
            f"write [] for a row without labels, or pass --allow-blank{more}"
        )
    if not source.holds_scores:
        if not all(isinstance(tag, str | int | np.integer) for tag in cell):
            raise ValueError("tags must be names or indices")
        return {name: 1 for name in map(clean_name, cell) if name}
    if isinstance(cell, CONTAINERS):
        if keys is None:
            return _distinct(map(_label_and_score, cell))
        if isinstance(keys, CONTAINERS) and len(keys) == len(cell):
            return _distinct(zip(keys, cell, strict=True))
    raise ValueError("expected a list of scores, one for each of the row's labels")


def _label_and_score(item: Any) -> tuple[Any, Any]:
    match item:
        case {"label": label, "score": score} | [label, score]:
            return label, score
    raise ValueError(
        "scores must be given by label, as in {'a': 0.9}, or as lists of equal length"
    )


def _distinct(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key, value in pairs:
        name = clean_name(key)
        if name in row:
            raise ValueError(f"the label {excerpt(name)} occurs twice")
        row[name] = value
    return row
