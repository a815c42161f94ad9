"""One thresholder for each fold, voting."""

import math
from typing import Any

import numpy as np

from .._core.output import stack_rows
from .._core.params import check_number, check_option
from .._core.responses import steps_of
from .._core.training import TrainingSet
from .._core.typing import Array, Seed
from .._description import (
    Description,
    MeanProbability,
    Thresholds,
    are_stages,
    describe,
)
from ..base import BaseThresholder
from ..cuts import CSCut, SCut
from ..metrics import Metric, Objective
from ..model_selection import check_member, takes_several_scorers
from ._voting import (
    fit_folds,
    member_aim,
    votes,
    wrapper_folds,
)


class EnsembleThresholder(BaseThresholder):
    """Fit a thresholder on each fold of the rows, and let the models vote.

    A row's labels depend on other rows only if the thresholder's do.

    Parameters
    ----------
    thresholder : estimator
        A thresholder, or any estimator that maps scores to an indicator matrix by `fit`
        and `predict`. A search, such as
        :class:`~sklearn.model_selection.RandomizedSearchCV`, runs in each fold.
    cv : int, splitter or iterable, default=10
        The folds. An integer means shuffled iterative stratification.
    voting : {"hard", "soft"}, default="hard"
        "hard" counts the models that select a label. "soft" averages their
        `predict_proba`, over each model's 200 likeliest labels for a row.
    threshold : float or "auto", default="auto"
        The share of the votes, or the mean probability, that selects a label. "auto"
        means half of the votes, or a `CSCut` of the held-out probabilities.
    metric : str, objective or callable, default="f1_micro_macro"
        What to maximise. The member takes it too; see :ref:`member_metric`.
    min_labels : int, default=0
        Fewest labels in a row, filled by votes and then by score.
    max_labels : int or None, default=None
        Most labels in a row.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` seen in `fit`.
    n_jobs : int, default=None
        Number of folds fitted at once. The result does not depend on it.
    random_state : int, RandomState or None, default=None
        Seed of the folds, and of a thresholder or search that has none.

    Attributes
    ----------
    thresholders_ : list of thresholders
        One for each fold; of a search, the best.
    validation_scores_ : ndarray of shape (n_folds,)
        Each one's `metric` on the rows that it did not see.
    cut_ : thresholder
        The cut of the mean probabilities, for a soft vote.
    n_voted_labels_ : int
        How many of a row's likeliest labels each model gives to a soft vote.

    References
    ----------
    K. Draszawka and J. Szymański, "From Scores to Predictions in Multi-Label
    Classification: Neural Thresholding Strategies", 2023, section 4.4.

    Examples
    --------
    >>> from sklearn_thresh import CSCut, EnsembleThresholder
    >>> scores = [[0.9, 0.1], [0.6, 0.3], [0.2, 0.4], [0.3, 0.1]] * 3
    >>> y = [[1, 0], [1, 1], [0, 1], [0, 0]] * 3
    >>> ensemble = EnsembleThresholder(CSCut(shrinkage=0), cv=3).fit(scores, y)
    >>> ensemble.predict([[0.3, 0.3]])
    array([[0, 1]], dtype=int32)
    """

    def __init__(
        self,
        thresholder: Any,
        *,
        cv: Any = 10,
        voting: str = "hard",
        threshold: float | str = "auto",
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.thresholder = thresholder
        self.cv = cv
        self.voting = voting
        self.threshold = threshold
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.random_state = random_state

    _reads_unknown = _takes_parts = True

    def _will_offer(self, method: str) -> bool:
        return method == "predict_proba" and hasattr(self.thresholder, method)

    def _aim(self, labels: Array) -> Objective:
        return member_aim(self, self.thresholder, labels)

    @property
    def _takes_several_scorers(self) -> bool:
        return takes_several_scorers(self.thresholder)

    def _check_params(self) -> None:
        inner = check_member(self.thresholder, "thresholder")
        check_option("voting", self.voting, ("hard", "soft"))
        check_number(
            "threshold", self.threshold, low=0, high=1, closed="right", also=["auto"]
        )
        # A cut has probabilities once a calibrator has fed it.
        has_stages = are_stages(inner) and len(steps_of(inner)) > 1
        if self.voting == "soft" and not (
            has_stages or hasattr(inner, "predict_proba")
        ):
            raise ValueError(
                f"voting='soft' needs predict_proba, which {inner!r} lacks. Put a "
                "calibrator before it, or use a network, or voting='hard'."
            )

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        self._check_params()
        folds = wrapper_folds(self, data)
        fits = fit_folds(self.thresholder, self, data, folds)
        self.thresholders_ = [fit.model for fit in fits]
        held_out = (data.take(test) for _, test in folds)
        self.validation_scores_ = np.array(
            [
                objective._score(rows, fit.selection)
                for rows, fit in zip(held_out, fits, strict=True)
            ]
        )
        if self.voting == "soft":
            self.n_voted_labels_ = 200
            self._fit_cut(data, [test for _, test in folds])

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        if version < 2 and hasattr(self, "cut_"):
            self.n_voted_labels_ = 200

    def _fit_cut(self, data: TrainingSet, tests: list[Array]) -> None:
        """Fit the cut of a soft vote on each model's held-out probabilities."""
        pairs = zip(self.thresholders_, tests, strict=True)
        blocks = [
            MeanProbability([describe(model)], self.n_voted_labels_)
            .read(data.scores.take(t))
            .entries
            for model, t in pairs
        ]
        data = data.take(np.concatenate(tests)).with_probabilities(stack_rows(blocks))
        cut = CSCut() if self.threshold == "auto" else SCut(self.threshold)
        names = "metric", "min_labels", "max_labels"
        cut.set_params(**{name: getattr(self, name) for name in names})
        self.cut_ = cut._fit_checked(data)

    def _describe(self) -> Description:
        if hasattr(self, "cut_"):
            voters = list(map(describe, self.thresholders_))
            reader = MeanProbability(voters, self.n_voted_labels_)
            return self._made_of(reader, describe(self.cut_).rule)
        share = 0.5 if self.threshold == "auto" else float(self.threshold)
        # The slack keeps 0.28 of 25 votes at 7.
        needed = max(math.ceil(share * len(self.thresholders_) - 1e-9), 1)
        everyone = np.zeros(len(self.classes_), dtype=np.intp)
        return self._made_of(votes([self.thresholders_], everyone), Thresholds(needed))
