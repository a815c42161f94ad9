"""The command ``compare``."""

import shlex
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .. import model_selection
from .._core.inputs import check_training_set
from .._core.names import printable
from ..io import atomic_write
from ._arguments import parse_arguments
from ._console import print_json, print_table, records
from ._data import fit_arguments, progress, read_labelled
from ._replacing import REPORT, check_outputs
from ._strategies import default_strategies, make_metric, make_strategy


def run(args: Namespace) -> None:
    """Cross-validate strategies, and recommend one."""
    metric, n_folds = make_metric(args.metric), 5 if args.cv is None else args.cv
    strategies = {
        s: make_strategy(s, args)
        for s in args.strategy or default_strategies(metric, len(args.scores))
    }
    if args.report_rows and not args.report:
        raise ValueError("--report-rows has no effect without --report.")
    check_outputs(args, (args.report, REPORT))
    dataset = read_labelled(args)
    X, y = fit_arguments(dataset)
    progress(args, f"Comparing on {n_folds} folds.")
    results = model_selection.compare_thresholders(
        strategies,
        X,
        y,
        sample_weight=dataset.weights,
        groups=dataset.groups,
        metric=metric,
        cv=n_folds,
        n_jobs=args.jobs,
        random_state=args.seed,
        return_predictions=bool(args.report),
    )
    predictions = results.pop("predictions", None)
    rows, data = records(results), check_training_set(X, y, None, dataset.groups)
    best = next(row for row in rows if row["recommended"])
    untuned = f"SCut:threshold={model_selection.untuned_threshold(data)}".removesuffix(
        ".0"
    )
    strategy = best["name"] if best["name"] in strategies else untuned
    command = _fit_command(args, strategy)
    if args.report:
        from ._report import Comparison, render_report

        progress(args, f"Writing {args.report}.")
        comparison = Comparison(
            data,
            dataset.X,
            dataset.ids,
            metric,
            n_folds,
            results,
            predictions,
            strategies,
            args.seed,
            dataset.texts,
        )
        # A page gets passed on, so it names no folder, and rows only on request.
        page = render_report(
            comparison,
            [_file_name(path) for path in (*args.scores, args.labels)],
            _fit_command(args, strategy, _file_name),
            lists_rows=args.report_rows or dataset.texts is not None,
        )
        with atomic_write(args.report) as file:
            file.write(page.encode(errors="replace"))
    if args.json:
        result = {"metric": str(metric), "recommended": strategy, "results": rows}
        print_json({"n_rows": data.n_samples, "n_labels": data.n_labels} | result)
        return
    print_comparison(rows, str(metric))
    print(f"\nRecommended: {printable(best['name'])}, which nothing beats clearly.")
    print(f"  {printable(command)}")


def print_comparison(rows: list[dict[str, Any]], metric: str) -> None:
    """Print each strategy's out-of-fold score and gain."""
    print_table(
        ["strategy", metric, "95% interval", "gain", "95% interval", "fit", ""],
        [
            [
                row["name"],
                row["score"],
                f"{row['score_low']:.3f} to {row['score_high']:.3f}",
                f"{row['gain']:+.4f}" if i else "",
                f"{row['gain_low']:+.3f} to {row['gain_high']:+.3f}" if i else "",
                f"{row['fit_time']:.2f} s" if i else "",
                "*" if row["recommended"] else "",
            ]
            for i, row in enumerate(rows)
        ],
    )


def _file_name(path: str) -> str:
    return Path(path).name


def _fit_command(
    args: Namespace, strategy: str, show_path: Callable[[str], str] = str
) -> str:
    """Return the command that fits `strategy` with this run's options."""
    # The untuned cut reads the first file alone.
    scores = args.scores[:1] if strategy.startswith("SCut:threshold") else args.scores
    words = [
        "sklearn-thresh",
        "fit",
        *map(show_path, [*scores, args.labels]),
        "-s",
        strategy,
    ]
    defaults = vars(parse_arguments(["fit", "a", "b", "-o", "c"]))
    shared = "metric", "min_labels", "max_labels", "seed"
    changed = {n: getattr(args, n) for n in shared if getattr(args, n) != defaults[n]}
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
            else:
                yield from (
                    [f"{option}={each}"]
                    if str(each).startswith("-")
                    else [option, str(each)]
                )
