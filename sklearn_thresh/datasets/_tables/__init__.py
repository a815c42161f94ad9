"""Scores and labels from users' files: read right, or refused with the place.

This package needs pandas, so it is imported only where it is used.
"""

from .formats import read_blocks
from .labels import Columns, conform, named_by
from .matching import (
    Dataset,
    read_dataset,
    read_whole,
)
from .source import ReadOptions, Source, Table, clean_name, make_source, read_names

__all__ = [
    "Columns",
    "Dataset",
    "ReadOptions",
    "Source",
    "Table",
    "clean_name",
    "conform",
    "make_source",
    "named_by",
    "read_blocks",
    "read_dataset",
    "read_names",
    "read_whole",
]
