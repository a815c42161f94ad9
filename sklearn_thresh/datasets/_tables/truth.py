"""The lines of a file that lists each row's true labels."""

import numpy as np
import pandas as pd

from ..._core.typing import Array
from .._files import excerpt
from .cells import CellReader
from .columns import CONTAINERS, joint_codes, text_codes
from .ids import is_grid
from .nesting import Block
from .source import BLANK, UNDECIDED, Roles, Source
from .tags import split_tags
from .verdicts import read_verdicts, refuse_unexplained


def true_labels(source: Source, roles: Roles, block: Block) -> pd.Series:
    """Return every listed label, indexed by its line."""
    name = roles.labels
    assert name is not None
    if name in block.frame:
        return split_tags(source, block.frame[name], ids_repeat=roles.is_long)
    labels, _, is_merged = block.lists[name]
    source.form.tag_separator = source.form.tag_separator or "["
    if is_merged and source.options.tags_column is None:
        raise source.error(
            "a row has several lists of labels, as from several annotators. Keep one, "
            f"or pass --tags-column {name!r} if all their labels are true.",
            column=name,
        )
    for place, tag in labels.items():
        if isinstance(tag, (*CONTAINERS, bool)) or (
            isinstance(tag, float) and tag % 1 > 0
        ):
            problem = f"tags must be names or indices; got {excerpt(tag)}."
            raise source.error(problem, place, name)
    return labels


def judged(
    reader: CellReader, roles: Roles, block: Block, labels: pd.Series
) -> tuple[pd.Series, Array, Array]:
    """Return the labels, their values, and what each line means by those it omits."""
    source, places = reader.source, block.frame.index
    are_pairs = roles.labels in block.frame and labels.index.is_unique
    by_item, by_line = _verdicts(reader, roles, block, labels, are_pairs)
    is_open = by_item is not None or (by_line is not None and are_pairs)
    unlisted = pd.Series(UNDECIDED if is_open else 0.0, places)
    values, is_null = np.ones(len(labels)), labels.isna().to_numpy()
    if by_item is not None:
        values[~is_null] = by_item
    if by_line is not None:
        # To reject a row of verdicts says nothing of its single labels.
        by_line = by_line if by_item is None else by_line.where(by_line == 1)
        values *= by_line.to_numpy()[places.searchsorted(labels.index)]
        unlisted[by_line.isna() if are_pairs else by_line != 1] = np.nan

    codes, texts = text_codes(labels)
    is_marked = np.array([source.means_unknown(t or BLANK) for t in texts], bool)[codes]
    unlisted[labels.index[is_marked]] = np.nan
    blank = labels.index[is_null & ~is_marked & ~np.isnan(values)]
    if len(blank) and not source.options.allow_blank:
        if labels.index.nunique() == len(places) or not source.is_truth:
            raise source.error(
                "no value. Write [] for a row without labels, or pass --allow-blank. "
                "If nobody judged the row, pass --unknown=blank.",
                blank[0],
                roles.labels,
            )
        source.note("a blank cell is unknown, as other rows write []")
        unlisted[blank] = np.nan
    return labels[~is_marked], values[~is_marked], unlisted.to_numpy()


def _verdicts(
    reader: CellReader, roles: Roles, block: Block, labels: pd.Series, are_pairs: bool
) -> tuple[pd.Series | None, pd.Series | None]:
    """Return the verdicts that stand beside each label, and those for a whole line."""
    frame, name = block.frame, roles.labels or ""
    of_lines = {n: frame[n] for n in frame if n not in ("", name, *roles.key)}
    of_items = {}
    owner = block.lists[name].owner if name in block.lists else None
    beside = block.beside(name) if owner else []
    for other, (cells, parent, _) in block.lists.items():
        if other in beside and (parent == owner or not labels.index.is_unique):
            of_items[other] = cells[labels.notna().to_numpy()]
        elif other != name and cells.index.is_unique:
            of_lines[other] = cells.reindex(frame.index)
    given = reader.source.named("score_column", [*of_lines, *of_items])
    stated = given[0] if given else owner
    by_item = read_verdicts(reader, of_items, are_pairs=True, stated=stated)

    key, is_long = [frame[part] for part in roles.key], roles.is_long and are_pairs
    # Nothing else explains a third column where every row lists every label, or where
    # no header names it.
    is_last = are_pairs and list(of_lines) == frame.columns[-1:].tolist()
    is_implied = is_last and not reader.source.form.has_header
    is_implied &= is_long or not str(labels.iloc[0]).isdigit() if len(labels) else False
    is_implied |= is_long and len(of_lines) == 1 and is_grid(key, frame[name])
    by_line = read_verdicts(
        reader,
        of_lines,
        are_pairs=are_pairs,
        stated=stated,
        is_implied=is_implied,
        is_long=is_long,
    )
    if is_long and by_line is None and of_lines:
        rows = pd.Series(joint_codes(*key))
        refuse_unexplained(reader.source, of_lines, rows, frame[name])
    return by_item, by_line
