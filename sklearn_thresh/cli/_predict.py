"""The command ``predict``."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain

import numpy as np
import scipy.sparse as sp
from tqdm import tqdm

from ..io import atomic_write
from ._data import (
    as_input,
    check_outputs,
    load_model,
    progress,
    score_sources,
    tell_notes,
)
from ._input import conform, named_by, read_blocks, read_together
from ._output import Predictions, choose_writer


def run(args: Namespace) -> None:
    """Write each row's labels, holding only a block of rows at a time."""
    path = None if args.output == "-" else args.output
    write = choose_writer(path, args.json)
    check_outputs(args, path)
    model, columns = load_model(args)
    sources = score_sources(args, columns)
    if model._needs_whole_batch or len(sources) > 1:
        blocks = iter([read_together(*sources)])
    else:
        blocks = ([table] for table in read_blocks(sources[0]))
    first, labels, n_rows = next(blocks), model.classes_, 0
    columns = named_by(sources[0], first[0], columns)
    if labels.dtype != object and len(columns.names or ()) == len(labels):
        labels = np.array(columns.names, dtype=object)

    def predictions(bar: tqdm) -> Iterator[Predictions]:
        nonlocal n_rows
        for tables in chain([first], blocks):
            parts = [
                conform(s, t, columns) for s, t in zip(sources, tables, strict=True)
            ]
            X = as_input(parts)
            found = model.triage(X) if hasattr(model, "triage") else [model.predict(X)]
            selection, *to_review = map(sp.csr_array, found)
            yield Predictions(tables[0].ids, selection, *to_review)
            n_rows += selection.shape[0]
            bar.update(selection.shape[0])

    # With None, tqdm draws only on a terminal, and labels there would cross it.
    hidden = True if args.quiet or (path is None and sys.stdout.isatty()) else None
    with (
        tqdm(unit=" rows", leave=False, disable=hidden) as bar,
        nullcontext(sys.stdout.buffer) if path is None else atomic_write(path) as file,
    ):
        write(file, predictions(bar), labels, args.wide)
    progress(args, f"Labelled {n_rows:,} rows.")
    tell_notes(args, *sources)
