"""Columns of a file of labels that say whether a listed label is true."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..._core.names import name_some
from ..._core.typing import Array
from .cells import CellReader, parse_numbers
from .columns import are_few, are_fractions, determines, n_distinct, text_codes
from .source import Source
from .words import A_SCORE, A_TIME, NO, OPEN, SKIPPED, YES, mentions

_ANSWER = r"answer|verdict|judge?ment"
_VALUE = (
    rf"{_ANSWER}|{YES}|{NO}|{A_SCORE}|value|decision|response|vote|presence|status|"
    r"rel(evance)?|applies|applicable|true|truth|gold|target|y|label|has|assigned"
)


def read_verdicts(
    reader: CellReader,
    columns: Mapping[str, pd.Series],
    *,
    are_pairs: bool,
    stated: str | None = None,
    is_implied: bool = False,
    is_long: bool = True,
) -> pd.Series | None:
    """Return 1, 0 or NaN for each line, if any of its columns gives a verdict.

    With `are_pairs`, a line has one label. `stated` names a column that surely holds
    verdicts, and with `is_implied` any column does whose values look like them. With
    `is_long`, a row has several lines.
    """
    source, found = reader.source, {}
    for name, cells in columns.items():
        is_sure = name == stated
        may_be_scores = are_pairs and source.is_truth and mentions(name, A_SCORE)
        if not is_sure and may_be_scores and are_fractions(cells):
            raise source.error(
                "these look like scores: were the two files swapped? If every listed "
                f"label is true, pass --ignore-column {name!r}.",
                column=name,
            )
        if not is_sure and cells.iloc[:200].map(str).nunique() > 10:
            continue
        codes, texts = text_codes(cells)
        values = _meanings("" if f"{name}.keys" in source.columns else name, texts)
        # Where each row has one line, most of its columns are about other things.
        is_near = are_pairs and (
            is_long
            or len(columns) == 1
            or mentions(name, _VALUE)
            or "reject" in " ".join(texts)
        )
        if is_sure or _is_verdict(source, name, texts, values, is_near, is_implied):
            # A word for a skipped line is no fault, nor is a blank beside verdicts.
            is_skipped = np.isnan(values) & ((texts != "") | (not is_sure))
            is_skipped &= (texts != "") | (not source.options.allow_blank)
            values[is_skipped] = 0
            first = cells.index[np.unique(codes, return_index=True)[1]]
            reader.check(
                values,
                list(zip(texts, first, [name] * len(texts), strict=True)).__getitem__,
            )
            values[is_skipped] = np.nan
            found[name] = values[codes]
    if not found:
        return None
    source.meet(found, used=True)
    source.reading += f"; verdicts in {', '.join(map(repr, found))}"
    rejecting = [name for name, values in found.items() if (values == 0).any()]
    if stated not in found:
        source.only(rejecting, "verdicts", "--score-column")
    kept = [
        v
        for n, v in found.items()
        if stated not in found or n == stated or n not in rejecting
    ]
    return pd.Series(np.prod(kept, axis=0), cells.index)


def _meanings(name: str, texts: Array) -> Array:
    """Return each word's value: NaN for no verdict, and infinity if it is unknown."""
    values = parse_numbers(texts)
    if np.isin(values[~np.isnan(values)], (0, 1)).all():
        # A flag such as "skipped" or "is_wrong" says the opposite.
        if mentions(name, SKIPPED):
            return np.where(values == 1, np.nan, 1)
        return 1 - values if mentions(name, NO) else values
    for pattern, value in (YES, 1), (NO, 0), (OPEN, np.nan):
        values[[bool(re.fullmatch(pattern, text.lower())) for text in texts]] = value
    return values


def _is_verdict(
    source: Source,
    name: str,
    texts: Array,
    values: Array,
    are_pairs: bool,
    is_implied: bool,
) -> bool:
    """Tell whether a column surely gives verdicts, and refuse one that may."""
    words, rejects = " ".join(texts), bool((values == 0).any())
    is_read = np.isin(values, (0, 1)) | np.isnan(values)
    if (values == 1).all() or not words:
        return False
    if 2 * is_read.sum() < len(texts):
        is_doubtful = are_pairs and len(texts) > 1 and mentions(name, _ANSWER)
    else:
        is_sure = mentions(name, _ANSWER) and mentions(words, f"accept|{NO}|{SKIPPED}")
        is_sure |= not rejects and mentions(f"{name} {words}", SKIPPED)
        if are_pairs and rejects:
            is_sure |= is_implied or mentions(name, _VALUE)
            is_sure |= mentions(words, "(accept|reject)(ed)?|present|absent")
        if is_sure and not mentions(name, "not?|non"):
            return True
        is_doubtful = len(texts) > 1 and (rejects or mentions(words, OPEN))
        is_doubtful &= are_pairs or mentions(name, f"{YES}|status")
        is_doubtful |= mentions(words, "reject(ed)?")
    if is_doubtful:
        raise _unexplained(source, name, texts)
    return False


def refuse_unexplained(
    source: Source, columns: Mapping[str, pd.Series], rows: pd.Series, labels: pd.Series
) -> None:
    """Refuse a column of few values in a long table, which may hold verdicts."""
    for name, cells in columns.items():
        is_measure = mentions(
            name, A_TIME if source.is_truth else f"{A_TIME}|{A_SCORE}"
        )
        if source.columns.get(name) or is_measure or not are_few(cells):
            continue
        is_text = determines(cells, rows) and determines(rows, cells)
        # A label's group, such as its ontology, is the same wherever the label occurs.
        is_group = determines(labels, cells) and (
            determines(cells, labels) or len(labels) >= 1.5 * n_distinct(labels)
        )
        if not (is_text or is_group) and 1.5 * n_distinct(cells) <= len(cells):
            raise _unexplained(source, name, text_codes(cells)[1])


def _unexplained(source: Source, name: str, texts: Array) -> ValueError:
    return source.error(
        f"{name_some(texts)} may say which of the listed labels are true. If they all "
        f"are, pass --ignore-column {name!r}. If these are verdicts, pass "
        f"--score-column {name!r}, with 1, yes or accept for a true label; 0, no or "
        "reject for a false one; and skip or pending for neither.",
        column=name,
    )
