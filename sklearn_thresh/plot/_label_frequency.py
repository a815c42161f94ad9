"""Each label's F1 and threshold against how often it is true."""

from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from .._core.names import column_names, column_order
from .._core.ordering import column_ranks
from .._core.scores import Scores, check_scores
from .._core.targets import check_indicator
from .._core.typing import Array, MatrixLike
from .._description import are_stages, find_description
from ..metrics import label_report
from ._estimators import check_same_shape, labelled_rows
from ._style import BLUE, GREY, plain, prepare_axes, pyplot

MOST_NAMED = 30


class LabelFrequencyDisplay:
    """Each label's F1 and threshold against how often it is true.

    Up to 30 labels get a named line each. More are drawn as a cloud, with a line
    through the mean F1 and the median threshold of labels of like frequency. The cloud
    leaves out the labels that are never true.

    Parameters
    ----------
    support, f1 : ndarray of shape (n_labels,)
        Each label's number of true rows, and its F1.
    thresholds : ndarray of shape (n_labels,), default=None
        Drawn in a second panel, where they are finite.
    label_names : ndarray of shape (n_labels,), default=None
        By default the labels' indices.
    baseline_f1 : ndarray of shape (n_labels,), default=None
        Another model's F1, drawn in grey.
    threshold_name : str, default="Threshold"
        Title of the second panel's axis.

    Attributes
    ----------
    axes_ : ndarray of matplotlib Axes
        The panel of F1, and that of the thresholds if there are any.
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_thresh.plot import LabelFrequencyDisplay
    >>> y_true, y_pred = [[1, 0], [1, 1]], [[1, 0], [1, 0]]
    >>> LabelFrequencyDisplay.from_predictions(y_true, y_pred).f1
    array([1., 0.])
    """

    def __init__(
        self,
        support: Array,
        f1: Array,
        *,
        thresholds: Array | None = None,
        label_names: Array | None = None,
        baseline_f1: Array | None = None,
        threshold_name: str = "Threshold",
    ) -> None:
        self.support = support
        self.f1 = f1
        self.thresholds = thresholds
        self.label_names = label_names
        self.baseline_f1 = baseline_f1
        self.threshold_name = threshold_name

    def plot(
        self, ax: Any = None, *, name: str = "Model", baseline_name: str = "Baseline"
    ) -> Self:
        """Draw the panels.

        Parameters
        ----------
        ax : matplotlib Axes or a pair of them, default=None
            Where to draw; by default a new figure. One Axes gets only the F1.
        name, baseline_name : str, default="Model" and "Baseline"
            Names in the legend.

        Returns
        -------
        self : object
        """
        is_named = len(self.support) <= MOST_NAMED
        n_panels = 1 if self.thresholds is None else 2
        if ax is None:
            height = 1.5 + 0.26 * len(self.support)
            size = (3 + 3.3 * n_panels, height) if is_named else (4.8 * n_panels, 4)
            _, ax = pyplot().subplots(1, n_panels, figsize=size, layout="constrained")
        self.axes_ = np.ravel(ax)[:n_panels]
        self.figure_ = self.axes_[0].figure
        draw = self._draw_named if is_named else self._draw_cloud
        first = prepare_axes(self.axes_[0])
        if self.baseline_f1 is not None:
            draw(first, self.baseline_f1, "F1", GREY, plain(baseline_name))
        draw(first, self.f1, "F1", BLUE, plain(name))
        (first.set_xlim if is_named else first.set_ylim)(-0.03, 1.03)
        first.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
        if len(self.axes_) > 1 and self.thresholds is not None:
            second = prepare_axes(self.axes_[1])
            finite = np.where(np.isfinite(self.thresholds), self.thresholds, np.nan)
            draw(second, finite, self.threshold_name, BLUE, None)
            # Thresholds that hardly differ should look alike, so the axis reaches 0.
            second.update_datalim([(0, 0)], updatex=is_named, updatey=not is_named)
            second.autoscale_view()
            if is_named:
                second.set_ylabel("")
                second.tick_params(labelleft=False)
        return self

    def _draw_named(
        self, ax: Any, values: Array, title: str, color: str, name: str | None
    ) -> None:
        order = np.argsort(-np.asarray(self.support), kind="stable")
        names = range(len(order)) if self.label_names is None else self.label_names
        ticks = [f"{plain(names[i], 28)} ({self.support[i]:,.0f})" for i in order]
        ax.plot(np.asarray(values)[order], range(len(order)), "o", c=color, label=name)
        ax.set_yticks(range(len(order)), ticks)
        ax.set(xlabel=title, ylabel="Label (true rows)", ylim=(len(order) - 0.5, -0.5))

    def _draw_cloud(
        self, ax: Any, values: Array, title: str, color: str, name: str | None
    ) -> None:
        shown = (np.asarray(self.support) > 0) & ~np.isnan(values)
        support, values = np.asarray(self.support)[shown], np.asarray(values)[shown]
        ax.set(xlabel="True rows of the label", ylabel=title)
        if color != GREY:
            alpha = float(np.clip(8 / np.sqrt(len(values) + 1), 0.08, 0.5))
            ax.scatter(support, values, 12, color, alpha=alpha, lw=0, rasterized=True)
        bins = np.floor(np.log2(support))
        groups = [bins == each for each in np.unique(bins)]
        middle = np.mean if title == "F1" else np.median
        centres = [np.median(support[group]) for group in groups]
        trend = [middle(values[group]) for group in groups]
        ax.plot(centres, trend, "o-", color=color, mec="white", lw=2, label=name)
        if len(support):
            ax.set_xscale("log")
            subs = (1, 2, 5) if support.max() < 1000 * support.min() else (1,)
            ax.locator_params(axis="x", subs=subs)
            ax.xaxis.set_major_formatter("{x:,.0f}")
            ax.tick_params(axis="x", which="minor", labelbottom=False)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: MatrixLike,
        y: MatrixLike,
        *,
        baseline: Any = None,
        label_names: MatrixLike = None,
        ax: Any = None,
    ) -> Self:
        """Plot a model's F1 and thresholds.

        A model that is no plain cut is given equivalent thresholds, as in
        :meth:`from_predictions`.

        Parameters
        ----------
        estimator : fitted estimator
            A thresholder, or a classifier, pipeline or search that ends in one.
        X : {array-like, sparse matrix} of length n_samples
            What `estimator` takes.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels.
        baseline : fitted thresholder, default=None
            Another way to cut the same scores.
        label_names : array-like of shape (n_labels,), default=None
            By default the thresholder's `classes_`.
        ax : matplotlib Axes or a pair of them, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        LabelFrequencyDisplay
        """
        model, scores = find_description(estimator, X)
        data = labelled_rows(model, scores, y, None)
        selection = model.select(data.scores)
        names = model.labels if label_names is None else label_names
        display = cls._of(data.y_with_nan(), selection, names)
        display.thresholds = model.thresholds
        if model.reader.what == "scaled score":
            display.threshold_name = "Threshold on scaled scores"
        if display.thresholds is None and data.scores.shape == data.y.shape:
            display._equate_thresholds(data.scores, selection)
        if baseline is not None:
            # A bare thresholder reads the scores, whatever comes before the model.
            is_bare = are_stages(baseline)
            baseline, scores = find_description(baseline, scores if is_bare else X)
            other = labelled_rows(baseline, scores, y, None)
            f1 = label_report(other.y_with_nan(), baseline.select(other.scores))["f1"]
            order = column_order(baseline.labels, model.labels, input_name="baseline")
            display.baseline_f1 = f1 if order is None else f1[order]
        return display.plot(
            ax,
            name=model.input.owner,
            baseline_name=baseline.input.owner if baseline else "",
        )

    @classmethod
    def from_predictions(
        cls,
        y_true: MatrixLike,
        y_pred: MatrixLike,
        *,
        y_score: MatrixLike = None,
        y_baseline: MatrixLike = None,
        label_names: MatrixLike = None,
        name: str = "Model",
        baseline_name: str = "Baseline",
        ax: Any = None,
    ) -> Self:
        """Plot the F1 of predicted label sets.

        Parameters
        ----------
        y_true, y_pred : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Indicator matrices.
        y_score : {array-like, sparse matrix} of the same shape, default=None
            The scores. They add each label's equivalent threshold: the one that would
            select as many rows as `y_pred` does.
        y_baseline : {array-like, sparse matrix} of the same shape, default=None
            Another model's predictions.
        label_names : array-like of shape (n_labels,), default=None
            By default a frame's column names, or else the column indices.
        name, baseline_name : str, default="Model" and "Baseline"
            Names in the legend.
        ax : matplotlib Axes or a pair of them, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        LabelFrequencyDisplay
        """
        display, columns = cls._of(y_true, y_pred, label_names), column_names(y_true)
        if y_score is not None:
            order = column_order(column_names(y_score), columns, input_name="y_score")
            scores = check_scores(y_score, columns=order, input_name="y_score")
            selection = check_indicator(y_pred, labels=columns)
            check_same_shape(scores, selection)
            display._equate_thresholds(scores, selection)
        if y_baseline is not None:
            display.baseline_f1 = label_report(y_true, y_baseline)["f1"]
        return display.plot(ax, name=name, baseline_name=baseline_name)

    @classmethod
    def _of(cls, y_true: MatrixLike, y_pred: MatrixLike, names: MatrixLike) -> Self:
        report = label_report(y_true, y_pred, label_names=names)
        return cls(report["support"], report["f1"], label_names=report["label"])

    def _equate_thresholds(self, scores: Scores, selection: sp.csr_array) -> None:
        entries, n_labels = scores.entries, selection.shape[1]
        n_selected = np.bincount(selection.indices, minlength=n_labels)
        within = column_ranks(entries) < n_selected[entries.indices]
        self.thresholds = np.full(n_labels, np.inf)
        np.minimum.at(self.thresholds, entries.indices[within], entries.data[within])
        self.threshold_name = "Equivalent threshold"
