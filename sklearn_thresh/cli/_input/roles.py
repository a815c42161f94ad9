"""What each column of a file is for: ids, tags, or one label."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._core.names import name_some
from .cells import parse_numbers
from .packed import CONTAINERS, is_blank
from .source import ID_NAMES, TAG_NAMES, Source

_SCORE_NAMES = ("scores", "score", "probabilities", "probs", "logits", "predictions")


class Roles(NamedTuple):
    """Names of the special columns. Unless one is packed, each other is a label."""

    ids: str | None
    packed: str | None
    keys: str | None
    remarks: tuple[str, ...]


def find_roles(source: Source, frame: pd.DataFrame) -> Roles:
    """Settle the roles on a file's first rows."""
    packed = keys = None
    if source.holds_scores:
        packed = _find_scores(frame)
        if packed is not None:
            keys = _find_keys(frame, packed)
    else:
        packed = _find_named_tags(source, frame)
    ids = _find_ids(
        source, frame.drop(columns=[c for c in (packed, keys) if c]), packed
    )
    rest = label_columns(frame, ids)
    if rest.shape[1] == 0:
        raise source.error("there are ids, but no other column.")
    if packed is None and not source.holds_scores and rest.shape[1] == 1:
        packed = rest.columns[0] if _are_words(rest.iloc[:, 0]) else None
    if packed is not None:
        source.note(f"{'scores' if source.holds_scores else 'tags'} in {packed!r}")
    if ids is not None:
        source.note(f"ids in {ids!r}" if ids else "ids in the unnamed column")
    remarks = () if packed else _find_remarks(source, rest)
    if remarks:
        source.note(f"skipped the text in {name_some(remarks)}")
    return Roles(ids, packed, keys, remarks)


def label_columns(frame: pd.DataFrame, *others: str | None) -> pd.DataFrame:
    """Drop an unnamed index, and the `others`."""
    return frame.drop(columns=["", *others], errors="ignore")


def _find_scores(frame: pd.DataFrame) -> str | None:
    nested = [
        name
        for name, cell in frame.iloc[0].items()
        if isinstance(cell, CONTAINERS) and name.lower() not in TAG_NAMES
    ]
    named = [name for name in nested if name.lower() in _SCORE_NAMES]
    if named or len(nested) != 1:
        return next(iter(named), None)
    # Beside columns of scores, a list is something else, such as an embedding.
    plain = parse_numbers(frame.iloc[0])
    return nested[0] if _are_whole(plain[np.isfinite(plain)]) else None


def _find_keys(frame: pd.DataFrame, scores: str) -> str | None:
    """Find a list of names that runs beside each list of scores."""

    def are_keys(keys: Any, values: Any) -> bool:
        return (
            all(isinstance(each, list | np.ndarray) for each in (keys, values))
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


def _find_named_tags(source: Source, frame: pd.DataFrame) -> str | None:
    if given := source.options.tags_column:
        if given not in frame:
            columns = name_some(list(frame))
            raise source.error(f"there is no column {given!r}, only {columns}.")
        return given
    for wanted in TAG_NAMES:
        for name in frame:
            if name.lower() != wanted:
                continue
            # "tags" may also be one label among many.
            values = parse_numbers(frame[name])
            is_flag = np.isin(values, (0, 1)) | np.isnan(values)
            is_flag |= frame[name].map(source.means_unknown).to_numpy(dtype=bool)
            stands_alone = frame.shape[1] <= 2 and wanted.endswith("s")
            if not is_flag.all() or (stands_alone and name not in source.known_names):
                return name
    return None


def _find_ids(source: Source, frame: pd.DataFrame, packed: str | None) -> str | None:
    """Find the ids by name, or else in a column that cannot be a label's."""
    if given := source.options.id_column:
        if given not in frame and "" not in frame:
            columns = name_some(list(frame))
            raise source.error(f"there is no id column {given!r}, only {columns}.")
        return given if given in frame else ""
    for name in frame:
        if name.lower() in ID_NAMES and not _could_be_label(source, frame[name]):
            return name
    if "" in frame:
        return ""
    if packed is None:
        return _find_odd_column(source, frame)
    for name, cells in frame.items():
        is_plain = not any(isinstance(c, CONTAINERS) or is_blank(c) for c in cells)
        if is_plain and (cells.is_unique or name.lower().endswith("id")):
            return name
    return None


def _find_odd_column(source: Source, frame: pd.DataFrame) -> str | None:
    """Find a column of words, or of distinct whole numbers, among those of labels."""
    known, n_columns = source.known_names, frame.shape[1]
    # Ids stand near an edge, and a table may have a great many columns.
    for i in dict.fromkeys([0, n_columns - 1, 1, n_columns - 2] * (n_columns > 1)):
        cells = frame.iloc[:, i]
        values = parse_numbers(cells)
        if cells.name in known:
            continue
        if np.isinf(values).all() and (i == 0 or cells.map(str).is_unique):
            return cells.name
        if _are_whole(values) and len(set(values)) == len(values):
            others = frame.drop(columns=cells.name)
            if known and known.issuperset(others.columns):
                return cells.name
            sample = others.iloc[:20, :200].to_numpy(dtype=object).ravel()
            are_votes = source.holds_scores and _are_whole(parse_numbers(sample))
            counts_rows = len(values) > 3 and np.ptp(values) == len(values) - 1
            if values.max() > 1 and (counts_rows or not are_votes):
                return cells.name
    return None


def _find_remarks(source: Source, frame: pd.DataFrame) -> tuple[str, ...]:
    """Find the columns that hold words and not one number."""
    remarks = []
    for name, dtype in frame.dtypes.items():
        if dtype.kind == "O" and name not in source.known_names:
            values = parse_numbers(
                [c for c in frame[name] if not source.means_unknown(c)]
            )
            if np.isinf(values).any() and not np.isfinite(values).any():
                remarks.append(name)
    # With nothing else to read, the cells are better reported as faults.
    return tuple(remarks) if 2 * len(remarks) <= frame.shape[1] else ()


def _could_be_label(source: Source, cells: pd.Series) -> bool:
    """Tell ids from a label called "id", such as the Indonesian language."""
    values = parse_numbers(cells)
    if cells.name in source.known_names or not np.isfinite(values).all():
        return cells.name in source.known_names
    are_flags = len(values) > 2 and np.isin(values, (0, 1)).all()
    return bool(are_flags) or not _are_whole(values)


def _are_whole(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all() and (values == np.round(values)).all())


def _are_words(cells: pd.Series) -> bool:
    values = parse_numbers(cells)
    return bool(np.isinf(values).sum() > np.isfinite(values).sum())
