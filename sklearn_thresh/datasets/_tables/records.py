"""JSON, and Python's own lists and dicts, as frames."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from ..._core.names import name_some
from .._files import Line, in_blocks, parse_json
from .columns import CONTAINERS, LISTS, are_flags, are_numbers, overlap
from .nesting import as_frame
from .source import ABSENT, Source, clean_name
from .words import A_LABEL, A_SCORE, ID_NAMES, SCORE_NAMES, TAG_NAMES, mentions

_BLOCK_ROWS = 2**14
_ROLES = frozenset([*ID_NAMES, *SCORE_NAMES, *TAG_NAMES])
_BODIES = "results", "data", "items", "rows", "records", "outputs", "images", "examples"


def json_lines(source: Source, lines: Iterator[Line]) -> Iterator[pd.DataFrame]:
    """Yield blocks of a file that has a row on each line."""
    for block in in_blocks((line for line in lines if line[1].strip()), 2**21):
        rows = [parse_json(source.path, text, number) for number, text in block]
        yield _frame(source, rows, [number for number, _ in block])


def json_document(source: Source, lines: Iterator[Line]) -> Iterator[pd.DataFrame]:
    """Yield blocks of a file that is one list or object."""
    text = "\n".join(text for _, text in lines)
    yield from collection(source, parse_json(source.path, text))


def collection(source: Source, content: Any) -> Iterator[pd.DataFrame]:
    """Yield blocks of a list of rows, or of an object that holds them."""
    source.unit = "row"
    rows = _rows_of(source, content) if isinstance(content, Mapping) else list(content)
    if isinstance(rows, pd.DataFrame):
        yield from [with_index(source, rows)] if len(rows) else []
        return
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        yield _frame(source, block, range(start + 1, start + len(block) + 1))


def with_index(source: Source, frame: pd.DataFrame) -> pd.DataFrame:
    """Return a frame as `to_csv` would write it, with its index as columns."""
    index = frame.index
    if frame.columns.nlevels > 1:
        names = (name if any(map(str, name[1:])) else name[0] for name in frame.columns)
        frame = frame.set_axis(list(map(str, names)), axis="columns")
    if any(index.names) or not index.equals(pd.RangeIndex(len(index))):
        unnamed = "level_{}" if index.nlevels > 1 else ""
        levels = [name or unnamed.format(i) for i, name in enumerate(index.names)]
        source.index = list(map(clean_name, levels))
        frame = frame.rename_axis(levels).reset_index(
            [name for name in levels if name not in frame] or None,
            drop=all(name in frame for name in levels),
        )
    return frame.set_axis(range(1, len(frame) + 1))


def _rows_of(source: Source, content: Mapping) -> list[Any] | pd.DataFrame:
    """Return the rows of an object, whose keys are ids, labels, or names of parts."""
    if {"columns", "data"} <= content.keys() <= {"columns", "data", "index"}:
        return _columns(source, **content)
    names = {clean_name(key).lower() for key in content}
    values = [value for value in content.values() if value is not None]
    is_mixed = len({_depth(value) for value in values if _depth(value) >= 0} - {1}) > 1
    is_mixed |= any(_depth(v) > 1 for v in values) and any(
        isinstance(key, str) and mentions(key, A_LABEL) and _depth(value) == 1
        for key, value in content.items()
    )
    has_parts = not names.isdisjoint([*_ROLES, *_BODIES]) or is_mixed
    if has_parts and source.options.keys is None and not _are_labels(source, content):
        return _from_parts(source, content)
    if not _keys_are_labels(source, content):
        return [_record(source, *item) for item in content.items()]
    if all(isinstance(value, Mapping) for value in values):
        if all(value.keys() == values[0].keys() for value in values):
            return _columns(source, dict(content))
        return [
            {"id": row, "label": label, "score": score}
            for label, scores in content.items()
            for row, score in (scores or {}).items()
        ]
    if not all(isinstance(value, LISTS) for value in values):
        return _columns(source, dict(content))
    if source.holds_scores and all(
        isinstance(row, CONTAINERS) for rows in values for row in rows
    ):
        return [
            {"label": label}
            | (
                row
                if isinstance(row, dict)
                else dict(zip(("id", "score"), row, strict=False))
            )
            for label, rows in content.items()
            for row in (() if rows is None else rows)
        ]
    if _are_vectors(source, values) or source.holds_scores:
        return _columns(source, dict(content))
    return [
        {"id": row, "label": k}
        for k, rows in content.items()
        for row in (() if rows is None else rows)
    ]


def _depth(value: Any) -> int:
    """Return 0 for a plain value, 1 for a flat container, 2 for more; -1 if empty."""
    if not isinstance(value, CONTAINERS):
        return 0
    items = value.values() if isinstance(value, dict) else value
    first = next((item for item in items if item is not None), None)
    return -1 if first is None else 1 + isinstance(first, CONTAINERS)


def _are_labels(source: Source, content: Mapping) -> bool:
    return bool(content) and set(map(clean_name, content)) <= source.known.names


def _columns(source: Source, data: Any, **axes: Any) -> pd.DataFrame:
    try:
        if axes and any(len(row) != len(axes["columns"]) for row in data):
            raise ValueError("its rows are not as long as its list of them")
        return pd.DataFrame(data, **axes, dtype=object)
    except (TypeError, ValueError) as error:
        raise source.error(f"its keys are columns, but: {error}.") from None


def _from_parts(source: Source, content: Mapping) -> list[Any] | pd.DataFrame:
    """Return the rows of an object that holds columns, or its rows under one key."""
    source.meet(map(clean_name, content))
    parts = {
        clean_name(key): value
        for key, value in content.items()
        if clean_name(key) not in source.options.ignore_column
    }
    bodies = [n for n, value in parts.items() if _depth(value) > 1 and n != "schema"]
    if not bodies:
        bodies = [
            n for n in parts if isinstance(parts[n], dict) and n.lower() in _ROLES
        ]
        if len(bodies) != 1 or len(parts) > 1:
            lists = {n: v for n, v in parts.items() if isinstance(v, CONTAINERS)}
            return _columns(source, parts) if lists else [parts]
    wanted = "score_column" if source.holds_scores else "tags_column"
    named = [n for n in bodies if n.lower() in _ROLES or mentions(n, A_SCORE)]
    body: Any = parts[(main := (source.named(wanted, bodies) or named or bodies)[0])]
    for name, value in list(parts.items()):
        if mentions(name, A_LABEL) and _is_legend(value, body):
            source.legend = _legend(parts.pop(name))
            source.meet([name], used=True)
            source.note(f"labels named by {name!r}")
    columns = {n: v for n, v in parts.items() if _extent(v) == _extent(body)}
    # Lists of records are tables of their own, even if they are equally long.
    tables = [
        n
        for n in bodies
        if isinstance(parts[n], list)
        and isinstance(parts[n][0], dict)
        and "id" in parts[n][0]
    ]
    if others := [n for n in bodies if n != main and (n not in columns or n in tables)]:
        raise source.error(
            f"which of {name_some([main, *others])} holds the rows? Pass "
            "--ignore-column for each of the others."
        )
    if len(columns) > 1 or getattr(source.options, wanted) == main:
        lists = {n: v if isinstance(v, dict) else list(v) for n, v in columns.items()}
        return _columns(source, lists)
    source.meet([main], used=True)
    return _rows_of(source, body) if isinstance(body, dict) else list(body)


def _extent(value: Any) -> Any:
    """Return what the columns of one table share: their keys, or their length."""
    if isinstance(value, dict):
        return value.keys()
    return len(value) if isinstance(value, LISTS) else None


def _is_legend(names: Any, body: Any) -> bool:
    """Tell the names of all labels from a column with a label for each row."""
    if _depth(names) != 1 or names is body:
        return False
    if isinstance(names, dict):
        return _extent(names) != _extent(body)
    first = next(iter(body.values() if isinstance(body, dict) else body))
    fits = isinstance(first, LISTS) and len(first) == len(names)
    is_column = isinstance(body, LISTS) and len(body) == len(names) and not fits
    return len(set(map(str, names))) == len(names) and not is_column


def _legend(names: Any) -> dict[str, str]:
    pairs = list(names.items() if isinstance(names, dict) else enumerate(names))
    if not str(pairs[0][0]).isdecimal():
        pairs = [(number, name) for name, number in pairs]
    return {str(number): clean_name(name) for number, name in pairs}


def _are_vectors(source: Source, values: list[Any]) -> bool:
    """Tell whether lists are equally long, and some hold a value for each position."""
    if not all(isinstance(value, LISTS) and _depth(value) == 1 for value in values):
        return False
    cells = [pd.Series(list(value)[:200], dtype=object) for value in values[:200]]
    return len(set(map(len, values))) == 1 and any(
        are_numbers(each) if source.holds_scores else are_flags(source, each)
        for each in cells
    )


def _keys_are_labels(source: Source, content: Mapping) -> bool:
    """Tell ``{label: values by row}`` from ``{id: values by label}``."""
    source.used.add("keys")
    if source.options.keys is not None:
        return source.options.keys == "labels"
    values = [value for value in content.values() if value is not None]
    are_objects = all(isinstance(v, dict) and _depth(v) < 2 for v in values)
    if not values or not (are_objects or all(isinstance(v, LISTS) for v in values)):
        return False
    known, keys = source.hints(), set(map(clean_name, content))
    names = {name.casefold() for name in (*known.names, *source.legend.values())}
    inner = {clean_name(key) for v in values[:200] if are_objects for key in v}
    by_label, by_id = (
        overlap({name.casefold() for name in ours}, names) or overlap(theirs, known.ids)
        for ours, theirs in ((keys, inner), (inner, keys))
    )
    if by_label != by_id:
        return by_label
    if are_objects:
        if by_id or any(value.keys() != values[0].keys() for value in values):
            return False
    elif not _are_vectors(source, values) or (
        not source.holds_scores and len(values[0]) < 2
    ):
        return False
    n_keys, n_inner = len(keys), len(values[0])
    if source.legend:
        return False
    width = known.width
    if n_keys != n_inner and width in (n_keys, n_inner):
        return width == n_keys
    if not are_objects and not all(
        are_numbers(pd.Series(list(v))) for v in values[:50]
    ):
        return True  # A column of text stands among those of the labels.
    # Ids tend to be numbered, and labels to be words.
    is_outer, is_inner = (
        bool(each) and all(re.match(r"(?!label|class).*\d", k, re.I) for k in each)
        for each in (keys, inner)
    )
    if is_outer and not is_inner and are_objects:
        return False
    is_turned = is_inner and not is_outer
    if n_keys == n_inner or (are_objects and is_turned != (n_keys < n_inner)):
        raise source.error(
            f"its {n_keys:,} keys may be labels, or the ids of rows. Pass --for "
            f"{source.path} --keys labels, or --for {source.path} --keys ids."
        )
    are_labels = n_keys < n_inner
    source.note(
        f"its keys were taken for {'labels' if are_labels else 'ids'}, as the longer "
        "side is usually the rows (see --keys)"
    )
    return are_labels


def _record(source: Source, key: Any, row: Any) -> dict[str, Any]:
    has_fields = isinstance(row, Mapping) and any(
        isinstance(cell, LISTS)
        or (isinstance(cell, dict) and str(name).lower() in _ROLES)
        for name, cell in row.items()
    )
    fields = dict(row) if has_fields else {_packed_name(source): row}
    parts = key if isinstance(key, tuple) else [key]
    source.index = [f"level_{i}" for i in range(len(parts))] if parts[1:] else ["id"]
    return fields | dict(zip(source.index, parts, strict=True))


def _packed_name(source: Source) -> str:
    return "scores" if source.holds_scores else "labels"


def _frame(source: Source, rows: list[Any], places: Iterable[int]) -> pd.DataFrame:
    key = _packed_name(source)
    records = [row if isinstance(row, dict) else {key: row} for row in rows]
    frame = as_frame(source, records, list(places))
    if source.means_unknown(ABSENT):
        flat = {k for r in records for k, v in r.items() if isinstance(v, int | float)}
        for name in flat:
            frame.loc[[name not in row for row in records], name] = ABSENT
    return frame
