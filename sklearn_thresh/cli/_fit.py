"""The command ``fit``."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..base import BaseThresholder
from ..calibration import ContextCalibrator
from ..cuts import CSCut
from ..datasets import file_error, parse_json, read_lines
from ..io import TABLE_SUFFIXES, export_thresholds, save_thresholder
from ..meta import RuleThresholder, TriageThresholder
from ._compare import print_comparison
from ._console import print_json, records
from ._data import fit_arguments, progress, read_labelled
from ._replacing import MODEL, TABLE, check_outputs
from ._strategies import make_strategy

_RULES = "hierarchy", "exclusive", "exactly_one", "never", "always"
# As in {"exclusive": [["day", "night"]]}.
_RULE_DEPTH = 3


def run(args: Namespace) -> None:
    """Fit a strategy on all rows, and save it."""
    default = "auto:candidates=SCut+CSCut" if args.table else "auto"
    strategy = args.strategy or ("CSCut" if args.pin else default)
    model = make_strategy(strategy, args)
    rules = args.rules and _read_rules(args.rules)
    if args.table and Path(args.table).suffix.lower() not in TABLE_SUFFIXES:
        raise file_error(args.table, f"the name must end in one of {TABLE_SUFFIXES}.")
    check_outputs(args, (args.output, MODEL), (args.table, TABLE))
    dataset = read_labelled(args)
    (X, y), (n_rows, n_labels) = fit_arguments(dataset), dataset.y.shape
    progress(args, f"Fitting {strategy}.")
    if args.pin:
        _pin(model, args.pin, dataset.names)
    if rules:
        model = RuleThresholder(model, metric=model.metric, **rules)
    model.fit(X, y, dataset.weights, dataset.groups)
    result = {
        "output": args.output,
        "thresholder": " ".join(
            repr(getattr(model, "best_thresholder_", model)).split()
        ),
        "n_rows": n_rows,
        "n_labels": n_labels,
        "metric": str(model.metric),
        "training_score": model.score(X, y, dataset.weights),
        "unmet_labels": getattr(model, "unmet_labels_", []),
        "results": records(getattr(model, "cv_results_", {})),
        "holds_training_rows": _count_held_rows(model),
    }
    if isinstance(model, TriageThresholder):
        result["reviews_per_row"] = model.review_share_ * n_labels
    if args.table:
        # A model that has no table is refused before either file is replaced.
        export_thresholds(model)
    save_thresholder(model, args.output)
    if args.table:
        export_thresholds(model, args.table)
    if args.json:
        print_json(result)
        return
    if result["results"]:
        print_comparison(result["results"], result["metric"])
        print()
    print(f"Saved {result['thresholder']} to {args.output}.")
    print(
        f"{result['metric']} is {result['training_score']:.4f} on the rows it was "
        "fitted on; expect less on new ones."
    )
    if n_held := result["holds_training_rows"]:
        print(
            f"The file holds the labels and top scores of {n_held:,} training rows. To "
            "keep none, leave n_neighbors at 0."
        )
    if "reviews_per_row" in result:
        print(f"A row leaves {result['reviews_per_row']:.2f} labels for review.")


def _count_held_rows(value: Any) -> int:
    """Return the most training rows in any neighbour index inside a model."""
    if isinstance(value, ContextCalibrator):
        return len(getattr(value, "blocks_", {}).get("neighbors", {}).get("weight", ()))
    parts = vars(value).values() if isinstance(value, BaseThresholder) else value
    is_nested = isinstance(value, BaseThresholder | list)
    return max(map(_count_held_rows, parts), default=0) if is_nested else 0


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
    text = "\n".join(line for _, line in read_lines(path, "utf-8-sig"))
    rules = parse_json(path, text)
    if not (isinstance(rules, dict) and rules and rules.keys() <= set(_RULES)):
        raise file_error(path, f"expected an object whose keys are among {_RULES}.")
    parts = [rules]
    for _ in range(_RULE_DEPTH):
        nested = (p for p in parts if isinstance(p, dict | list))
        parts = [x for p in nested for x in (p.values() if isinstance(p, dict) else p)]
    if any(isinstance(part, dict | list) for part in parts):
        raise file_error(path, "it is nested more deeply than any rule.")
    return rules
