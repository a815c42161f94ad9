"""What the cells of a column are like."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from ..._core.typing import Array
from .cells import parse_numbers
from .source import Source, clean_name
from .words import A_LABEL, AN_ID, TAG_NAMES, mentions

SAMPLED_ROWS = 200
LISTS = (list, tuple, set, frozenset, np.ndarray)
CONTAINERS = (*LISTS, dict)


def is_blank(cell: Any) -> bool:
    """Tell whether a cell is null, or only white space."""
    if isinstance(cell, str):
        return not cell.strip()
    return not isinstance(cell, CONTAINERS) and bool(pd.isna(cell))


def as_text(cells: pd.Series, *, as_written: bool = False) -> list[str]:
    """Return names or ids: "" for a null, and "3" for 3.0 unless `as_written`."""
    if cells.dtype.kind == "M" or (as_written and cells.dtype == np.float32):
        cells = cells.astype(str).where(cells.notna())
    return [
        clean_name(
            int(cell)
            if isinstance(cell, float) and cell.is_integer() and not as_written
            else cell
        )
        for cell in cells.astype(object).where(cells.notna(), "").tolist()
    ]


def text_codes(cells: pd.Series) -> tuple[Array, Array]:
    """Number the distinct texts, in the order in which they first occur."""
    try:
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    except TypeError:
        codes, distinct = pd.factorize(cells.map(str))
    merged, texts = pd.factorize(np.array(as_text(pd.Series(distinct)), dtype=object))
    return merged.astype(np.int32)[codes], texts


def joint_codes(*columns: pd.Series) -> Array:
    """Number the distinct combinations of cells, in the order in which they occur."""
    joint = text_codes(columns[0])[0]
    for codes, texts in map(text_codes, columns[1:]):
        joint = pd.factorize(joint.astype(np.int64) * len(texts) + codes)[0]
    return joint


def n_distinct(*columns: pd.Series) -> int:
    return int(joint_codes(*columns).max(initial=-1)) + 1


def is_unique(frame: pd.DataFrame, key: Sequence[str]) -> bool:
    return n_distinct(*(frame[name] for name in key)) == len(frame)


def determines(first: pd.Series, second: pd.Series) -> bool:
    """Tell whether equal cells of one column always have equal cells in the other."""
    return len(first) == len(second) and n_distinct(first, second) == n_distinct(first)


def are_few(cells: pd.Series) -> bool:
    """Tell whether a column sorts the lines into a few kinds."""
    return 2 <= n_distinct(cells) <= min(10, max(len(cells) - 1, 2))


def overlap(first: Set[str], second: Set[str]) -> bool:
    """Tell whether most of the smaller set is in the other."""
    return 2 * len(first & second) > min(len(first), len(second))


def are_known_ids(source: Source, cells: pd.Series) -> bool:
    sample = set(map(clean_name, cells.iloc[:SAMPLED_ROWS]))
    is_known = 2 * len(sample & source.known.ids) > len(sample)
    return is_known and not all(map(str.isdigit, sample))


def are_filled(cells: pd.Series) -> bool:
    return not any(isinstance(cell, CONTAINERS) or is_blank(cell) for cell in cells)


def are_flags(source: Source, cells: pd.Series) -> bool:
    texts = text_codes(cells)[1]
    values = parse_numbers(texts)
    is_flag = np.isin(values, (0, 1)) | np.isnan(values)
    return all(map(source.means_unknown, texts[~is_flag]))


def are_numbers(cells: pd.Series) -> bool:
    """Tell whether most cells are numbers, and not words such as "x" or "no"."""
    sample = [str(cell) for cell in cells.iloc[:SAMPLED_ROWS] if not is_blank(cell)]
    values = parse_numbers([cell for cell in sample if not cell.isalpha()])
    return bool(2 * np.isfinite(values).sum() > len(sample))


def are_fractions(cells: pd.Series) -> bool:
    values = parse_numbers(cells.iloc[:SAMPLED_ROWS])
    return bool((np.modf(values[np.isfinite(values)])[0] != 0).any())


def are_words(cells: pd.Series) -> bool:
    values = parse_numbers(cells.iloc[: 10 * SAMPLED_ROWS])
    return bool(np.isinf(values).sum() > np.isfinite(values).sum())


def fractional(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the first rows of the columns that hold fractions."""
    values = as_numbers(frame)
    kept = (np.modf(np.where(np.isfinite(values), values, 0))[0] != 0).any(axis=0)
    index = frame.index[:SAMPLED_ROWS]
    return pd.DataFrame(values[:, kept], index, frame.columns[kept])


def choose_names(source: Source, columns: Mapping[str, pd.Series]) -> str | None:
    """Choose among labels' names and ids: those of the other file, or else names."""
    if len(columns) < 2:
        return next(iter(columns), None)
    known = source.hints().names

    def merit(name: str) -> tuple[bool, ...]:
        cells, last = columns[name].iloc[:SAMPLED_ROWS], name.rpartition(".")[2]
        return (
            overlap(set(as_text(cells)), known),
            not are_numbers(cells) and not are_flags(source, cells),
            not mentions(last, AN_ID),
            last.lower() in TAG_NAMES,
            mentions(last, f"{A_LABEL}|description"),
        )

    best = max(map(merit, columns))
    names = [name for name in columns if merit(name) == best]
    if all(columns[name].equals(columns[names[0]]) for name in names):
        return names[0]
    return source.only(names, "labels", "--label-column")


def as_numbers(frame: pd.DataFrame) -> Array:
    """Return the first rows as numbers: NaN for a blank, and infinity for a word."""
    sample = frame.iloc[:SAMPLED_ROWS]
    values = np.empty(sample.shape)
    is_typed = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], dtype=bool)
    values[:, is_typed] = sample.iloc[:, is_typed].to_numpy(float, na_value=np.nan)
    cells = sample.iloc[:, ~is_typed].to_numpy(dtype=object)
    values[:, ~is_typed] = parse_numbers(cells.ravel()).reshape(cells.shape)
    return values
