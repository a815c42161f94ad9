"""A file to read, and the table that comes of it."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import product
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ..._core.names import name_some
from ..._core.params import check_number, check_option
from ..._core.typing import Array
from .._files import FileError, PathLike, excerpt, file_error, read_lines
from .._form import Form, split_key
from .._spreadsheet import unescape
from .words import under

MAX_HELD_VALUES = 10**9
# The options that name a column of something else about each row.
EXTRAS = "group_column", "weight_column", "text_column", "segment_column"
_MUST_APPLY = (
    *("id_column", "tags_column", "score_column", "ignore_column", *EXTRAS),
    *("tag_separator", "label_names", "header", "layout", "keys"),
)
LAYOUTS = "auto", "wide", "tags", "long", "lines"


# The words of --unknown that are not values.
BLANK, ABSENT = "blank", "absent"
# In `Table.unlisted`: the row has keys, and a key that it leaves out may mean either.
UNDECIDED = -1.0


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about the files."""

    id_column: Sequence[str] = ()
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
    segment_column: str | None = None
    missing_rows: str | None = None
    keys: str | None = None
    no_label: str | None = None


class Known(NamedTuple):
    """What a model or the other files say, which settles a doubt about this one.

    Attributes
    ----------
    names, ids : frozenset of str
    width : int
        The number of labels, with or without names; 0 if it is not known.
    key : tuple of str
        The columns that name the rows in the file read first.
    columns : collection of str
    """

    names: frozenset[str] = frozenset()
    ids: frozenset[str] = frozenset()
    width: int = 0
    key: tuple[str, ...] = ()
    columns: Collection[str] = ()


@dataclass
class Source:
    """One file of scores or of labels, and what is learned of it while it is read.

    Attributes
    ----------
    content : object or None
        The rows, if they are in memory and not at `path`.
    own_options : collection of str
        The options that were given for this file alone.
    glance : callable or None
        Tells what the file of labels holds, for a file that is read before it.
    unit : str
        What the places in this file count: lines or rows.
    is_held, is_glance, is_template : bool
        Whether all rows are to be in memory at once; whether the first will do; whether
        only the file's form matters.
    index : sequence of str
        The columns that were a frame's index.
    legend : dict
        The names that the file itself gives to label numbers.
    columns : dict
        Every column or key that was met, and whether it is used.
    used : set of str
        The options that had an effect.
    reading : str
        Where the labels and the values were found.
    notes : list of str
        What else was assumed.
    """

    path: str
    holds_scores: bool
    options: ReadOptions = field(default_factory=ReadOptions)
    known: Known = field(default_factory=Known)
    content: Any = None
    own_options: Collection[str] = ()
    glance: Callable[[], Known] | None = None
    unit: str = "line"
    is_truth: bool = False
    is_held: bool = False
    is_glance: bool = False
    is_template: bool = False
    index: Sequence[str] = ()
    legend: dict[str, str] = field(default_factory=dict)
    form: Form = field(default_factory=Form)
    columns: dict[str, bool] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    reading: str = "a matrix with a column for each label"
    notes: list[str] = field(default_factory=list)
    n_left_out: int = 0

    def hints(self) -> Known:
        """Return what is known, after a glance at the labels if nothing is."""
        return self.glance() if self.glance and not self.known.names else self.known

    def named(self, option: str, names: Collection[str]) -> list[str]:
        """Return the columns that an option names, whole or by their last part."""
        if (given := getattr(self.options, option)) is None:
            return []
        found = under(names, given) or [n for n in names if n.endswith(f".{given}")]
        self.used.update([option] if found else [])
        return found

    def only(self, names: Sequence[str], what: str, option: str) -> str | None:
        """Return the one candidate for a role, if any, or ask the user to choose."""
        if len(names) > 1:
            problem = f"which of {name_some(names)} holds the {what}? Pass {option}."
            raise self.error(problem)
        return names[0] if names else None

    def meet(self, names: Iterable[str], *, used: bool = False) -> None:
        """Enter columns in the account."""
        for name in names:
            self.columns[name] = used or self.columns.get(name, False)

    def left_out(self) -> list[str]:
        """Return the columns that are not used, without those nested in them."""
        used = {*split_key(self.form.ids), *(n for n, u in self.columns.items() if u)}
        parents = {name[:i] for name in used for i, c in enumerate(name) if c == "."}
        return [
            name
            for name in self.columns
            if name not in used
            and name not in parents
            and not any(
                (parent := name[:i]) in self.columns and parent not in parents | used
                for i, c in enumerate(name)
                if c == "."
            )
        ]

    def account(self) -> list[str]:
        """Tell in two or three lines how the file was read."""
        key = [repr(n) if n else "the index" for n in split_key(self.form.ids)]
        left_out = self.left_out()
        lines = [
            f"rows by {', '.join(key) or 'position'}; {self.reading}",
            f"left out {name_some(left_out, 100) if left_out else 'no column'}",
            "; ".join(self.notes),
        ]
        return [f"{self.path}: {line}" for line in lines if line]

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


class Roles(NamedTuple):
    """Names of the special columns. Without `labels` or `values`, the rest are labels.

    Attributes
    ----------
    ids : list of str
        The keys that could name the rows, the likeliest first.
    labels, values : str or None
        Lists of values without labels have one for each label.
    is_long : bool
        Whether the lines of one key make one row.
    skipped : sequence of str
    """

    ids: list[str]
    labels: str | None = None
    values: str | None = None
    is_long: bool = False
    skipped: Sequence[str] = ()

    @property
    def key(self) -> list[str]:
        return split_key(self.ids[0] if self.ids else None)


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
        if name in ("id_column", "ignore_column", "unknown"):
            values = np.atleast_1d(np.array(() if value is None else value, object))
            given[name] = list(map(clean_name, values))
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
    known = Known(frozenset(options.label_names or ()))
    return Source(path, holds_scores, options, known, content, own, is_truth=is_truth)


def check_options(*sources: Source) -> None:
    """Refuse an option that says where to find something, and had no effect."""
    for source, option in product(sources, _MUST_APPLY):
        value = getattr(source.options, option)
        if value in (None, "auto"):
            continue
        readers = [source] if option in source.own_options else sources
        if option == "ignore_column":
            idle = [n for n in value if all(n not in each.columns for each in readers)]
        elif option == "layout":
            idle = [] if any(each.form.layout == value for each in readers) else value
        else:
            idle = [] if any(option in each.used for each in readers) else value
        if idle:
            flag = "label-column" if option == "tags_column" else option
            shown = "" if option == "label_names" else f" {excerpt(idle)}"
            columns = [*dict.fromkeys(n for each in readers for n in each.columns)]
            raise FileError(
                f"{' and '.join(dict.fromkeys(each.path for each in readers))}: "
                f"the option --{flag.replace('_', '-')}{shown} has no effect. Correct "
                "it or leave it out."
                + (f" The columns are {name_some(columns, 20)}." if columns else "")
            )


def clean_name(value: Any) -> str:
    """Return a name or an id without the differences that nobody can see."""
    if type(value) is str and value.isascii() and value[:1] != "'":
        return value.strip()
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
