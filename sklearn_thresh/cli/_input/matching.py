"""Putting files together: rows by id, and labels by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ..._core.names import name_some
from ..._core.output import stack_rows
from ..._core.sparse import canonical_csr, keep_entries, make_csr
from ..._core.targets import check_indicator
from ..._core.typing import Array
from ...datasets import check_count, excerpt, with_width
from .formats import read_blocks
from .source import ABSENT, Source, Table
from .unknown import settled_truth


class Columns(NamedTuple):
    """The labels that a table must have, and who says so."""

    names: Sequence[str] | None
    width: int
    owner: str


class Dataset(NamedTuple):
    """Each file's scores or predictions, and the labels that go with them."""

    parts: list[Array | sp.csr_array]
    y: sp.csr_array
    names: Sequence[str] | None
    ids: list[str] | None

    @property
    def X(self) -> Array | sp.csr_array:
        """The first file's matrix."""
        return self.parts[0]


def read_dataset(
    first: Source,
    truth: Source,
    columns: Columns | None = None,
    others: Sequence[Source] = (),
) -> Dataset:
    """Read files and match them, to a model's `columns` if those are given."""
    left, *rest = read_together(first, *others)
    truth.known_names = first.known_names.union(left.names or ())
    right = read_whole(truth)
    order = _match_rows(first, left, truth, right)
    if right.matrix.size == 0:
        raise truth.error("no row has a label, so there is nothing to measure.")
    if columns is not None:
        columns = named_by(first, left, columns)
    elif left.listed and left.names is not None:
        # Files that list each row's labels need not mention the same ones.
        listed = dict.fromkeys(n for each in (left, *rest) for n in each.names or ())
        columns = _shared_columns(first, left._replace(names=[*listed]), truth, right)
    else:
        columns = _shared_columns(first, left, truth, right)
    pairs = zip((first, *others), (left, *rest), strict=True)
    parts = [conform(source, table, columns) for source, table in pairs]
    if not first.holds_scores:
        parts = [check_indicator(part) for part in parts]
    y = settled_truth(truth, right, conform(truth, right, columns))
    ids = left.ids or right.ids
    return Dataset(parts, y if order is None else y[order], columns.names, ids)


def read_together(first: Source, *others: Source) -> list[Table]:
    """Read whole files, and put their rows in the order of the first."""
    tables = [read_whole(first)]
    for source in others:
        table = read_whole(source)
        if (order := _match_rows(first, tables[0], source, table)) is not None:
            table = table._replace(
                matrix=table.matrix[order], places=table.places[order]
            )
        tables.append(table)
    return tables


def named_by(source: Source, table: Table, columns: Columns) -> Columns:
    """Give the columns of a model that knows only positions a table's names."""
    if columns.names is not None or table.names is None or table.listed:
        return columns
    conform(source, table, columns)
    return Columns(table.names, columns.width, source.path)


def conform(source: Source, table: Table, columns: Columns) -> Array | sp.csr_array:
    """Return a table's matrix with the given columns."""
    names, found = columns.names, table.matrix.shape[1]
    if table.numbered and names is not None and all(map(str.isdigit, names)):
        table = table._replace(names=table.names or [str(i) for i in range(found)])
    if names is None and table.names is not None and table.listed:
        if not all(map(str.isdigit, table.names)):
            raise source.error(
                f"it names its labels, such as {name_some(table.names, 3)}, but "
                f"{columns.owner} has no names. Give them with --label-names."
            )
        names = [str(i) for i in range(columns.width)]
    if names is not None and table.names is not None:
        return _by_name(source, table, columns._replace(names=names))
    if found > columns.width or (found < columns.width and not table.listed):
        problem = f"it has {found} labels, but {columns.owner} has {columns.width}."
        raise source.error(problem)
    if columns.names is not None or table.names is not None:
        source.note("labels matched by position")
    return with_width(table.matrix, columns.width) if table.listed else table.matrix


def _by_name(source: Source, table: Table, columns: Columns) -> Array | sp.csr_array:
    assert table.names is not None
    assert columns.names is not None
    if table.names == columns.names:
        return table.matrix
    position = {name: i for i, name in enumerate(columns.names)}
    names = table.names
    if not position.keys() >= set(names):
        names = _in_known_case(source, names, columns.names)
    moves = np.array([position.get(name, -1) for name in names], dtype=np.intp)
    unknown = [names[i] for i in np.flatnonzero(moves < 0)]
    may_lack = table.listed or table.unlisted is not None
    if not may_lack and (missing := sorted(position.keys() - set(names))):
        instead = f" It has {name_some(unknown)} instead." if unknown else ""
        problem = f"it lacks the labels {name_some(missing)} of {columns.owner}."
        if not (unknown or source.holds_scores):
            instead = " If nobody judged them, pass --unknown=absent."
        raise source.error(problem + instead)
    if unknown and not source.options.ignore_unknown_labels:
        raise _unknown_labels(source, table, moves < 0, columns.owner)
    if unknown:
        source.note(f"left out labels that {columns.owner} lacks")
    if isinstance(table.matrix, np.ndarray):
        return table.matrix[:, np.argsort(moves)[len(unknown) :]]
    kept = keep_entries(table.matrix, moves[table.matrix.indices] >= 0)
    moved = make_csr(kept.data, moves[kept.indices], kept.indptr, len(position))
    return canonical_csr(moved)


