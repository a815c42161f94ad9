"""From the rows of a table to scores or labels."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._core.names import name_some
from ..._core.sparse import make_csr
from .cells import CellReader
from .packed import is_blank, read_packed, unpack_text
from .roles import Roles, find_roles
from .source import EXTRAS, SCORE_NAMES, UNDECIDED, Source, Table, clean_name

_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_0__")
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")


def read_frames(source: Source, blocks: Iterable[pd.DataFrame]) -> Iterator[Table]:
    """Interpret blocks of rows, whose index holds their places in the file."""
    reader, roles = CellReader(source), None
    frames = (_tidy_columns(source, block) for block in blocks)
    for i, whole in enumerate(frames):
        extras = {
            option: name
            for option in EXTRAS
            if (name := getattr(source.options, option)) in whole
        }
        # A column may name the rows and show beside them too.
        dropped = set(extras.values()) - {source.options.id_column}
        frame = whole.drop(columns=list(dropped)) if dropped else whole
        roles = roles or find_roles(source, frame)
        if roles.labels is not None:
            # A row's lines may lie anywhere in the file.
            yield _read_long(
                reader, roles, _joined(source, chain([whole], frames)), extras
            )
            return
        for name in (*roles.ids[: roles.has_ids], roles.packed, roles.keys):
            if name is not None and name not in frame:
                raise source.error("no value.", frame.index[0], name)
        if roles.packed is None:
            unread = ["", *roles.ids[: roles.has_ids], *roles.skipped]
            columns = frame.drop(columns=unread, errors="ignore")
            table = Table(
                reader.read_frame(columns), frame.index.to_numpy(), list(columns)
            )
        else:
            keys = None if roles.keys is None else frame[roles.keys]
            table = read_packed(reader, frame[roles.packed], keys)
        table = _with_ids(source, table, roles, whole, extras)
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
            if kept and not names[kept[-1]]:
                continue  # The row numbers of a frame that was saved twice.
            names[i] = ""
        if name not in source.options.ignore_column:
            kept.append(i)
    names = [names[i] for i in kept]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise source.error(f"the columns {name_some(repeated)} occur more than once.")
    if not names:
        raise source.error("there are no columns to read.")
    frame = frame if len(kept) == frame.shape[1] else frame.iloc[:, kept]
    frame = frame.set_axis(names, axis="columns")
    if source.holds_scores:
        for name in names:
            if name.lower() in SCORE_NAMES or name == source.options.score_column:
                frame[name] = unpack_text(frame[name])
    return frame


def _joined(source: Source, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    held, n_lines, source.is_held = [], 0, True
    for frame in frames:
        held.append(frame)
        # A cell of text takes about as much memory as ten scores.
        source.check_memory(10 * (n_lines := n_lines + len(frame)))
    return pd.concat(held)


def _read_long(
    reader: CellReader, roles: Roles, frame: pd.DataFrame, extras: dict[str, str]
) -> Table:
    source = reader.source
    source.form.layout, source.form.tags = "long", roles.labels
    rows, first = np.arange(len(frame)), np.arange(len(frame))
    if roles.ids:
        rows = _codes(frame[roles.ids[0]])[0]
        first = np.unique(rows, return_index=True)[1]
    labels, names = _codes(frame[roles.labels])
    # A line without a label stands for a row that has none.
    lines = np.flatnonzero(names[labels] != "")
    if len(lines) == 0:
        raise source.error("no line has a label.", column=roles.labels)
    values = reader.read_frame(frame[[roles.values]].iloc[lines]).ravel()
    keys = rows[lines].astype(np.int64) * len(names) + labels[lines]
    order = np.lexsort((-values, keys))
    kept = order[np.diff(keys[order], prepend=-1) != 0]
    if len(kept) < len(lines):
        source.note(
            f"{len(lines) - len(kept):,} lines repeat a row's label; the highest counts"
        )
    columns = np.cumsum(names != "") - 1
    indptr = np.searchsorted(rows[lines[kept]], np.arange(len(first) + 1))
    matrix: sp.csr_array = make_csr(
        values[kept], columns[labels[lines[kept]]], indptr, int(columns[-1]) + 1
    )
    table = Table(
        matrix, frame.index.to_numpy()[first], names[names != ""].tolist(), listed=True
    )
    if not source.holds_scores:
        table = table._replace(unlisted=np.full(len(first), UNDECIDED))
    return _with_ids(source, table, roles, frame.iloc[first], extras)


def _codes(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct texts, in the order in which they first occur."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    merged, texts = pd.factorize(np.array(_as_text(pd.Series(distinct)), dtype=object))
    return merged[codes], texts


def _with_ids(
    source: Source,
    table: Table,
    roles: Roles,
    frame: pd.DataFrame,
    extras: dict[str, str],
) -> Table:
    keys = {name: _as_text(frame[name]) for name in roles.ids if name in frame}
    ids = None
    if roles.has_ids:
        source.form.ids = name = roles.ids[0]
        if "" in (ids := keys[name]):
            raise source.error(
                "the row has no id.", frame.index[ids.index("")], name or None
            )
    columns = {option: _as_text(frame[name]) for option, name in extras.items()}
    return table._replace(ids=ids, keys=keys, extras=columns)


def _refuse_summary(source: Source, table: Table, *, is_whole: bool) -> None:
    """Refuse a spreadsheet's last row of totals, but not a row that is so named."""
    if table.listed or len(table.matrix) < 3:
        return
    last, sums = table.matrix[-1], np.nansum(table.matrix[:-1], axis=0)
    means = sums / (len(table.matrix) - 1)
    if not is_whole or any(np.allclose(last, v, 0.01, 0.005) for v in (sums, means)):
        problem = "this row sums up the others. Delete it, or give it another id."
        raise source.error(problem, table.places[-1])


def _as_text(cells: pd.Series) -> list[str]:
    return [
        clean_name(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
        for cell in cells.astype(object).where(cells.notna(), "").tolist()
    ]
