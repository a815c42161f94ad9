"""Cells as numbers, however people spell them."""

import math
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..._core.typing import Array
from .._files import excerpt
from .source import BLANK, Source

_NUMBER = re.compile(r"([+-]?(?:\d++[.,]?\d*+|[.,]\d++)(?:e[+-]?\d+)?)\s*(%?)")
_GROUPED = re.compile(r"\s*[+-]?[1-9]\d{0,2},\d{3}\s*")
_THOUSANDS = re.compile(r"[+-]?\d{1,3}(?:[,.'\s]\d{3})+(?:[,.]\d*)?")
_WORDS = {
    # Spreadsheets spell TRUE and FALSE in their user's language.
    **dict.fromkeys(["wahr", "vrai", "verdadero", "verdadeiro", "vero"], 1.0),
    **dict.fromkeys(["falsch", "faux", "falso"], 0.0),
    **dict.fromkeys(["true", "t", "yes", "y", "x"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n"], 0.0),
    **dict.fromkeys(["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"], math.nan),
}
_IF_UNJUDGED = " If it means that nobody judged the label, pass --unknown={}."


@lru_cache(maxsize=2**12)
def parse_number(text: str) -> float:
    """Return a cell's value: NaN if it is blank, and infinity if it is no number."""
    text = text.strip().lower().replace("\u2212", "-")
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return float(number[1].replace(",", ".")) / (100 if number[2] else 1)
    return math.inf


def parse_numbers(cells: Any) -> Array:
    """Apply `parse_number` to a sequence of anything."""
    return np.fromiter(map(parse_number, map(str, cells)), np.float64, len(cells))


class CellReader:
    """Reads one file's cells, and refuses those that are not scores, or not labels."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._uses_comma = source.options.decimal_comma
        self._uses_point = False

    def read_frame(self, frame: pd.DataFrame) -> Array:
        """Return a frame's values, with NaN for blanks where those are allowed."""
        types = frame.dtypes.tolist()
        typed = np.array([isinstance(t, np.dtype) and t.kind in "biuf" for t in types])
        is_narrow = len(set(types)) == 1 and types[0] in (np.float16, np.float32)
        values = np.empty(frame.shape, dtype=types[0] if is_narrow else np.float64)
        values[:, typed] = frame.iloc[:, typed].to_numpy(dtype=values.dtype)
        texts = frame.iloc[:, ~typed].to_numpy(dtype=object).ravel()
        values[:, ~typed] = parse_numbers(texts).reshape(len(frame), -1)
        self._uses_point |= bool((np.modf(values[:, typed])[0] > 0).any())

        def locate(at: int) -> tuple[Any, Any, Any]:
            row, column = divmod(at, frame.shape[1])
            return frame.iat[row, column], frame.index[row], frame.columns[column]

        self.check(values, locate)
        positions = np.flatnonzero(np.broadcast_to(~typed, frame.shape))
        self.check_marks(texts, lambda at: locate(positions[at]))
        return values

    def read_cells(self, cells: pd.Series, columns: str | pd.Series) -> Array:
        """Return the values of single cells, given their column or their labels."""
        if cells.dtype == object and set(map(type, cells)) <= {float, int}:
            with suppress(OverflowError):
                cells = cells.astype(np.float64)
        is_typed = isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf"
        dtype = np.result_type(cells.dtype, np.float32) if is_typed else None
        values = np.array(cells, dtype=dtype) if is_typed else parse_numbers(cells)

        def locate(at: int) -> tuple[Any, Any, Any]:
            column = columns if isinstance(columns, str) else columns.iloc[at]
            return cells.iloc[at], cells.index[at], column

        self.check(values, locate)
        if not is_typed:
            self.check_marks(cells, locate)
        return values

    def check(self, values: Array, locate: Callable[[int], tuple]) -> None:
        """Refuse the first bad value; `locate` gives its cell, place and column.

        Labels are settled in place, as 0, 1, or NaN for unknown.
        """
        if not self.source.holds_scores:
            bad = self._settle_labels(values, locate)
        elif self.source.options.allow_blank:
            bad = np.isinf(values)
        else:
            bad = ~np.isfinite(values)
        if bad.any():
            at = int(bad.argmax())
            cell, *where = locate(at)
            raise self.source.error(self._describe(cell, values.flat[at]), *where)

    def _settle_labels(self, values: Array, locate: Callable[[int], tuple]) -> Array:
        """Apply the user's options, and return a mask of the cells that remain bad."""
        source, given = self.source, parse_numbers(self.source.options.unknown)
        is_blank = np.isnan(values)
        is_unknown = np.isin(values, given[np.isfinite(given)])
        is_unknown |= is_blank & source.means_unknown(BLANK)
        if source.options.unknown:
            for at in np.flatnonzero(~np.isfinite(values) & ~is_unknown).tolist():
                is_unknown.flat[at] = source.means_unknown(locate(at)[0])
        if source.options.allow_blank:
            values[is_blank] = 0
        values[is_unknown] = np.nan
        return (values != 0) & (values != 1) & ~is_unknown

    def check_marks(self, cells: Any, locate: Callable[[int], tuple]) -> None:
        """Refuse a comma or a point that might be separating thousands."""
        if not self.source.holds_scores:
            return
        texts = [cell if isinstance(cell, str) else "" for cell in cells]
        commas = [at for at, text in enumerate(texts) if "," in text]
        points = [at for at, text in enumerate(texts) if "." in text]
        self._uses_point |= bool(points)
        self._uses_comma |= any(not _GROUPED.fullmatch(texts[at]) for at in commas)
        if self._uses_point and (commas or self._uses_comma):
            rarer = min(filter(None, (commas, points)), key=len, default=None)
            cell, *where = locate(rarer[0]) if rarer else [None]
            example = f", as in {excerpt(cell)}" if rarer else ""
            raise self.source.error(
                f"numbers have both commas and points{example}. Use one decimal mark, "
                "and no separator of thousands.",
                *where,
            )
        if commas and not self._uses_comma:
            cell, *where = locate(commas[0])
            raise self.source.error(
                f"the comma in {excerpt(cell)} may mark decimals or thousands. Pass "
                "--decimal-comma, or remove the separators of thousands.",
                *where,
            )

    def _describe(self, cell: Any, value: float) -> str:
        holds_scores = self.source.holds_scores
        if math.isnan(value):
            meaning = "not scored" if holds_scores else "0"
            advice = (
                f"no value. Fill it in, or pass --allow-blank to read it as {meaning}."
            )
            return advice if holds_scores else advice + _IF_UNJUDGED.format(BLANK)
        if isinstance(cell, list | dict | np.ndarray) or str(cell)[:1] in tuple("[{"):
            hint = "Give every row the same nesting, or pass --ignore-column."
        elif math.isfinite(value) and not value.is_integer():
            hint = "It looks like a score: were the two files swapped? If the column "
            hint += "is no label, pass --ignore-column."
        elif holds_scores and str(cell).strip("+- ").lower() in ("inf", "infinity"):
            hint = "Clip the scores to a finite range."
        elif holds_scores and _THOUSANDS.fullmatch(str(cell).strip()):
            hint = "Remove the separators of thousands."
        else:
            hint = (
                "Correct it, or delete its row if that holds units or totals. See also "
                "--header and --ignore-column."
            )
        if not holds_scores and math.isfinite(value) and value > 1 and value % 1 == 0:
            hint = (
                "Correct it, or delete its row if that holds totals. If the column is "
                "no label, pass --id-column or --ignore-column; if a line lists label "
                "numbers, --layout lines."
            )
        elif not holds_scores and (value < 0 or len(str(cell)) < 10):
            hint += _IF_UNJUDGED.format(
                shlex.quote(f"{value:g}" if value < 0 else str(cell))
            )
        wanted = "a finite number" if holds_scores else "0 or 1"
        return f"{excerpt(cell)} is not {wanted}. {hint}"
