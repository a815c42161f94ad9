"""What each column of a table is for. The manual's page on files lists these rules."""

import numpy as np
import pandas as pd

from ..._core.names import name_some
from .._form import KEY_JOINT, split_key
from .columns import (
    SAMPLED_ROWS,
    are_flags,
    are_fractions,
    are_known_ids,
    are_words,
    as_text,
    choose_names,
    fractional,
    is_unique,
    text_codes,
)
from .ids import find_ids, key_of_lines
from .long import as_long
from .nesting import Block
from .score_lists import find_score_lists
from .source import Roles, Source
from .tags import names_known_labels
from .words import (
    A_LABEL,
    A_SCORE,
    ID_NAMES,
    NARROW,
    NO_SCORE,
    SCORE_NAMES,
    TAG_NAMES,
    by_name,
    leaf,
    mentions,
    under,
)


def find_roles(source: Source, block: Block) -> Roles:
    """Settle the roles on a file's first rows."""
    frame = block.frame
    if source.holds_scores:
        labels, values = find_score_lists(source, block)
        if values is not None:
            return Roles(find_ids(source, frame, is_wide=False)[0], labels, values)
        top = _top_score(frame)
        return (None if top else as_long(source, frame)) or _as_wide(source, block, top)
    if source.options.layout != "wide" and (tags := _find_tags(source, block)):
        return _as_tags(source, block, tags)
    return _as_wide(source, block, [])


def _as_wide(source: Source, block: Block, top: list[str]) -> Roles:
    ids, skipped = find_ids(source, block.frame.drop(columns=top), is_wide=True)
    taken = {"", *top, *Roles(ids).key}
    others = [name for name in block.frame.columns.tolist() if name not in taken]
    skipped = [name for name in dict.fromkeys(skipped) if name not in taken]
    tags = None if source.holds_scores else _last_resort(source, block, others, skipped)
    if tags is not None:
        return _as_tags(source, block, tags)
    if not others:
        raise source.error("there are ids, but no other column.")
    # With little else to read, the cells are better reported as faults.
    is_little = 2 * len(skipped) > len(others) < len(skipped) + 2
    return Roles(ids, skipped=top if is_little else top + skipped)


def _as_tags(source: Source, block: Block, tags: str) -> Roles:
    frame = block.frame.drop(columns=tags, errors="ignore")
    if tags in block.lists and _are_vectors(block, tags):
        return Roles(find_ids(source, frame, is_wide=False)[0], None, tags)
    are_pairs = tags in block.frame and not any(
        ";" in text or "|" in text or text[:1] in ("[", "{")
        for text in text_codes(block.frame[tags])[1]
    )
    ids = find_ids(source, frame, is_wide=False, are_pairs=are_pairs)[0]
    if are_pairs and ids and not source.options.id_column:
        key = key_of_lines(source, frame, ids[0], block.frame[tags])
        ids = list(dict.fromkeys([KEY_JOINT.join(key), *ids]))
    is_stated = source.options.layout == "long"
    is_long = bool(ids) and (is_stated or not is_unique(frame, split_key(ids[0])))
    return Roles(ids, tags, is_long=is_long)


def _top_score(frame: pd.DataFrame) -> list[str]:
    """Return a column that only repeats the highest score of the others."""
    named = [n for n in frame.columns.tolist() if mentions(n, f"{A_SCORE}|max|top")]
    if not named or frame.shape[1] < 3:
        return []
    plain = fractional(frame)
    tags = by_name(frame, TAG_NAMES)
    if tags and set(as_text(frame[tags].iloc[:SAMPLED_ROWS])) <= set(plain):
        return [name for name in named if leaf(name) in SCORE_NAMES]
    for name in plain.columns.intersection(named)[:NARROW]:
        top, rest = plain[name], plain.drop(columns=name)
        rest = rest.loc[:, rest.le(top + 0.01 * top.abs(), axis=0).all()]
        if rest.shape[1] > 1 and np.allclose(top, rest.max(axis=1), rtol=0.01, atol=0):
            return [name] if len(named) < 3 or mentions(name, "max|top") else []
    return []


