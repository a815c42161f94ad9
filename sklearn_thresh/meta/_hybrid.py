"""The best of several thresholders for each label."""

import math
from typing import Any

import numpy as np

from .._core.params import check_option
from .._core.training import TrainingSet
from .._core.typing import Seed
from .._description import Description, Thresholds
from ..base import BaseThresholder
from ..metrics import Metric, Objective
from ..model_selection import (
    check_member,
    fit_member,
    takes_several_scorers,
)
from ._assignment import Comparison
from ._voting import (
    draw_seed,
    fit_folds,
    inherit,
    votes,
    wrapper_folds,
)


class HybridThresholder(BaseThresholder):
    """Give each label to the thresholder that serves it best in cross-validation.

    Under a macro or weighted `metric`, each label goes to the method with its best
    held-out value, averaged over the folds. Under any other, labels move from the best
    single method for as long as the held-out `metric` rises, except that a pooled
    target keeps that one method. A row's labels depend on other rows only if a
    thresholder's do.

    Parameters
    ----------
    thresholders : list of estimators
        The methods: thresholders, searches around one, or any estimators that map
        scores to an indicator matrix by `fit` and `predict`.
    cv : int, splitter or iterable, default=10
        The folds. An integer means shuffled iterative stratification.
    ensemble : bool, default=False
        If False, each method is fitted again on all rows. If True, its fold models
        vote, and half of the votes select a label.
    metric : str, objective or callable, default="f1_micro_macro"
        What to maximise. Members take it too; see :ref:`member_metric`.
    min_labels : int, default=0
        Fewest labels in a row, filled by votes and then by score.
    max_labels : int or None, default=None
        Most labels in a row.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` seen in `fit`.
    n_jobs : int, default=None
        Number of folds fitted at once. The result does not depend on it.
    random_state : int, RandomState or None, default=None
        Seed of the folds, and of the thresholders and searches that have none.

    Attributes
    ----------
    assignments_ : ndarray of int of shape (n_labels,)
        Each label's method, as an index into `thresholders`.
    validation_scores_ : ndarray of shape (n_methods, n_labels)
        Each method's held-out value for each label alone, averaged over the folds.
    thresholders_ : list of lists of thresholders
        Each method's fitted models: one, or with `ensemble` one for each fold, or none
        if it won no label.

    References
    ----------
    K. Draszawka and J. Szymański, "From Scores to Predictions in Multi-Label
    Classification: Neural Thresholding Strategies", 2023, section 4.4.

    Examples
    --------
    A cut at 0.5 suits the first label, and one at 0.2 the second:

    >>> from sklearn_thresh import HybridThresholder, SCut
    >>> scores = [[0.9, 0.1], [0.6, 0.3], [0.3, 0.4], [0.3, 0.1]] * 3
    >>> y = [[1, 0], [1, 1], [0, 1], [0, 0]] * 3
    >>> HybridThresholder([SCut(0.5), SCut(0.2)], cv=3).fit(scores, y).assignments_
    array([0, 1])
    """

    def __init__(
        self,
        thresholders: list[Any],
        *,
        cv: Any = 10,
        ensemble: bool = False,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.thresholders = thresholders
        self.cv = cv
        self.ensemble = ensemble
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.random_state = random_state

    _reads_unknown = True

    def _will_offer(self, method: str) -> bool:
        members = (
            self.thresholders if isinstance(self.thresholders, list | tuple) else [None]
        )
        return method == "predict_proba" and all(hasattr(m, method) for m in members)

    @property
    def _takes_several_scorers(self) -> bool:
        return all(map(takes_several_scorers, self._check_members()))

    def _check_members(self) -> list[Any]:
        if not (isinstance(self.thresholders, list | tuple) and self.thresholders):
            raise ValueError(
                "thresholders must be a list such as [CSCut(), ThresNet()]; got "
                f"{self.thresholders!r}."
            )
        return [
            check_member(each, "each of thresholders") for each in self.thresholders
        ]

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        self._check_members()
        check_option("ensemble", self.ensemble, (True, False))
        folds = wrapper_folds(self, data)
        fits = [fit_folds(m, self, data, folds) for m in self.thresholders]
        predictions = [[fit.selection for fit in by_fold] for by_fold in fits]
        comparison = Comparison(predictions, data, folds, objective)
        self.validation_scores_ = comparison.label_values
        self.assignments_ = comparison.best_assignments()
        self.thresholders_: list[list[Any]] = [[] for _ in fits]
        for method in np.unique(self.assignments_):
            if self.ensemble:
                self.thresholders_[method] = [fit.model for fit in fits[method]]
            else:
                member = inherit(self.thresholders[method], self, draw_seed(self))
                self.thresholders_[method] = [fit_member(member, data)]

    def _describe(self) -> Description:
        winners, assignments = np.unique(self.assignments_, return_inverse=True)
        reader = votes([self.thresholders_[method] for method in winners], assignments)
        needed = math.ceil(max(map(len, self.thresholders_)) / 2)
        return self._made_of(reader, Thresholds(needed))
