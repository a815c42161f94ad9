"""The command ``evaluate``."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone

from .._core.inputs import drop_unweighted
from .._core.scores import Scores
from .._core.sparse import canonical_csr
from .._core.targets import check_groups, check_truth
from .._core.training import TrainingSet
from ..datasets._tables import Dataset
from ..metrics import (
    Metric,
    Objective,
    check_metric,
    label_columns,
    label_counts,
    paired_truth,
    ratio,
)
from ..model_selection import untuned_cut, with_inferred_groups
from ._console import (
    print_json,
    print_segments,
    print_table,
    print_targets,
    records,
    short_name,
)
from ._data import read_labelled
from ._findings import (
    check_targets,
    segment_findings,
    triage_targets,
    with_segment_codes,
)
from ._metrics import DEFAULT_METRIC, make_metric
from ._model import SavedModel, load_model
from ._replacing import check_report

_METRICS = ("f1_micro", "f1_macro", "f1_micro_macro", "f1_samples", "subset_accuracy")


def run(args: Namespace) -> None:
    """Measure a model beside the untuned cut, or measure predicted labels."""
    make_metric(args)
    check_report(args)
    model = None if args.model is None else load_model(args, reports_segments=True)
    columns = model and model.columns
    dataset = read_labelled(args, holds_scores=bool(model), columns=columns)
    given, selection, to_review = _predicted(model, dataset)
    own = model.description.metric if model else DEFAULT_METRIC
    metric = make_metric(args, given.label_names) or own
    objective = check_metric(metric, given.labels)
    given, segments = with_segment_codes(given, dataset.segments)
    data = drop_unweighted(given)
    if model and (args.report or objective._targets() or segments):
        data = with_inferred_groups(data)
    selection = selection if data.kept is None else selection[data.kept]
    selections = {"metrics": selection} | (
        {"untuned": untuned_cut(data)} if model else {}
    )
    measured = {
        k: _measure(data, v, metric, args.zero_division) for k, v in selections.items()
    }
    targets = check_targets(data, selection, objective)
    if model and to_review is not None:
        to_review = to_review if data.kept is None else to_review[data.kept]
        targets += triage_targets(data, model.description, selection, to_review)
    by_label = {"label": data.labels} | label_columns(data, selection)
    sites = segment_findings(
        data, segments, selection, _adjusted(objective, args.zero_division)
    )
    if args.report:
        from ._report import Subject, report_on_predictions

        subject = Subject(dataset, data, segments, metric, selection, targets)
        subject.to_review = to_review
        report_on_predictions(args, subject, model)
    if args.json:
        result: dict[str, Any] = {"n_rows": given.n_samples, "n_labels": data.n_labels}
        result |= {"metric": str(metric), "score": measured["metrics"][str(metric)]}
        result |= measured | {"targets": [t.as_record(data.labels) for t in targets]}
        if sites:
            result["segments"] = [each.as_record(data.labels) for each in sites]
        print_json(result | ({"labels": records(by_label)} if args.per_label else {}))
        return
    header = ["metric", "model", "untuned"] if model else ["metric", "value"]
    lines = [[n, *(each[n] for each in measured.values())] for n in measured["metrics"]]
    print_table(header, [[short_name(name), *values] for name, *values in lines])
    print_targets(targets)
    print_segments(sites, metric)
    if args.per_label:
        print()
        print_table(list(by_label), list(zip(*by_label.values(), strict=True)))


def _predicted(
    model: SavedModel | None, dataset: Dataset
) -> tuple[TrainingSet, sp.csr_array, sp.csr_array | None]:
    """Return the rows, their predictions and any to review, in the model's order."""
    y, labels = dataset.y, np.array(dataset.names or (), dtype=object)
    if model is None:
        selection, to_review = dataset.X, None
        scores = Scores.of_entries(selection.astype(np.float32))
    else:
        scores, labels = model.scores(dataset), model.labels(dataset)
        selection, to_review = model.decide(scores)
        order = model.description.input.order
        y = y if order is None else canonical_csr(y[:, order])
    truth = paired_truth(check_truth(y), selection, dataset.weights)
    data = TrainingSet(
        replace(scores, segments=None),
        **vars(truth),
        groups=check_groups(dataset.groups, truth.n_samples),
        label_names=labels if labels.dtype == object and len(labels) else None,
    )
    return data, selection, to_review


def _adjusted(objective: Objective, zero_division: int | None) -> Objective:
    if zero_division is None or not hasattr(objective, "zero_division"):
        return objective
    return clone(objective).set_params(zero_division=zero_division)


def _measure(
    data: TrainingSet, selection: sp.csr_array, first: Metric, zero_division: int | None
) -> dict[str, float]:
    counts = label_counts(data, selection).pooled()
    objectives = {str(m): check_metric(m, data.labels) for m in (first, *_METRICS)}
    return {
        **{
            k: _adjusted(v, zero_division)._score(data, selection)
            for k, v in objectives.items()
        },
        "precision_micro": float(ratio(counts.tp, counts.predicted)),
        "recall_micro": float(ratio(counts.tp, counts.positives)),
        "hamming_loss": float((counts.fp + counts.fn) / counts.total),
        "labels_per_row": selection.nnz / data.n_samples,
    }
