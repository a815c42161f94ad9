"""What the cells of a column are like."""

import numpy as np
import pandas as pd

from ..._core.names import name_some
from .cells import parse_numbers
from .packed import CONTAINERS, is_blank
from .source import Source, clean_name

SAMPLED_ROWS = 200


def by_name(frame: pd.DataFrame, names: tuple[str, ...]) -> str | None:
    return next((n for wanted in names for n in frame if n.lower() == wanted), None)


def only(source: Source, names: list[str], what: str, option: str) -> str | None:
    if len(names) > 1:
        raise source.error(
            f"which of {name_some(names)} holds the {what}? Pass {option}."
        )
    return names[0] if names else None


def are_known_ids(source: Source, cells: pd.Series) -> bool:
    sample = set(map(clean_name, cells.iloc[:SAMPLED_ROWS]))
    return 2 * len(sample & source.known_ids) > len(sample) and not all(
        map(str.isdigit, sample)
    )


def are_filled(cells: pd.Series) -> bool:
    return not any(isinstance(cell, CONTAINERS) or is_blank(cell) for cell in cells)


def are_flags(source: Source, cells: pd.Series) -> bool:
    values = parse_numbers(cells)
    is_flag = np.isin(values, (0, 1)) | np.isnan(values)
    return bool((is_flag | cells.map(source.means_unknown).to_numpy(dtype=bool)).all())


def are_numbers(cells: pd.Series) -> bool:
    return not are_words(cells.iloc[:SAMPLED_ROWS], ties=True)


def are_fractions(cells: pd.Series) -> bool:
    values = parse_numbers(cells.iloc[:SAMPLED_ROWS])
    return bool((np.modf(values[np.isfinite(values)])[0] != 0).any())


def are_words(cells: pd.Series, *, ties: bool = False) -> bool:
    values = parse_numbers(cells)
    return bool(np.isinf(values).sum() + ties > np.isfinite(values).sum())
