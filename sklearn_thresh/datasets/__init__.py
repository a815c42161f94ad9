"""Readers of multi-label datasets and of scores, and synthetic scores."""

from ._arff import load_arff_file
from ._fasttext import load_fasttext_file
from ._files import (
    DECOMPRESSORS,
    FileError,
    Line,
    PathLike,
    check_count,
    check_expansion,
    excerpt,
    file_error,
    in_blocks,
    number_lines,
    parse_json,
    read_lines,
)
from ._form import SEPARATORS, Form, show_key, split_key
from ._npz import checked_compressed, read_npz, reporting_damage
from ._rows import SparseRows
from ._score_files import align_scores, load_score_files
from ._spreadsheet import csv_bytes, csv_rows, unescape
from ._synthetic import make_label_scores
from ._xmc import load_xmc_file, with_width

__all__ = [
    "align_scores",
    "load_arff_file",
    "load_fasttext_file",
    "load_score_files",
    "load_xmc_file",
    "make_label_scores",
]
