"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from ._files import MAX_LINE_LENGTH

# Apostrophes that are there already get one more, so that escaping can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])(?!\d+(?:\.\d+)?$)|'*\s*[=@]")


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    """Undo `escape`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def csv_bytes(rows: Iterable[Iterable[Any]], separator: str = ",") -> bytes:
    """Return rows as UTF-8 CSV, with their strings escaped."""
    lines: list[str] = []
    # The writer quotes a carriage return only if its own lines end in one.
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator)
    writer.writerows(
        [escape(cell) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    return "".join(f"{line[:-2]}\n" for line in lines).encode()


def csv_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Split lines into cells, which may be as long as a line."""
    # The limit is the process's own, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    texts = (f"{line}\n" for line in lines)
    return csv.reader(texts, delimiter=separator, skipinitialspace=True)
