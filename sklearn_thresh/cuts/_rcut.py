"""The same number of labels for every row."""

import numpy as np

from .._core.decision import settled_by_limits
from .._core.ordering import row_ranks
from .._core.params import check_number
from .._core.training import TrainingSet
from .._core.typing import Array
from .._description import Description, TopK, describe
from .._search import Pool, best_cut
from ..calibration import ScoreCalibrator
from ..metrics import Metric, Objective
from ._base import BaseCut
from ._bayes import BayesCut


class RCut(BaseCut):
    """Select each row's highest-scored labels.

    The search is exact for every metric. Ties go to the lower label index, and a row
    with too few scored labels gets only those.

    Parameters
    ----------
    n_labels : int, "auto" or "per_row", default="auto"
        How many labels to select, or "auto" to fit the number. "per_row" turns the
        scores into probabilities, and gives each row the number with the best expected
        F1, or `metric` if that is an average over rows (Quevedo et al., 2012).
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
    n_labels_ : int
        The number in use.
    calibrator_, counter_ : ScoreCalibrator and BayesCut
        In its place under "per_row", what finds each row's number.

    See Also
    --------
    DSCut : One threshold for each rank.

    References
    ----------
    Y. Yang, "A Study of Thresholding Strategies for Text Categorization", 2001.

    J. Quevedo, O. Luaces and A. Bahamonde, "Multilabel Classifiers with a Probabilistic
    Thresholding Strategy", 2012.

    Examples
    --------
    >>> from sklearn_thresh import RCut
    >>> cut = RCut().fit([[0.9, 0.2, 0.4]], [[1, 0, 1]])
    >>> cut.n_labels_
    2
    >>> cut.predict([[0.1, 0.1, 0.1], [0.0, 0.0, 0.3]]).tolist()
    [[1, 1, 0], [0, 0, 1]]
    """

    def __init__(
        self,
        n_labels: int | str = "auto",
        *,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
    ) -> None:
        self.n_labels = n_labels
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output

    def _needs_truth(self, labels: Array) -> bool:
        return isinstance(self.n_labels, str)

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        check_number(
            "n_labels", self.n_labels, low=0, integer=True, also=["auto", "per_row"]
        )
        if self.n_labels == "per_row":
            # One curve for all labels keeps each row's order.
            self.calibrator_ = ScoreCalibrator(shrinkage=np.inf)._fit_checked(data)
            metric = objective if objective._by_row else "f1_samples"
            counter = BayesCut(metric=metric, max_labels=self.max_labels)
            self.counter_ = counter._fit_checked(
                data.with_probabilities(self.calibrator_._probabilities(data.scores))
            )
        elif self.n_labels == "auto":
            limits = self.min_labels, self.max_labels
            self.n_labels_ = best_rank_count(data, objective, *limits)
        else:
            self.n_labels_ = int(self.n_labels)

    def _describe(self) -> Description:
        if hasattr(self, "n_labels_"):
            return self._made_of(None, TopK(self.n_labels_))
        return self._made_of(
            None, TopK(describe(self.counter_).after(self.calibrator_))
        )


def best_rank_count(
    data: TrainingSet, objective: Objective, min_labels: int, max_labels: int | None
) -> int:
    """Return the best number of labels for a row, as a cut of the negated ranks."""
    entries = data.scores.entries
    values = (-1 - row_ranks(entries)).astype(np.float32)
    forced, free = settled_by_limits(entries, min_labels, max_labels)
    cut = best_cut(Pool.of(data, forced, free, values), objective)
    return int(max(-cut.lowest_in, min_labels))
