"""From the command's arguments to checked data."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.names import with_names
from .._core.typing import Array, MatrixLike
from ..datasets import parse_json, read_lines, show_key
from ..datasets._tables import (
    Columns,
    Dataset,
    Known,
    Source,
    make_source,
    read_dataset,
)
from ._console import tell


def progress(args: Namespace, message: str) -> None:
    """Tell the user what is going on, unless asked not to."""
    if not args.quiet:
        tell(message)


def source_of(
    args: Namespace, path: str, columns: Columns | None, **kind: bool
) -> Source:
    """Describe a file, with the user's options and any labels that are known."""
    source = make_source(path, None, args.reading[None], args.reading.get(path), **kind)
    if columns is not None:
        names = frozenset(columns.names or source.known.names)
        source.known = Known(names, width=columns.width)
    return source


def score_sources(
    args: Namespace, columns: Columns | None, *, holds_scores: bool = True
) -> list[Source]:
    """Describe the files of scores or predictions."""
    paths = [*args.scores, getattr(args, "labels", None), getattr(args, "like", None)]
    if paths.count("-") > 1:
        raise ValueError("only one of the files can be standard input.")
    for path in args.reading.keys() - {None, *paths}:
        raise ValueError(f"--for {path}: this command reads no table of that name.")
    return [source_of(args, p, columns, holds_scores=holds_scores) for p in args.scores]


def has_segments(args: Namespace) -> bool:
    return any("segment_column" in options for options in args.reading.values())


def read_labelled(
    args: Namespace, *, holds_scores: bool = True, columns: Columns | None = None
) -> Dataset:
    """Read the scores or predictions with any true labels, and say what was found."""
    first, *others = score_sources(args, columns, holds_scores=holds_scores)
    truth = (
        [source_of(args, args.labels, columns, is_truth=True)] if args.labels else []
    )
    dataset = read_dataset(first, truth[0] if truth else None, columns, others)
    n_rows, n_labels = dataset.X.shape
    progress(args, f"Read {n_rows:,} rows and {n_labels:,} labels.")
    tell_notes(args, first, *others, *truth)
    return dataset


def read_json(path: str) -> Any:
    """Return the object or the list in a small file of settings."""
    return parse_json(
        path, "\n".join(line for _, line in read_lines(path, "utf-8-sig"))
    )


def tell_notes(args: Namespace, *sources: Source) -> None:
    """Say how each file was read."""
    for source in sources:
        for line in source.account():
            progress(args, f"  {line}")


def file_name(path: str) -> str:
    """Return a path without its folders, for a page that gets passed on."""
    return Path(path).name


def row_names(dataset: Dataset, kept: Array | None = None) -> list[Any]:
    """Return the ids of the rows that a mask keeps. Without ids, they count from 1."""
    rows = range(dataset.X.shape[0]) if kept is None else np.flatnonzero(kept).tolist()
    return [show_key(dataset.ids[row]) if dataset.ids else row + 1 for row in rows]


def fit_arguments(
    dataset: Dataset, scorers: Sequence[str] = ()
) -> tuple[MatrixLike, MatrixLike]:
    """Return `X` and any `y`, with the labels' names on both."""
    parts, y = [with_names(part, dataset.names) for part in dataset.parts], dataset.y
    if y is not None:
        # Labels are always read as sparse, so the scores say which form the user likes.
        y = y.astype(np.int8) if y.dtype.kind == "i" else y
        is_sparse = any(map(sp.issparse, dataset.parts))
        y = with_names(y if is_sparse else y.toarray(), dataset.names)
    if len(parts) == 1:
        return parts[0], y
    return dict(zip(scorers or range(len(parts)), parts, strict=True)), y
