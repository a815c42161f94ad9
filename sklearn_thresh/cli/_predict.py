"""The command ``predict``."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain

import numpy as np
import scipy.sparse as sp
from tqdm import tqdm

from ..datasets import Form, split_key
from ..datasets._tables import (
    Columns,
    Dataset,
    Known,
    Source,
    check_options,
    conform,
    named_by,
    read_blocks,
    read_dataset,
)
from ..io import atomic_write
from ._data import (
    as_input,
    load_model,
    progress,
    score_sources,
    source_of,
    tell_notes,
)
from ._output import Predictions, choose_writer, holds_predictions
from ._replacing import Kind, check_kind, check_outputs
from ._template import copy_form


def run(args: Namespace) -> None:
    """Write each row's labels, holding only a block of rows at a time."""
    path = None if args.output == "-" else args.output
    write = choose_writer(path, args.json)
    check_outputs(args, (path, None))
    model, columns = load_model(args)
    sources = score_sources(args, columns)
    template = [source_of(args, args.like, columns, is_truth=True)] if args.like else []
    if model._description.needs_whole_batch or len(sources) > 1:
        first = read_dataset(sources[0], None, columns, sources[1:], checks=False)
        blocks: Iterator[Dataset] = iter(())
    else:
        first = next(blocks := _stream(sources[0], columns))
    labels, n_rows = model.classes_, 0
    if labels.dtype != object and len(first.names or ()) == len(labels):
        labels = np.array(first.names, dtype=object)
    key = split_key(sources[0].form.ids if first.ids else None)
    form = Form("wide" if args.wide else "long" if args.long else "tags")
    form.ids = sources[0].form.ids if key[1:] else None
    form.no_label = sources[0].options.no_label or ""
    for source in template:
        if hasattr(model, "triage"):
            raise source.error("it has no place for the labels to review.")
        names, ids = frozenset(map(str, labels)), frozenset(first.ids or ())
        source.known = Known(names, ids, len(labels), tuple(key))
        is_named = model.classes_.dtype == object
        form, labels = copy_form(source, labels, key, is_named=is_named)
    check_options(*sources, *template)

    if path is not None:
        is_ours = partial(holds_predictions, labels, form, args.probabilities)
        check_kind(path, Kind("a file of predictions in this form", is_ours))

    def predictions(bar: tqdm) -> Iterator[Predictions]:
        nonlocal n_rows
        for block in chain([first], blocks):
            X = as_input(block.parts)
            to_review = None
            if hasattr(model, "triage"):
                selection, to_review = map(sp.csr_array, model.triage(X))
            else:
                selection = sp.csr_array(model.predict(X))
            believed = (
                model._description.estimate(model._input.align(X))
                if args.probabilities
                else None
            )
            yield Predictions(block.ids, selection, to_review, believed)
            n_rows += selection.shape[0]
            bar.update(selection.shape[0])

    # With None, tqdm draws only on a terminal, and labels there would cross it.
    hidden = True if args.quiet or (path is None and sys.stdout.isatty()) else None
    with (
        tqdm(unit=" rows", leave=False, disable=hidden) as bar,
        nullcontext(sys.stdout.buffer) if path is None else atomic_write(path) as file,
    ):
        write(file, predictions(bar), labels, form)
    progress(args, f"Labelled {n_rows:,} rows.")
    tell_notes(args, *sources, *template)


def _stream(source: Source, columns: Columns) -> Iterator[Dataset]:
    for table in read_blocks(source):
        columns = named_by(source, table, columns)
        yield Dataset([conform(source, table, columns)], None, columns.names, table.ids)
