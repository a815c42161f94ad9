"""From each command's results to the subject of a page."""

from argparse import Namespace
from contextlib import suppress
from typing import Any

import numpy as np

from ..._core.scores import Scores
from ..._core.typing import Array
from ..._description import Description, describe
from ...io import atomic_write
from ...metrics import Metric
from ...model_selection import Trial, fit_member, make_folds
from .._contest import Entry, Outcome, Rows, is_table
from .._data import file_name, progress
from .._model import SavedModel
from .page import render_report
from .subject import Subject

_N_FOLDS, _MOST_COLUMNS = 5, 6


def report_on_comparison(
    args: Namespace, subject: Subject, outcome: Outcome, command: str
) -> None:
    """Write the page of a recommended strategy."""
    rows, entries, place = outcome.rows, outcome.entries, subject.place
    if place:
        subject.thresholds, subject.are_medians = _fitted_thresholds(
            rows, entries[place - 1]
        )
    if not any(entry.is_table for entry in entries):
        limits = {"min_labels": args.min_labels, "max_labels": args.max_labels}
        more = _tables(
            args, rows, subject.metric, by_segment=bool(rows.segments), **limits
        )
        subject.outcome = Outcome.of(rows, entries + more, subject.objective, args.seed)
    _write(args, subject, args.seed, command)


def report_on_predictions(
    args: Namespace, subject: Subject, model: SavedModel | None
) -> None:
    """Write the page of a saved model, or of predictions from anywhere."""
    data, selection = subject.data, subject.selection
    if model is not None:
        found, every = model.description, np.arange(data.n_samples)
        folds = make_folds(_N_FOLDS, data.y, data.groups, 0)
        rows = Rows(data, subject.segments, folds or [(every, every)])
        trials = [Trial(model.estimator, selection[test], 0) for _, test in rows.folds]
        entries = [Entry(type(found.model).__name__, None, data, trials)]
        if folds and not is_table(found):
            entries += _tables(
                args, rows, subject.metric, by_segment=bool(found.segments)
            )
        subject.outcome, subject.place = (
            Outcome.of(rows, entries, subject.objective, 0),
            1,
        )
        subject.thresholds = _thresholds(found, data.scores)
    _write(args, subject, 0, None)


def _write(args: Namespace, subject: Subject, seed: int, command: str | None) -> None:
    progress(args, f"Writing {args.report}.")
    # A page gets passed on, so it names no folder, and rows only on request.
    files = [file_name(path) for path in (*args.scores, args.labels)]
    lists_rows = args.report_rows or subject.dataset.texts is not None
    model = getattr(args, "model", None)
    page = render_report(
        subject, files, model and file_name(model), command, seed, lists_rows=lists_rows
    )
    with atomic_write(args.report) as file:
        file.write(page.encode(errors="replace"))


def _tables(args: Namespace, rows: Rows, metric: Metric, **options: Any) -> list[Entry]:
    # No table can take some objectives, such as a guarantee for rows that have weights.
    with suppress(ValueError):
        return rows.tables(list(map(file_name, args.scores)), metric, **options)
    return []


def _fitted_thresholds(rows: Rows, entry: Entry) -> tuple[dict[str, Array], bool]:
    """Return a cut's thresholds as `fit` finds them, or the folds' medians and True."""
    scores, models = rows.data.scores, [describe(t.model) for t in entry.trials]
    if all(model.thresholds is not None for model in models):
        return _thresholds(
            describe(fit_member(entry.strategy, rows.data)), scores
        ), False
    found = [_thresholds(model, scores) for model in models]
    titles = [title for title in found[0] if all(title in each for each in found)]
    # A mean of "never" and "always" would be undefined, so a middle value is taken.
    stacks = (np.sort([each[title] for each in found], axis=0) for title in titles)
    return dict(zip(titles, (s[len(s) // 2] for s in stacks), strict=True)), True


def _thresholds(model: Description, scores: Scores) -> dict[str, Array]:
    """Return each label's threshold under a heading, if the model has such."""
    if model.segments:
        pairs = zip(model.segments[0], model.reader.members, strict=False)
        return {
            f"{title} in {name}": values
            for name, member in (
                pairs if len(model.segments[0]) <= _MOST_COLUMNS else ()
            )
            for title, values in _thresholds(member, scores).items()
        }
    what, values = model.reader.what, model.thresholds
    if values is None and what != "votes":
        values = model.weigh(scores.take(slice(1))).by_label
    title = (
        "Threshold"
        if model.thresholds is not None and what != "scaled score"
        else f"Threshold on the {what}"
    )
    return {} if values is None else {title: values}
