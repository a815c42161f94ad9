"""Label names of data frames, and alignment by them."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import combinations, product
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np

from .typing import Array, MatrixLike


def column_names(frame: MatrixLike) -> Array | None:
    """Return a frame's column names, or None for anything that has none."""
    if not hasattr(frame, "columns"):
        return None
    columns = list(getattr(frame, "column_names", frame.columns))
    repeated = [name for name, count in Counter(columns).items() if count > 1]
    if repeated:
        raise ValueError(
            f"Column names must be unique; {name_some(repeated)} occur more than once."
        )
    return np.fromiter(columns, dtype=object, count=len(columns))


class NamedMatrix(NamedTuple):
    """A dense or sparse matrix with names, which input checks read like a frame."""

    matrix: MatrixLike
    columns: Sequence[Any]


def with_names(matrix: MatrixLike, names: Sequence[Any] | None) -> MatrixLike:
    """Attach column names, if there are any."""
    return matrix if names is None else NamedMatrix(matrix, names)


def without_names(matrix: MatrixLike) -> MatrixLike:
    """Undo `with_names`."""
    return matrix.matrix if isinstance(matrix, NamedMatrix) else matrix


def column_order(
    names: Array | None, wanted: Array | None, *, input_name: str
) -> Array | None:
    """Return the column indices that put `names` in the order of `wanted`.

    None means that the columns stay as they are: they are in order, or one side is only
    numbered. Whether both sides are equally many is for the caller to check.
    """
    if names is None or wanted is None:
        return None
    given, expected = [str(name) for name in names], [str(name) for name in wanted]
    if given == expected:
        return None
    if set(given) != set(expected):
        given = respelled(given, expected)
    position = {name: index for index, name in enumerate(given)}
    missing = [name for name in expected if name not in position]
    if len(missing) == len(expected):
        if len(given) != len(expected) or _go_by_position(given, expected):
            return None
        raise ValueError(
            f"The columns of {input_name}, {name_some(given)}, have no name in common "
            f"with the expected labels, {name_some(expected)}. Rename them, or pass an "
            "array to match by position."
        )
    unexpected = sorted(set(given) - set(expected))
    if missing or unexpected:
        raise ValueError(
            f"The columns of {input_name} are not the expected labels: missing "
            f"{name_some(missing)}, unexpected {name_some(unexpected)}. Give both "
            "the same columns, or pass arrays to match by position."
        )
    return np.array([position[name] for name in expected])


def _go_by_position(ours: list[str], theirs: list[str]) -> bool:
    """Tell whether one side only numbers its columns, as 0, 1 or LABEL_0, LABEL_1."""
    for names, others in (ours, theirs), (theirs, ours):
        parts = [re.fullmatch(r"(.*?)(\d{1,18})(\D*)", name) for name in names]
        affixes = {part and (part[1], part[3]) for part in parts}
        if None in affixes or len(affixes) > 1:
            continue
        numbers = np.array([int(part[2]) for part in parts if part])
        steps = np.diff(numbers)
        # Codes such as I10 and I25 are names. Bare class ids may have gaps.
        if numbers[0] <= 1 and (steps == 1).all():
            return True
        if affixes == {("", "")} and (steps > 0).all() and not others[0].isdigit():
            return True
    return len(ours) == 1


def respelled(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """Spell names as the known ones, where they differ by case or by a common affix.

    `score_News` and `score_sport` become `news` and `sport`. Nothing changes if two
    names would fall together, or if most names would still be unknown.
    """
    best, most = list(names), len(set(names) & set(known))
    for ours, theirs in product(_spellings(names), _spellings(known)):
        spelling = dict(zip(theirs, known, strict=True))
        n_found = sum(key in spelling for key in ours)
        # Numbers alone say too little, unless all of them agree.
        needed = (
            max(len(ours), len(theirs))
            if all(map(str.isdigit, ours))
            else min(len(ours), len(theirs)) // 2 + 1
        )
        if n_found > most and n_found >= needed:
            found = [
                spelling.get(key, name) for key, name in zip(ours, names, strict=True)
            ]
            if len(set(found)) == len(found):
                best, most = found, n_found
    return best


def _spellings(names: Sequence[str]) -> list[list[str]]:
    """Return the names in lower case: whole, and without what all start or end with."""
    folded = [name.casefold() for name in names]
    prefix, suffix = map(commonprefix, (folded, [name[::-1] for name in folded]))
    # In "score_sport" and "score_science", the last "s" may belong to the names.
    to_mark = (len(re.sub(r"[^\W_]*$", "", each)) for each in (prefix, suffix))
    cuts = [(0, 0), tuple(to_mark), (len(prefix), len(suffix))][: 3 if names[1:] else 2]
    found = ([name[start : len(name) - end] for name in folded] for start, end in cuts)
    return [each for each in found if len(set(each)) == len(each)]


def check_row_ids(**inputs: MatrixLike) -> None:
    """Refuse pandas objects whose indexes hold the same ids at different positions."""
    indexes = {name: getattr(each, "index", None) for name, each in inputs.items()}
    # A list's `index` is a method.
    found: Any = [each for each in indexes.items() if hasattr(each[1], "factorize")]
    for (first, ours), (second, theirs) in combinations(found, 2):
        if (row := _first_moved_row(ours, theirs)) is not None:
            raise ValueError(
                f"{first} and {second} share ids in their index, but at different "
                f"positions: row {row} is {ours.tolist()[row]!r} in {first} and "
                f"{theirs.tolist()[row]!r} in {second}. Match them by id with "
                "sklearn_thresh.datasets.align_scores or with .loc, or pass arrays if "
                "the order is right."
            )


def _first_moved_row(ours: Any, theirs: Any) -> int | None:
    if len(ours) != len(theirs) or ours.equals(theirs):
        return None
    if "integer" in (ours.inferred_type, theirs.inferred_type):
        # Row numbers overlap by chance, as in the folds of a frame that was reset.
        is_reset = any(np.array_equal(i, np.arange(len(i))) for i in (ours, theirs))
        if is_reset or Counter(ours) != Counter(theirs):
            return None
    a, b = (
        ours.to_flat_index()
        .append(theirs.to_flat_index())
        .factorize()[0]
        .reshape(2, -1)
    )
    moved = np.flatnonzero((a != b) & (np.isin(a, b) | np.isin(b, a)))
    return int(moved[0]) if len(moved) else None


def label_finder(labels: Array, input_name: str) -> Callable[[Any], int]:
    """Return a function from a label's name, or else its position, to its position."""
    position = {label: index for index, label in enumerate(labels.tolist())}

    def find(label: Any) -> int:
        if isinstance(label, Hashable) and label in position:
            return position[label]
        if isinstance(label, int | np.integer) and 0 <= label < len(labels):
            return int(label)
        raise ValueError(
            f"{input_name} names {label!r}, which is not among the labels, "
            f"{name_some(labels)}. Give it a column, or use column indices."
        )

    return find


def name_some(names: Sequence[Any] | Array, limit: int = 10) -> str:
    """List the first few names, for a message."""
    shown = np.asarray(names[:limit], dtype=object).tolist()
    rest = len(names) - len(shown)
    return f"{shown} and {rest} more" if rest else str(shown)


def printable(text: Any) -> str:
    """Spell out the characters that would break a line or steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))
