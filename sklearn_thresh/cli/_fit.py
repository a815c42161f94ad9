"""The command ``fit``."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._core.names import printable
from .._description import Description, describe
from ..base import BaseThresholder
from ..cuts import CSCut
from ..datasets import file_error
from ..datasets._tables import Dataset
from ..io import TABLE_SUFFIXES, export_thresholds, save_thresholder
from ..meta import RuleThresholder, SegmentThresholder
from ..metrics import Metric
from ._console import print_comparison, print_json, records, short_name
from ._data import (
    fit_arguments,
    has_segments,
    progress,
    read_json,
    read_labelled,
    row_names,
)
from ._findings import target_in_words
from ._frequencies import read_frequencies
from ._metrics import DEFAULT_METRIC, make_metric
from ._model import scorer_names
from ._related import print_related, related_rows
from ._replacing import MODEL, TABLE, check_outputs
from ._strategies import make_strategy

_RULES = "hierarchy", "exclusive", "exactly_one", "never", "always"
# As in {"exclusive": [["day", "night"]]}.
_RULE_DEPTH = 3
_BORROWING = {
    "own": "fitted on its own rows",
    "aligned": "also learned from the other segments",
    "pooled": "decided by the model of all rows",
}


def run(args: Namespace) -> None:
    """Fit a strategy on all rows, and save it."""
    # Mistakes in the options are found before the files are read.
    strategy = _strategy(args)
    make_strategy(strategy, make_metric(args) or DEFAULT_METRIC, args)
    rules = args.rules and _read_rules(args.rules)
    if args.table and Path(args.table).suffix.lower() not in TABLE_SUFFIXES:
        raise file_error(args.table, f"the name must end in one of {TABLE_SUFFIXES}.")
    check_outputs(args, (args.output, MODEL), (args.table, TABLE))
    dataset = read_labelled(args)
    metric = make_metric(args, dataset.names) or DEFAULT_METRIC
    model = _make_model(args, strategy, metric, rules, dataset.names)
    X, y = fit_arguments(dataset, scorer_names(args.scores))
    segments = {"segments": dataset.segments} if has_segments(args) else {}
    progress(args, f"Fitting {strategy}.")
    model.fit(X, y, dataset.weights, dataset.groups, **segments)
    result = _summary(model, dataset, X, y)
    if args.table:
        # A model that has no table is refused before either file is replaced.
        export_thresholds(model)
    save_thresholder(model, args.output)
    if args.table:
        export_thresholds(model, args.table)
    if args.json:
        print_json({"output": args.output} | result)
    else:
        _print_summary(result, args.output)


def _strategy(args: Namespace) -> str:
    """Return the strategy that the options ask for, if they agree."""
    if args.pool_new_segments and not has_segments(args):
        raise ValueError("--pool-new-segments has no effect without --segment-column.")
    if has_segments(args) and (args.table or not args.labels):
        raise ValueError(
            "a model by segment has no single --table, and needs true labels. Fit each "
            "segment's rows by themselves instead."
        )
    if args.strategy or args.pin:
        return args.strategy or "CSCut"
    if not args.labels:
        # A table cannot say how to centre a row.
        return "QuantileCut:scaling=none" if args.table else "QuantileCut"
    return "auto:candidates=SCut+CSCut" if args.table else "auto"


def _make_model(
    args: Namespace,
    strategy: str,
    metric: Metric,
    rules: dict[str, Any] | None,
    names: Sequence[str] | None,
) -> Any:
    model = make_strategy(strategy, metric, args)
    if not args.labels:
        hints = {"frequencies": None, "labels_per_row": args.labels_per_row}
        if args.frequencies:
            hints["frequencies"] = read_frequencies(args.frequencies, names)
        if hints.keys() - model.get_params():
            raise ValueError(f"-s {strategy} needs a file of true labels.")
        model.set_params(**hints)
    if isinstance(model, SegmentThresholder) and (rules or not has_segments(args)):
        raise ValueError(
            "to fit by segment, pass --segment-column, and -s with the strategy that "
            "each segment gets."
        )
    if args.pin:
        _pin(model, args.pin, names)
    if rules:
        model = RuleThresholder(model, metric=model.metric, **rules)
    if has_segments(args) and not isinstance(model, SegmentThresholder):
        model = SegmentThresholder(model, metric=model.metric, random_state=args.seed)
    if args.pool_new_segments:
        model.set_params(handle_unknown="pooled")
    return model


def _summary(model: Any, dataset: Dataset, X: Any, y: Any) -> dict[str, Any]:
    found, (n_rows, n_labels) = describe(model), dataset.X.shape
    # Wrappers hand the search for related rows to the model inside.
    inner = getattr(model, "pooled_", model)
    owners = inner, getattr(inner, "thresholder_", None), describe(inner).model
    groups = (getattr(each, "groups_", None) for each in owners)
    result = {
        "thresholder": " ".join(
            repr(getattr(model, "best_thresholder_", model)).split()
        ),
        "n_rows": n_rows,
        "n_labels": n_labels,
        "metric": str(model.metric),
        "training_score": y
        if y is None
        else found.score(X, y, dataset.weights, dataset.segments),
        "targets": [
            target_in_words(target, found.labels[labels], n_labels)
            for labels, target in found.objective._targets()
        ],
        "unmet_labels": getattr(model, "unmet_labels_", []),
        "results": records(found.comparison or {}),
        "holds_training_rows": _count_held_rows(found),
        "related_rows": related_rows(
            next((g for g in groups if g is not None), None), row_names(dataset)
        ),
    }
    if y is None:
        result["labels_per_row"] = found.select(found.check(X)).nnz / n_rows
    if found.segments:
        result["segments"] = model.borrowing_
        result["unmet_segments"] = getattr(model, "unmet_segments_", [])
    if hasattr(model, "review_share_"):
        result["reviews_per_row"] = model.review_share_ * n_labels
    return result


def _print_summary(result: dict[str, Any], output: str) -> None:
    print_related(result["related_rows"])
    if result["results"]:
        print_comparison(result["results"], result["metric"])
        print()
    name = result["thresholder"]
    name = name if len(name) <= 120 else name.partition("(")[0]
    print(printable(f"Saved {name} to {output}."))
    for words in result["targets"]:
        print(printable(f"Target: {words}."))
    if result["training_score"] is None:
        print(f"These rows get {result['labels_per_row']:.2f} labels each on average.")
    elif result["targets"]:
        print("'evaluate' tells whether each target is met on new rows.")
    else:
        print(
            f"{short_name(result['metric'])} is {result['training_score']:.4f} on the "
            "rows it was fitted on; expect less on new ones."
        )
    for name, way in result.get("segments", {}).items():
        print(printable(f"  {name}: {_BORROWING[way]}"))
    if n_held := result["holds_training_rows"]:
        print(
            f"The file holds the labels and top scores of {n_held:,} training rows. To "
            "keep none, leave n_neighbors at 0."
        )
    if "reviews_per_row" in result:
        print(f"A row leaves {result['reviews_per_row']:.2f} labels for review.")


def _count_held_rows(model: Description) -> int:
    """Return the most training rows in any neighbour index inside a model."""
    blocks = (
        getattr(getattr(part.reader, "calibrator", None), "blocks_", {})
        for part in model._tree()
    )
    return max(len(each.get("neighbors", {}).get("weight", ())) for each in blocks)


def _pin(model: BaseThresholder, pins: list[str], names: Sequence[str] | None) -> None:
    if not isinstance(model, CSCut):
        raise ValueError(f"--pin needs the strategy CSCut; got {type(model).__name__}.")
    thresholds: dict[Any, float] = {}
    for pin in pins:
        label, _, value = pin.rpartition("=")
        try:
            thresholds[label if names else int(label)] = float(value)
        except ValueError:
            example = "roof=0.85" if names else "0=0.85, as the labels have no names"
            raise ValueError(f"cannot read --pin {pin!r}. Write {example}.") from None
    model.set_params(thresholds=thresholds)


def _read_rules(path: str) -> dict[str, Any]:
    rules = read_json(path)
    if not (isinstance(rules, dict) and rules and rules.keys() <= set(_RULES)):
        raise file_error(path, f"expected an object whose keys are among {_RULES}.")
    parts = [rules]
    for _ in range(_RULE_DEPTH):
        nested = (p for p in parts if isinstance(p, dict | list))
        parts = [x for p in nested for x in (p.values() if isinstance(p, dict) else p)]
    if any(isinstance(part, dict | list) for part in parts):
        raise file_error(path, "it is nested more deeply than any rule.")
    return rules
