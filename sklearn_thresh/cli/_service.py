"""The commands that ask a saved model about new scores."""

from argparse import Namespace
from typing import Any

import numpy as np

from .. import inspection
from .._core.names import printable
from .._core.params import check_number
from ..base import BaseThresholder
from ..datasets import show_key
from ..datasets._tables import Dataset, read_dataset
from ..io import export_onnx, load_thresholder
from ._console import print_json, print_table, records
from ._data import (
    as_input,
    load_model,
    progress,
    score_sources,
    tell_notes,
)
from ._listing import show_cells
from ._replacing import ONNX, check_outputs, listing
from ._strategies import make_metric

# The exit status of `monitor`, which a scheduler can act on.
DRIFTED = 3


def review(args: Namespace) -> None:
    """List the cells that it pays most to ask about."""
    check_number("-n", args.n, low=1, integer=True)
    check_outputs(args, (args.output, listing()))
    model, X, dataset = _read(args)
    show_cells(
        args,
        inspection.review_queue(model, X, args.n),
        dataset,
        model.classes_.tolist(),
    )


def explain(args: Namespace) -> None:
    """Tell why one row got its labels."""
    model, X, dataset = _read(args)
    ids, n_rows = dataset.ids, dataset.X.shape[0]
    names = list(map(show_key, ids)) if ids else [str(i + 1) for i in range(n_rows)]
    if args.row not in names:
        kind = "with the id" if ids else f"among 1 to {n_rows} numbered"
        raise ValueError(f"{args.scores[0]} has no row {kind} {args.row!r}.")
    known = {str(label): label for label in model.classes_.tolist()}
    labels = args.label and [known.get(each, each) for each in args.label]
    found = inspection.explain(model, X, names.index(args.row), labels=labels)
    # As elsewhere on the command line, rows are counted from 1.
    found.row, found.similar_rows = (
        args.row,
        [[i + 1 for i in r] for r in found.similar_rows],
    )
    if args.json:
        print_json(dict(found))
    else:
        print(found)


def monitor(args: Namespace) -> int:
    """Estimate the score, and look for drift."""
    model, X, _ = _read(args)
    metric = make_metric(args.metric) if args.metric else model._description.metric
    report = inspection.drift_report(model, X)
    found = inspection.estimate_score(model, X, metric=metric)
    order = np.argsort(report.labels["p_value"], kind="stable")
    moved = order[report.labels["drifted"][order]]
    labels = {name: column[moved] for name, column in report.labels.items()}
    if args.json:
        tables = {"overall": records(report.overall), "labels": records(labels)}
        print_json(
            {"metric": str(metric), **found, "drifted": report.drifted, **tables}
        )
        return DRIFTED * report.drifted
    interval = f"{found.low:.3f} to {found.high:.3f}"
    print(f"Expected {printable(metric)}: {found.score:.3f} ({interval}).")
    print(
        "The scores have drifted, so do not trust that. Fit again on new rows."
        if report.drifted
        else "No drift was found."
    )
    for table in report.overall, labels:
        if rows := list(zip(*table.values(), strict=True))[:20]:
            print()
            print_table(list(table), rows)
    return DRIFTED * report.drifted


def export(args: Namespace) -> None:
    """Write a saved model as ONNX."""
    check_outputs(args, (args.output, ONNX))
    export_onnx(load_thresholder(args.model), args.output)
    if args.json:
        print_json({"output": args.output})
    progress(args, f"Wrote {args.output}.")


def _read(args: Namespace) -> tuple[BaseThresholder, Any, Dataset]:
    model, columns = load_model(args)
    first, *others = score_sources(args, columns)
    dataset = read_dataset(first, None, columns, others)
    if model.classes_.dtype != object and len(dataset.names or ()) == len(
        model.classes_
    ):
        model.classes_ = np.array(dataset.names, dtype=object)
    tell_notes(args, first, *others)
    return model, as_input(dataset.parts), dataset
