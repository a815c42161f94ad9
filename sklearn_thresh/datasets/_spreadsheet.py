"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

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
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        [escape(cell) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    return text.getvalue().encode()
