"""Strategies side by side, with intervals."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._core.inputs import check_training_set, drop_unweighted
from .._core.names import column_names
from .._core.params import make_rng
from .._core.targets import check_indicator, check_truth
from .._core.typing import MatrixLike, Seed
from .._description import find_description
from ..metrics import Metric, check_metric
from ..model_selection import Jackknife, Standings
from ._style import BLUE, GREY, ORANGE, metric_title, plain, prepare_axes


class ComparisonDisplay:
    """Each strategy's gain over the first, with its paired 95% interval.

    Parameters
    ----------
    results : dict of columns
        What :func:`~sklearn_thresh.model_selection.compare_thresholders` returns.
    metric_name : str, default="score"
        What was measured.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_thresh.plot import ComparisonDisplay
    >>> y = [[1, 0], [0, 1], [1, 1]]
    >>> predictions = {"old": [[1, 0], [0, 0], [0, 0]], "new": y}
    >>> display = ComparisonDisplay.from_predictions(y, predictions, metric="f1_micro")
    >>> display.results["gain"]
    array([0. , 0.6])
    """

    def __init__(
        self, results: Mapping[str, Any], *, metric_name: str = "score"
    ) -> None:
        self.results = results
        self.metric_name = metric_name

    def plot(self, ax: Any = None) -> Self:
        """Draw a line for each strategy; the recommended one stands out.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        self : object
        """
        results = self.results
        names = [plain(name, 50) for name in results["name"]]
        ax = prepare_axes(ax, size=(7.5, 1.2 + 0.36 * len(names)), grid="x")
        rows, chosen = np.arange(len(names)), np.asarray(results["recommended"])
        colors = np.where(chosen, ORANGE, np.where(rows == 0, GREY, BLUE))
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.hlines(rows, results["gain_low"], results["gain_high"], colors, lw=2)
        ax.scatter(results["gain"], rows, color=colors, zorder=3)
        ax.set_yticks(rows, names)
        ax.set_ylim(len(names) - 0.5, -0.5)
        ax.set_xlabel(f"Gain in {plain(self.metric_name, 50)} over {names[0]}")
        ax.spines["left"].set_visible(False)
        ax.tick_params(axis="y", length=0)
        for row, score in enumerate(results["score"]):
            ax.text(
                1.02,
                row,
                f"{score:.3f}" + ("  recommended" if chosen[row] else ""),
                transform=ax.get_yaxis_transform(),
                color=ORANGE if chosen[row] else None,
                verticalalignment="center",
            )
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None) -> Self:
        """Plot what an `AutoThresholder` compared.

        Parameters
        ----------
        estimator : fitted estimator
            An `AutoThresholder`, or a classifier, pipeline or search that ends in one.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ComparisonDisplay
        """
        model, _ = find_description(estimator)
        if model.comparison is None:
            raise ValueError(
                f"{estimator!r} compared nothing. Pass an AutoThresholder, or plot the "
                "result of compare_thresholders with ComparisonDisplay(results).plot()."
            )
        return cls(model.comparison, metric_name=metric_title(model.metric)).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: MatrixLike,
        y_preds: Mapping[str, MatrixLike],
        *,
        metric: Metric = "f1_micro_macro",
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
        random_state: Seed = 0,
        ax: Any = None,
    ) -> Self:
        """Compare label sets that were predicted for the same rows.

        Parameters
        ----------
        y_true : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels.
        y_preds : dict of {array-like, sparse matrix} of the same shape
            Two or more predictions by name: the baseline, then from the simplest.
        metric : str, objective or callable, default="f1_micro_macro"
            What to measure.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group count as one observation.
        random_state : int, RandomState or None, default=0
            Seed of the blocks of rows that give the intervals.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ComparisonDisplay
        """
        if not isinstance(y_preds, Mapping) or len(y_preds) < 2:
            raise ValueError(
                "y_preds must be a dict of two or more predictions, such as "
                "{'old': y_old, 'new': y_new}."
            )
        truth, labels = check_truth(y_true), column_names(y_true)
        # Nothing here reads the scores, so the labels stand in for them.
        given = check_training_set(truth.y, truth.y_with_nan(), sample_weight, groups)
        data, objective = drop_unweighted(given), check_metric(metric, given.n_labels)
        rows = given.judged_weight > 0
        selections = []
        for name, y_pred in y_preds.items():
            selection = check_indicator(y_pred, labels=labels)
            if selection.shape != truth.y.shape:
                raise ValueError(
                    f"{name!r} has shape {selection.shape}; y_true has {truth.y.shape}."
                )
            selections.append(selection[rows])
        jackknife = Jackknife(data, objective, make_rng(random_state))
        standings = Standings(
            np.array([objective._score(data, s) for s in selections]),
            np.array([jackknife.replicates(each) for each in selections]),
            np.full(len(selections), np.nan),
            jackknife,
        )
        results = standings.table([], standings.simplest_of_best())
        results["name"] = list(y_preds)
        return cls(results, metric_name=metric_title(metric)).plot(ax)
