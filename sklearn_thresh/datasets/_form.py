"""How a table of labels is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass

# What may part the tags in a cell, from the surest.
SEPARATORS = ";|,\n"
# Between the parts of a row's key, and between the names of their columns.
KEY_JOINT = "\x1f"


def split_key(key: str | None) -> list[str]:
    """Return the parts of a key that may span several columns."""
    return [] if key is None else key.split(KEY_JOINT)


def show_key(key: str) -> str:
    """Spell a key for a person."""
    return key.replace(KEY_JOINT, ",")


@dataclass
class Form:
    """A layout as it was found in a file, or as it is to be written.

    Attributes
    ----------
    layout : {"wide", "tags", "long", "lines"}
    separator : str
        What parts the cells.
    header : sequence of str
        The line that was taken for the columns' names.
    ids, tags : str or None
        The names of those columns.
    tag_separator : str or None
        "[" stands for lists.
    labels : sequence of str
        The order of a wide table's columns.
    columns : sequence of str
        The order of all columns.
    no_label : str
        What stands for a row without labels.
    """

    layout: str = "wide"
    separator: str = ","
    has_header: bool = True
    header: Sequence[str] = ()
    ids: str | None = None
    tags: str | None = None
    tag_separator: str | None = None
    labels: Sequence[str] = ()
    columns: Sequence[str] = ()
    no_label: str = ""
