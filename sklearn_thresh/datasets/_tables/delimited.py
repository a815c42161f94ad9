"""CSV and TSV as spreadsheets and people save them.

pandas parses the cells. The rows are found here, since pandas pads a short row in
silence and cannot say on which line of the file a row stood.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from typing import Any

import numpy as np
import pandas as pd

from .._files import MAX_LINE_LENGTH, Line, excerpt, in_blocks
from .._spreadsheet import csv_rows
from .header import (
    Record,
    find_header,
    is_flag,
    is_value,
    n_filled,
    names_a_role,
    trimmed,
    uneven_from,
)
from .source import Source, clean_name
from .words import TAG_NAMES

_SEPARATORS = "\t;,|"
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _WIDE = 40, 200_000, 500
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
_OPENING_QUOTE = re.compile(r'(?:^|[\t;,|]) *"')
_DECIMAL = re.compile(r"[+-]?\d*[.,]\d+(?:[eE][+-]?\d+)?")
# Stands for the separator of a file that has one column.
_NO_SEPARATOR = "\x1f"


def read_delimited(source: Source, lines: Iterator[Line]) -> Iterator[pd.DataFrame]:
    """Yield blocks of rows, indexed by line number."""
    source.used.add("header")
    first = source.options.header if isinstance(source.options.header, int) else 1
    start = dropwhile(lambda line: line[0] < first or not line[1].strip(), lines)
    sample, lines = peek(start)
    separator = _find_separator(source, sample)
    records = [r for r in _sample_records(sample, separator) if n_filled(r[1])]
    if not records:
        raise source.error("the file has no rows that can be read.")
    source.form.separator = "," if separator == _NO_SEPARATOR else separator
    if (start_line := uneven_from(source, records)) is not None:
        lines = (line for line in lines if line[0] >= start_line)
        yield from _uneven_frames(source, lines, separator, records)
        return
    number, names = find_header(source, records)
    lines = dropwhile(lambda line: line[0] < number, lines)
    if source.form.has_header:
        source.form.header = _split(source, next(lines), lines, separator)
        if paired := _with_classes(names, [c for n, c in records if n > number]):
            names, n_more = paired
            lines, records = islice(lines, n_more, None), records[1 + n_more :]
    elif len(names) >= 3:
        lines = (line for line in lines if line[1].strip() != "END")
    below = [
        cells for line, cells in records if line >= number + source.form.has_header
    ]
    as_text = sorted(set(_text_columns(source, names, below)))
    for block in in_blocks(_rows(source, lines, separator, names)):
        frame = _parse([text for _, text in block], separator, len(names), as_text)
        first, last = block[0][0], block[-1][0]
        # A range takes no memory.
        is_even = last - first + 1 == len(block)
        frame.index = range(first, last + 1) if is_even else [n for n, _ in block]
        frame.columns = names
        yield frame


def _with_classes(
    names: list[str], below: list[list[str]]
) -> tuple[list[str], int] | None:
    """Join the two headers that pandas writes for columns (label, 0), (label, 1)."""
    if (
        len(below) < 2
        or below[0][1:] != ["0", "1"] * (len(names) // 2)
        or names[1::2] != names[2::2]
        or len(names) < 3
    ):
        return None
    has_index = n_filled(below[1]) == 1
    pairs = [str(pair) for pair in zip(names[1:], below[0][1:], strict=True)]
    return [below[1][0] if has_index else "", *pairs], 1 + has_index


def _parse(
    lines: list[str], separator: str, width: int, as_text: list[int]
) -> pd.DataFrame:
    """Parse whole rows into columns that are numbered."""

    if width > max(len(lines), _WIDE):
        with suppress(ValueError):
            return _parse_wide(lines, separator, width, as_text)
    return pd.read_csv(
        io.StringIO("\n".join(lines) + "\n"),
        sep=separator,
        names=range(width),
        index_col=False,
        dtype=dict.fromkeys(as_text, object),
        keep_default_na=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
    )


def _parse_wide(
    lines: list[str], separator: str, width: int, as_text: list[int]
) -> pd.DataFrame:
    # pandas takes as long to set up a column as to parse hundreds of cells.
    numeric = np.delete(np.arange(width), as_text)
    settings: Any = {
        "delimiter": separator,
        "quotechar": '"',
        "comments": None,
        "ndmin": 2,
    }
    values = np.loadtxt(lines, usecols=numeric.tolist(), **settings)
    frame = pd.DataFrame(values, columns=numeric)
    for place, cells in zip(
        as_text, np.loadtxt(lines, object, usecols=as_text, **settings).T, strict=True
    ):
        frame.insert(place, place, pd.Series(cells, dtype=object))
    return frame


def peek(lines: Iterator[Line]) -> tuple[list[Line], Iterator[Line]]:
    """Return the first few records, with the lines of a quoted cell joined; and all."""
    read: list[Line] = []
    records: list[list[Line]] = []
    length, is_open = 0, False
    for line in lines:
        read.append(line)
        records[-1].append(line) if is_open else records.append([line])
        if line[1].count('"') % 2:
            is_open = not is_open and _OPENING_QUOTE.search(line[1]) is not None
        length += len(line[1]) + 1
        is_enough = len(records) >= _SAMPLE_LINES or (
            length > _SAMPLE_CHARACTERS
            and len(records) >= 4
            and len(records[-4][0][1]) > 1000
        )
        if length > MAX_LINE_LENGTH if is_open else is_enough:
            break
    sample = [(each[0][0], "\n".join(text for _, text in each)) for each in records]
    return sample, chain(read, lines)


def _sample_records(sample: list[Line], separator: str) -> list[Record]:
    records, lines = [], iter(sample)
    try:
        for number, text in lines:
            texts = chain([text], (more for _, more in lines))
            if text.strip():
                records.append((number, next(csv_rows(texts, separator))))
    except csv.Error:
        pass
    return records


def _find_separator(source: Source, sample: list[Line]) -> str:
    if not sample:
        raise source.error("the file is empty.")
    if declared := _DECLARED_SEPARATOR.fullmatch(sample[0][1].strip(" ")):
        del sample[0]
        return declared[1]

    def agreement(separator: str) -> float:
        """Return the share of records that it splits into the same number of cells."""
        widths = [len(cells) for _, cells in _sample_records(sample, separator)]
        most = max(Counter(w for w in widths if w > 1).values(), default=0)
        return most / max(len(widths), 1)

    best = max(_SEPARATORS, key=agreement)
    if _is_column_of_tags(source, sample, best):
        return _NO_SEPARATOR
    if agreement(best):
        return best
    is_spaced = agreement(" ") > 0.5 or source.options.layout == "lines"
    is_spaced |= all(
        t.split()[0] in source.known.ids for _, t in sample if t.strip()
    ) and any(" " in t for _, t in sample)
    return " " if is_spaced else _NO_SEPARATOR


def _is_column_of_tags(source: Source, sample: list[Line], separator: str) -> bool:
    """Tell "tags" above cells like "a;b" from the title "Labels" above a table."""
    title = clean_name(sample[0][1].strip().strip('"'))
    if title.lower() not in TAG_NAMES and title != source.options.tags_column:
        return False
    below = [cells for _, cells in _sample_records(sample[1:], separator)]
    if not below or len(below[0]) == 1:
        return True
    is_header = not any(map(is_value, below[0]))
    has_values = any(is_value(cell) for cells in below for cell in cells)
    return not (names_a_role(source, below[0]) or (is_header and has_values))


def _uneven_frames(
    source: Source, lines: Iterator[Line], separator: str, sample: list[Record]
) -> Iterator[pd.DataFrame]:
    """Yield rows of an id and its tags, or of tags alone if the first is one."""
    header = list(map(clean_name, source.form.header))
    rows = [list(map(clean_name, cells)) for _, cells in sample[bool(header) :]]
    tags = source.known.names.union(*(cells[1:] for cells in rows))
    has_ids = bool(header) or tags.isdisjoint(cells[0] for cells in rows)
    source.form.layout, source.form.has_header = "lines", bool(header)
    source.note("a line is an id and its tags" if has_ids else "a line is a row's tags")
    for block in in_blocks(line for line in lines if line[1].strip() or not has_ids):
        split = [_split(source, line, iter(()), separator) for line in block]
        columns: dict[str, list] = (
            {"id": [cells[0] for cells in split]} if has_ids else {}
        )
        # Label numbers may be parted by spaces, after the separator of the id.
        columns["tags"] = [
            [
                tag
                for c in cells[has_ids:]
                for tag in (c.split() if c.replace(" ", "").isdigit() else [c])
            ]
            for cells in split
        ]
        if has_ids and all(len(cells) <= 2 for cells in split):
            columns["tags"] = ["".join(cells[1:]) for cells in split]
        yield pd.DataFrame(columns, index=[number for number, _ in block], dtype=object)


def _rows(
    source: Source, lines: Iterator[Line], separator: str, names: list[str]
) -> Iterator[Line]:
    """Yield each row that is not blank, with exactly one cell for each name."""
    width, allow_blank = len(names), source.options.allow_blank
    # Where blank cells mean something, a row of them is a row, unless it lacks its id.
    keep_blank = width == 1 or (allow_blank and not names_a_role(source, names))
    padding, n_gaps = f" \xa0\t{separator}", -1 if separator == " " else width - 1
    for line in lines:
        number, text = line
        if '"' not in text and text.count(separator) == n_gaps and text.lstrip(padding):
            yield line
            continue
        if not text.strip(" \xa0"):
            continue
        cells = _split(source, (number, text), lines, separator)
        extent = len(trimmed(cells))
        if extent == 0 and not (keep_blank and len(cells) >= width):
            continue
        if extent > width or (len(cells) < width and not allow_blank):
            count = extent if extent > width else len(cells)
            raise source.error(
                f"expected {width} cells, as in the header; got {count}: "
                f"{excerpt(text)}.",
                number,
            )
        quoted = (cell.replace('"', '""') for cell in (cells + [""] * width)[:width])
        yield number, separator.join(f'"{cell}"' for cell in quoted)


def _split(source: Source, line: Line, rest: Iterator[Line], sep: str) -> list[str]:
    """Split a line into cells; one in quotes may go on into the next lines."""

    def texts() -> Iterator[str]:
        yield line[1]
        yield from (text for _, text in rest)
        raise csv.Error

    try:
        return next(csv_rows(texts(), sep))
    except csv.Error:
        problem = "a quote is not closed, or a cell is too long."
        raise source.error(problem, line[0]) from None


def _text_columns(source: Source, names: list[str], rows: list[list[str]]) -> list[int]:
    """Return the columns that may hold ids or tags, in which 007 is not 7."""
    first = next(i for i, name in enumerate(names) if name)
    rows = [cells for cells in rows if len(cells) >= len(names)]
    # Decimals settle a column at its first cell, which keeps wide tables quick.
    suspects = [
        i
        for i, cell in enumerate(rows[0][: len(names)] if rows else ())
        if not _DECIMAL.fullmatch(cell)
    ]
    odd = [i for i in suspects if not all(is_flag(cells[i]) for cells in rows)]
    given = source.options.group_column, source.options.segment_column
    named = (i for i, n in enumerate(names) if n in given or names_a_role(source, [n]))
    is_narrow = len(names) <= 3 and not source.holds_scores
    return [
        *range(len(names) if is_narrow else first + 1),
        *named,
        *(odd if len(odd) <= 30 else odd[:5] + odd[-5:]),
    ]
