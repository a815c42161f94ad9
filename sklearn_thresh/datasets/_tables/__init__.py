"""Scores and labels from users' files: read right, or refused with the place.

This package needs pandas, so it is imported only where it is used.
"""

from .labels import Columns
from .matching import Dataset, read_dataset, read_whole, stream_dataset
from .source import (
    Known,
    Source,
    Table,
    check_options,
    clean_name,
    make_source,
    read_names,
)
