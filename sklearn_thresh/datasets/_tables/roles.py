"""What each column of a table is for. The manual's page on files lists these rules."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._core.names import name_some
from .columns import (
    SAMPLED_ROWS,
    are_flags,
    are_fractions,
    are_known_ids,
    are_numbers,
    are_words,
    by_name,
    only,
)
from .ids import find_ids, named_ids, other_columns
from .packed import CONTAINERS
from .source import FILE_NAMES, ID_NAMES, SCORE_NAMES, TAG_NAMES, Source
from .tags import names_known_labels

# A table with more columns has one for each label.
_NARROW = 30


class Roles(NamedTuple):
    """Names of the special columns. Without `packed` or `labels`, the rest are labels.

    Attributes
    ----------
    ids : tuple of str
        The columns that could name the rows, the likeliest first.
    has_ids : bool
        Whether the first of them surely does. The others may be any text.
    packed : str or None
        The column whose cells each hold a row's tags or scores.
    keys : str or None
        A column of lists that name the items of those cells.
    labels, values : str or None
        In a long table, the columns with each line's label and its score.
    skipped : tuple of str
    """

    ids: tuple[str, ...] = ()
    has_ids: bool = False
    packed: str | None = None
    keys: str | None = None
    labels: str | None = None
    values: str | None = None
    skipped: tuple[str, ...] = ()


def find_roles(source: Source, frame: pd.DataFrame) -> Roles:
    """Settle the roles on a file's first rows."""
    for option in "tags_column", "score_column":
        given = getattr(source.options, option)
        if given and given not in frame and source.is_bound(option):
            raise source.error(
                f"there is no column {given!r}, only {name_some(list(frame))}."
            )
    roles = _as_long(source, frame) or _as_rows(source, frame)
    found = {
        "scores" if source.holds_scores else "tags": roles.packed,
        "one label a line": roles.labels,
        "values": roles.values,
    }
    for what, name in found.items():
        if name is not None:
            source.note(f"{what} in {name!r}")
    if roles.skipped:
        source.note(f"skipped {name_some(roles.skipped)}, which cannot be labels")
    return roles


def _as_long(source: Source, frame: pd.DataFrame) -> Roles | None:
    """Recognise a line for each pair of a row and a label, with its score."""
    options, columns = source.options, [name for name in frame if name]
    is_stated = options.layout == "long" or options.score_column in columns
    # Pairs of an id and a label, without a value, are read as a column of tags.
    may_be = source.holds_scores or options.score_column in columns
    may_be &= options.layout in ("auto", "long") and (
        is_stated or len(columns) <= _NARROW
    )
    if not may_be or any(isinstance(cell, CONTAINERS) for cell in frame.iloc[0]):
        return None
    if (values := _find_values(source, frame[columns], is_stated)) is None:
        return None

    rest = frame[columns].drop(columns=values)
    labels = (
        options.tags_column if options.tags_column in rest else by_name(rest, TAG_NAMES)
    )
    rest = rest.drop(columns=[labels] if labels else [])
    ids = named_ids(source, rest) or by_name(rest, FILE_NAMES)
    if ids is None and len(columns) == 3:
        ids = rest.columns[0]
    repeats = ids is not None and not frame[ids].is_unique
    if not (is_stated or labels or repeats or not source.form.has_header):
        return None

    others = [name for name in rest if name != ids]
    if labels is None:
        words = [n for n in others if len(others) == 1 or not are_numbers(rest[n])]
        known = [name for name in words if names_known_labels(source, rest[name])]
        labels = only(source, known or words, "labels", "--label-column")
    if labels is None and is_stated:
        raise source.error("which column holds the labels? Pass --label-column.")
    if labels is None:
        return None
    if ids is None and (others := [name for name in others if name != labels]):
        raise source.error(
            f"it has a line for each label, but which of {name_some(others)} names the "
            "row? Pass --id-column."
        )
    return Roles((ids,) if ids else (), bool(ids), labels=labels, values=values)


