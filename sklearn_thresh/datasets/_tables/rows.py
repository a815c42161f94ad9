"""Which rows of two files belong together."""

import re
from collections.abc import Mapping
from itertools import product
from pathlib import PurePosixPath

import numpy as np
import scipy.sparse as sp
from scipy.stats import mannwhitneyu

from ..._core.sparse import row_sums
from ..._core.typing import Array
from .._files import excerpt
from .._form import KEY_JOINT, show_key, split_key
from .source import Source, Table, clean_name

_NUMBER = re.compile(r"(?<=\x1f)\d{1,9}(?:[.,]\d+)?(?:[eE][+-]\d\d?)?(?=\x1f|$)")


def take_rows(table: Table, rows: Array) -> Table:
    """Return some rows. Position -1 stands for a row that lists nothing."""

    def pick(cells: list[str]) -> list[str]:
        return [cells[row] if row >= 0 else "" for row in rows.tolist()]

    matrix, unlisted = table.matrix, table.unlisted
    if (rows < 0).any():
        matrix = sp.vstack(
            [
                sp.csr_array(matrix),
                sp.csr_array((1, matrix.shape[1]), dtype=matrix.dtype),
            ],
            "csr",
        )
        unlisted = None if unlisted is None else np.append(unlisted, 0)
    return table._replace(
        matrix=matrix[rows],
        places=table.places[rows],
        ids=table.ids and pick(table.ids),
        unlisted=None if unlisted is None else unlisted[rows],
        keys={name: pick(cells) for name, cells in table.keys.items()},
        extras={name: pick(cells) for name, cells in table.extras.items()},
    )


def join_rows(
    sources: list[Source], tables: list[Table], *, has_truth: bool
) -> list[Table]:
    """Give all tables the same rows, in the order of the first. Truth comes last."""
    joined = tables[:1]
    for source, table in zip(sources[1:], tables[1:], strict=True):
        is_truth = has_truth and source is sources[-1]
        table = _with_keys_of(joined[0], table)
        names = _id_columns(sources[0], joined[0], source, table)
        if names is None:
            _check_counts(sources[0], joined[0], source, table)
            joined.append(table)
            continue
        left, right = joined[0].keys[names[0]], table.keys[names[1]]
        sources[0].form.ids, source.form.ids = names
        pair = joined[0]._replace(ids=left), table._replace(ids=right)
        ids, ours, theirs = _shared_rows(sources[0], pair[0], source, pair[1], is_truth)
        joined = [*(take_rows(each, ours) for each in joined), take_rows(table, theirs)]
        _check_other_ids(sources[0], joined[0], source, joined[-1])
        joined[0] = joined[0]._replace(ids=ids, keys={**joined[0].keys, names[0]: ids})
    return joined


def _with_keys_of(first: Table, table: Table) -> Table:
    """Spell keys of several parts as the first file does, which may write 3 as 3.0."""

    def plain(key: str) -> str:
        return _NUMBER.sub(lambda n: f"{float(n[0].replace(',', '.')):.6f}", key)

    ours = next((ids for name, ids in first.keys.items() if KEY_JOINT in name), None)
    keys = dict(table.keys)
    for name in keys if ours else ():
        if KEY_JOINT in name and not set(ours or ()).issuperset(keys[name]):
            spelling = {plain(key): key for key in ours or ()}
            keys[name] = [spelling.get(plain(key), key) for key in keys[name]]
    return table._replace(keys=keys)


def _id_columns(
    first: Source, left: Table, second: Source, right: Table
) -> tuple[str, str] | None:
    """Return the likeliest two columns that hold the same ids, or None for position."""
    if not (left.keys and right.keys):
        return None
    pairs = list(product(left.keys, right.keys))
    # Row numbers agree in any two files, whatever their order.
    pairs.sort(key=lambda p: _is_index(p[0], left) or _is_index(p[1], right))
    for ours, theirs in pairs:
        a, b = set(left.keys[ours]), set(right.keys[theirs])
        is_main = (ours, theirs) == (first.form.ids, second.form.ids)
        are_distinct = len(a) == len(left.places) and len(b) == len(right.places)
        # Any two columns of numbers have some in common.
        is_telling = is_main or ours == theirs or not all(map(str.isdigit, a))
        if (
            (is_main or are_distinct)
            and is_telling
            and 2 * len(a & b) > min(len(a), len(b))
        ):
            return ours, theirs
    if left.ids is None or right.ids is None:
        return None
    assert first.form.ids is not None
    assert second.form.ids is not None
    return first.form.ids, second.form.ids


def _is_index(name: str | None, table: Table) -> bool:
    return name == "" and all(map(str.isdigit, table.keys[""]))


def _check_counts(first: Source, left: Table, second: Source, right: Table) -> None:
    n_left, n_right = len(left.places), len(right.places)
    if n_left != n_right:
        shorter = first if n_left < n_right else second
        fix = "Give both the same rows, with an id column."
        if abs(n_left - n_right) == 1 and shorter.form.header:
            path = shorter.path
            fix += f" If {path} has no header, pass --for {path} --header none."
        raise second.error(
            f"it has {n_right:,} rows, but {first.path} has {n_left:,}. {fix}"
        )
    for source, table in (first, left), (second, right):
        if source.form.layout == "long" and table.ids is not None:
            raise source.error(
                "it has a line for each label, so its rows have no sure order. Give "
                "the other file the same ids."
            )
    second.note("rows matched by position")


