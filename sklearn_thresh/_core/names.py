"""Label names of data frames, and alignment by them."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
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

    None means that the columns stay as they are: they are in order, or the two share
    no name (`score_a` against `a`) and so can only be matched by position.
    """
    if names is None or wanted is None:
        return None
    given, expected = [str(name) for name in names], [str(name) for name in wanted]
    position = {name: index for index, name in enumerate(given)}
    missing = [name for name in expected if name not in position]
    if given == expected or len(missing) == len(expected):
        return None
    unexpected = sorted(set(given) - set(expected))
    if missing or unexpected:
        raise ValueError(
            f"The columns of {input_name} are not the expected labels: missing "
            f"{name_some(missing)}, unexpected {name_some(unexpected)}. Give both "
            "the same columns, or pass arrays to match by position."
        )
    return np.array([position[name] for name in expected])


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
