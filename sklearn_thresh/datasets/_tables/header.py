"""Where a table starts in a text file, and whether it has a header."""

import math
import statistics
from itertools import takewhile

from .._files import excerpt
from .cells import parse_number
from .source import Source, clean_name
from .words import ID_NAMES, TAG_NAMES

Record = tuple[int, list[str]]


def find_header(source: Source, records: list[Record]) -> Record:
    """Return the line at which the table starts, and the names of its columns."""
    header, (number, cells) = source.options.header, records[0]
    if header in ("auto", "none") and (triple := _first_triple(source, records)):
        (number, cells), header = triple, "none"
    elif header == "auto":
        number, cells = _skip_titles(source, records)
        if _is_row(source, [each for line, each in records if line >= number]):
            header = "none"
        else:
            _check_header(source, number, cells)
    if number != records[0][0]:
        source.note(f"{'first row' if header == 'none' else 'header'} on line {number}")
    if header != "none":
        return number, [clean_name(cell) for cell in trimmed(cells)]
    source.form.has_header = False
    source.note("no header")
    width = max(len(trimmed(each)) for _, each in records if len(each) == len(cells))
    return number, [str(i) for i in range(width or 1)]


def _first_triple(source: Source, records: list[Record]) -> Record | None:
    """Find lines of an id, a label and a score, which no header comes before."""

    def is_triple(cells: list[str]) -> bool:
        return (
            len(trimmed(cells)) == 3 and is_value(cells[2]) and not cells[2].isalpha()
        )

    records = records[: -1 if trimmed(records[-1][1]) == ["END"] else None]
    above = list(takewhile(lambda record: not is_triple(record[1]), records))
    rows = [cells for _, cells in records[len(above) :]]
    if not (source.holds_scores and rows and all(map(is_triple, rows))):
        return None
    seen = {cell for cells in rows for cell in cells[:2]}
    while above and above[-1][1][1:] and not seen.isdisjoint(above[-1][1][:2]):
        # It is a row whose score is faulty, and must be reported as that.
        above.pop()
    last = trimmed(above[-1][1]) if above else []
    if names_a_role(source, last) or (len(last) == 3 and last[0] != "KEYWORDS"):
        return None
    ids, labels, _ = zip(*(cells[:3] for cells in rows), strict=True)
    are_names = not any(map(is_value, labels))
    are_indices = all(cell.strip().isdigit() for cell in labels) and len(
        set(ids)
    ) < len(ids)
    is_numbering = rows[0][:3] == ["0", "1", "2"] or (
        all(map(is_value, ids)) and not any("." in r[2] for r in rows)
    )
    return (
        records[len(above)] if are_names or (are_indices and not is_numbering) else None
    )


def _is_row(source: Source, rows: list[list[str]]) -> bool:
    """Tell a first line with a cell that is like the ids or labels below it."""
    first = [clean_name(cell) for cell in rows[0]]
    if source.holds_scores or names_a_role(source, first):
        return False
    if sum(cell in source.known.names for cell in first) > 1:
        return False
    for place, cell in enumerate(first):
        column = [clean_name(row[place]) for row in rows if place < len(row)]
        if not cell or all(map(is_flag, column[1:])):
            continue
        known = source.known.names if cell in source.known.names else source.known.ids
        is_known = cell in known and 2 * len(known.intersection(column)) > len(
            set(column)
        )
        if is_known or cell in column[1:]:
            return True
    return False


def uneven_from(source: Source, records: list[Record]) -> int | None:
    """Return the first line of a file whose lines list any number of tags."""
    (start, first), rows = records[0], [cells for _, cells in records]
    has_header = source.options.header != "none" and (
        source.options.header != "auto" or names_a_role(source, first)
    )
    source.form.header = first if has_header else ()
    if source.options.layout == "lines" and not source.holds_scores:
        return start + has_header
    if source.holds_scores or source.options.layout != "auto":
        return None
    if has_header:
        is_uneven = len(first) == 2 and first[1].strip().lower() in (
            *TAG_NAMES,
            "codes",
        )
        is_uneven &= any(len(cells) == 1 or len(trimmed(cells)) > 2 for cells in rows)
    else:
        # Titles and short rows make a table uneven too, but it holds 0 and 1.
        starts_bare = clean_name(first[0]) in source.known.ids
        is_uneven = len(set(map(len, rows[not starts_bare :]))) > 1 or (
            len(rows) > 1 and len(rows[1]) > len(first) > 1
        )
        is_uneven &= not any(names_a_role(source, cells) for cells in rows)
        are_flags = any(c.strip() and is_flag(c) for cells in rows for c in cells[1:])
        # Label numbers differ on a line, and no header stands above their first id.
        are_numbers = starts_bare and all(
            len(set(trimmed(cells)[1:])) == len(trimmed(cells)[1:]) for cells in rows
        )
        is_uneven &= are_numbers or not are_flags
    return start + has_header if is_uneven else None


def _skip_titles(source: Source, records: list[Record]) -> Record:
    """Return the first record that names a role, or else is as full as the rows."""
    usual = statistics.median_high(n_filled(cells) for _, cells in records)
    least = min(2, max(len(cells) for _, cells in records))
    wide = [record for record in records if len(trimmed(record[1])) >= least]
    for record in wide:
        if any(map(is_value, record[1][1:])) and n_filled(record[1]) >= usual:
            break
        if names_a_role(source, record[1]):
            return record
    # The columns of an index have no names.
    full = (
        (number, cells)
        for number, cells in wide
        if n_filled(cells)
        + len(list(takewhile(str.isspace, (f"{c} " for c in cells[:3]))))
        >= usual
    )
    return next(full, records[0])


def _check_header(source: Source, number: int, cells: list[str]) -> None:
    filled = [cell.strip() for cell in cells if cell.strip()]
    numbers = [cell for cell in filled if is_value(cell) and not cell.isalpha()]
    flags = [cell for cell in filled if cell.lower() in ("true", "false")]
    # pandas numbers the columns that have no names.
    is_numbering = filled == [str(i) for i in range(len(filled))]
    if (is_numbering and filled != ["0"]) or names_a_role(source, cells):
        return
    if len(numbers) + len(flags) >= max(len(filled) - 1, 1):
        raise source.error(
            f"expected the columns' names; got {excerpt(', '.join(filled))}. Pass "
            f"--header {number} if these are names, or else --header none.",
            number,
        )


def is_flag(cell: str) -> bool:
    return not cell.strip() or parse_number(cell) in (0, 1)


def names_a_role(source: Source, cells: list[str]) -> bool:
    options = source.options
    given = *options.id_column, options.tags_column, options.score_column
    return any(
        name in given or name.lower() in ID_NAMES or name.lower() in TAG_NAMES
        for name in map(clean_name, cells)
    )


def is_value(cell: str) -> bool:
    return math.isfinite(parse_number(cell))


def n_filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
