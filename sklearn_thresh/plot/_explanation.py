"""What each kind of evidence added to a row's labels."""

from itertools import cycle
from typing import Any, Self

import numpy as np
from scipy.special import logit

from .._core.typing import MatrixLike
from ..inspection import explain
from ._style import BLUE, GREEN, GREY, ORANGE, plain, prepare_axes

_COLORS = GREY, BLUE, ORANGE, GREEN, "#cc79a7", "#e69f00"


class ExplanationDisplay:
    """What each kind of evidence added to the log-odds of a row's labels.

    Evidence for a label is stacked to the right of 0, and evidence against it to the
    left. A dot marks their sum. Where the threshold is a probability, a bar marks it.

    Parameters
    ----------
    explanation : Bunch
        The result of :func:`~sklearn_thresh.inspection.explain`.

    Attributes
    ----------
    bars_ : dict of matplotlib BarContainer
        By the kind of evidence.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_thresh import SCut
    >>> from sklearn_thresh.datasets import make_label_scores
    >>> from sklearn_thresh.plot import ExplanationDisplay
    >>> X, y = make_label_scores(200, n_labels=20, random_state=0)
    >>> list(ExplanationDisplay.from_estimator(SCut().fit(X, y), X, row=0).bars_)
    ['score', 'label statistics']
    """

    def __init__(self, explanation: Any) -> None:
        self.explanation = explanation

    def plot(self, ax: Any = None) -> Self:
        """Draw the bars.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        self : object
        """
        found, places = self.explanation, np.arange(len(self.explanation.label))
        ax = prepare_axes(ax, size=(8, 1.8 + 0.4 * len(places)), grid="x")
        right, left = np.zeros((2, len(places)))
        self.bars_ = {}
        for (name, values), color in zip(found.contributions.items(), cycle(_COLORS)):
            starts = np.where(values > 0, right, left)
            self.bars_[name] = ax.barh(
                places, values, 0.6, starts, color=color, label=name
            )
            right, left = right + values.clip(min=0), left + values.clip(max=0)
        ax.plot(found.log_odds, places, "o", color="black", mec="white", label="sum")
        if found.threshold_on == "probability":
            cuts = logit(found.threshold.clip(0, 1))
            ax.plot(cuts, places, "k|", markersize=20, mew=2, label="threshold")
        marks = np.where(found.predicted, " \u2713", "")
        ax.set_yticks(
            places, [plain(n) + m for n, m in zip(found.label, marks, strict=True)]
        )
        ax.set(
            xlabel="Log-odds", title=f"Row {found.row}", ylim=(len(places) - 0.4, -0.6)
        )
        ax.use_sticky_edges = False
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: MatrixLike,
        row: int,
        *,
        labels: MatrixLike = None,
        ax: Any = None,
    ) -> Self:
        """Explain a row, and plot it.

        Parameters
        ----------
        estimator, X, row, labels
            As in :func:`~sklearn_thresh.inspection.explain`.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ExplanationDisplay
        """
        return cls(explain(estimator, X, row, labels=labels)).plot(ax)
