"""From the command's arguments to checked data."""

from argparse import Namespace

import numpy as np
import scipy.sparse as sp

from .._core.names import with_names
from .._core.typing import MatrixLike
from ..base import BaseThresholder
from ..datasets import file_error
from ..datasets._tables import (
    Columns,
    Dataset,
    Known,
    Source,
    clean_name,
    make_source,
    read_dataset,
    read_names,
)
from ..io import load_thresholder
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


def load_model(args: Namespace) -> tuple[BaseThresholder, Columns]:
    """Return a saved thresholder, and the columns that it needs in a file of scores."""
    model = load_thresholder(args.model)
    if not isinstance(model, BaseThresholder):
        problem = f"it holds a {type(model).__name__}, which gives no label sets."
        raise file_error(args.model, problem)
    # Labels are written from sparse rows, however many columns there are.
    model.sparse_output_ = True
    n_scorers, n_files = model.n_features_in_ // len(model.classes_), len(args.scores)
    if n_files not in (1, n_scorers):
        problem = f"it needs the scores of {n_scorers} model(s); got {n_files} files."
        raise file_error(args.model, problem)
    width = model.n_features_in_ // n_files
    known = model._input.score_names if n_files == 1 else model._input.label_names
    names = None if known is None else [clean_name(name) for name in known]
    if names is None and (path := args.reading[None].get("label_names")):
        names = read_names(path, args.reading[None].get("encoding", "utf-8-sig"))
        if len(names) != width:
            raise file_error(path, f"{len(names)} names, but the model has {width}.")
    owner = args.model
    if n_files < n_scorers:
        # One file may hold them all, side by side. If it does not, say what is amiss.
        owner += f", which reads the scores of {n_scorers} models,"
    return model, Columns(names, width, owner)


def read_labelled(
    args: Namespace, *, holds_scores: bool = True, columns: Columns | None = None
) -> Dataset:
    """Read the scores or predictions with their labels, and say what was found."""
    first, *others = score_sources(args, columns, holds_scores=holds_scores)
    truth = source_of(args, args.labels, columns, is_truth=True)
    dataset = read_dataset(first, truth, columns, others)
    n_rows, n_labels = dataset.y.shape
    progress(args, f"Read {n_rows:,} rows and {n_labels:,} labels.")
    tell_notes(args, first, *others, truth)
    return dataset


def tell_notes(args: Namespace, *sources: Source) -> None:
    """Say how each file was read."""
    for source in sources:
        for line in source.account():
            progress(args, f"  {line}")


def as_input(parts: list[MatrixLike]) -> MatrixLike:
    """Return the matrices of some files as the `X` of an estimator."""
    return parts if len(parts) > 1 else parts[0]


def fit_arguments(dataset: Dataset) -> tuple[MatrixLike, MatrixLike]:
    """Return `X` and `y`, with the labels' names on both."""
    # Labels are always read as sparse, so the scores say which form the user likes.
    is_sparse = any(map(sp.issparse, dataset.parts))
    y = dataset.y.astype(np.int8) if dataset.y.dtype.kind == "i" else dataset.y
    y = y if is_sparse else y.toarray()
    *parts, y = (with_names(each, dataset.names) for each in (*dataset.parts, y))
    return as_input(parts), y