def _shared_rows(
    first: Source, left: Table, second: Source, right: Table, is_truth: bool
) -> tuple[list[str], Array, Array]:
    """Return the ids to keep, and their rows in each table."""
    ours, theirs = _rows_by_id(first, left), _rows_by_id(second, right)
    sides = (first, left, ours, second, theirs), (second, right, theirs, first, ours)
    is_counted = _is_index(first.form.ids, left) and list(ours) == list(
        map(str, range(len(ours)))
    )
    ids = list(ours)
    for source, table, rows, other, others in sides:
        if not (missing := [each for each in rows if each not in others]):
            continue
        # A long table has no line for a row without scores or labels.
        is_empty = other.form.layout == "long" and not (is_truth and other is second)
        is_empty |= (
            is_truth and other is second and second.options.missing_rows == "empty"
        )
        is_left_out = is_truth and source is first and not is_counted
        _check_missing(
            source, table, rows, other, others, missing, is_empty or is_left_out
        )
        if is_empty:
            other.note(
                f"{len(missing):,} rows of {source.path} are not listed, so are empty"
            )
            ids += missing if source is second else []
        else:
            ids = [each for each in ids if each in others]
            first.n_left_out = len(missing)
            if second.options.missing_rows is None:
                _check_left_out(first, left, second, right, [ours[i] for i in missing])
            first.note(f"left out {len(missing):,} rows that {second.path} lacks")
    here, there = ([rows.get(each, -1) for each in ids] for rows in (ours, theirs))
    return ids, np.array(here), np.array(there)


def _check_left_out(
    first: Source, left: Table, truth: Source, right: Table, rows: list[int]
) -> None:
    """Refuse to take rows for unjudged that may as well have no true label."""
    stated = sp.csr_array(right.matrix)
    n_true = row_sums((stated.data == 1).astype(int), stated.indptr)
    if n_true.min() == 0 or (right.listed and (stated.data == 0).any()):
        return  # The file can say that a row has no label.
    if not (truth.form.layout == "long" or (right.listed and n_true.max() == 1)):
        # Rows that nobody judged score like the others; rows without a label, lower.
        tops = left.matrix.max(axis=1)
        tops = tops.toarray().ravel() if sp.issparse(tops) else tops
        test = mannwhitneyu(tops[rows], np.delete(tops, rows), alternative="less")
        if not test.pvalue < 0.001:
            return
    raise truth.error(
        f"it lacks {len(rows):,} of the {len(left.places):,} rows of {first.path}, and "
        "lists no row without a label. Pass --missing-rows empty if those have no true "
        "label, or --missing-rows skip if nobody judged them."
    )


def _check_missing(
    source: Source,
    table: Table,
    rows: Mapping[str, int],
    other: Source,
    others: Mapping[str, int],
    missing: list[str],
    may_lack: bool,
) -> None:
    """Refuse ids that the other file lacks, unless it may, and surely does."""
    spelled = {_plain(each): each for each in others if each not in rows}
    twins = [each for each in missing if _plain(each) in spelled]
    in_header = [each for each in missing if each in map(clean_name, other.form.header)]
    if may_lack and len(missing) < len(rows) and not twins and not in_header:
        return
    example = (twins or in_header or missing)[0]
    more = f", nor are {len(missing) - 1:,} more" if missing[1:] else ""
    if twins:
        twin = show_key(spelled[_plain(example)])
        fix = f"It has {excerpt(twin)}: write the ids alike."
    elif in_header:
        fix = f"If its first line is a row, pass --for {other.path} --header none."
    elif len(split_key(source.form.ids)) != len(split_key(other.form.ids)):
        keys = [split_key(each.form.ids) for each in (source, other)]
        fix = f"Rows are named by {keys[0]} here and by {keys[1]} there. Give both "
        fix += "files the same key, and repeat --id-column for each of its columns."
    else:
        fix = "Give both files the same rows, or name their ids with --id-column."
    problem = f"the id {excerpt(show_key(example))} is not in {other.path}{more}. {fix}"
    raise source.error(problem, table.places[rows[example]])


def _plain(name: str) -> str:
    """Drop what tools add to an id or take from it: zeros, case, folders, a suffix."""
    name, *rest = split_key(name)
    stem = PurePosixPath(name.replace("\\", "/") or "_").stem
    return KEY_JOINT.join([stem.casefold().lstrip("0"), *rest])


def _check_other_ids(first: Source, left: Table, second: Source, right: Table) -> None:
    """Refuse a join that a second column of ids contradicts."""
    if first.options.id_column or second.options.id_column:
        return
    for name in left.keys.keys() & right.keys.keys() - {""}:
        ours, theirs = left.keys[name], right.keys[name]
        if ours != theirs and set(ours) == set(theirs) and "" not in ours:
            raise second.error(
                f"its rows match those of {first.path} one way by {second.form.ids!r}, "
                f"and another way by {name!r}. Choose with --id-column."
            )


def _rows_by_id(source: Source, table: Table) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, each in enumerate(table.ids or ()):
        if rows.setdefault(each, row) != row:
            earlier = f"{source.unit} {table.places[rows[each]]}"
            problem = (
                f"the id {excerpt(show_key(each))} is also on {earlier}. Give each one "
                "row, or repeat --id-column for all columns that name a row together."
            )
            raise source.error(problem, table.places[row])
    return rows
