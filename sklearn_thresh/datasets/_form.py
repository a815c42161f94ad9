"""How a table of labels is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass

# What may part the tags in a cell, from the surest.
SEPARATORS = ";|,\n"


@dataclass
class Form:
    """A layout as it was found in a file, or as it is to be written.

    Attributes
    ----------
    layout : {"wide", "tags", "long"}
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
    """

    layout: str = "wide"
    separator: str = ","
    has_header: bool = True
    header: Sequence[str] = ()
    ids: str | None = None
    tags: str | None = None
    tag_separator: str | None = None
    labels: Sequence[str] = ()
