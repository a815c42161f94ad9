"""Which of a row's lists holds its scores, and which names them."""

import numpy as np
import pandas as pd

from ..._core.names import name_some
from .columns import (
    are_flags,
    are_fractions,
    are_numbers,
    are_words,
    as_numbers,
    choose_names,
    determines,
    fractional,
    n_distinct,
)
from .ids import find_span
from .nesting import Block
from .source import Source
from .words import A_LABEL, A_SCORE, AN_ID, NO_SCORE, TAG_NAMES, leaf, mentions


def find_score_lists(source: Source, block: Block) -> tuple[str | None, str | None]:
    """Return the list of labels, if any, and that of scores, if any."""
    lists = {name: items.cells for name, items in block.lists.items()}
    given = source.named("score_column", lists)
    if not given and source.options.score_column in block.frame:
        return None, None
    numeric = [
        name
        for name in given or lists
        if are_numbers(lists[name])
        or (mentions(name, A_SCORE) and not are_words(lists[name]))
    ]
    for is_likely in (
        lambda name: not name.endswith(".keys"),
        lambda name: not mentions(name, NO_SCORE),
        lambda name: are_fractions(lists[name]),
        lambda name: not mentions(leaf(name), f"{AN_ID}|{A_LABEL}"),
        lambda name: mentions(name.rpartition(".")[2], A_SCORE),
        lambda name: mentions(name, A_SCORE),
    ):
        numeric = list(filter(is_likely, numeric)) or numeric
    numeric = [n for n in numeric if given or _outweighs_columns(source, block, n)]
    if (values := source.only(numeric, "scores", "--score-column")) is None:
        return None, None
    labels = _names_beside(source, block, values, is_given=bool(given))
    if block.lists[values].is_merged and not (given and labels):
        problem = "a row has several lists of scores. Give it one"
        if labels:
            problem += f", or pass --score-column {values!r} to take the highest"
        raise source.error(f"{problem}.", column=values)
    return labels, values


def _outweighs_columns(source: Source, block: Block, name: str) -> bool:
    """Tell whether the scores are in a list, and not in the plain columns beside it."""
    frame, cells, known = block.frame, block.lists[name].cells, source.known.names
    plain = fractional(frame.drop(columns=find_span(source, frame)))
    if known and known.issubset(frame.columns):
        return False
    is_other = mentions(name, NO_SCORE) and not mentions(leaf(name), A_SCORE)
    if mentions(name, A_SCORE) and not is_other:
        return True
    if is_other or not are_fractions(cells):
        return plain.empty and np.isfinite(as_numbers(frame)).all(axis=0).sum() < 2
    if plain.empty:
        return True
    cells = pd.to_numeric(cells.loc[: plain.index[-1]].astype(str), errors="coerce")
    tops = cells.groupby(level=0).max()
    is_named = bool(block.beside(name))
    if (is_named and plain.shape[1] == 1) or any(
        np.allclose(plain[each][tops.index], tops, atol=0.006) for each in plain
    ):
        return True
    if is_named or plain.shape[1] in (1, len(cells) / len(plain)):
        raise source.error(
            f"are the scores in the lists {name!r}, or in {name_some(list(plain))}? "
            f"Pass --score-column {name!r}, or --ignore-column {name!r}."
        )
    return False


def _names_beside(
    source: Source, block: Block, values: str, *, is_given: bool
) -> str | None:
    """Choose the labels among the lists as long as the scores; refuse unused ones."""
    owner = block.lists[values].owner
    lists = {name: block.lists[name].cells for name in block.beside(values, 0.5)}
    fields = [name for name in lists if block.lists[name].owner == owner]

    def repeats(name: str) -> bool:
        cells = lists[name].iloc[:10_000]
        return n_distinct(cells.index.to_series(), cells) < len(cells)

    def may_name(name: str) -> bool:
        cells, last = lists[name], leaf(name)
        if are_numbers(cells) and (are_fractions(cells) or mentions(last, "ranks?")):
            return False
        if are_flags(source, cells) and not cells.map(str).str.fullmatch(".").all():
            return False
        if not are_numbers(cells) or mentions(name.rpartition(".")[2], AN_ID):
            return True
        if name in fields:
            return not repeats(name) or mentions(last, A_LABEL)
        return not (repeats(name) or are_flags(source, cells))

    given = source.named("tags_column", lists)
    names = given or [n for n in fields if n == f"{owner}.keys"] or fields or lists
    names = [name for name in names if may_name(name)] or given or fields
    labels = choose_names(source, {name: lists[name] for name in names})
    for name, cells in {} if fields else lists.items():
        # A file may hold its own true labels, or its decisions, as 0 and 1.
        is_truth = are_flags(source, cells) and (repeats(name) or name in TAG_NAMES)
        is_other = is_truth or mentions(name, NO_SCORE)
        if labels is None:
            is_other |= is_given and are_fractions(cells)
        else:
            is_other |= is_given or bool(given) or determines(lists[labels], cells)
        if not is_other:
            raise source.error(
                f"{name!r} lists as many items as the scores in {values!r}. If they "
                f"are the labels, pass --label-column {name!r}; if they are the "
                f"scores, --score-column {name!r}; otherwise --ignore-column {name!r}."
            )
    return labels
