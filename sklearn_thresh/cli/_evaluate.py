"""The command ``evaluate``."""

from argparse import Namespace
from typing import Any

import scipy.sparse as sp
from sklearn.base import clone

from .._core.scores import check_scores
from .._core.targets import check_truth
from .._core.training import TrainingSet
from .._core.truth import Truth
from ..metrics import (
    Metric,
    Objective,
    check_metric,
    label_counts,
    label_report,
    paired_truth,
    ratio,
)
from ..model_selection import untuned_cut
from ._console import print_json, print_table, records
from ._data import as_input, load_model, read_labelled
from ._strategies import make_metric

_METRICS = ("f1_micro", "f1_macro", "f1_micro_macro", "f1_samples", "subset_accuracy")


def run(args: Namespace) -> None:
    """Measure a model beside the untuned cut, or measure predicted labels."""
    metric = make_metric(args.metric or "f1_micro_macro")
    if args.model is None:
        dataset = read_labelled(args, holds_scores=False)
        selections = {"metrics": dataset.X}
    else:
        model, columns = load_model(args)
        metric = metric if args.metric else model._description.metric
        dataset = read_labelled(args, columns=columns)
        predicted = sp.csr_array(model.predict(as_input(dataset.parts)))
        first = check_scores(
            dataset.X, signed=None if args.scores[1:] else model.signed_
        )
        rows = TrainingSet(first, **vars(check_truth(dataset.y)))
        selections = {"metrics": predicted, "untuned": untuned_cut(rows)}
    truth = paired_truth(check_truth(dataset.y), selections["metrics"], dataset.weights)
    measured = {
        k: _measure(truth, v, metric, args.zero_division) for k, v in selections.items()
    }
    report = label_report(
        dataset.y,
        selections["metrics"],
        label_names=dataset.names,
        sample_weight=dataset.weights,
    )
    if args.json:
        n_rows, n_labels = dataset.y.shape
        result: dict[str, Any] = {"n_rows": n_rows, "n_labels": n_labels}
        result |= {"metric": str(metric), "score": measured["metrics"][str(metric)]}
        print_json(
            result | measured | ({"labels": records(report)} if args.per_label else {})
        )
        return
    header = (
        ["metric", "value"] if args.model is None else ["metric", "model", "untuned"]
    )
    names = measured["metrics"]
    print_table(header, [[n, *(each[n] for each in measured.values())] for n in names])
    if args.per_label:
        print()
        print_table(list(report), list(zip(*report.values(), strict=True)))


def _measure(
    truth: Truth, selection: sp.csr_array, first: Metric, zero_division: int | None
) -> dict[str, float]:
    n_rows, n_labels = selection.shape
    counts = label_counts(truth, selection).pooled()

    def objective(metric: Metric) -> Objective:
        found = check_metric(metric, n_labels)
        if zero_division is None or not hasattr(found, "zero_division"):
            return found
        return clone(found).set_params(zero_division=zero_division)

    return {
        **{
            str(metric): objective(metric)._score(truth, selection)
            for metric in (first, *_METRICS)
        },
        "precision_micro": float(ratio(counts.tp, counts.predicted)),
        "recall_micro": float(ratio(counts.tp, counts.positives)),
        "hamming_loss": float((counts.fp + counts.fn) / counts.total),
        "labels_per_row": selection.nnz / n_rows,
    }
