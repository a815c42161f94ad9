"""A network's losses and validation score, epoch by epoch."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._core.typing import Array
from .._description import find_description
from ._style import (
    BLUE,
    GREEN,
    GREY,
    LEGEND,
    ORANGE,
    metric_title,
    plain,
    prepare_axes,
    pyplot,
)


class TrainingCurveDisplay:
    """A network's losses and validation score, epoch by epoch.

    Parameters
    ----------
    history : dict of ndarray of shape (n_epochs,)
        A network's `history_`: "train_loss", and any of "valid_loss" and "valid_score".
        Epoch 0 is the state before training.
    best_epoch : int, default=None
        The epoch whose weights were kept.
    metric_name : str, default="score"
        What "valid_score" measures.

    Attributes
    ----------
    axes_ : ndarray of matplotlib Axes
        The panel of the losses, and that of the score if there is one.
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_thresh.plot import TrainingCurveDisplay
    >>> history = {"train_loss": [0.7, 0.4, 0.3], "valid_score": [0.2, 0.6, 0.5]}
    >>> len(TrainingCurveDisplay(history, best_epoch=1).plot().axes_)
    2
    """

    def __init__(
        self,
        history: Mapping[str, Array],
        *,
        best_epoch: int | None = None,
        metric_name: str = "score",
    ) -> None:
        self.history = history
        self.best_epoch = best_epoch
        self.metric_name = metric_name

    def plot(self, ax: Any = None) -> Self:
        """Draw the panels.

        Parameters
        ----------
        ax : matplotlib Axes or a pair of them, default=None
            Where to draw; by default a new figure. One Axes gets only the losses.

        Returns
        -------
        self : object
        """
        n_panels = 1 + self._has("valid_score")
        if ax is None:
            size = 4.8 * n_panels, 3.6
            _, ax = pyplot().subplots(1, n_panels, figsize=size, layout="constrained")
        self.axes_ = np.ravel(ax)[:n_panels]
        self.figure_ = self.axes_[0].figure
        panels = (
            (
                "Loss",
                [
                    ("train_loss", "Training", BLUE),
                    ("valid_loss", "Validation", ORANGE),
                ],
            ),
            (plain(self.metric_name, 50), [("valid_score", "Validation", GREEN)]),
        )
        for axes, (title, curves) in zip(self.axes_, panels, strict=False):
            prepare_axes(axes)
            for key, label, color in curves:
                if self._has(key):
                    axes.plot(self.history[key], ".-", c=color, ms=3, label=label)
            if self.best_epoch is not None:
                label = f"Kept: epoch {self.best_epoch}"
                axes.axvline(self.best_epoch, color=GREY, linestyle=":", label=label)
            axes.set(xlabel="Epoch", ylabel=title)
            axes.locator_params(axis="x", integer=True)
            if axes.lines:
                axes.legend(loc="best", **LEGEND)
        return self

    def _has(self, key: str) -> bool:
        return bool(np.isfinite(self.history.get(key, [])).any())

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None) -> Self:
        """Plot how a network was trained.

        Parameters
        ----------
        estimator : fitted estimator
            A network such as `ThresNet`, or a classifier, pipeline or search that ends
            in one.
        ax : matplotlib Axes or a pair of them, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        TrainingCurveDisplay
        """
        net = find_description(estimator)[0].model
        if not hasattr(net, "history_"):
            raise ValueError(
                f"{net!r} was not trained in epochs. Pass a network, such as ThresNet."
            )
        name = metric_title(net.metric)
        return cls(net.history_, best_epoch=net.best_epoch_, metric_name=name).plot(ax)
