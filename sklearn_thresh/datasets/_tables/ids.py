"""Which columns name a table's rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..._core.names import name_some
from .._form import KEY_JOINT
from .cells import parse_numbers
from .columns import (
    SAMPLED_ROWS,
    are_filled,
    are_fractions,
    are_known_ids,
    are_numbers,
    as_numbers,
    determines,
    fractional,
    is_unique,
    n_distinct,
    text_codes,
)
from .source import Source
from .words import (
    A_LABEL,
    A_TIME,
    AN_ID,
    END,
    FILE_NAMES,
    ID_NAMES,
    START,
    leaf,
    mentions,
)

_A_PART = f"{AN_ID}|{A_TIME}"


def given_key(source: Source, frame: pd.DataFrame) -> list[str]:
    """Return the columns that the user named, which may be parted by commas."""
    given = source.options.id_column
    key = [n for each in given for n in ([each] if each in frame else each.split(","))]
    for name in key:
        if name not in frame and not (len(key) == 1 and "" in frame):
            columns = name_some(list(frame))
            raise source.error(f"there is no id column {name!r}, only {columns}.")
    source.used.update(["id_column"] if key else [])
    return [name if name in frame else "" for name in key]


def named_ids(source: Source, frame: pd.DataFrame) -> list[str]:
    """Find ids by name, but not a label called "id", such as Indonesian."""
    found = []
    for name in frame.columns.tolist():
        if leaf(name) in ID_NAMES and name not in source.known.names:
            cells = frame[name]
            is_flag = min(frame.shape) > 2 and source.options.layout != "long"
            is_flag = is_flag and all(str(cell) in ("0", "1") for cell in cells)
            if not (are_numbers(cells) and (is_flag or are_fractions(cells))):
                found.append(name)
    return sorted(found, key=lambda name: name.count("."))


def find_ids(
    source: Source, frame: pd.DataFrame, *, is_wide: bool, are_pairs: bool = False
) -> tuple[list[str], list[str]]:
    """Return the possible keys, from the likeliest, and the columns of no label."""
    span = find_span(source, frame)
    words, numbers, counts = _other_columns(source, frame.drop(columns=span), is_wide)
    texts = [name for name in words if are_filled(frame[name].iloc[:10_000])]
    found = named_ids(source, frame)
    if are_pairs:
        # A database numbers the pairs themselves, and calls that "id".
        ids = [name for name in frame if name in found or mentions(name, "id")]
        ids.sort(key=lambda name: name not in found)
        found[:0] = [
            n for n in ids if source.known.ids.issuperset(text_codes(frame[n])[1])
        ]
    is_counted = "" in frame and are_numbers(frame[""])
    found += [""] * ("" in frame and not is_counted)
    found += [n for n in [*texts, *numbers] if are_known_ids(source, frame[n])]
    found += [n for n in [*texts, *numbers] if leaf(n) in FILE_NAMES]
    found += [n for n in source.known.key[:1] if n and n in frame]
    # Row numbers come unasked, so a join prefers a column that both files have.
    found += [*(numbers if is_wide else ()), *[""] * is_counted, *numbers]
    # The first column is the usual place, so a gap or a repeat there is a fault.
    leading = texts if frame.shape[1] == 1 or span else words if is_wide else []
    found += [name for name in leading[:1] if name == frame.columns[0] or span]
    found += [name for name in texts if is_unique(frame, [name])]
    found += [n for n in texts if not is_wide and n.lower().endswith("id")]

    key = given_key(source, frame)
    if key:
        found = []
    elif not are_pairs:
        key = _spanning_key(source, frame, found, span, [*texts, *numbers, *counts])
    for name in counts if source.holds_scores and is_wide else ():
        if (
            name not in key
            and not are_fractions(frame[name])
            and parse_numbers(frame[name]).max() > 100
        ):
            raise source.error(
                "these whole numbers are unlike the other scores. Pass --id-column, "
                "--group-column or --ignore-column for it, or --label-names if it is "
                "a label.",
                column=name,
            )
    found = [KEY_JOINT.join(key)] * bool(key) + found
    others = [*key, *span, *words, *numbers, *(counts if source.holds_scores else ())]
    return list(dict.fromkeys(found)), others


def find_span(source: Source, frame: pd.DataFrame) -> list[str]:
    """Return the columns with the start and the end of a clip, if there are such."""
    names = [name for name in frame.columns.tolist() if name not in source.known.names]
    span = [next((n for n in names if mentions(n, w)), "") for w in (START, END)]
    if not all(span) or span[0] == span[1]:
        return []
    start, end = as_numbers(frame[span]).T
    is_text = np.isinf(start).all() and np.isinf(end).all()
    # Probabilities of two labels that are so called lie between 0 and 1.
    is_span = (start >= 0) & (start < end) & np.isfinite(end)
    is_time = (~is_span).sum() <= max(len(start) // 10, len(start) > 3)
    # Nor are labels of 0 and 1 a time.
    is_time &= not np.isin([start, end], (0, 1)).all() or is_span.all()
    is_time = is_time and (start[is_span].min() == 0 or end[is_span].max() >= 1)
    return span if is_text or is_time else []


def _spanning_key(
    source: Source,
    frame: pd.DataFrame,
    found: list[str],
    span: list[str],
    others: list[str],
) -> list[str]:
    """Return the columns that name a row together, where no single one does."""
    if source.known.key or len(source.index) > 1:
        return _agreed_key(source, frame, found[:1], span)
    if found and is_unique(frame, found[:1]):
        return [found[0], *span] if span and leaf(found[0]) in FILE_NAMES else []
    # Whole numbers that come before the first score may count the parts of a file.
    names, scores = frame.columns.tolist(), fractional(frame).columns
    before = names[: names.index(scores[0])] if len(scores) else []
    parts = {*others, *before, *(n for n in names[:5] if mentions(n, _A_PART))}
    key = [*(found[:1] or [name for name in names[:1] if name in others]), *span]
    for name in names if key else ():
        if name in ("", *key) or name not in parts or name in source.known.names:
            continue
        is_text = is_unique(frame, [name]) and not mentions(name, _A_PART)
        is_label = mentions(name, A_LABEL) and not mentions(name, "name")
        if not (is_text or is_label or _is_fixed(frame, key, name)):
            key.append(name)
    return key if len(key) > 1 and (span or is_unique(frame, key)) else []


def _agreed_key(
    source: Source, frame: pd.DataFrame, lead: list[str], span: list[str]
) -> list[str]:
    """Return the columns that make up the first file's key, or else a frame's index."""
    theirs = source.known.key
    if not theirs:
        return [name for name in source.index if name in frame]
    missing = [name for name in theirs[1:] if name not in frame]
    start, end = ([n for n in missing if mentions(n, w)][:1] for w in (START, END))
    renamed = dict(zip([*start, *end], span, strict=False)) if start and end else {}
    key = [theirs[0], *(renamed.get(name, name) for name in theirs[1:])]
    key[:1] = key[:1] if key[0] in frame else lead
    if len(key) == len(theirs) > 1 and all(name in frame for name in key):
        return key
    return list(source.index) if len(source.index) == len(theirs) > 1 else []


def key_of_lines(
    source: Source, frame: pd.DataFrame, lead: str, labels: pd.Series
) -> list[str]:
    """Return the key of a table that has a line for each row and label."""
    span, others = find_span(source, frame), [n for n in frame if n and n != lead]
    if source.known.key or len(set(source.index) & set(frame)) > 1:
        return _agreed_key(source, frame, [lead], span) or [lead]
    if not others:
        return [lead]
    theirs = source.glance().columns if source.glance else ()
    if span and all(any(mentions(n, w) for n in theirs) for w in (START, END)):
        return [lead, *span]
    key = [lead]
    if not theirs and span and is_grid([frame[n] for n in (lead, *span)], labels):
        return [lead, *span]
    for name in [name for name in others if name in theirs]:
        is_needed = n_distinct(*(frame[n] for n in key), labels) < len(frame)
        if is_needed and not determines(labels, frame[name]):
            key += [] if _is_fixed(frame, key, name) else [name]
    return key


def is_grid(key: Sequence[pd.Series], labels: pd.Series) -> bool:
    """Tell whether every row lists every label, once."""
    n_cells = n_distinct(*key) * n_distinct(labels)
    return n_distinct(labels) > 1 and n_cells == len(labels) == n_distinct(*key, labels)


def _is_fixed(frame: pd.DataFrame, key: list[str], name: str) -> bool:
    columns = [frame[each] for each in key]
    return n_distinct(*columns, frame[name]) == n_distinct(*columns)


def _other_columns(
    source: Source, frame: pd.DataFrame, is_wide: bool
) -> tuple[list[str], list[str], list[str]]:
    """Return what cannot be a label's column: words, serial numbers, other counts."""
    words, numbers, counts = [], [], []
    values, known = as_numbers(frame), source.known.names
    for name in frame.columns[np.isinf(values).any(axis=0)]:
        cells = frame[name].iloc[: None if is_wide else SAMPLED_ROWS]
        found = parse_numbers([c for c in cells if not source.means_unknown(c)])
        is_text = np.isinf(found).any() and not (is_wide and np.isfinite(found).any())
        if name and name not in known and is_text:
            words.append(name)

    is_whole = (np.isfinite(values) & (values == values.round())).all(axis=0)
    highest = np.where(np.isfinite(values), np.abs(values), 0).max(axis=0, initial=0)
    is_large = is_whole & (highest > 1) & (frame.columns != "")
    has_fractions = (np.isfinite(values) & (values != values.round())).any()
    rest = highest[~is_large & (frame.columns != "")].max(initial=0)
    has_all = bool(known) and known.issubset(frame.columns)
    for place in np.flatnonzero(is_large)[:30]:
        name, column = frame.columns[place], values[:, place]
        if name in known:
            continue
        n_values = frame[name].iloc[:SAMPLED_ROWS].nunique()
        counts_rows = len(column) > 3 and np.ptp(column) + 1 == len(column) == n_values
        # Among whole scores, such as votes, an id must give itself away.
        stands_out = not (source.holds_scores and is_wide) or counts_rows or has_all
        stands_out |= has_fractions and is_large.sum() <= 3 and highest[place] > rest
        is_last = known and known.issuperset(frame.columns.difference([name, ""]))
        if stands_out and (2 * n_values > len(column) or is_last):
            numbers.append(name)
        elif stands_out and (rest <= 1 or highest[place] > 100 or has_all):
            counts.append(name)
    # Nor is a duration beside probabilities a label.
    is_above = (np.isfinite(values) & (values > 1)).all(axis=0) & ~is_whole
    others = values[:, ~(is_above | is_large | np.isinf(values).all(axis=0))]
    if (
        len(values) > 2
        and others.shape[1] > 1
        and ((others >= 0) & (others <= 1)).all()
    ):
        counts += [name for name in frame.columns[is_above] if name not in known]
    return words, numbers, counts
