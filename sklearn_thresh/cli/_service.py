"""The commands that ask a saved model about new scores."""

from argparse import Namespace

import numpy as np
from sklearn.utils import Bunch

from .. import inspection
from .._core.names import printable
from .._core.params import check_number
from ..datasets._tables import Dataset, read_dataset
from ..io import export_onnx, load_thresholder
from ._console import print_json, print_table, records, short_name
from ._data import progress, row_names, score_sources, tell_notes
from ._listing import show_cells
from ._metrics import make_metric
from ._model import SavedModel, load_model
from ._replacing import ONNX, check_outputs, listing

# The exit status of `monitor`, which a scheduler can act on.
DRIFTED = 3
_FALSE_ALARMS = 0.01


def review(args: Namespace) -> None:
    """List the cells that it pays most to ask about."""
    check_number("-n", args.n, low=1, integer=True)
    check_outputs(args, (args.output, listing()))
    model, dataset = _read(args)
    X, segments = model.arguments(dataset)
    queue = inspection.review_queue(model.estimator, X, args.n, segments=segments)
    show_cells(args, queue, dataset, model.labels(dataset).tolist())


def explain(args: Namespace) -> None:
    """Tell why one row got its labels."""
    model, dataset = _read(args)
    rows, names = list(map(str, row_names(dataset))), model.labels(dataset)
    if args.row not in rows:
        kind = "with the id" if dataset.ids else f"among 1 to {len(rows)} numbered"
        raise ValueError(f"{args.scores[0]} has no row {kind} {args.row!r}.")
    own = model.description.labels.tolist()
    known = dict(zip(map(str, names), own, strict=True))
    labels = args.label and [known.get(each, each) for each in args.label]
    X, segments = model.arguments(dataset)
    found = inspection.explain(
        model.estimator, X, rows.index(args.row), labels=labels, segments=segments
    )
    shown = dict(zip(own, names.tolist(), strict=True))
    found.label = np.array([shown[each] for each in found.label], dtype=names.dtype)
    found.related_labels = [[shown[each] for each in r] for r in found.related_labels]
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
    model, dataset = _read(args)
    X, segments = model.arguments(dataset)
    metric = (
        make_metric(args, model.description.input.label_names)
        or model.description.metric
    )
    report = _drift(model, dataset)
    # A model that saw no true label knows no probabilities, but it can see drift.
    found = Bunch(score=None, low=None, high=None)
    if model.description.can_estimate:
        found = inspection.estimate_score(
            model.estimator, X, metric=metric, segments=segments
        )
    order = np.argsort(report.labels["p_value"], kind="stable")
    moved = order[report.labels["drifted"][order]]
    labels = {name: column[moved] for name, column in report.labels.items()}
    if args.json:
        tables = {"overall": records(report.overall), "labels": records(labels)}
        print_json(
            {"metric": str(metric), **found, "drifted": report.drifted, **tables}
        )
        return DRIFTED * report.drifted
    if found.score is not None:
        interval = f"{found.low:.3f} to {found.high:.3f}"
        print(
            f"Expected {printable(short_name(metric))}: {found.score:.3f} ({interval})."
        )
    print(
        "The scores have drifted, so trust no estimate. Fit again on new rows."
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


def _read(args: Namespace) -> tuple[SavedModel, Dataset]:
    model = load_model(args)
    first, *others = score_sources(args, model.columns)
    dataset = read_dataset(first, None, model.columns, others)
    tell_notes(args, first, *others)
    return model, dataset


def _drift(model: SavedModel, dataset: Dataset) -> Bunch:
    """Look for drift, in each segment against that segment's own training scores."""
    X, segments = model.arguments(dataset)
    if segments is None:
        report = inspection.drift_report(model.estimator, X, alpha=_FALSE_ALARMS)
    else:
        wrapper, names, found = model.description.model, dict.fromkeys(segments), []
        for name in names:
            rows = np.flatnonzero(np.array(segments, dtype=object) == name)
            own = dataset._replace(parts=[part[rows] for part in dataset.parts])
            member = wrapper.thresholders_.get(name, wrapper.pooled_)
            alpha = _FALSE_ALARMS / len(names)
            found.append(
                inspection.drift_report(member, model.arguments(own)[0], alpha=alpha)
            )
        report = Bunch(drifted=any(each.drifted for each in found))
        for key in "overall", "labels":
            tables = [each[key] for each in found]
            column = np.array(list(names), dtype=object).repeat(len(tables[0]["now"]))
            report[key] = {"segment": column} | {
                name: np.concatenate([table[name] for table in tables])
                for name in tables[0]
            }
    labels = report.labels["label"]
    if labels.dtype != object:
        report.labels["label"] = model.labels(dataset)[labels]
    return report
