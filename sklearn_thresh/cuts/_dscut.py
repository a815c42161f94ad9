"""One threshold for each rank."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._core.decision import Decision
from .._core.ordering import row_ranks, top_k
from .._core.params import check_number, check_option, check_vector, is_option
from .._core.scores import Scores
from .._core.sparse import with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from .._description import ByRank, Description
from .._search import ascend_shared, best_threshold
from ..metrics import Metric, Objective
from ._base import BaseCut
from ._cscut import CSCut
from ._rcut import best_rank_count


class DSCut(BaseCut):
    """Select each row's top labels whose score reaches the threshold of their rank.

    The search is a coordinate ascent from the better of one threshold and one label
    count. For micro averages, without row limits, it is exact.

    Parameters
    ----------
    n_ranks : int, default=5
        How many ranks have a threshold. Lower ranks are not selected.
    thresholds : "auto", float or array-like of shape (n_ranks,), default="auto"
        The thresholds on the scaled scores, or "auto" to fit them.
    per_label : bool, default=False
        Fit a threshold for each rank and label. Each label shifts the ranks' thresholds
        by one amount, which is shrunk as in `CSCut`, so rare labels hardly move.
    scaling : {"max", "sigmoid"}, default=None
        Applied to the scores first. "max" divides each row by its highest score,
        which gives the DSS-cut.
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
    thresholds_ : ndarray of shape (n_ranks,), or (n_ranks, n_labels) if `per_label`
        The thresholds in use, from the top rank down.

    See Also
    --------
    RCut : The same number of labels for every row.

    References
    ----------
    K. Draszawka and J. Szymański, "From Scores to Predictions in Multi-Label
    Classification: Neural Thresholding Strategies", 2023, Equation 9.

    Examples
    --------
    >>> from sklearn_thresh import DSCut
    >>> cut = DSCut(2, thresholds=[0.1, 0.5]).fit([[0.9, 0.2, 0.4]], [[1, 0, 0]])
    >>> cut.predict([[0.2, 0.3, 0.1], [0.7, 0.8, 0.9]]).tolist()
    [[0, 1, 0], [0, 1, 1]]
    """

    def __init__(
        self,
        n_ranks: int = 5,
        *,
        thresholds: ArrayLike | str = "auto",
        per_label: bool = False,
        scaling: str | None = None,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
    ) -> None:
        self.n_ranks = n_ranks
        self.thresholds = thresholds
        self.per_label = per_label
        self.scaling = scaling
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output

    def _needs_truth(self, labels: Array) -> bool:
        return isinstance(self.thresholds, str) or self.per_label

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        check_number("n_ranks", self.n_ranks, low=1, integer=True)
        check_option("per_label", self.per_label, (True, False))
        if is_option(self.thresholds, ["auto"]):
            self.thresholds_ = self._search(data, objective)
        else:
            self.thresholds_ = check_vector(
                "thresholds", self.thresholds, self.n_ranks, "of n_ranks, or 'auto'"
            )
        if self.per_label:
            self.thresholds_ = self._shifted_by_label(data)

    def _shifted_by_label(self, data: TrainingSet) -> Array:
        """Fit a `CSCut` on how far each top score lies above its rank's threshold."""
        top = top_k(data.scores.entries, self.n_ranks)
        values = top.data.astype(np.float64)
        # A rank that was always or never selected gets the end of the scores' range.
        low, high = (values.min(), values.max()) if top.nnz else (0, 0)
        by_rank = self.thresholds_.clip(low, high)
        margins = with_data(top, values - by_rank[row_ranks(top)])
        names = "metric", "min_labels", "max_labels"
        cut = CSCut(**{name: getattr(self, name) for name in names})
        cut._fit_checked(data.with_scores(Scores.of_entries(margins, signed=True)))
        return by_rank[:, None] + cut.thresholds_

    def _search(self, data: TrainingSet, objective: Objective) -> Array:
        deepest = max(
            min(self.n_ranks, self.max_labels or self.n_ranks), self.min_labels
        )
        top = top_k(data.scores.entries, deepest)
        data = data.with_scores(replace(data.scores, matrix=top))
        ranks = row_ranks(top)
        forced = ranks < self.min_labels

        overall = best_threshold(data, objective, self.min_labels)
        count = best_rank_count(data, objective, self.min_labels, None)
        by_score, by_count = (
            objective._score(data, Decision(top, selected).indicator())
            for selected in (forced | (top.data >= overall), ranks < count)
        )
        start = np.full(self.n_ranks, overall)
        if by_count > by_score:
            start[:count], start[count : ranks.max() + 1] = -np.inf, np.inf
        # Ranks that min_labels fills in anyway need no threshold.
        start[: self.min_labels] = -np.inf
        start[deepest:] = np.inf
        return ascend_shared(data, objective, ranks, start, forced)

    def _describe(self) -> Description:
        return self._made_of(None, ByRank(self.thresholds_))
