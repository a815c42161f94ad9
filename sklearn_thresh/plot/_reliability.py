"""How often labels are true, against the probability that they were given."""

from typing import Any, Self

import numpy as np

from .._core.inputs import check_training_set
from .._core.params import check_number
from .._core.typing import Array, MatrixLike
from .._description import find_description
from ._estimators import check_same_shape, labelled_rows
from ._style import GREY, LEGEND, plain, prepare_axes

_Z = 1.96


class ReliabilityDisplay:
    """How often labels are true, against the probability that they were given.

    All labels are pooled into bins of equal width. Entries of probability 0 count as
    not scored, and are left out. The bars are Wilson's 95% intervals.

    Parameters
    ----------
    prob_pred, prob_true, counts : ndarray of shape (n_bins,)
        Each bin's mean probability, share of true labels, and number of entries.

    Attributes
    ----------
    line_ : matplotlib Line2D
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_thresh.plot import ReliabilityDisplay
    >>> y_true, y_prob = [[1, 0], [0, 0]], [[0.9, 0.2], [0.9, 0.0]]
    >>> display = ReliabilityDisplay.from_predictions(y_true, y_prob, n_bins=2)
    >>> display.prob_pred, display.prob_true
    (array([0.2, 0.9]), array([0. , 0.5]))
    """

    def __init__(self, prob_pred: Array, prob_true: Array, counts: Array) -> None:
        self.prob_pred = prob_pred
        self.prob_true = prob_true
        self.counts = counts

    def plot(self, ax: Any = None, *, name: str = "Model") -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        name : str, default="Model"
            The curve's name in the legend.

        Returns
        -------
        self : object
        """
        ax = prepare_axes(ax, size=(5, 4.6))
        if not ax.lines:
            ax.plot([0, 1], [0, 1], ":", color=GREY, label="Calibrated")
        (self.line_,) = ax.plot(self.prob_pred, self.prob_true, "o-", label=plain(name))
        share, n = np.asarray(self.prob_true), np.asarray(self.counts)
        centre = (share * n + _Z**2 / 2) / (n + _Z**2)
        half = _Z * np.sqrt(share * (1 - share) * n + _Z**2 / 4) / (n + _Z**2)
        color = self.line_.get_color()
        ax.vlines(self.prob_pred, centre - half, centre + half, color=color, alpha=0.4)
        ax.set(xlabel="Predicted probability", ylabel="Share that is true")
        ax.legend(loc="upper left", **LEGEND)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: MatrixLike,
        y: MatrixLike,
        *,
        n_bins: int = 10,
        name: str | None = None,
        ax: Any = None,
    ) -> Self:
        """Plot the reliability of a thresholder's `predict_proba`.

        Parameters
        ----------
        estimator : fitted estimator
            A thresholder with `predict_proba`, such as `ContextCut`, or a classifier,
            pipeline or search that ends in one.
        X : {array-like, sparse matrix} of length n_samples
            What `estimator` takes.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels.
        n_bins : int, default=10
            Number of bins.
        name : str, default=None
            The curve's name in the legend; by default the thresholder's class.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ReliabilityDisplay
        """
        model, X = find_description(estimator, X)
        if not model.reader.has_probabilities:
            raise ValueError(
                f"{model.model!r} gives no probabilities. Use ContextCut, or pass the "
                "scores themselves to from_predictions."
            )
        return cls.from_predictions(
            labelled_rows(model, X, y, None).y_with_nan(),
            model.probabilities(model.check(X)),
            n_bins=n_bins,
            name=name or type(model.model).__name__,
            ax=ax,
        )

    @classmethod
    def from_predictions(
        cls,
        y_true: MatrixLike,
        y_prob: MatrixLike,
        *,
        n_bins: int = 10,
        name: str = "Model",
        ax: Any = None,
    ) -> Self:
        """Plot the reliability of some probabilities.

        Parameters
        ----------
        y_true, y_prob : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels, and probabilities from 0 to 1.
        n_bins : int, default=10
            Number of bins.
        name : str, default="Model"
            The curve's name in the legend.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ReliabilityDisplay
        """
        check_number("n_bins", n_bins, low=1, high=10**6, integer=True)
        data = check_training_set(y_prob, y_true)
        check_same_shape(data.scores, data.y)
        data = data.with_known_scores()
        values = data.scores.entries.data
        if len(outside := values[(values < 0) | (values > 1)]):
            raise ValueError(
                f"y_prob must hold probabilities from 0 to 1; got {outside[0]:g}. "
                "ContextCut's predict_proba makes them from any scores."
            )
        bins = np.searchsorted(np.linspace(0, 1, n_bins + 1)[1:-1], values)
        counts = np.bincount(bins)
        filled = counts > 0
        prob_pred, prob_true = (
            np.bincount(bins, weights)[filled] / counts[filled]
            for weights in (values, data.hits)
        )
        return cls(prob_pred, prob_true, counts[filled]).plot(ax, name=name)
