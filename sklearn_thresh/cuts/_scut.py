"""One threshold for all labels."""

from .._core.params import check_number
from .._core.training import TrainingSet
from .._core.typing import Array
from .._description import Description, Thresholds
from .._search import best_threshold
from ..metrics import Metric, Objective, needs_certificate
from ._base import BaseCut


class SCut(BaseCut):
    """Select the labels whose score reaches one threshold.

    The search is exact for every metric, row limits included.

    Parameters
    ----------
    threshold : float or "auto", default="auto"
        The threshold on the scaled scores, or "auto" to fit it. With a number, `fit`
        needs no `y`.
    scaling : {"max", "sigmoid"}, default=None
        Applied to the scores first. "max" divides each row by its highest score,
        which gives the SS-cut.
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
    threshold_ : float
        The threshold in use.

    See Also
    --------
    CSCut : One threshold for each label.

    References
    ----------
    K. Draszawka and J. Szymański, "From Scores to Predictions in Multi-Label
    Classification: Neural Thresholding Strategies", 2023, Equation 6.

    Examples
    --------
    >>> from sklearn_thresh import SCut
    >>> cut = SCut().fit([[0.375, 0.125], [0.0625, 0.5]], [[1, 0], [0, 1]])
    >>> cut.threshold_
    0.25
    >>> cut.predict([[0.25, 0.2]]).tolist()
    [[1, 0]]
    """

    def __init__(
        self,
        threshold: float | str = "auto",
        *,
        scaling: str | None = None,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
    ) -> None:
        self.threshold = threshold
        self.scaling = scaling
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output

    @property
    def _honours_confidence(self) -> bool:
        is_pooled = getattr(self.metric, "_is_pooled", False)
        return is_pooled and isinstance(self.threshold, str)

    def _needs_truth(self, labels: Array) -> bool:
        return isinstance(self.threshold, str)

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        check_number("threshold", self.threshold, also=["auto"])
        if self.threshold != "auto":
            self.threshold_ = float(self.threshold)
        elif needs_certificate(objective):
            self.threshold_ = float(self._certify(data, objective)[0])
        else:
            limits = self.min_labels, self.max_labels
            self.threshold_ = best_threshold(data, objective, *limits)

    def _describe(self) -> Description:
        return self._made_of(None, Thresholds(self.threshold_, self._caps))
