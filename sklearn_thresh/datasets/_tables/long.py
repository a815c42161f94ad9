"""Tables of scores that have a line for each row and label."""

import pandas as pd

from ..._core.names import name_some
from .._form import KEY_JOINT
from .columns import (
    are_few,
    are_fractions,
    are_numbers,
    choose_names,
    determines,
    is_unique,
    n_distinct,
)
from .ids import find_span, given_key, key_of_lines, named_ids
from .source import Roles, Source
from .tags import names_known_labels
from .words import (
    A_LABEL,
    A_SCORE,
    A_TIME,
    FILE_NAMES,
    NARROW,
    SCORE_NAMES,
    TAG_NAMES,
    by_name,
    leaf,
    mentions,
)


def as_long(source: Source, frame: pd.DataFrame) -> Roles | None:
    """Recognise a line for each pair of a row and a label, with its score."""
    options, columns = source.options, [name for name in frame if name]
    is_stated = options.layout == "long" or options.score_column in columns
    if options.layout not in ("auto", "long") or not (
        is_stated or len(columns) <= NARROW
    ):
        return None
    if (values := _find_values(source, frame[columns], is_stated)) is None:
        return None

    rest = frame[columns].drop(columns=values)
    given = source.named("tags_column", columns)[:1]
    labels = given[0] if given else by_name(rest, TAG_NAMES)
    rest = rest.drop(columns=[labels] if labels else [])
    ids = sorted(named_ids(source, rest), key=lambda name: is_unique(frame, [name]))
    ids = given_key(source, frame) or ids[:1] or [n for n in source.index if n in rest]
    ids = ids or [n for n in [by_name(rest, FILE_NAMES)] if n]
    if not ids and (len(columns) == 3 or (labels and find_span(source, rest))):
        ids = [rest.columns[0]]
    if not ids and labels and "" in frame and not is_unique(frame, [""]):
        ids = [""]
    repeats = bool(ids) and not is_unique(frame, ids[:1])
    if not (is_stated or labels or repeats or not source.form.has_header):
        return None

    ids = ids if options.id_column or len(ids) < rest.shape[1] or labels else ids[:-1]
    others = [name for name in rest if name not in ids]
    if labels is None:
        words = [n for n in others if len(others) == 1 or not are_numbers(rest[n])]
        known = [name for name in words if names_known_labels(source, rest[name])]
        named = [name for name in others if mentions(name, A_LABEL)]
        labels = choose_names(source, {n: rest[n] for n in known or named or words})
    elif not given and are_numbers(frame[labels]):
        named = [n for n in others if mentions(n, A_LABEL)]
        twins = [n for n in named if determines(frame[labels], frame[n])]
        labels = choose_names(source, {n: frame[n] for n in (labels, *twins)})
    if labels is None and is_stated:
        raise source.error("which column holds the labels? Pass --label-column.")
    if labels is None:
        return None
    if not ids and (others := [name for name in others if name != labels]):
        raise source.error(
            f"it has a line for each label, but which of {name_some(others)} names the "
            "row? Pass --id-column."
        )
    if ids and not options.id_column:
        rest = frame.drop(columns=[labels, values])
        ids = key_of_lines(source, rest, ids[0], frame[labels])
    return Roles([KEY_JOINT.join(ids)] if ids else [], labels, values, is_long=True)


def _find_values(source: Source, frame: pd.DataFrame, is_stated: bool) -> str | None:
    """Find a long table's scores: by name, or as the last of three columns."""
    if given := source.named("score_column", frame.columns):
        return given[0]
    numeric = [
        n for n in frame if n not in source.known.names and are_numbers(frame[n])
    ]
    if frame.shape[1] == 3:
        first, second, third = frame
        are_labels = second not in numeric or leaf(second) in TAG_NAMES
        are_labels |= not source.form.has_header or second in source.index
        has_scores = are_fractions(frame[first]) or are_fractions(frame[second])
        if third in numeric and not has_scores and (is_stated or are_labels):
            return third
    named = [name for name in numeric if leaf(name) in SCORE_NAMES]
    fractions = [name for name in numeric if are_fractions(frame[name])]
    fractions = [name for name in fractions if name not in find_span(source, frame)]
    fractions = [name for name in fractions if mentions(name, A_SCORE)] or fractions
    has_labels = any(mentions(name, A_LABEL) for name in frame if name not in fractions)
    if not named and len(fractions) == 1 and has_labels:
        ids = named_ids(source, frame) or [
            by_name(frame, FILE_NAMES) or frame.columns[0]
        ]
        named = fractions if not all(is_unique(frame, [name]) for name in ids) else []
    if is_stated and not named:
        raise source.error("which column holds the scores? Pass --score-column.")
    return source.only(named, "scores", "--score-column")


def refuse_mixed_lines(source: Source, frame: pd.DataFrame, cells: pd.Series) -> None:
    """Refuse to take the highest of lines that a column such as "model" tells apart."""
    for name, column in frame.items():
        if source.columns.get(name) or mentions(name, f"{A_TIME}|rank"):
            continue
        is_kind = are_few(column) and 2 * n_distinct(column) <= len(frame)
        if is_kind and n_distinct(cells, column) == len(frame):
            raise source.error(
                "a row's label has a line for each value of this column. Keep the "
                f"lines of one value, or pass --ignore-column {name!r} to take the "
                "highest score. If it is part of a row's key, repeat --id-column.",
                column=name,
            )
