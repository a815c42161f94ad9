"""Strategies side by side, with intervals."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ._estimators import find_thresholder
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
        model, _ = find_thresholder(estimator)
        if not hasattr(model, "cv_results_"):
            raise ValueError(
                f"{model!r} compared nothing. Pass an AutoThresholder, or plot the "
                "result of compare_thresholders with ComparisonDisplay(results).plot()."
            )
        return cls(model.cv_results_, metric_name=metric_title(model.metric)).plot(ax)