def _find_values(source: Source, frame: pd.DataFrame, is_stated: bool) -> str | None:
    """Find a long table's scores: by name, or as the last of three columns."""
    if source.options.score_column in frame:
        return source.options.score_column
    numeric = [
        n for n in frame if n not in source.known_names and are_numbers(frame[n])
    ]
    if frame.shape[1] == 3 and frame.columns[2] in numeric:
        first, second, third = frame
        are_labels = second not in numeric or second.lower() in TAG_NAMES
        are_labels |= not source.form.has_header
        has_scores = are_fractions(frame[first]) or are_fractions(frame[second])
        if is_stated or (are_labels and not has_scores):
            return third
    named = [name for name in numeric if name.lower() in SCORE_NAMES]
    if is_stated and not named:
        raise source.error("which column holds the scores? Pass --score-column.")
    return only(source, named, "scores", "--score-column")


def _as_rows(source: Source, frame: pd.DataFrame) -> Roles:
    packed = keys = None
    if source.holds_scores:
        packed = _find_scores(source, frame)
        keys = packed and _find_keys(frame, packed)
    elif source.options.layout != "wide":
        packed = _find_tags(source, frame)
    rest = frame.drop(columns=[name for name in (packed, keys) if name])
    words, numbers = other_columns(source, rest, is_packed=packed is not None)
    ids, has_ids = find_ids(source, rest, words, numbers, is_packed=packed is not None)
    if packed is not None:
        return Roles(ids, has_ids, packed, keys)

    taken = {"", *ids[:has_ids]}
    others, words, numbers = (
        [n for n in each if n not in taken] for each in (frame, words, numbers)
    )
    if not others:
        raise source.error("there are ids, but no other column.")
    if not source.holds_scores and len(others) == 1 and are_words(frame[others[0]]):
        return Roles(tuple(n for n in ids if n != others[0]), has_ids, others[0])
    if not source.holds_scores and len(words) == len(others):
        raise source.error(
            f"which of {name_some(words)} holds the tags? Pass --tags-column."
        )
    # With little else to read, the cells are better reported as faults.
    skipped = [*words, *numbers] if 2 * len(words + numbers) <= len(others) else []
    return Roles(ids, has_ids, skipped=tuple(skipped))


def _find_scores(source: Source, frame: pd.DataFrame) -> str | None:
    texts = frame.iloc[:1].select_dtypes(exclude="number").astype(object).iloc[0]
    nested = [
        name
        for name, cell in texts.items()
        if isinstance(cell, CONTAINERS) and name.lower() not in TAG_NAMES
    ]
    if source.options.score_column in nested:
        return source.options.score_column
    named = [name for name in nested if name.lower() in SCORE_NAMES]
    if named or len(nested) != 1:
        return next(iter(named), None)
    # Beside columns of scores, a list is something else, such as an embedding.
    return None if are_fractions(frame.iloc[0]) else nested[0]


def _find_keys(frame: pd.DataFrame, scores: str) -> str | None:
    """Find a list of names that runs beside each list of scores."""

    def are_keys(keys: object, values: object) -> bool:
        return (
            isinstance(keys, list | np.ndarray)
            and isinstance(values, list | np.ndarray)
            and len(keys) == len(values) == len(set(map(str, keys)))
            and not any(isinstance(value, CONTAINERS) for value in values)
            and {*map(str, keys)} != {"0", "1"}
        )

    for name in frame:
        if name.lower() in TAG_NAMES:
            beside = list(map(are_keys, frame[name], frame[scores]))
            if 2 * sum(beside) > len(beside):
                return name
    return None


def _find_tags(source: Source, frame: pd.DataFrame) -> str | None:
    """Find the tags by their column's name, or else by the other file's labels."""
    if source.options.tags_column in frame:
        return source.options.tags_column
    named = [name for name in frame.columns.tolist() if name.lower() in TAG_NAMES]
    for wanted in TAG_NAMES:
        for name in named:
            if name.lower() != wanted:
                continue
            # "tags" may also be one label among many.
            stands_alone = frame.shape[1] <= 2 and wanted.endswith("s")
            if not are_flags(source, frame[name]) or (
                stands_alone and name not in source.known_names
            ):
                return name
    if frame.shape[1] > _NARROW or (
        source.form.has_header and not source.known_names.isdisjoint(frame)
    ):
        return None
    found = [
        name
        for name, cells in frame.iloc[:SAMPLED_ROWS].items()
        if name
        and name.lower() not in ID_NAMES
        and not are_flags(source, cells)
        and names_known_labels(source, cells)
        and not are_known_ids(source, cells)
    ]
    return only(source, found, "tags", "--tags-column")
