"""The command ``compare``."""

import shlex
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any

from .._core.admission import admit
from .._core.inputs import check_training_set
from .._core.names import printable
from ..metrics import check_metric
from ..model_selection import comparison_folds, configured, untuned_threshold
from ._arguments import parse_arguments
from ._console import print_comparison, print_json, print_targets, records
from ._contest import Outcome, Rows
from ._data import (
    file_name,
    fit_arguments,
    has_segments,
    progress,
    read_labelled,
    row_names,
)
from ._findings import check_targets, with_segment_codes
from ._metrics import DEFAULT_METRIC, is_metric_file, make_metric
from ._related import print_related, related_rows
from ._replacing import check_report
from ._strategies import default_strategies, make_strategy


def run(args: Namespace) -> None:
    """Cross-validate strategies, and recommend one."""
    # Mistakes in the words are found before the files are read.
    metric = make_metric(args) or DEFAULT_METRIC
    for text in args.strategy or ():
        make_strategy(text, metric, args)
    check_report(args)
    dataset = read_labelled(args)
    metric = make_metric(args, dataset.names) or DEFAULT_METRIC
    given = check_training_set(*fit_arguments(dataset), dataset.weights, dataset.groups)
    objective = check_metric(metric, given.labels)
    given, segments = with_segment_codes(given, dataset.segments)
    n_folds = 5 if args.cv is None else args.cv
    data, folds = comparison_folds(admit(given), n_folds, args.seed)
    progress(args, f"Comparing on {len(folds)} folds.")
    rows, by_segment = Rows(data, segments, folds), has_segments(args)
    entries = [
        rows.enter(
            text,
            configured(make_strategy(text, metric, args), metric=metric),
            args.jobs,
            by_segment=by_segment,
        )
        for text in dict.fromkeys(
            args.strategy or default_strategies(objective, len(args.scores))
        )
    ]
    outcome = Outcome.of(rows, entries, objective, args.seed)
    chosen = outcome.recommend()
    results = outcome.comparison.standings.table(outcome.names[1:], chosen)
    untuned = f"SCut:threshold={untuned_threshold(data)}".removesuffix(".0")
    strategy = outcome.names[chosen] if chosen else untuned
    selection = outcome.selections()[chosen]
    targets = check_targets(data, selection, objective)
    if args.report:
        from ._report import Subject, report_on_comparison

        subject = Subject(
            dataset, data, segments, metric, selection, targets, outcome, chosen
        )
        report_on_comparison(
            args, subject, outcome, _fit_command(args, strategy, file_name)
        )
    found = None if dataset.groups else data.groups
    related = related_rows(found, row_names(dataset, data.kept))
    if args.json:
        print_json(
            {
                "n_rows": given.n_samples,
                "n_labels": data.n_labels,
                "metric": str(metric),
                "recommended": strategy,
                "results": records(results),
                "targets": [each.as_record(data.labels) for each in targets],
                "related_rows": related,
            }
        )
        return
    print_related(related)
    print_comparison(records(results), metric)
    print_targets(targets)
    name = printable(outcome.names[chosen])
    print(f"\nRecommended: {name}, which nothing beats clearly.")
    print(f"  {printable(_fit_command(args, strategy))}")


def _fit_command(
    args: Namespace, strategy: str, show_path: Callable[[str], str] = str
) -> str:
    """Return the command that fits `strategy` with this run's options."""
    # The untuned cut reads the first file alone.
    scores = args.scores[:1] if strategy.startswith("SCut:threshold") else args.scores
    files = map(show_path, [*scores, args.labels])
    words = ["sklearn-thresh", "fit", *files, "-s", strategy]
    defaults = vars(parse_arguments(["fit", "a", "b", "-o", "c"]))
    shared = "metric", "min_labels", "max_labels", "seed"
    changed = {n: getattr(args, n) for n in shared if getattr(args, n) != defaults[n]}
    if is_metric_file(args.metric):
        changed["metric"] = show_path(args.metric)
    words += [
        word for pair in args.metric_for or () for word in ("--metric-for", *pair)
    ]
    words += _as_words(changed | args.reading[None], show_path)
    for path, options in args.reading.items():
        if path in (*scores, args.labels):
            words += _as_words({"for": path} | options, show_path)
    return shlex.join([*words, "-o", "model.npz"])


def _as_words(
    options: dict[str, Any], show_path: Callable[[str], str]
) -> Iterator[str]:
    for name, value in options.items():
        value = show_path(value) if name in ("for", "label_names") else value
        option = f"--{name.replace('_', '-')}"
        for each in value if isinstance(value, list) else [value]:
            if each is True:
                yield option
            elif str(each).startswith("-"):
                yield f"{option}={each}"
            else:
                yield from (option, str(each))
