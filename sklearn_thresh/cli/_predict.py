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

from .._core.output import stack_rows
from .._core.reference import Estimate
from .._core.scorers import union
from .._core.scores import Scores
from .._core.sparse import values_at, with_data
from .._description import Description
from ..datasets import Form, split_key
from ..datasets._tables import (
    Dataset,
    Known,
    check_options,
    read_dataset,
    stream_dataset,
)
from ..io import atomic_write
from ._data import progress, score_sources, source_of, tell_notes
from ._model import load_model
from ._output import Predictions, choose_writer, holds_predictions
from ._replacing import Kind, check_kind, check_outputs
from ._template import copy_form


def run(args: Namespace) -> None:
    """Write each row's labels, holding only a block of rows at a time."""
    path = None if args.output == "-" else args.output
    write = choose_writer(path, args.json)
    check_outputs(args, (path, None))
    saved = load_model(args)
    _, model, columns = saved
    sources = score_sources(args, columns)
    template = [source_of(args, args.like, columns, is_truth=True)] if args.like else []
    if model.needs_whole_batch or len(sources) > 1:
        first = read_dataset(sources[0], None, columns, sources[1:], checks=False)
        blocks: Iterator[Dataset] = iter(())
    else:
        first = next(blocks := stream_dataset(sources[0], columns))
    labels, n_rows = saved.labels(first), 0
    key = split_key(sources[0].form.ids if first.ids else None)
    form = Form("wide" if args.wide else "long" if args.long else "tags")
    form.ids = sources[0].form.ids if key[1:] else None
    form.no_label = sources[0].options.no_label or ""
    for source in template:
        if model.review is not None:
            raise source.error("it has no place for the labels to review.")
        names, ids = frozenset(map(str, labels)), frozenset(first.ids or ())
        source.known = Known(names, ids, len(labels), tuple(key))
        is_named = model.labels.dtype == object
        form, labels = copy_form(source, labels, key, is_named=is_named)
    check_options(*sources, *template)

    if path is not None:
        is_ours = partial(holds_predictions, labels, form, args.probabilities)
        check_kind(path, Kind("a file of predictions in this form", is_ours))

    def predictions(bar: tqdm) -> Iterator[Predictions]:
        nonlocal n_rows
        for block in chain([first], blocks):
            selection, to_review = saved.decide(scores := saved.scores(block))
            believed = _believed(model, scores) if args.probabilities else None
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


def _believed(model: Description, scores: Scores) -> Estimate:
    """Return the model's probabilities, as its label rules leave them."""
    zeros = np.zeros(len(model.labels))
    if model.segments and any(each.rules for each in model.reader.members):
        codes = np.asarray(scores.segments)
        parts = [
            _believed(model.reader.members[i], scores.take(codes == i)).probabilities
            for i in np.unique(codes)
        ]
        return Estimate(
            stack_rows(parts)[codes.argsort(kind="stable").argsort()], zeros
        )
    if model.rules is None:
        return model.estimate(scores)
    if model.reader.has_probabilities:
        return Estimate(sp.csr_array(model.probabilities(scores)), zeros)
    # A plain cut has only what its training scores imply, and that for high scores.
    listed, rest = model._replace(rules=None).estimate(scores)
    cells = union([listed, scores.entries, model.select(scores)])
    listed = with_data(cells, values_at(listed, cells, rest[cells.indices]))
    return Estimate(model.rules.consistent(listed), zeros)
