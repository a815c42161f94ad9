"""The plots of the page."""

import base64
import io
import warnings
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import scipy.sparse as sp
from matplotlib.figure import Figure

from ..._core.output import stack_rows
from ..._description import describe
from ...plot import (
    BLUE,
    GREY,
    MOST_NAMED,
    ORANGE,
    ComparisonDisplay,
    LabelFrequencyDisplay,
    ReliabilityDisplay,
    ThresholdCurveDisplay,
    TrainingCurveDisplay,
    metric_title,
)
from .._contest import Entry, Outcome
from .subject import Subject

_WIDE, _HALF = 9.6, 4.8
# Enough for a steady curve.
_RELIABLE_CELLS = 100_000
_STYLE: Any = {
    "axes.prop_cycle": f"cycler(color=['{BLUE}', '{ORANGE}'])",
    # The text stays text in the image, so the browser's fonts draw it.
    "svg.fonttype": "none",
}


class Plot(NamedTuple):
    """An image in base64, with its words."""

    svg: str
    title: str
    caption: str


def draw_figures(
    run: Subject, outcome: Outcome, results: dict[str, Any] | None
) -> dict[str, Plot | None]:
    """Return each plot, or None where there is nothing to show. No model is fitted."""
    # A plot of one model shows the page's own, if it can.
    entries = [*outcome.entries[run.place - 1 : run.place], *outcome.entries]
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return {
            "comparison": _comparison(run, results) if results else None,
            "labels": _by_frequency(run),
            "thresholds": _threshold_curve(run),
            "reliability": _reliability(run, outcome, entries),
            "training": _training_curve(entries),
        }


def _axes(width: float, height: float, n_panels: int = 1) -> Any:
    return Figure((width, height), layout="constrained").subplots(1, n_panels)


def _embed(figure: Figure, title: str, caption: str) -> Plot:
    image = io.BytesIO()
    figure.savefig(image, format="svg", dpi=200, metadata={"Date": None})
    return Plot(base64.b64encode(image.getvalue()).decode(), title, caption)


def _comparison(run: Subject, results: dict[str, Any]) -> Plot:
    name = metric_title(run.metric) if isinstance(run.metric, str) else "score"
    display = ComparisonDisplay(results, metric_name=name)
    display.plot(_axes(_WIDE, 0.8 + 0.34 * len(results["name"])))
    caption = "The bars are 95% intervals; one that crosses zero may be noise."
    return _embed(display.figure_, "Gain over the untuned cut", caption)


def _by_frequency(run: Subject) -> Plot:
    n_labels = run.data.n_labels
    is_named = n_labels <= MOST_NAMED
    display = LabelFrequencyDisplay.from_predictions(
        run.data.y_with_nan(),
        run.selection,
        y_score=run.first_scores.matrix,
        y_baseline=run.untuned if run.place else None,
        label_names=run.data.labels,
        name=run.name,
        baseline_name="untuned",
        ax=_axes(_WIDE, 1.3 + 0.26 * n_labels if is_named else 3.8, 2),
    )
    thresholds = display.axes_[1]
    mark = thresholds.axvline if is_named else thresholds.axhline
    mark(run.untuned_threshold, color=GREY, linestyle=":")
    caption = (
        "A label's equivalent threshold is the plain cut that would select as many "
        "rows; one that is never predicted has none. The dotted line is the untuned "
        "cut."
    )
    if not is_named:
        caption += " Each dot is a label. The lines are mean F1 and median threshold."
    return _embed(display.figure_, "F1 and threshold by label frequency", caption)


def _threshold_curve(run: Subject) -> Plot:
    # One threshold says little of a target, or of an objective for each label.
    is_plain = not (run.objective._targets() or run.objective._is_opaque)
    metric = run.metric if is_plain else "f1_micro_macro"
    curve = ThresholdCurveDisplay._of(run.data.with_scores(run.first_scores), metric)
    if is_plain:
        curve.score = run.score
        curve.model_name = run.name
    caption = "The curve is measured on all rows, so its top is a little optimistic."
    ax = _axes(_HALF, 3.8)
    ax.axvline(run.untuned_threshold, color=GREY, linestyle=":", label="Untuned cut")
    return _embed(curve.plot(ax).figure_, "One threshold for all labels", caption)


def _reliability(run: Subject, outcome: Outcome, entries: list[Entry]) -> Plot | None:
    """Plot the scores if they look like probabilities, and a strategy's own."""
    ax, y, scores = _axes(_HALF, 3.8), run.data.y_with_nan(), run.first_scores
    if scores.bounds[0] >= 0 and scores.bounds[1] <= 1:
        ReliabilityDisplay.from_predictions(y, scores.matrix, name="Scores", ax=ax)
    for entry in entries:
        rows: list[Any] = []
        parts: list[sp.csr_array] = []
        for model, tested, held_out in outcome.rows.held_out(entry):
            if (
                model.reader.has_probabilities
                and sum(p.nnz for p in parts) < _RELIABLE_CELLS
            ):
                rows.append(tested)
                parts.append(sp.csr_array(model.probabilities(held_out)))
        if parts:
            truth, found = y[np.concatenate(rows)], stack_rows(parts)
            ReliabilityDisplay.from_predictions(truth, found, name=entry.name, ax=ax)
            break
    caption = "Below the diagonal, a probability promises more than it keeps."
    return _embed(ax.figure, "Reliability", caption) if ax.lines else None


def _training_curve(entries: list[Entry]) -> Plot | None:
    for entry in entries:
        if hasattr(describe(net := entry.trials[0].model).model, "history_"):
            display = TrainingCurveDisplay.from_estimator(net, ax=_axes(_WIDE, 3.2, 2))
            return _embed(display.figure_, f"Training of {entry.name}", "One fit.")
    return None
