"""Cells of text that list a row's labels."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from .._files import excerpt
from .._form import SEPARATORS
from .source import Source, clean_name

_INDICES = re.compile(r"\d{1,8}(?:[ ,;|]+\d{1,8})*")
_QUOTED_TAG = re.compile(r"'([^']*)'|\"([^\"]*)\"")


def find_separator(source: Source, cells: Iterable[Any]) -> str | None:
    """Return what parts a column's tags; None if each cell seems to be one tag."""
    if source.options.tag_separator:
        return source.options.tag_separator
    known = source.known_names
    texts = {clean_name(cell) for cell in cells if isinstance(cell, str)}
    if any(isinstance(without_wrapping(text), list) for text in texts):
        return None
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
        source.form.tag_separator = source.form.tag_separator or "["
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


def without_wrapping(cell: Any) -> Any:
    """Return the tags in Label Studio's ``{"choices": [...]}``, or else the cell."""
    found = cell
    if isinstance(cell, str) and cell.lstrip().startswith('{"'):
        with suppress(ValueError, RecursionError):
            found = json.loads(cell)
    if isinstance(found, dict) and len(found) == 1:
        (tags,) = found.values()
        return list(tags) if isinstance(tags, list | np.ndarray) else found
    return found


def names_known_labels(source: Source, cells: Iterable[Any]) -> bool:
    """Tell whether most cells list nothing but labels of the other file, or indices."""
    verdicts, known = [], {name.casefold() for name in source.known_names}
    for cell in map(without_wrapping, islice(cells, 200)):
        is_list = isinstance(cell, list | tuple | set | dict | np.ndarray)
        text = ";".join(map(clean_name, cell)) if is_list else clean_name(cell)
        if not text or text == "[]":
            continue
        if not source.form.has_header and _INDICES.fullmatch(text):
            verdicts.append(max(map(int, re.findall(r"\d+", text))) < source.n_known)
            continue
        splits = (
            [text],
            text.split(),
            re.split(r"[;|,]", re.sub(r"[][\"']", "", text)),
        )
        verdicts.append(
            any(all(t.strip().casefold() in known for t in s) for s in splits)
        )
    return 2 * sum(verdicts) > len(verdicts)


def refuse_unsplit(source: Source, names: Sequence[str], others: Sequence[str]) -> None:
    """Refuse cells that were taken whole, but look like a few tags in many unions."""
    if source.form.tag_separator or source.options.label_names:
        return
    every = {*names, *others}
    for mark in sorted(
        {c for name in names for c in name if not c.isalnum()} - set("_-.")
    ):
        parts = [name.split(mark) for name in sorted(every)]
        words = {word for each in parts for word in each}
        is_mixed = any(
            len(each) > 1 and sorted(each) in map(sorted, parts[:i])
            for i, each in enumerate(parts[:200])
        )
        if (len(words) <= len(every) and len(set(map(len, parts))) > 1) or is_mixed:
            example = next(name for name in names if mark in name)
            raise source.error(
                f"{excerpt(example)} may be one tag or several. Pass --tag-separator "
                f"{mark!r} to split it, or --tag-separator ';' to keep it whole."
            )


def _is_list(text: str) -> bool:
    return text[:1] + text[-1:] in ("[]", "{}", "()")
