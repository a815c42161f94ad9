"""JSON, and Python's own lists and dicts, as frames."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from .._files import Line, excerpt, in_blocks
from .packed import CONTAINERS
from .source import ABSENT, ID_NAMES, SCORE_NAMES, TAG_NAMES, Source, clean_name

_BLOCK_ROWS = 2**14


def json_lines(source: Source, lines: Iterator[Line]) -> Iterator[pd.DataFrame]:
    """Yield blocks of a file that has a row on each line."""
    for block in in_blocks((line for line in lines if line[1].strip()), 2**21):
        rows = [_parse(source, text, number) for number, text in block]
        yield _frame(source, rows, [number for number, _ in block])


def json_document(source: Source, lines: Iterator[Line]) -> Iterator[pd.DataFrame]:
    """Yield blocks of a file that is one list or object."""
    yield from collection(source, _parse(source, "\n".join(t for _, t in lines), None))


def collection(source: Source, content: Any) -> Iterator[pd.DataFrame]:
    """Yield blocks of a list of rows, or of a mapping from ids to rows."""
    source.unit = "row"
    rows = _rows_of(source, content) if isinstance(content, Mapping) else list(content)
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        yield _frame(source, block, range(start + 1, start + len(block) + 1))


def _rows_of(source: Source, content: Mapping) -> list[Any]:
    if {"columns", "data"} <= content.keys() <= {"columns", "data", "index"}:
        frame = pd.DataFrame(**content, dtype=object)
        return frame.rename_axis("").reset_index().to_dict("records")
    names = set(map(clean_name, content))
    roles = {*ID_NAMES, *SCORE_NAMES, *TAG_NAMES}
    if source.options.keys != "ids" and (
        roles & set(map(str.lower, names))
        or (names and names <= source.known_names)
        or source.options.keys == "labels"
    ):
        # The keys are columns, as pandas writes them unless told otherwise.
        try:
            frame = pd.DataFrame(dict(content), dtype=object)
        except ValueError as error:
            raise source.error(f"its keys are columns, but: {error}.") from None
        return frame.rename_axis("").reset_index().to_dict("records")
    first = next(iter(content.values()), None)
    if (
        isinstance(first, Mapping)
        and len(first) > len(content)
        and source.options.keys is None
        and not source.known_ids & names
        and source.known_names.isdisjoint(first)
        and all(
            isinstance(v, Mapping) and v.keys() == first.keys()
            for v in content.values()
        )
    ):
        raise source.error(
            f"its {len(content)} keys may be labels or rows' ids. Pass --keys labels, "
            "or --keys ids."
        )

    def record(key: Any, row: Any) -> dict[str, Any]:
        has_fields = isinstance(row, Mapping) and any(
            isinstance(cell, CONTAINERS) and clean_name(name).lower() in roles
            for name, cell in row.items()
        )
        return (dict(row) if has_fields else {_packed_name(source): row}) | {"id": key}

    return [record(*item) for item in content.items()]


def _packed_name(source: Source) -> str:
    return "scores" if source.holds_scores else "labels"


def _frame(source: Source, rows: list[Any], places: Iterable[int]) -> pd.DataFrame:
    key, places = _packed_name(source), list(places)
    records = [row if isinstance(row, dict) else {key: row} for row in rows]
    if len(set().union(*records)) * len(records) > 2**25:
        problem = f'too many different keys. Put each row\'s labels in "{key}".'
        raise source.error(problem, places[0])
    if source.means_unknown(ABSENT):
        flat = (
            k for row in records for k, v in row.items() if isinstance(v, int | float)
        )
        absent = dict.fromkeys(flat, ABSENT)
        records = [row | {k: ABSENT for k in absent if k not in row} for row in records]
    return pd.DataFrame(records, index=places, dtype=object)


def _parse(source: Source, text: str, line: int | None) -> dict | list:
    place = line
    try:
        found = json.loads(text, object_pairs_hook=_distinct_keys)
    except (ValueError, RecursionError) as error:
        cause, place = (
            getattr(error, "msg", str(error)),
            line or getattr(error, "lineno", None),
        )
    else:
        if isinstance(found, dict | list):
            return found
        cause = "Expecting { or ["
    if line is None:
        raise source.error(f"this is not JSON ({cause}).", place)
    raise source.error(
        f"expected one JSON object on each line; got {excerpt(text)} ({cause}).", line
    )


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key occurs twice")
    return record
