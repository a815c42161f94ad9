"""The page, from its template."""

import inspect
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..._core.names import printable
from ..._description import describe
from ..._version import __version__
from ...metrics import Metric, Objective, PerLabel
from ...plot import metric_title
from .._console import records
from .._findings import (
    MISSED,
    NEARLY,
    check_targets,
    overall_rates,
    rate_changes,
    segment_findings,
    worst,
)
from .changes import label_changes, row_changes, suspects
from .figures import draw_figures
from .labels import label_lines
from .subject import Subject

_AVERAGES = {
    "micro": "{} of all labels together",
    "macro": "mean {} of the labels",
    "weighted": "{} of the labels, weighted by their frequency",
    "samples": "mean {} of the rows",
    "micro_macro": "mean of micro- and macro-{}",
}


def render_report(
    subject: Subject,
    files: Sequence[str],
    model_file: str | None,
    command: str | None,
    seed: int,
    *,
    lists_rows: bool,
) -> str:
    """Return one page that needs no other file, no network and no script."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        # Users' text stays text, and its control characters are spelled out.
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"fixed": _fixed, "signed": _signed, "grouped": _grouped}
    data, objective, selection = subject.data, subject.objective, subject.selection
    segments = segment_findings(data, subject.segments, selection, objective._lenient())
    found: dict[str, Any] = {
        "rates": overall_rates(data, selection),
        "targets": subject.targets,
        "segments": segments,
        "short_segments": [
            each.name for each in segments if worst(each.targets) in (MISSED, NEARLY)
        ],
        "lines": label_lines(subject),
    }
    if subject.untuned is not None:
        found |= _beside_others(subject, subject.untuned, is_comparison=bool(command))
        found["suspects"] = suspects(subject, seed) if lists_rows else None
    return environment.get_template("report.html").render(
        **found,
        run=subject,
        files=files,
        model_file=model_file,
        command=command,
        metric=_in_words(subject.metric, objective),
        n_groups=None if data.groups is None else len(np.unique(data.groups)),
        n_unknown=np.isnan(subject.dataset.y.data).sum(),
        worst=worst,
        lists_rows=lists_rows,
        version=__version__,
    )


def _beside_others(
    subject: Subject, untuned: sp.csr_array, *, is_comparison: bool
) -> dict[str, Any]:
    """Return what needs scores: the untuned cut, the other strategies and the plots."""
    data, outcome, place = subject.data, subject.outcome, subject.place
    assert outcome is not None
    standings = outcome.comparison.standings
    table = (standings.lenient or standings).table(outcome.names[1:], place)
    contestants = [
        row
        | overall_rates(data, each)
        | {"verdict": worst(check_targets(data, each, subject.objective))}
        for row, each in zip(records(table), outcome.selections(), strict=True)
    ]
    entry = outcome.entries[place - 1] if place else None
    maker = entry and (entry.strategy or describe(entry.trials[0].model).model)
    return {
        "contestants": contestants,
        "is_table": entry is None or entry.is_table,
        "summary": maker and (inspect.getdoc(maker) or "").partition("\n")[0],
        "moves": rate_changes(data, untuned, subject.selection),
        "tradeoff": outcome.tradeoff(place),
        "labels": label_changes(subject, untuned),
        "changes": row_changes(subject, untuned),
        "plots": draw_figures(subject, outcome, table if is_comparison else None),
    }


def _in_words(metric: Metric, objective: Objective) -> str:
    has_parts, targets = isinstance(objective, PerLabel), objective._targets()
    if has_parts:
        penalty = ", less a penalty where a target is missed" if targets else ""
        return f"mean of the labels' own metrics{penalty}"
    if targets:
        other = "precision" if targets[0][1]._rate == "recall" else "recall"
        return f"{other}, less a penalty where the target is missed"
    if named := re.fullmatch(r"(f[\d.]+|jaccard)_(\w+)", str(metric)):
        return _AVERAGES[named[2]].format(named[1].capitalize())
    return (
        metric_title(metric).replace("_", " ")
        if isinstance(metric, str)
        else str(metric)
    )


def _fixed(value: float, digits: int = 3, sign: str = "") -> str:
    if math.isnan(value):
        return "n/a"
    return f"{value:{sign}z.{digits}f}".replace("-", "\u2212")


def _signed(value: float, digits: int = 3) -> str:
    return _fixed(value, digits, "+")


def _grouped(count: float) -> str:
    """Write a count, which weights may have made a fraction."""
    return f"{count:,.0f}" if count == round(count) or count > 100 else f"{count:.3g}"


def _printable(value: Any) -> Any:
    return value if hasattr(value, "__html__") else printable(value)
