"""Which columns could name a table's rows."""

import numpy as np
import pandas as pd

from ..._core.names import name_some
from .cells import parse_numbers
from .columns import (
    SAMPLED_ROWS,
    are_filled,
    are_fractions,
    are_known_ids,
    are_numbers,
)
from .source import FILE_NAMES, ID_NAMES, Source


def find_ids(
    source: Source,
    frame: pd.DataFrame,
    words: list[str],
    numbers: list[str],
    *,
    is_packed: bool,
) -> tuple[tuple[str, ...], bool]:
    """Return the columns that could be ids, from the likeliest, and whether one is."""
    given = source.options.id_column
    if given is not None:
        if given not in frame and "" not in frame:
            columns = name_some(list(frame))
            raise source.error(f"there is no id column {given!r}, only {columns}.")
        return (given if given in frame else "",), True

    texts = [name for name in words if are_filled(frame[name])]
    distinct = [name for name in texts if frame[name].is_unique]
    is_counted = "" in frame and are_numbers(frame[""])
    found = [name] if (name := named_ids(source, frame)) else []
    if "" in frame and not is_counted:
        found.append("")
    found += [n for n in [*texts, *numbers] if are_known_ids(source, frame[n])]
    found += [n for n in [*texts, *numbers] if n.lower() in FILE_NAMES]
    if is_counted:
        # Row numbers come unasked, so a join prefers a column that both files have.
        found += [""] if is_packed else [*numbers, ""]
    found += numbers
    # The first column is the usual place, so a gap or a repeat there is a fault.
    leading = texts if frame.shape[1] == 1 else [] if is_packed else words
    found += [name for name in leading[:1] if name == frame.columns[0]]
    found += distinct + [n for n in texts if is_packed and n.lower().endswith("id")]
    return tuple(dict.fromkeys(found)), bool(found)


def other_columns(
    source: Source, frame: pd.DataFrame, *, is_packed: bool
) -> tuple[list[str], list[str]]:
    """Return the columns that cannot be a label's: of words, and of serial numbers."""
    words, numbers = [], []
    sample, known = frame.iloc[:SAMPLED_ROWS], source.known_names
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    values = np.empty(sample.shape)
    is_typed = np.isin(kinds, list("biuf"))
    values[:, is_typed] = sample.iloc[:, is_typed].to_numpy(dtype=np.float64)
    cells = sample.iloc[:, ~is_typed].to_numpy(dtype=object)
    values[:, ~is_typed] = parse_numbers(cells.ravel()).reshape(cells.shape)
    for name in frame.columns[np.isinf(values).any(axis=0)]:
        found = parse_numbers([c for c in frame[name] if not source.means_unknown(c)])
        if (
            name
            and name not in known
            and np.isinf(found).any()
            and (is_packed or not np.isfinite(found).any())
        ):
            words.append(name)

    is_whole = (np.isfinite(values) & (values == values.round())).all(axis=0)
    highest = np.where(np.isfinite(values), np.abs(values), 0).max(axis=0, initial=0)
    is_large = is_whole & (highest > 1) & (frame.columns != "")
    has_fractions = (np.isfinite(values) & (values != values.round())).any()
    for place in np.flatnonzero(is_large)[:30]:
        name, column = frame.columns[place], values[:, place]
        if name in known:
            continue
        n_distinct = sample[name].nunique()
        others = frame.columns.drop([name, ""], errors="ignore")
        counts_rows = (
            len(column) > 3 and np.ptp(column) + 1 == len(column) == n_distinct
        )
        # Among whole scores, such as votes, an id must give itself away.
        stands_out = (
            not source.holds_scores
            or counts_rows
            or (
                has_fractions
                and is_large.sum() <= 3
                and highest[place] > highest[~is_large].max(initial=0)
            )
        )
        if (known and known.issuperset(others)) or (
            stands_out and 2 * n_distinct > len(column)
        ):
            numbers.append(name)
        elif (
            source.holds_scores
            and stands_out
            and not is_packed
            and highest[place] > 100
        ):
            raise source.error(
                "these whole numbers are unlike the other scores. Pass --id-column, "
                "--group-column or --ignore-column for it, or --label-names if it is "
                "a label.",
                column=name,
            )
    return words, numbers


def named_ids(source: Source, frame: pd.DataFrame) -> str | None:
    """Find ids by name, but not a label called "id", such as Indonesian."""
    if source.options.id_column in frame:
        return source.options.id_column
    for name in frame:
        if name.lower() in ID_NAMES and name not in source.known_names:
            cells = frame[name]
            is_flag = (
                min(frame.shape) > 2 and np.isin(parse_numbers(cells), (0, 1)).all()
            )
            is_flag &= source.options.layout != "long"
            if not (are_numbers(cells) and (is_flag or are_fractions(cells))):
                return name
    return None
