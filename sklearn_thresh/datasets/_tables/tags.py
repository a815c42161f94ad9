"""Cells of text that list a row's labels."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from .._files import excerpt
from .._form import SEPARATORS
from .._spreadsheet import csv_rows
from .columns import LISTS, is_blank, text_codes
from .nesting import parse_container
from .source import Source, clean_name

_INDICES = re.compile(r"\d{1,8}(?:[ ,;|]+\d{1,8})*")
_BRACKETS = "[]", "{}", "()"


def split_tags(source: Source, cells: pd.Series, *, ids_repeat: bool) -> pd.Series:
    """Return the tags in cells such as "a;b", as the items of lists."""
    source.used.add("tag_separator")
    codes, distinct = text_codes(cells)
    texts = [t if t in source.known.names else _unwrapped(t) for t in distinct]
    separator = _find_separator(source, texts, ids_repeat)
    source.form.tag_separator = source.form.tag_separator or separator
    lists: list[Any] = [_split(source, text, separator) for text in texts]
    if "[]" in texts:
        lists = [
            tags if text else [None] for text, tags in zip(texts, lists, strict=True)
        ]
    if ids_repeat and lists == [[text] for text in distinct]:
        return cells.astype(object).fillna("") if cells.hasnans else cells
    lengths = np.array(list(map(len, lists)))
    tags = np.array([tag for each in lists for tag in each], dtype=object)
    sizes, starts = lengths[codes], (np.cumsum(lengths) - lengths)[codes]
    offsets = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    items = tags[np.repeat(starts, sizes) + offsets]
    if not ids_repeat:
        # A null is no tag of "", as a blank cell of text is.
        items[np.repeat(cells.isna().to_numpy(), sizes)] = None
    return pd.Series(items, cells.index.repeat(sizes), dtype=object)


def with_joined_tags(source: Source, frame: pd.DataFrame) -> pd.DataFrame:
    """Make one list of the columns that ``--tags-column first,second`` names."""
    name = source.options.tags_column or ""
    parts = name.split(",")
    if len(parts) < 2 or name in frame or not set(parts) <= set(frame):
        return frame
    source.meet(parts, used=True)
    tags = pd.concat([split_tags(source, frame[n], ids_repeat=False) for n in parts])
    lists = tags.dropna().groupby(level=0).agg(list).to_dict()
    return frame.drop(columns=parts).assign(
        **{name: [lists.get(i, []) for i in frame.index]}
    )


def _find_separator(
    source: Source, texts: Collection[str], ids_repeat: bool
) -> str | None:
    """Return what parts a column's tags; None if each cell seems to be one tag."""
    if source.options.tag_separator:
        return source.options.tag_separator
    if source.options.layout == "long" or any(text[:2] == '["' for text in texts):
        return None
    known = source.known.names
    unknown = [t for t in texts if t not in known and t[:1] + t[-1:] not in _BRACKETS]
    # A space may be part of a name, and so may a comma where a line has one tag. They
    # count only between words that are tags.
    tags = known if ids_repeat else known.union(texts)
    for separator in SEPARATORS + " ":
        parted = (t.split(separator) for t in unknown if separator in t)
        is_weak = separator == " " or (separator == "," and ids_repeat)
        if any(
            not is_weak or all(w.strip() in tags or w.isdigit() for w in words if w)
            for words in parted
        ):
            if separator == " ":
                source.note("tags parted by spaces")
            return separator
    return None


def _split(source: Source, text: str, separator: str | None) -> list[Any]:
    if text in source.known.names or source.means_unknown(text):
        return [text]
    if isinstance(parsed := parse_container(text), LISTS):
        source.form.tag_separator = source.form.tag_separator or "["
        return list(parsed)
    if separator in (";", "|", ",") and '"' in text:
        return next(csv_rows([text.replace("\n", " ")], separator))
    return [text] if separator is None else text.split(separator)


def _unwrapped(cell: Any) -> Any:
    """Spell a list, or Label Studio's ``{"choices": [...]}``, as JSON."""
    is_object = isinstance(cell, str) and cell.lstrip()[:2] in ('{"', "{'")
    found = parse_container(cell.strip()) if is_object else cell
    if isinstance(found, dict) and len(found) == 1:
        (found,) = found.values()
    if not isinstance(found, LISTS):
        return cell
    return json.dumps([str(tag) for tag in found])


def names_known_labels(source: Source, cells: Iterable[Any]) -> bool:
    """Tell whether most cells list nothing but labels of the other file, or indices."""
    verdicts, known = [], {name.casefold() for name in source.known.names}
    for cell in islice((cell for cell in cells if not is_blank(cell)), 200):
        text = clean_name(_unwrapped(cell))
        if text == "[]":
            continue
        if not source.form.has_header and _INDICES.fullmatch(text):
            highest = max(map(int, re.findall(r"\d+", text)))
            verdicts.append(highest < source.known.width)
            continue
        parsed = parse_container(text)
        splits = [text], text.split(), re.split("[;|,]", text), parsed
        verdicts.append(
            any(
                all(str(tag).strip(' "').casefold() in known for tag in tags)
                for tags in splits
                if isinstance(tags, LISTS)
            )
        )
    return 2 * sum(verdicts) > len(verdicts)


def refuse_unsplit(source: Source, names: Sequence[str], others: Sequence[str]) -> None:
    """Refuse cells that were taken whole, but look like a few tags in many unions."""
    is_split = source.form.tag_separator or source.form.layout == "long"
    if is_split or source.options.label_names or "tag_separator" not in source.used:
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
