"""The plots of the page."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure
from sklearn.base import clone

from ..._core.inputs import drop_unweighted
from ..._core.scores import check_scores
from ...metrics import UnmetTargetWarning
from ...model_selection import holdout_split
from ...neural import BaseNet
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
from .comparison import Comparison

_WIDE, _HALF = 9.6, 4.8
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


def draw_figures(run: Comparison) -> dict[str, Plot | None]:
    """Return each plot, or None where there is nothing to show."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        # The models fitted here serve only the plots.
        warnings.simplefilter("ignore", UnmetTargetWarning)
        return {
            "comparison": _comparison(run),
            "labels": _by_frequency(run),
            "thresholds": _threshold_curve(run),
            "reliability": _reliability(run),
            "training": _training_curve(run),
        }


def _axes(width: float, height: float, n_panels: int = 1) -> Any:
    return Figure((width, height), layout="constrained").subplots(1, n_panels)


def _embed(figure: Figure, title: str, caption: str) -> Plot:
    image = io.BytesIO()
    figure.savefig(image, format="svg", dpi=200, metadata={"Date": None})
    return Plot(base64.b64encode(image.getvalue()).decode(), title, caption)


def _comparison(run: Comparison) -> Plot:
    display = ComparisonDisplay(run.results, metric_name=metric_title(run.metric))
    display.plot(_axes(_WIDE, 0.8 + 0.34 * len(run.predictions)))
    caption = "The bars are 95% intervals; one that crosses zero may be noise."
    return _embed(display.figure_, "Gain over the untuned cut", caption)


def _by_frequency(run: Comparison) -> Plot:
    n_labels = run.data.n_labels
    is_named = n_labels <= MOST_NAMED
    display = LabelFrequencyDisplay.from_predictions(
        run.data.y_with_nan(),
        run.predictions[run.chosen],
        y_score=run.first_scores,
        y_baseline=run.predictions[0] if run.chosen else None,
        label_names=run.labels,
        name=run.name,
        baseline_name="untuned",
        ax=_axes(_WIDE, 1.3 + 0.26 * n_labels if is_named else 3.8, 2),
    )
    thresholds = display.axes_[1]
    mark = thresholds.axvline if is_named else thresholds.axhline
    mark(run.untuned_cut, color=GREY, linestyle=":")
    caption = (
        "A label's equivalent threshold is the plain cut that would select as many "
        "rows; one that is never predicted has none. The dotted line is the untuned "
        "cut."
    )
    if not is_named:
        caption += " Each dot is a label. The lines are mean F1 and median threshold."
    return _embed(display.figure_, "F1 and threshold by label frequency", caption)


def _threshold_curve(run: Comparison) -> Plot:
    curve = ThresholdCurveDisplay._of(
        drop_unweighted(run.data.with_scores(check_scores(run.first_scores))),
        run.metric,
    )
    curve.score, curve.model_name = run.results["score"][run.chosen], run.name
    caption = (
        "The curve is measured on all rows, so its top is a little optimistic. The "
        "dashed line is out of fold."
    )
    ax = _axes(_HALF, 3.8)
    ax.axvline(run.untuned_cut, color=GREY, linestyle=":", label="Untuned cut")
    return _embed(curve.plot(ax).figure_, "One threshold for all labels", caption)


def _reliability(run: Comparison) -> Plot | None:
    """Plot the scores if they look like probabilities, and a strategy's own."""
    ax, data, y = _axes(_HALF, 3.8), run.data, run.data.y_with_nan()
    if (scores := run.first_scores).min() >= 0 and scores.max() <= 1:
        ReliabilityDisplay.from_predictions(y, scores, name="Scores", ax=ax)
    caption = "Below the diagonal, a probability promises more than it keeps."
    name = _first_with(run, lambda model: hasattr(model, "predict_proba"))
    train, valid = holdout_split(data.y, 1 / 3, random_state=0)
    if name is not None and len(valid):
        X = data.scores.matrix
        model = clone(run.strategies[name]).fit(X[train], y[train])
        ReliabilityDisplay.from_estimator(model, X[valid], y[valid], name=name, ax=ax)
        caption += f" {name} is measured on a third of the rows, held out."
    return _embed(ax.figure, "Reliability", caption) if ax.lines else None


def _training_curve(run: Comparison) -> Plot | None:
    name = _first_with(run, lambda model: isinstance(model, BaseNet))
    if name is None:
        return None
    net = clone(run.strategies[name]).fit(run.data.scores.matrix, run.data.y_with_nan())
    display = TrainingCurveDisplay.from_estimator(net, ax=_axes(_WIDE, 3.2, 2))
    return _embed(display.figure_, f"Training of {name}", "One fit, on all rows.")


def _first_with(run: Comparison, test: Callable[[Any], bool]) -> str | None:
    """Return the recommended strategy if it passes `test`, or else the first to."""
    names = (name for name in (run.name, *run.strategies) if name in run.strategies)
    return next((name for name in names if test(run.strategies[name])), None)
