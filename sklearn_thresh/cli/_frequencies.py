"""The labels' frequencies, which ``fit`` takes in place of true labels."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..datasets import csv_rows, excerpt, file_error, read_lines
from ..datasets._tables import clean_name
from ._data import read_json


def read_frequencies(text: str, names: Sequence[str] | None) -> Any:
    """Return a number, a list or a dict, from words or from the file that they name."""
    if os.path.isfile(text) or ("=" not in text and re.search(r"\.[a-zA-Z]+$", text)):
        found = read_json(text) if text.lower().endswith(".json") else _read_table(text)
    elif "=" in text:
        found = _by_label(text, [each.rpartition("=")[::2] for each in text.split(",")])
    else:
        shares = [_share(text, each) for each in text.split(",")]
        return shares if shares[1:] else shares[0]
    if not isinstance(found, dict):
        return found
    # Labels without names go by their numbers.
    keys = (
        int(k) if not names and k.isdecimal() else k for k in map(clean_name, found)
    )
    return dict(zip(keys, found.values(), strict=True))


def _read_table(path: str) -> dict[str, float]:
    lines = [line for _, line in read_lines(path, "utf-8-sig") if line.strip()]
    separator = next((s for s in "\t;" if lines and s in lines[0]), ",")
    rows = list(csv_rows(lines, separator))
    if not rows or any(len(cells) != 2 for cells in rows):
        raise file_error(path, "expected a label and its frequency on each line.")
    # pandas heads the values of a Series without a name "0".
    has_header = not rows[0][0] or not re.search(r"\d", rows[0][1])
    return _by_label(path, rows[has_header:])


def _by_label(place: str, pairs: Sequence[Sequence[str]]) -> dict[str, float]:
    found: dict[str, float] = {}
    for label, cell in pairs:
        if (name := clean_name(label)) in found:
            raise file_error(place, f"{excerpt(name)} occurs twice.")
        found[name] = _share(place, cell)
    return found


def _share(place: str, cell: str) -> float:
    with suppress(ValueError):
        number = cell.strip().replace(",", ".")
        return float(number[:-1]) / 100 if number.endswith("%") else float(number)
    raise file_error(place, f"{excerpt(cell)} is not a frequency, such as 0.05 or 5%.")
