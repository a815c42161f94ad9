"""Cells of text that list a row's labels."""

import csv
import json
import re
from collections.abc import Iterable
from typing import Any

from .source import Source, clean_name

SEPARATORS = ";|,\n"
_QUOTED_TAG = re.compile(r"'([^']*)'|\"([^\"]*)\"")


def find_separator(source: Source, cells: Iterable[Any]) -> str | None:
    """Return what parts a column's tags; None if each cell seems to be one tag."""
    if source.options.tag_separator:
        return source.options.tag_separator
    known = source.known_names
    texts = {clean_name(cell) for cell in cells if isinstance(cell, str)}
    unknown = [text for text in texts - known if not _is_list(text)]
    for separator in SEPARATORS:
        if any(separator in text for text in unknown):
            return separator
    # A space may be part of a name, so it counts only between words that are tags.
    tags = known | texts
    for words in map(str.split, unknown):
        if len(words) > 1 and all(word in tags or word.isdigit() for word in words):
            source.note("tags parted by spaces")
            return " "
    return None


def split_tags(source: Source, cell: str, separator: str | None) -> list[str]:
    """Split text such as "a;b" or "['a', 'b']"."""
    text = clean_name(cell)
    if text in source.known_names:
        return [text]
    if _is_list(text):
        try:
            return [str(tag) for tag in json.loads(text)]
        except (ValueError, RecursionError):
            if quoted := _QUOTED_TAG.findall(text):
                return [single or double for single, double in quoted]
            return re.split("," if "," in text else r"\s", text[1:-1])
    if separator is None:
        return [text]
    if separator in (";", "|", ",") and '"' in text:
        line = text.replace("\n", " ")
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return text.split(separator)


def _is_list(text: str) -> bool:
    return text[:1] + text[-1:] in ("[]", "{}", "()")
