"""Any nesting as flat columns: those with a cell for each row, and those with a list.

A nested name is a path: ``{"tags": [{"name": "oak", "p": 0.9}]}`` gives the two lists
"tags.name" and "tags.p". An object from labels to numbers, ``{"p": {"oak": 0.9}}``,
gives the lists "p.keys" and "p". So a list of names beside a list of scores is what
every shape comes to.
"""

import ast
import json
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .cells import parse_number
from .columns import CONTAINERS, LISTS, are_flags, are_fractions, are_numbers, is_blank
from .source import Source, clean_name
from .words import (
    A_LABEL,
    A_SCORE,
    AN_ID,
    ID_NAMES,
    NARROW,
    NO,
    YES,
    leaf,
    mentions,
    under,
)

_MAX_DEPTH, _MAX_FIELDS = 32, 2**25
# NumPy 2 prints its scalars so, also inside a list.
_NUMPY_SCALAR = re.compile(r"np\.(?:float|int|str_)\d*\(('[^']*'|[^()]*)\)")
_QUOTED = re.compile(r"'((?:[^'\\]|\\.)*+)'|\"((?:[^\"\\]|\\.)*+)\"")
_JOINED_SCORES = re.compile(r"-?\d*\.\d[\de-]*+([;|, ]) ?-?\d*\.?\d[\de.;|, -]*+")
_NUMBERED = re.compile(r"(\D*)(\d{1,3})(\D*)")


class Items(NamedTuple):
    """The items of a column of lists. A blank cell has one item, which is null.

    Attributes
    ----------
    cells : Series
        Indexed by the places of their rows.
    owner : str
        The innermost list or object, which the fields of the same items share.
    is_merged : bool
        Whether some row has several such lists, as one from each of two annotators.
    """

    cells: pd.Series
    owner: str
    is_merged: bool = False


class Block(NamedTuple):
    """Consecutive rows, whose index holds their places in the file."""

    frame: pd.DataFrame
    lists: dict[str, Items]

    def cells(self, name: str) -> pd.Series:
        """Return any column. One that no row of this block fills is blank."""
        if name in self.frame:
            return self.frame[name]
        for parent in sorted(self.lists, key=len, reverse=True):
            cells = self.lists[parent].cells
            if parent == name or (under([name], parent) and cells.isna().all()):
                return cells
        return pd.Series(None, self.frame.index, dtype=object)

    def beside(self, name: str, share: float = 1) -> list[str]:
        """Return the other lists that are as long: always, or in a `share` of rows."""
        ours = self.lists[name].cells.index
        return [
            other
            for other, (cells, _, _) in self.lists.items()
            if other != name
            and (
                ours.equals(cells.index)
                or ours.value_counts().eq(cells.index.value_counts()).mean() > share
            )
        ]


def unnest(
    source: Source, frame: pd.DataFrame, wanted: Collection[str] | None
) -> Block:
    """Flatten the columns that hold anything `wanted`, or else all."""
    flat: dict[str, Any] = {}
    names = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    names = names if wanted is None else [n for n in names if under(wanted, n)]
    for name, column in frame[names].items():
        if (cells := _containers(source, column)) is not None:
            cells = pd.Series(cells, frame.index, dtype=object)
            flat |= _leaves(source, name, cells, None, frame.index)
            frame = frame.drop(columns=name)
    source.meet(flat)
    ignored = {n for each in source.options.ignore_column for n in under(flat, each)}
    flat = {name: each for name, each in flat.items() if name not in ignored}
    lists = {name: each for name, each in flat.items() if isinstance(each, Items)}
    if fields := {n: c for n, c in flat.items() if n not in lists and n not in frame}:
        frame = pd.concat([frame, pd.DataFrame(fields)], axis=1)
    return _with_ranks(source, _with_joined(source, Block(frame, lists)))


def parse_container(text: str) -> Any:
    """Read a list or an object as JSON, Python, NumPy or PostgreSQL prints it."""
    if text[:1] + text[-1:] not in ("[]", "{}", "()"):
        return [] if text == "set()" else text
    with suppress(ValueError):
        return json.loads(text)
    text = _NUMPY_SCALAR.sub(r"\1", text).replace("\xa0", " ")
    # Python would read NumPy's ['a' 'b'] as one string, and [1 -2] as a difference.
    if re.search("[,:]", _QUOTED.sub("", text)):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError):
            return ast.literal_eval(text)
    inner = text[1:-1]
    if not _QUOTED.sub("", inner).strip(", \n"):
        return [single or double for single, double in _QUOTED.findall(inner)]
    return [each.strip(' "') for each in inner.split("," if "," in inner else None)]


