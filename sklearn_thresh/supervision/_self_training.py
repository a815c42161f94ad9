"""Pseudo-labels for unknown cells, from percentiles of each label's scores."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._core.examples import Examples
from .._core.output import format_output
from .._core.params import check_number
from .._core.scores import check_scores
from .._core.sparse import keep_entries, values_at
from .._core.typing import Array, Seed
from ..meta import MultiLabelThresholdClassifier
from ..metrics import Metric, ratio
from ..scorers import LabelScorer

# With "auto", these multiples of a label's expected true cells are 1, and are not 0.
_SURE, _POSSIBLE = 0.5, 2.0


class PercentileSelfTrainingClassifier(MultiLabelThresholdClassifier):
    """Learn from unlabelled rows too, by trusting the model where it is surest.

    The model scores the unknown cells. For each label, those above a high percentile
    become 1, those below a low one become 0, and the rest stay unknown, as in
    PercentMatch [1]_. The model is then fitted again. This is repeated in every fold,
    so the thresholder learns from real labels alone. See :ref:`self_training`.

    Give an unlabelled row NaN in all of `y`.

    Parameters
    ----------
    estimator : estimator or list of estimators
        A model that can skip unknown cells: a `OneVsRestClassifier` or one of our
        scorers, alone or at the end of a pipeline.
    thresholder : estimator, default=None
        By default an `AutoThresholder`.
    positive_percentile : float or "auto", default="auto"
        From 0 to 100. "auto" gives each label half as many ones as its frequency among
        the known cells would.
    negative_percentile : float or "auto", default="auto"
        From 0 to 100. "auto" keeps twice that frequency from becoming zeros.
    max_iter : int, default=1
        How often pseudo-labels are made afresh, and the model is fitted again.
    cv, metric, response_method, top_k, n_jobs, random_state
        As in :class:`~sklearn_thresh.MultiLabelThresholdClassifier`, whose methods and
        attributes this class has too.

    Attributes
    ----------
    transduction_ : sparse matrix of shape (n_samples, n_labels)
        The labels that the last model was fitted on, with NaN where still unknown.
    n_iter_ : int
        The rounds that were run.

    References
    ----------
    .. [1] J. Huang, A. Huang, B. Guerra and Y. Yu, "PercentMatch: Percentile-based
       Dynamic Thresholding for Multi-Label Semi-Supervised Classification", 2022.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.multiclass import OneVsRestClassifier
    >>> from sklearn_thresh.supervision import PercentileSelfTrainingClassifier
    >>> X = [[0], [1], [2], [7], [8], [9], [0.5], [5], [8.5]]
    >>> y = [[1, 0]] * 3 + [[0, 1]] * 3 + [[np.nan, np.nan]] * 3
    >>> model = PercentileSelfTrainingClassifier(
    ...     OneVsRestClassifier(LogisticRegression()),
    ...     positive_percentile=66,
    ...     negative_percentile=34,
    ...     random_state=0,
    ... )
    >>> model.fit(X, y).transduction_[-3:].toarray()
    array([[ 1.,  0.],
           [nan, nan],
           [ 0.,  1.]], dtype=float32)
    """

    def __init__(
        self,
        estimator: Any,
        thresholder: Any = None,
        *,
        positive_percentile: float | str = "auto",
        negative_percentile: float | str = "auto",
        max_iter: int = 1,
        cv: Any = 5,
        metric: Metric | None = None,
        response_method: str = "auto",
        top_k: int | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.thresholder = thresholder
        self.positive_percentile = positive_percentile
        self.negative_percentile = negative_percentile
        self.max_iter = max_iter
        self.cv = cv
        self.metric = metric
        self.response_method = response_method
        self.top_k = top_k
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _make_scorers(self) -> list[LabelScorer]:
        percentiles: Any = self.negative_percentile, self.positive_percentile
        for side, value in zip(("negative", "positive"), percentiles, strict=True):
            check_number(f"{side}_percentile", value, low=0, high=100, also=["auto"])
        if "auto" not in percentiles and percentiles[0] > percentiles[1]:
            raise ValueError(
                f"negative_percentile must not exceed positive_percentile; got "
                f"{percentiles[0]} and {percentiles[1]}."
            )
        check_number("max_iter", self.max_iter, low=1, integer=True)
        return [
            SelfTrainingScorer(
                percentiles, self.max_iter, **each.get_params(deep=False)
            )
            for each in super()._make_scorers()
        ]

    def _fit_scorers(self, scorers: list[Any], *others: Any) -> Any:
        found = super()._fit_scorers(scorers, *others)
        self.transduction_ = format_output(scorers[0].transduction_, sparse=True)
        self.n_iter_ = self.max_iter
        return found


class SelfTrainingScorer(LabelScorer):
    """A `LabelScorer` whose every fit includes the rounds of pseudo-labelling."""

    def __init__(
        self,
        percentiles: tuple[Any, Any],
        max_iter: int,
        *,
        estimator: Any,
        response_method: str,
        top_k: int | None,
        cv: Any,
        n_jobs: int | None,
        random_state: Seed,
    ) -> None:
        self.percentiles = percentiles
        self.max_iter = max_iter
        self.estimator = estimator
        self.response_method = response_method
        self.top_k = top_k
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, data: Examples) -> None:
        super()._fit(labelled := data)
        if data.unknown is not None and data.unknown.nnz and not self._is_frozen:
            for _ in range(self.max_iter):
                super()._fit(labelled := self._pseudo_labelled(data))
        self.transduction_ = labelled.y_with_nan()

    def _pseudo_labelled(self, data: Examples) -> Examples:
        unknown = data.unknown
        assert unknown is not None
        entries = check_scores(self._score(data.X)).entries
        scores = values_at(entries, unknown, -np.inf)
        n_cells = np.bincount(unknown.indices, None, data.n_labels)
        frequency = ratio(data.positives, data.label_totals)

        def n_above(percentile: Any, multiple: float) -> Array:
            share = (
                multiple * frequency if percentile == "auto" else 1 - percentile / 100
            )
            return np.round(share * n_cells)[unknown.indices]

        # Tied cells all take the last of their places, so a tie is never split.
        places = _n_at_least(scores, unknown.indices) - 1
        is_one = (places < n_above(self.percentiles[1], _SURE)) & (scores > -np.inf)
        is_zero = (places >= n_above(self.percentiles[0], _POSSIBLE)) & ~is_one
        is_zero &= ~data.is_new[unknown.indices]
        return replace(
            data,
            y=data.y + keep_entries(unknown, is_one),
            unknown=keep_entries(unknown, ~is_one & ~is_zero),
        )


def _n_at_least(scores: Array, labels: Array) -> Array:
    """Count for each cell those of its label that score as high, itself included."""
    codes = np.unique(-scores, return_inverse=True)[1]
    starts = labels.astype(np.int64) * len(scores)
    keys = np.sort(starts + codes)
    return keys.searchsorted(starts + codes, side="right") - keys.searchsorted(starts)
