"""From the rows of a table to scores or labels."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ..._core.names import name_some
from .cells import CellReader
from .packed import is_blank, read_packed
from .roles import find_roles, label_columns
from .source import Source, Table, clean_name

_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_0__")
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")


def read_frames(source: Source, frames: Iterable[pd.DataFrame]) -> Iterator[Table]:
    """Interpret blocks of rows, whose index holds their places in the file."""
    reader, roles = CellReader(source), None
    for i, block in enumerate(frames):
        frame = _tidy_columns(source, block)
        roles = roles or find_roles(source, frame)
        for name in (roles.ids, roles.packed, roles.keys):
            if name is not None and name not in frame:
                raise source.error("no value.", frame.index[0], name)
        if roles.packed is None:
            frame_of_labels = label_columns(frame, roles.ids, *roles.remarks)
            table = _read_columns(reader, frame_of_labels)
        else:
            keys = None if roles.keys is None else frame[roles.keys]
            table = read_packed(reader, frame[roles.packed], keys)
        if roles.ids is not None:
            table = table._replace(ids=_read_ids(source, frame[roles.ids]))
            if table.ids and table.ids[-1].lower().rstrip(":") in _SUMMARIES:
                _refuse_summary(source, table, is_whole=i == 0)
        yield table


def _tidy_columns(source: Source, frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns that are ignored or empty, and call an unnamed index ""."""
    names = [clean_name(name) for name in frame.columns]
    kept: list[int] = []
    for i, name in enumerate(names):
        if _UNNAMED.fullmatch(name):
            filled = frame.index[~frame.iloc[:, i].map(is_blank).to_numpy(dtype=bool)]
            if len(filled) == 0:
                continue
            if kept and not name:
                problem = f"column {i + 1} has a value, but no name in the header."
                raise source.error(problem, filled[0])
            names[i] = ""
        if name not in source.options.ignore_column:
            kept.append(i)
    names = [names[i] for i in kept]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise source.error(f"the columns {name_some(repeated)} occur more than once.")
    if not names:
        raise source.error("there are no columns to read.")
    return frame.iloc[:, kept].set_axis(names, axis="columns")


def _read_columns(reader: CellReader, frame: pd.DataFrame) -> Table:
    return Table(reader.read_frame(frame), frame.index.to_numpy(), list(frame.columns))


def _refuse_summary(source: Source, table: Table, *, is_whole: bool) -> None:
    """Refuse a spreadsheet's last row of totals, but not a row that is so named."""
    if table.listed or len(table.matrix) < 3:
        return
    last, sums = table.matrix[-1], np.nansum(table.matrix[:-1], axis=0)
    means = sums / (len(table.matrix) - 1)
    if not is_whole or any(np.allclose(last, v, 0.01, 0.005) for v in (sums, means)):
        problem = "this row sums up the others. Delete it, or give it another id."
        raise source.error(problem, table.places[-1])


def _read_ids(source: Source, cells: pd.Series) -> list[str]:
    ids = [
        clean_name(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
        for cell in cells.astype(object).where(cells.notna(), "").tolist()
    ]
    if "" in ids:
        place = cells.index[ids.index("")]
        raise source.error("the row has no id.", place, cells.name or None)
    return ids
