"""Scores and labels from users' files: read right, or refused with the place.

This package needs pandas, so it is imported only where it is used.
"""

from .formats import read_blocks
from .labels import Columns, conform, named_by
from .matching import (
    Dataset,
    known_from,
    read_dataset,
    read_whole,
)
from .source import (
    Known,
    ReadOptions,
    Source,
    Table,
    check_options,
    clean_name,
    make_source,
    read_names,
)

__all__ = [
    "Columns",
    "Dataset",
    "Known",
    "ReadOptions",
    "Source",
    "Table",
    "check_options",
    "clean_name",
    "conform",
    "known_from",
    "make_source",
    "named_by",
    "read_blocks",
    "read_dataset",
    "read_names",
    "read_whole",
]