def _in_known_case(source: Source, names: list[str], known: Sequence[str]) -> list[str]:
    """Respell names that differ from a known one only in case, if nothing clashes."""
    spelling = {name.casefold(): name for name in known}
    respelled = [spelling.get(name.casefold(), name) for name in names]
    if len(spelling) < len(known) or len(set(respelled)) < len(names):
        return names
    if respelled != names:
        source.note("labels matched regardless of case")
    return respelled


def _unknown_labels(source: Source, table: Table, mask: Array, owner: str) -> Exception:
    names = np.array(table.names, dtype=object)[mask]
    place, fix = None, "Correct them, or pass --ignore-unknown-labels."
    if table.listed and len(rows := table.matrix[:, mask].nonzero()[0]):
        place = table.places[rows.min()]
        if not source.holds_scores and any(map(str.isdigit, names)):
            fix += " To name indices, pass --label-names."
        elif not source.holds_scores and any(not name.isalnum() for name in names):
            fix += " To split tags elsewhere, pass --tag-separator."
    return source.error(f"{owner} has no labels {name_some(names)}. {fix}", place)


def _shared_columns(first: Source, left: Table, truth: Source, right: Table) -> Columns:
    """Choose the labels: by preference, those of a file with a column for each."""
    widths = left.matrix.shape[1], right.matrix.shape[1]
    if not left.listed:
        names = left.names
        if names is None and not right.listed and widths[0] == widths[1]:
            names = right.names
        return Columns(names, widths[0], first.path)
    if not right.listed:
        return Columns(right.names, widths[1], truth.path)
    if given := first.options.label_names:
        return Columns(given, len(given), "--label-names")
    if left.names is not None and right.names is not None:
        if left.names and right.names and set(left.names).isdisjoint(right.names):
            raise truth.error(
                f"none of its labels, {name_some(right.names, 3)}, is among those of "
                f"{first.path}, {name_some(left.names, 3)}."
            )
        if unscored := set(right.names).difference(left.names):
            truth.note(f"{name_some(sorted(unscored), 3)} are not in {first.path}")
        names = sorted({*left.names, *right.names})
        if all(map(str.isdecimal, names)):
            names.sort(key=len)
        return Columns(names, len(names), first.path)
    indices = [int(n) + 1 for n in left.names or right.names or () if n.isdecimal()]
    width = max(*indices, *widths)
    check_count(truth.path, width, "labels")
    return Columns(None, width, first.path if left.names is None else truth.path)


def read_whole(source: Source) -> Table:
    """Return all of a file's rows as one table."""
    tables, n_values, source.is_held = [], 0, True
    for table in read_blocks(source):
        n_values += table.matrix.size
        source.check_memory(n_values)
        tables.append(table)
    names, width = tables[0].names, max(table.matrix.shape[1] for table in tables)
    may_differ = source.options.allow_blank or source.means_unknown(ABSENT)
    listed = tables[0].listed or (names is not None and may_differ)
    if listed and names is not None:
        names = list(dict.fromkeys(n for table in tables for n in table.names or ()))
        width = len(names)
    columns = Columns(names, width, f"its {source.unit} {tables[0].places[0]}")
    quiet = replace(source, notes=[])
    blocks = [
        conform(quiet, table._replace(listed=listed), columns) for table in tables
    ]
    is_dense = all(isinstance(block, np.ndarray) for block in blocks)
    unlisted = [table.unlisted for table in tables if table.unlisted is not None]
    ids = [each for table in tables for each in table.ids or ()]
    return Table(
        np.concatenate(blocks) if is_dense else stack_rows(blocks),
        np.concatenate([table.places for table in tables]),
        names,
        ids or None,
        tables[0].listed,
        tables[0].numbered,
        np.concatenate(unlisted) if len(unlisted) == len(tables) else None,
    )


def _match_rows(
    first: Source, left: Table, truth: Source, right: Table
) -> Array | None:
    """Return the rows of `right` in the order of `left`; None if that is theirs."""
    if left.ids is None or right.ids is None:
        if len(left.places) != len(right.places):
            raise truth.error(
                f"it has {len(right.places):,} rows, but {first.path} has "
                f"{len(left.places):,}. Give both the same rows, with an id column."
            )
        truth.note("rows matched by position")
        return None
    left_rows, right_rows = _rows_by_id(first, left), _rows_by_id(truth, right)
    for source, table, rows, other, other_rows in (
        (first, left, left_rows, truth, right_rows),
        (truth, right, right_rows, first, left_rows),
    ):
        if missing := [each for each in rows if each not in other_rows]:
            more = f", nor are {len(missing) - 1:,} more" if missing[1:] else ""
            raise source.error(
                f"the id {excerpt(missing[0])} is not in {other.path}{more}. To match "
                "rows by position, skip the ids with --ignore-column.",
                table.places[rows[missing[0]]],
            )
    return np.array([right_rows[each] for each in left.ids])


def _rows_by_id(source: Source, table: Table) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, each in enumerate(table.ids or ()):
        if rows.setdefault(each, row) != row:
            earlier = f"{source.unit} {table.places[rows[each]]}"
            problem = f"the id {excerpt(each)} is also on {earlier}. Give each one row."
            raise source.error(problem, table.places[row])
    return rows