def _containers(source: Source, column: Any) -> list[Any] | None:
    """Return a column's cells if they are lists or objects, or spell such."""
    first = islice((cell for cell in column if not is_blank(cell)), 3)
    if not any(
        isinstance(cell, CONTAINERS)
        or (
            isinstance(cell, str)
            and cell.lstrip()[:1] in "[{("
            and cell.strip() not in source.known.names
        )
        for cell in first
    ):
        return None
    cells = [
        (parse_container(cell.strip()) if cell.strip() else None)
        if isinstance(cell, str)
        else cell
        for cell in column
    ]
    n_plain = sum(not (isinstance(c, CONTAINERS) or is_blank(c)) for c in cells)
    # Among tags, a bare one may stand for a list of one. Among scores, it is a fault.
    return None if n_plain > (len(cells) // 2 if source.holds_scores else 0) else cells


def _leaves(
    source: Source, path: str, cells: pd.Series, within: Items | None, places: pd.Index
) -> Iterator[tuple[str, Any]]:
    """Yield the flat columns that some cells hold, by their paths."""
    kinds = set(map(type, cells)) if cells.dtype == object else set()
    if not any(issubclass(kind, CONTAINERS) for kind in kinds):
        yield path, cells if within is None else within._replace(cells=cells)
        return
    if path.count(".") > _MAX_DEPTH:
        raise RecursionError
    filled = (c for c in cells if isinstance(c, CONTAINERS) and len(c))
    sample, are_items = list(islice(filled, 50)), bool(within and within.owner == path)
    is_merged = not cells.index.is_unique or bool(within and within.is_merged)
    if any(isinstance(cell, dict) for cell in sample):
        rows = [
            c
            if isinstance(c, dict)
            else {}
            if isinstance(c, LISTS) and not len(c)
            else None
            for c in cells
        ]
        if _is_by_label(source, [c for c in sample if isinstance(c, dict)], within):
            keys = _explode(
                pd.Series(
                    [None if r is None else list(r) for r in rows], cells.index, object
                )
            )
            values = [None if r is None else list(r.values()) for r in rows]
            within = Items(keys, path, is_merged and not are_items)
            yield f"{path}.keys", within
            items = _explode(pd.Series(values, cells.index, dtype=object))
            yield from _leaves(source, path, items, within, places)
            return
    elif are_items and _are_tuples(sample, is_merged):
        rows = [dict(enumerate(c)) if isinstance(c, LISTS) else None for c in cells]
    else:
        if within and mentions(leaf(within.owner), "annotations|responses|completions"):
            # A task that nobody answered is blank, unlike an answer without labels.
            unanswered = pd.Series(None, places.difference(cells.index), dtype=object)
            cells = pd.concat([cells, unanswered]).sort_index(kind="stable")
        items = _explode(cells)
        yield from _leaves(source, path, items, Items(items, path, is_merged), places)
        return
    records = as_frame(source, [row or {} for row in rows], cells.index)
    for key, column in records.items():
        yield from _leaves(source, f"{path}.{clean_name(key)}", column, within, places)


def as_frame(source: Source, records: list[dict], places: Any) -> pd.DataFrame:
    """Give each key a column, unless that would take far more memory than the rows."""
    if len(set().union(*records)) * len(records) > _MAX_FIELDS:
        problem = "too many different keys. Put each row's labels in one field."
        raise source.error(problem, places[0])
    return pd.DataFrame(records, index=places, dtype=object)


def _explode(cells: pd.Series) -> pd.Series:
    """Unlike pandas' own, give an empty list no item, and keep single precision."""
    lists: list[Any] = [c if isinstance(c, CONTAINERS) else [c] for c in cells]
    index = cells.index.repeat(list(map(len, lists)))
    if all(isinstance(c, np.ndarray) and c.ndim == 1 for c in lists):
        items = np.concatenate(lists)
        if items.dtype.kind == "f":
            return pd.Series(items, index)
    return pd.Series(list(chain.from_iterable(lists)), index, dtype=object)


def _is_by_label(source: Source, sample: list[dict], within: Items | None) -> bool:
    """Tell an object from labels to values from one with fields."""
    pairs = [(str(key), value) for cell in sample for key, value in cell.items()]
    keys, values = {key for key, _ in pairs}, [value for _, value in pairs]
    roles = [
        any(re.fullmatch(words, re.split("[_ ]", key.lower())[-1]) for key in keys)
        for words in (A_LABEL, A_SCORE, AN_ID)
    ]
    if values and all(isinstance(value, dict) for value in values):
        inner = [each for value in values for each in value.values()]
        is_alike = all(value.keys() == values[0].keys() for value in values)
        is_flat = not any(isinstance(each, LISTS) for each in inner)
        return len(keys) > 1 and is_alike and is_flat and not any(roles[:2])
    if any(isinstance(value, CONTAINERS) for value in values):
        return False
    if keys <= source.known.names:
        return True
    # A word in a later row is a fault, and is reported as that.
    words = [str(value).lower() for value in sample[0].values()]
    words = [
        w
        for w in words
        if math.isinf(parse_number(w)) and not re.fullmatch(f"{YES}|{NO}", w)
    ]
    if 2 * len(words) >= len(sample[0]):
        return False
    if within is not None and not within.cells.index.is_unique:
        return all(len(cell) == 1 for cell in sample) and not any(roles)
    # "id" is also the code of Indonesian.
    ids = (parse_number(str(value)) for key, value in pairs if key.lower() in ID_NAMES)
    has_ids = any(each > 1 and not each % 1 > 0 for each in ids)
    is_pair = len(keys) < 4 and (any(roles) if within else roles[1] and sum(roles) > 1)
    return not (has_ids or is_pair)


def _are_tuples(sample: list[Any], are_several: bool) -> bool:
    """Tell items such as ``("oak", 0.9)`` from lists in a list."""
    if len(set(map(len, sample))) != 1 or not 2 <= len(sample[0]) <= 6:
        return False
    if isinstance(next(iter(sample[0])), CONTAINERS):
        return False
    columns = [pd.Series(c, dtype=object) for c in zip(*sample, strict=True)]
    kinds = {(are_numbers(cells), are_fractions(cells)) for cells in columns}
    return len(kinds) > 1 or (are_several and kinds != {(False, False)})


def _with_joined(source: Source, block: Block) -> Block:
    """Read scores such as "0.9;0.2" as lists, and names joined into as many parts."""
    frame, lists = block
    if not source.holds_scores or frame.shape[1] > NARROW:
        return block

    def parted(name: str, separator: str) -> Items:
        parts = [[] if is_blank(c) else str(c).split(separator) for c in frame[name]]
        items = _explode(pd.Series(parts, frame.index, dtype=object))
        return Items(items[items != ""], name)

    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    for name in [name for name in texts if mentions(name, A_SCORE)]:
        joined = (_JOINED_SCORES.fullmatch(str(c)) for c in frame[name].iloc[:200])
        if found := next(filter(None, joined), None):
            lists[name] = parted(name, found[1])
    shapes = [
        each.cells.index for each in lists.values() if not each.cells.index.is_unique
    ]
    for name in [name for name in texts if shapes and name not in lists]:
        for separator in ";|, " if mentions(name, A_LABEL) else ";|":
            items = parted(name, separator)
            if any(map(items.cells.index.equals, shapes)):
                lists[name] = items
    return Block(frame.drop(columns=[name for name in texts if name in lists]), lists)


def _with_ranks(source: Source, block: Block) -> Block:
    """Read the columns label_1, score_1, label_2, score_2 and so on as two lists."""
    frame, lists = block
    stems: dict[str, dict[str, str]] = defaultdict(dict)
    for name in frame.columns.tolist() if frame.shape[1] <= 1000 else ():
        if (parts := _NUMBERED.fullmatch(name)) and name not in source.known.names:
            stems[f"{parts[1]}#{parts[3]}"][parts[2]] = name
    for stem, ranks in stems.items():
        first = frame[ranks[min(ranks, key=int)]]
        if len(ranks) < 2 or not mentions(stem, f"{A_LABEL}|top|pred(iction)?|code"):
            continue
        beside = [each for each in stems if stems[each].keys() == ranks.keys()]
        is_alone = len(beside) < 2 and (source.holds_scores or are_numbers(first))
        if is_alone or are_flags(source, first) or are_fractions(first):
            continue
        cells = {
            s: frame[[stems[s][r] for r in ranks]].to_numpy(object) for s in beside
        }
        filled = ~np.vectorize(is_blank, otypes=[bool])(cells[stem])
        index = frame.index.repeat(filled.sum(axis=1))
        for each in beside:
            lists[each] = Items(pd.Series(cells[each][filled], index, object), stem)
        taken = [name for each in beside for name in stems[each].values()]
        source.meet(taken, used=True)
        source.meet(beside)
        return Block(frame.drop(columns=taken), lists)
    return block
