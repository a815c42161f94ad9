"""A metric against one threshold for all labels."""

from typing import Any, Self

import numpy as np

from .._core.inputs import check_training_set, drop_unweighted
from .._core.training import TrainingSet
from .._core.typing import Array, MatrixLike
from .._description import find_description
from .._search import threshold_curve
from ..metrics import Metric, check_metric
from ._estimators import check_same_shape, labelled_rows
from ._style import ORANGE, metric_title, plain, prepare_axes


class ThresholdCurveDisplay:
    """A metric against one threshold for all labels.

    The curve has a point at the score of each true label, as no other threshold can be
    the best. A flat top means that the exact threshold hardly matters.

    Parameters
    ----------
    thresholds, values : ndarray of shape (n_points,)
        The curve.
    metric_name : str, default="Metric"
        Title of the vertical axis.
    threshold : float, default=None
        A threshold to mark with a vertical line.
    score : float, default=None
        A model's value of the metric, to mark with a horizontal line.
    model_name : str, default="Model"
        The name of that model.

    Attributes
    ----------
    line_ : matplotlib Line2D
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_thresh.plot import ThresholdCurveDisplay
    >>> y, scores = [[1, 0], [0, 1]], [[0.9, 0.2], [0.1, 0.3]]
    >>> display = ThresholdCurveDisplay.from_predictions(y, scores)
    >>> print(display.thresholds[display.values.argmax()])
    0.3
    """

    def __init__(
        self,
        thresholds: Array,
        values: Array,
        *,
        metric_name: str = "Metric",
        threshold: float | None = None,
        score: float | None = None,
        model_name: str = "Model",
    ) -> None:
        self.thresholds = thresholds
        self.values = values
        self.metric_name = metric_name
        self.threshold = threshold
        self.score = score
        self.model_name = model_name

    def plot(self, ax: Any = None, *, name: str = "One threshold") -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        name : str, default="One threshold"
            The curve's name in the legend.

        Returns
        -------
        self : object
        """
        ax = prepare_axes(ax)
        (self.line_,) = ax.plot(self.thresholds, self.values, label=plain(name))
        if len(self.values):
            best = int(np.argmax(self.values))
            x, y = self.thresholds[best], self.values[best]
            ax.plot(x, y, "o", color=self.line_.get_color())
            self.line_.set_label(f"{plain(name)}: at best {y:.3f}, at {x:.3g}")
        if self.score is not None:
            label = f"{plain(self.model_name)}: {self.score:.3f}"
            ax.axhline(self.score, color=ORANGE, linestyle="--", lw=1.2, label=label)
            ax.autoscale(axis="y")
        if self.threshold is not None and np.isfinite(self.threshold):
            label = f"Threshold in use: {self.threshold:.3g}"
            ax.axvline(self.threshold, color=ORANGE, linestyle=":", label=label)
        self._trim_tail(ax)
        ax.set(xlabel="Threshold", ylabel=plain(self.metric_name, 70))
        ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _trim_tail(self, ax: Any) -> None:
        """Keep a few very high scores from squeezing the curve to the left."""
        if len(self.values) < 100:
            return
        low, high = np.quantile(self.thresholds, [0, 0.97])
        needed = max(high, self.thresholds[np.argmax(self.values)])
        if self.threshold is not None and np.isfinite(self.threshold):
            needed = max(needed, self.threshold)
        if np.max(self.thresholds) - low > 2 * (needed - low) > 0:
            ax.set_xlim(low - 0.05 * (needed - low), needed + 0.05 * (needed - low))

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: MatrixLike,
        y: MatrixLike,
        *,
        metric: Metric | None = None,
        sample_weight: MatrixLike = None,
        name: str = "One threshold",
        ax: Any = None,
    ) -> Self:
        """Plot the curve of the scores that a model gets, and what it makes of them.

        The curve is that of the scores after the model's scaling, without row limits.

        Parameters
        ----------
        estimator : fitted estimator
            A thresholder, or a classifier, pipeline or search that ends in one.
        X : {array-like, sparse matrix} of length n_samples
            What `estimator` takes.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels.
        metric : str, objective or callable, default=None
            By default, the thresholder's.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.
        name : str, default="One threshold"
            The curve's name in the legend.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ThresholdCurveDisplay
        """
        model, X = find_description(estimator, X)
        data = drop_unweighted(labelled_rows(model, X, y, sample_weight))
        metric = model.metric if metric is None else metric
        objective = check_metric(metric, model.labels)
        is_cut = model.thresholds is not None
        display = cls._of(
            data.with_scores(
                data.scores.scaled(getattr(model.reader, "scaling", None))
            ),
            objective if hasattr(objective, "_parts") else metric,
        )
        display.score = objective._score(data, model.select(data.scores))
        display.model_name = type(model.model).__name__
        thresholds: Any = getattr(model.rule, "thresholds", None)
        display.threshold = thresholds if is_cut and np.ndim(thresholds) == 0 else None
        return display.plot(ax, name=name)

    @classmethod
    def from_predictions(
        cls,
        y_true: MatrixLike,
        y_score: MatrixLike,
        *,
        metric: Metric = "f1_micro_macro",
        sample_weight: MatrixLike = None,
        name: str = "One threshold",
        ax: Any = None,
    ) -> Self:
        """Plot the curve of some scores.

        Parameters
        ----------
        y_true, y_score : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels, and the scores.
        metric : str, objective or callable, default="f1_micro_macro"
            What to plot.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.
        name : str, default="One threshold"
            The curve's name in the legend.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ThresholdCurveDisplay
        """
        data = drop_unweighted(check_training_set(y_score, y_true, sample_weight))
        return cls._of(data, metric).plot(ax, name=name)

    @classmethod
    def _of(cls, data: TrainingSet, metric: Metric) -> Self:
        check_same_shape(data.scores, data.y)
        curve = threshold_curve(data, check_metric(metric, data.n_labels))
        return cls(*curve, metric_name=metric_title(metric))
