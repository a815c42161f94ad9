"""Heat maps of how pairs of labels depend on each other."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from scipy.cluster.hierarchy import leaves_list, linkage
from sklearn.utils import check_array

from .._core.names import column_names, column_order
from .._core.params import check_number
from .._core.targets import check_sample_weight
from .._core.truth import Truth
from .._core.typing import Array, MatrixLike, Seed
from ..multilabel import (
    conditional_dependence,
    marginal_dependence,
    read_labels,
    residual_dependence,
)
from ._style import plain, pyplot

_MOST_ANNOTATED = 10
_MOST_NAMED = 60


class LabelDependenceDisplay:
    """The correlation of each pair of labels, before and after reading the features.

    Labels that go together are drawn side by side. What remains in the second panel is
    what a joint model can gain from.

    Parameters
    ----------
    marginal : ndarray of shape (n_labels, n_labels)
        The labels' correlation.
    conditional : ndarray of shape (n_labels, n_labels), default=None
        The correlation of a model's errors, drawn in a second panel.
    label_names : ndarray of shape (n_labels,), default=None
        By default the labels' indices.

    Attributes
    ----------
    axes_ : ndarray of matplotlib Axes
        One for each panel.
    figure_ : matplotlib Figure
    order_ : ndarray of shape (n_labels,)
        The labels as drawn, from the top down.

    See Also
    --------
    sklearn_thresh.multilabel.marginal_dependence : The first panel, with p-values.
    sklearn_thresh.multilabel.conditional_dependence : The second.

    Examples
    --------
    >>> from sklearn_thresh.plot import LabelDependenceDisplay
    >>> y = [["sea", "sand"], ["city"], ["sea"], ["city"]]
    >>> LabelDependenceDisplay.from_predictions(y).label_names
    array(['city', 'sand', 'sea'], dtype=object)
    """

    def __init__(
        self,
        marginal: Array,
        *,
        conditional: Array | None = None,
        label_names: Array | None = None,
    ) -> None:
        self.marginal = marginal
        self.conditional = conditional
        self.label_names = label_names

    def plot(self, ax: Any = None) -> Self:
        """Draw the panels, on one colour scale.

        Parameters
        ----------
        ax : matplotlib Axes or a pair of them, default=None
            Where to draw; by default a new figure. One Axes gets only the first panel.

        Returns
        -------
        self : object
        """
        named = {"Marginal": self.marginal, "Given the features": self.conditional}
        self.order_ = _clustered(np.asarray(self.marginal))
        panels = {
            title: np.ma.array(
                np.asarray(values)[np.ix_(self.order_, self.order_)],
                mask=np.eye(len(self.order_), dtype=bool),
            )
            for title, values in named.items()
            if values is not None
        }
        if ax is None:
            side = float(np.clip(0.2 * len(self.order_), 3.8, 9))
            size = side * len(panels) + 2, side + 1
            _, ax = pyplot().subplots(
                1, len(panels), figsize=size, layout="constrained"
            )
        self.axes_ = np.ravel(ax)[: len(panels)]
        self.figure_ = self.axes_[0].figure
        limit = max(0.1, *(abs(values.filled(0)).max() for values in panels.values()))
        for axes, (title, values) in zip(self.axes_, panels.items(), strict=False):
            image = self._draw(axes, values, limit)
            axes.set_title(title)
        for axes in self.axes_[1:]:
            axes.tick_params(labelleft=False)
        self.figure_.colorbar(image, ax=self.axes_, label="Correlation", shrink=0.8)
        return self

    def _draw(self, ax: Any, values: Any, limit: float) -> Any:
        image = ax.imshow(values, cmap="RdBu", vmin=-limit, vmax=limit)
        names = range(len(values)) if self.label_names is None else self.label_names
        shown = self.order_.tolist() if len(values) <= _MOST_NAMED else []
        ticks = [plain(names[label], 24) for label in shown]
        ax.set_xticks(range(len(ticks)), ticks, rotation=90)
        ax.set_yticks(range(len(ticks)), ticks)
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        if len(values) <= _MOST_ANNOTATED:
            for (row, column), value in np.ma.ndenumerate(values):
                color = "white" if abs(value) > 0.6 * limit else "black"
                text = f"{value:z.2f}"
                ax.text(column, row, text, c=color, size=8, ha="center", va="center")
        return image

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: MatrixLike,
        y: MatrixLike,
        *,
        cv: Any = 5,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
        max_labels: int | None = 30,
        label_names: MatrixLike = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        ax: Any = None,
    ) -> Self:
        """Plot both kinds of dependence, fitting a model for each label and fold.

        Parameters
        ----------
        estimator : classifier
            A binary classifier, which need not be fitted.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numeric features.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The labels as 0 and 1, or a list of tags for each row.
        cv, sample_weight, groups
            As in :func:`~sklearn_thresh.multilabel.conditional_dependence`.
        max_labels : int or None, default=30
            Only this many of the most frequent labels are measured.
        label_names : array-like of shape (n_labels,), default=None
            By default the tags, column names or column indices of `y`.
        n_jobs, random_state
            As in :func:`~sklearn_thresh.multilabel.conditional_dependence`.
        ax : matplotlib Axes or a pair of them, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        LabelDependenceDisplay
        """
        truth, names = _named_labels(y, label_names)
        kept = _most_frequent(truth.y, max_labels)
        y = truth.of_labels(kept).y_with_nan()
        conditional = conditional_dependence(
            estimator,
            X,
            y,
            cv=cv,
            sample_weight=sample_weight,
            groups=groups,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        marginal = marginal_dependence(y, sample_weight=sample_weight)
        return cls(
            marginal.correlation,
            conditional=conditional.correlation,
            label_names=names[kept],
        ).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: MatrixLike,
        y_proba: MatrixLike = None,
        *,
        sample_weight: MatrixLike = None,
        max_labels: int | None = 30,
        label_names: MatrixLike = None,
        ax: Any = None,
    ) -> Self:
        """Plot the labels' dependence, and that which some probabilities leave.

        Parameters
        ----------
        y_true : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The labels as 0 and 1, or a list of tags for each row.
        y_proba : {array-like, sparse matrix} of the same shape, default=None
            Probabilities from a model that has not seen these rows. Without them there
            is one panel.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.
        max_labels : int or None, default=30
            Only this many of the most frequent labels are measured.
        label_names : array-like of shape (n_labels,), default=None
            By default the tags, column names or column indices of `y_true`.
        ax : matplotlib Axes or a pair of them, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        LabelDependenceDisplay
        """
        truth, names = _named_labels(y_true, label_names)
        kept = _most_frequent(truth.y, max_labels)
        weight = check_sample_weight(sample_weight, truth.n_samples)
        shown = replace(truth.of_labels(kept), weight=weight)
        marginal = marginal_dependence(shown.y_with_nan(), sample_weight=weight)
        display = cls(marginal.correlation, label_names=names[kept])
        if y_proba is not None:
            proba = _read_proba(y_proba, column_names(y_true), truth.y.shape, kept)
            display.conditional = residual_dependence(shown, proba)[0]
        return display.plot(ax)


def _named_labels(y: MatrixLike, names: MatrixLike) -> tuple[Truth, Array]:
    truth, labels = read_labels(y)
    names = labels if names is None else np.asarray(names, dtype=object)
    if names.shape != labels.shape:
        raise ValueError(
            f"label_names must hold {len(labels)} names; got shape {names.shape}."
        )
    return truth, names


def _most_frequent(y: sp.csr_array, max_labels: int | None) -> Array:
    check_number("max_labels", max_labels, low=1, integer=True, also=[None])
    return np.sort(np.argsort(-y.sum(axis=0), kind="stable")[:max_labels])


def _read_proba(
    y_proba: MatrixLike, labels: Array | None, shape: tuple[int, int], kept: Array
) -> Array:
    order = column_order(column_names(y_proba), labels, input_name="y_proba")
    proba = check_array(y_proba, accept_sparse="csr", input_name="y_proba")
    if proba.shape != shape or proba.min() < 0 or proba.max() > 1:
        raise ValueError(
            f"y_proba must hold probabilities and have the shape of y_true, {shape}; "
            f"got shape {proba.shape} and values from {proba.min():g} to "
            f"{proba.max():g}."
        )
    proba = proba[:, kept if order is None else order[kept]]
    return (proba.toarray() if sp.issparse(proba) else proba).astype(np.float64)


def _clustered(correlation: Array) -> Array:
    if len(correlation) < 3:
        return np.arange(len(correlation))
    distances = 1 - correlation[np.triu_indices(len(correlation), 1)]
    return leaves_list(linkage(distances, "average"))
