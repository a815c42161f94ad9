"""A file to read, and the table that comes of it."""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ..._core.names import name_some
from ..._core.params import check_number, check_option
from ..._core.typing import Array
from .._files import FileError, PathLike, excerpt, file_error, read_lines
from .._form import Form
from .._spreadsheet import unescape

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
SCORE_NAMES = (
    "scores",
    "score",
    "probabilities",
    "probability",
    "probs",
    "prob",
    "logits",
    "logit",
    "predictions",
    "confidence",
)
FILE_NAMES = (
    "filename",
    "file_name",
    "filepath",
    "file_path",
    "file",
    "path",
    "image",
    "image_name",
)
# The options that name a column of something else about each row.
EXTRAS = "group_column", "weight_column", "text_column"
LAYOUTS = "auto", "wide", "tags", "long", "lines"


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
    layout: str = "auto"
    score_column: str | None = None
    group_column: str | None = None
    weight_column: str | None = None
    text_column: str | None = None
    missing_rows: str | None = None
    keys: str | None = None


@dataclass
class Source:
    """One file of scores or of labels.

    Attributes
    ----------
    known_names : frozenset of str
        Labels met in other files, which settle how a cell of tags is split.
    known_ids : frozenset of str
        Ids met in other files, which tell a first row from a header.
    n_known : int
        The number of labels in other files, with or without names.
    content : object or None
        The rows, if they are in memory and not at `path`.
    own_options : collection of str
        The options that were given for this file alone.
    follows_long : bool
        Whether the file read before it was a long table.
    form : Form
        The layout, as far as it is known.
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
    known_ids: frozenset[str] = frozenset()
    n_known: int = 0
    content: Any = None
    own_options: Collection[str] = ()
    form: Form = field(default_factory=Form)
    n_left_out: int = 0
    follows_long: bool = False

    def is_bound(self, option: str) -> bool:
        """Tell whether this file must have the column that an option names."""
        if option == "tags_column" and option not in self.own_options:
            # It may be meant for a long table of scores, which then has it.
            return not (self.holds_scores or self.follows_long)
        return option in self.own_options or option == "id_column" or self.holds_scores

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

    def note_ids(self) -> None:
        """Remember which column named the rows."""
        self.note(
            f"ids in {self.form.ids!r}"
            if self.form.ids
            else "ids in the unnamed column"
        )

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
    keys : dict of list of str
        Every column that could name the rows, the likeliest first.
    extras : dict of list of str
        The columns of `EXTRAS`, by their option.
    """

    matrix: Array | sp.csr_array
    places: Array
    names: list[str] | None = None
    ids: list[str] | None = None
    listed: bool = False
    numbered: bool = False
    unlisted: Array | None = None
    keys: Mapping[str, list[str]] = MappingProxyType({})
    extras: Mapping[str, list[str]] = MappingProxyType({})


def make_source(
    path: str,
    content: Any,
    shared: Mapping[str, Any],
    own: Mapping[str, Any] | None,
    *,
    holds_scores: bool = False,
    is_truth: bool = False,
) -> Source:
    """Describe a file by the options for all files, and those for it alone."""
    shared, own = (
        {"tags_column" if k == "label_column" else k: v for k, v in each.items()}
        for each in (shared, own or {})
    )
    # What means unknown is said of the true labels.
    given: dict[str, Any] = shared | ({} if is_truth else {"unknown": ()}) | own
    accepted = [each.name for each in fields(ReadOptions)]
    if unknown := sorted(set(given) - set(accepted)):
        raise ValueError(f"There is no option {unknown[0]!r}. Choose from {accepted}.")
    for name, value in given.items():
        if name in ("ignore_column", "unknown"):
            given[name] = [
                clean_name(each) for each in np.atleast_1d(np.array(value, object))
            ]
        elif name.endswith("_column") and value is not None:
            given[name] = clean_name(value)
    if isinstance(names := given.get("label_names"), str | os.PathLike):
        given["label_names"] = read_names(names, given.get("encoding", "utf-8-sig"))
    elif names is not None:
        given["label_names"] = list(map(clean_name, names))
    options = ReadOptions(**given)
    check_option("layout", options.layout, LAYOUTS)
    check_option("missing_rows", options.missing_rows, (None, "skip", "empty"))
    check_option("keys", options.keys, (None, "ids", "labels"))
    check_number("header", options.header, low=1, integer=True, also=["auto", "none"])
    known = frozenset(options.label_names or ())
    return Source(path, holds_scores, options, known, content=content, own_options=own)


def clean_name(value: Any) -> str:
    """Return a name or an id without the differences that nobody can see."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = unescape(text).strip("\ufeff\u200b").replace("\xa0", " ").strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def read_names(path: PathLike, encoding: str) -> list[str]:
    """Read a file with a label's name on each line."""
    names = [clean_name(line) for _, line in read_lines(path, encoding)]
    while names and not names[-1]:
        names.pop()
    if not names:
        raise file_error(path, "the file is empty.")
    if "" in names:
        raise file_error(path, "expected a label's name.", names.index("") + 1)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise file_error(path, f"{name_some(repeated)} occur more than once.")
    return names
