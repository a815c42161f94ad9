"""A file to read, and the table that comes of it."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import scipy.sparse as sp

from ..._core.typing import Array
from ...datasets import FileError, excerpt
from ...io import unescape

MAX_HELD_VALUES = 10**9
ID_NAMES = frozenset(
    ["id", "ids", "uid", "uuid"]
    + [
        f"{row}{gap}id"
        for row in ("row", "doc", "document", "sample", "item", "image", "example")
        for gap in ("", "_", " ")
    ]
)
TAG_NAMES = ("tags", "labels", "tag", "label", "categories", "classes", "topics")


# The words of --unknown that are not values.
BLANK, ABSENT = "blank", "absent"
# In `Table.unlisted`: the row has keys, and a key that it leaves out may mean either.
UNDECIDED = -1.0


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about the files."""

    id_column: str | None = None
    tags_column: str | None = None
    ignore_column: Sequence[str] = ()
    tag_separator: str | None = None
    label_names: Sequence[str] | None = None
    header: int | str = "auto"
    encoding: str = "utf-8-sig"
    decimal_comma: bool = False
    allow_blank: bool = False
    ignore_unknown_labels: bool = False
    unknown: Sequence[str] = ()


@dataclass
class Source:
    """One file of scores or of labels.

    Attributes
    ----------
    known_names : frozenset of str
        Labels met in other files, which settle how a cell of tags is split.
    unit : str
        What the places in this file count: lines or rows.
    is_held : bool
        Whether all rows are to be in memory at once.
    notes : list of str
        What was assumed while reading, to be told to the user.
    """

    path: str
    holds_scores: bool
    options: ReadOptions = field(default_factory=ReadOptions)
    known_names: frozenset[str] = frozenset()
    unit: str = "line"
    is_held: bool = False
    notes: list[str] = field(default_factory=list)

    def error(self, problem: str, place: Any = None, column: Any = None) -> FileError:
        """Return the error for a problem in the file, on a line, or in a cell."""
        where = [self.path]
        if place is not None:
            where.append(f"{self.unit} {place}")
        if column is not None:
            where.append(f"column {excerpt(column)}")
        return FileError(f"{', '.join(where)}: {problem}")

    def check_memory(self, n_values: int) -> None:
        """Refuse a number of values that is too large to hold, if all are held."""
        if self.is_held and n_values > MAX_HELD_VALUES:
            raise self.error(
                f"it holds more values than the limit of {MAX_HELD_VALUES:,}. Use "
                "fewer rows, or a sparse format."
            )

    def means_unknown(self, cell: Any) -> bool:
        """Tell whether --unknown names this cell's text."""
        return clean_name(cell).lower() in (v.lower() for v in self.options.unknown)

    def note(self, assumption: str) -> None:
        """Remember something to tell the user, once."""
        if assumption not in self.notes:
            self.notes.append(assumption)


class Table(NamedTuple):
    """Rows of scores or labels.

    Attributes
    ----------
    matrix : ndarray or csr_array of shape (n_rows, n_columns)
        Sparse for labels, and for scores of which some are absent.
    places : ndarray of shape (n_rows,)
        Each row's line or row number in the file.
    listed : bool
        Whether rows list their own labels, so that a label no row has gets no column.
    numbered : bool
        Whether the columns were headed 0, 1, 2 and so on, which may be no names.
    unlisted : ndarray of shape (n_rows,) or None
        The value of the labels that each row leaves out: 0, NaN or `UNDECIDED`. Where
        this is given, `matrix` also stores the zeros that the file states.
    """

    matrix: Array | sp.csr_array
    places: Array
    names: list[str] | None = None
    ids: list[str] | None = None
    listed: bool = False
    numbered: bool = False
    unlisted: Array | None = None


def clean_name(value: Any) -> str:
    """Return a name or an id without the differences that nobody can see."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = unescape(text).strip("\ufeff\u200b").replace("\xa0", " ").strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text)
