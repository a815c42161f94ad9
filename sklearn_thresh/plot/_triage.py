"""How much review each pair of targets takes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._core.params import check_number
from .._core.sparse import stored_in
from .._core.typing import Array, MatrixLike
from .._description import find_description
from ..metrics import label_counts, ratio
from ._estimators import labelled_rows
from ._style import LEGEND, prepare_axes

_N_POINTS = 200


class TriageDisplay:
    """The reviews that a row needs, against the recall that they reach.

    There is one curve for each pooled precision target. It starts where the accepted
    labels alone stand, and rises as more of the doubtful ones go to a person.

    Parameters
    ----------
    recall : ndarray of shape (n_points,)
        The share of true labels that are accepted or reviewed.
    reviews : dict of ndarray of shape (n_points,)
        For each precision target, the mean number of reviews for a row.
    point : tuple of float, default=None
        The recall and the reviews of a fitted `TriageThresholder`.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_thresh import SCut, TriageThresholder
    >>> from sklearn_thresh.plot import TriageDisplay
    >>> scores, y = [[0.9], [0.7], [0.5], [0.3], [0.1]], [[1], [0], [1], [0], [0]]
    >>> model = TriageThresholder(SCut()).fit(scores, y)
    >>> display = TriageDisplay.from_estimator(model, scores, y, precisions=[1])
    >>> display.recall, display.reviews[1], display.point
    (array([0.5, 1. ]), array([0. , 0.4]), (1.0, 0.4))
    """

    def __init__(
        self,
        recall: Array,
        reviews: dict[float, Array],
        point: tuple[float, float] | None = None,
    ) -> None:
        self.recall = recall
        self.reviews = reviews
        self.point = point

    def plot(self, ax: Any = None) -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        self : object
        """
        ax = prepare_axes(ax, size=(6, 4.2))
        self.lines_ = [
            ax.plot(*_rising(self.recall, reviews), label=f"Precision {target:g}")[0]
            for target, reviews in self.reviews.items()
        ]
        if self.point is not None:
            ax.plot(*self.point, "ko", label="This model")
        # The last few true labels take most of the reviews.
        if ax.get_ylim()[1] > 10:
            ax.set_yscale("symlog", linthresh=1, subs=range(2, 10))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.set(xlabel="Recall after review", ylabel="Reviews for a row", ylim=(0, None))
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
        precisions: Sequence[float] = (0.8, 0.9, 0.95),
        ax: Any = None,
    ) -> Self:
        """Plot the trade-off on labelled rows.

        Parameters
        ----------
        estimator : fitted estimator
            A thresholder, or a classifier, pipeline or search that ends in one. The
            labels are ranked by what it cuts: its probabilities, or the scores.
        X : {array-like, sparse matrix} of length n_samples
            What `estimator` takes, for rows that it was not fitted on.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels.
        precisions : sequence of float, default=(0.8, 0.9, 0.95)
            The precision targets.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        TriageDisplay
        """
        for target in precisions:
            check_number("each of precisions", target, low=0, high=1, closed="right")
        model, X = find_description(estimator, X)
        data = labelled_rows(model, X, y, None)
        cells = model.weigh(data.scores).values
        order = np.argsort(-cells.data, kind="stable")
        ends = np.flatnonzero(np.diff(cells.data[order], append=-np.inf))
        hits, known = (
            np.cumsum(mask[order])[ends]
            for mask in (stored_in(cells, data.y), data.is_known(cells))
        )
        # A cut is worth showing where it has just gained a true label.
        shown = np.flatnonzero(np.diff(hits, prepend=0))
        shown = np.union1d(shown[:: len(shown) // _N_POINTS + 1], shown[-1:])
        reviews = {}
        for target in precisions:
            is_met = ratio(hits, known) >= target - 1e-9
            n_accepted = (ends + 1)[is_met].max(initial=0)
            reviews[target] = (ends[shown] + 1 - n_accepted).clip(
                min=0
            ) / data.n_samples
        point = None
        if model.review is not None:
            accepted, to_review = model.triage(data.scores)
            counts = label_counts(data, accepted + to_review).pooled()
            point = (
                float(ratio(counts.tp, counts.positives)),
                to_review.nnz / data.n_samples,
            )
        return cls(ratio(hits[shown], np.float64(data.y.nnz)), reviews, point).plot(ax)


def _rising(recall: Array, reviews: Array) -> tuple[Array, Array]:
    """Leave out the recalls that the accepted labels pass by themselves."""
    start = max(np.count_nonzero(reviews == 0) - 1, 0)
    return recall[start:], reviews[start:]