def _find_tags(source: Source, block: Block) -> str | None:
    """Find the tags by their column's name, or else by the other file's labels."""
    frame = block.frame
    names = [*frame.columns.tolist(), *block.lists]
    if given := source.named("tags_column", names):
        return _choose_tags(source, block, given)
    roots = [name for name in names if name.partition(".")[0].lower() in TAG_NAMES]
    for wanted in TAG_NAMES:
        named = [name for name in roots if name.partition(".")[0].lower() == wanted]
        # "tags" may also be one label among many.
        is_alone = len(names) <= 2 and wanted.endswith("s")
        named = [
            name
            for name in named
            if name in block.lists
            or not are_flags(source, frame[name])
            or (is_alone and "." not in name and name not in source.known.names)
        ]
        if named:
            return _choose_tags(source, block, named)
    if frame.shape[1] > NARROW or (
        source.form.has_header and not source.known.names.isdisjoint(frame)
    ):
        return None
    found = [
        name
        for name in names
        if name
        and name.lower() not in ID_NAMES
        and not mentions(name, "options")
        and not are_flags(source, cells := block.cells(name).iloc[: 10 * SAMPLED_ROWS])
        and names_known_labels(source, cells)
        and not are_known_ids(source, cells)
        and name not in source.known.key
    ]
    owners = {block.lists[n].owner if n in block.lists else n: n for n in found}
    if len(owners) > 1:
        raise source.error(
            f"which of {name_some(list(owners))} holds the tags? Pass --tags-column "
            "with one of them, or with several parted by commas."
        )
    return _choose_tags(source, block, found)


def _choose_tags(source: Source, block: Block, names: list[str]) -> str | None:
    """Choose among the fields of one list of objects."""
    lists = {name: block.lists[name].owner for name in names if name in block.lists}
    known = [n for n in lists if names_known_labels(source, block.cells(n))]
    owners = {lists[name]: name for name in known or lists}
    shallow = [owner for owner in owners if len(under(owners, owner)) == len(owners)]
    if owner := source.only(shallow or list(owners), "tags", "--tags-column"):
        if f"{owner}.keys" in block.lists:
            return f"{owner}.keys"
        names = [name for name in lists if lists[name] == owner]
    whole = [name for name in names if not are_fractions(block.cells(name))] or names
    return choose_names(source, {name: block.cells(name) for name in whole})


def _last_resort(
    source: Source, block: Block, others: list[str], skipped: list[str]
) -> str | None:
    """Find the tags in a file that has no columns of 0 and 1."""
    frame = block.frame
    if len(others) == 1 and not block.lists:
        (name,) = others
        is_new = source.known.width > 1 and name not in source.known.names
        are_numbered = is_new and (
            source.is_template or not are_flags(source, frame[name])
        )
        if are_words(frame[name]) or (are_numbered and not are_fractions(frame[name])):
            return name
    if len(skipped) < len(others) and not (
        block.lists and len(others) < 3 and source.known.names.isdisjoint(others)
    ):
        return None
    named = [n for n in [*block.lists, *skipped] if mentions(n, A_LABEL)]
    if block.lists:
        lists = [n for n in block.lists if not mentions(n, f"options|{NO_SCORE}")]
        named = [name for name in named if name in lists] or lists
        return _choose_tags(source, block, named) if named else None
    return source.only(skipped, "tags", "--tags-column")


def _are_vectors(block: Block, name: str) -> bool:
    """Tell whether the cells are equally long lists with a 0 or 1 for each label."""
    cells, owner, _ = block.lists[name]
    lengths = cells.groupby(level=0).size()
    is_blank = (lengths == 1) & (cells.groupby(level=0).count() == 0)
    is_even = len(lengths) == len(block.frame) and lengths[~is_blank].nunique() == 1
    # Tags may be numbers too, but not the same two in every row.
    flags = {"0", "1", "-1", "True", "False", ""}
    is_flag = flags.issuperset(text_codes(cells)[1])
    return bool(owner == name and is_even and is_flag and lengths.max() > 1)
