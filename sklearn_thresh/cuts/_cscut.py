"""One threshold for each label."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.params import check_by_label, check_number, is_option
from .._core.training import TrainingSet
from .._core.typing import Array
from .._search import best_label_thresholds
from ..metrics import (
    Metric,
    Objective,
    Part,
    PerLabel,
    needs_certificate,
)
from ._base import BaseCut
from ._shrinkage import can_shrink, shrunk_thresholds, without_refuted_labels


class CSCut(BaseCut):
    """Select the labels whose score reaches that label's own threshold.

    With `shrinkage=0` and no row limits, the search is exact for micro, macro and
    weighted averages and for costs. For other metrics it is a coordinate ascent that
    ends no lower than the best single threshold. Such thresholds overfit rare labels,
    so by default labels borrow from each other, which does better on new rows.

    Parameters
    ----------
    thresholds : "auto", float, array-like of shape (n_labels,) or dict, default="auto"
        The thresholds on the scaled scores, or "auto" to fit them. A dict or a Series
        gives them by label, and those that it leaves out are fitted. If all are given,
        `fit` needs no `y`.
    shrinkage : float or "auto", default="auto"
        How far labels borrow from each other. Each label's scores are calibrated with
        the help of about this many true rows lent by labels of like frequency, and cut
        where a prediction starts to pay. 0 gives each label the best threshold for
        its own rows. "auto" chooses by cross-validation. It is 0 where borrowing could
        break a target: one for each label, one with a confidence level, or one in an
        objective of your own. See :ref:`cuts`.
    scaling : {"max", "sigmoid"}, default=None
        Applied to the scores first. "max" divides each row by its highest score,
        which gives the CSS-cut.
    metric : str, objective or callable, default="f1_micro_macro"
        What `fit` maximises and `score` reports; see :ref:`metrics`.
    min_labels : int, default=0
        A row with fewer labels is filled up with its best-scored other ones.
    max_labels : int, default=None
        A row with more labels keeps its best-scored ones.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` given to `fit`.

    Attributes
    ----------
    thresholds_ : ndarray of shape (n_labels,)
        The thresholds in use. A label that was never true gets the best single
        threshold, unless so many of its scores reach that one as to refute it.
    shrinkage_ : float
        The shrinkage in use, in units of `sample_weight`; 0 if the labels turned out
        to have nothing in common.

    See Also
    --------
    SCut : One threshold for all labels.
    ContextCut : Also reads the row's other scores.

    References
    ----------
    K. Draszawka and J. Szymański, "From Scores to Predictions in Multi-Label
    Classification: Neural Thresholding Strategies", 2023, Equation 7.

    Examples
    --------
    >>> from sklearn_thresh import CSCut
    >>> scores, y = [[9, 1], [7, 3], [5, 1]], [[1, 0], [0, 1], [0, 0]]
    >>> CSCut(shrinkage=0).fit(scores, y).thresholds_
    array([8., 2.])
    """

    def __init__(
        self,
        thresholds: ArrayLike | Mapping[Any, float] | str = "auto",
        *,
        shrinkage: float | str = "auto",
        scaling: str | None = None,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
    ) -> None:
        self.thresholds = thresholds
        self.shrinkage = shrinkage
        self.scaling = scaling
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output

    _takes_parts = True

    @property
    def _honours_confidence(self) -> bool:
        # Each part of a PerLabel is asked again.
        return isinstance(self.thresholds, str) or isinstance(self.metric, PerLabel)

    @property
    def _splits_rows(self) -> bool:
        return is_option(self.shrinkage, ["auto"]) and not needs_certificate(
            self.metric
        )

    def _needs_truth(self, labels: Array) -> bool:
        return bool(np.isnan(self._pinned(labels)).any())

    def _pinned(self, labels: Array) -> Array:
        """Return the given thresholds, and NaN for those to be fitted."""
        if is_option(self.thresholds, ["auto"]):
            return np.full(len(labels), np.nan)
        return check_by_label("thresholds", self.thresholds, labels, "label, or 'auto'")

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        check_number("shrinkage", self.shrinkage, low=0, also=["auto"])
        shrinkage = None if self.shrinkage == "auto" else float(self.shrinkage)
        limits = self.min_labels, self.max_labels
        self.shrinkage_ = 0.0
        pinned = self._pinned(data.labels)
        is_free = np.isnan(pinned)
        if not is_free.any():
            self.thresholds_ = pinned
        elif isinstance(objective, PerLabel):
            self.thresholds_ = self._fit_parts(data, objective)
        elif shrinkage and not can_shrink(objective):
            raise ValueError(
                f"shrinkage={self.shrinkage!r} would move thresholds off the target of "
                f"{objective!r}. Use shrinkage='auto' or 0."
            )
        elif needs_certificate(objective):
            self.thresholds_ = self._certify(data, objective)
        elif shrinkage == 0 or not can_shrink(objective):
            self.thresholds_ = best_label_thresholds(data, objective, *limits, pinned)
        else:
            self.thresholds_, self.shrinkage_ = shrunk_thresholds(
                data, objective, shrinkage, limits, pinned
            )
        if is_free.any() and not objective._targets():
            self.thresholds_ = without_refuted_labels(data, self.thresholds_)
        self.thresholds_ = np.where(is_free, self.thresholds_, pinned)

    def _cut_for(self, part: Part) -> BaseCut:
        pinned = self._pinned(self.classes_)[part.labels]
        given = dict(zip(self.classes_[part.labels].tolist(), pinned, strict=True))
        given = {label: value for label, value in given.items() if value == value}
        cut = (
            super()._cut_for(part).set_params(thresholds=given or "auto", scaling=None)
        )
        # Only the labels that can take a fixed shrinkage get it.
        return cut if can_shrink(part.objective) else cut.set_params(shrinkage="auto")
