"""Accept, reject, or leave to a person."""

from typing import Any

import numpy as np

from .._core.names import name_some
from .._core.params import check_by_label, check_option, is_option
from .._core.responses import final_estimator
from .._core.training import TrainingSet
from .._core.typing import Array, MatrixLike, Seed
from .._description import Description, describe
from ..base import BaseThresholder
from ..context import ContextCut
from ..metrics import (
    Constrained,
    Metric,
    Objective,
    PrecisionAtRecall,
    RecallAtPrecision,
)
from ..model_selection import (
    configured,
    fit_member,
    join_stages,
    seeded,
    split_stages,
    takes_several_scorers,
)
from ._voting import check_stages, draw_seed

_USUAL_TARGET = 0.9


class TriageThresholder(BaseThresholder):
    """Accept the sure labels, reject the hopeless ones, and leave the rest for review.

    One cut accepts as many labels as it can at a precision target. A second rejects as
    many as it can, while the accepted and reviewed labels together reach a recall
    target. `predict` gives the accepted labels, and `triage` both. See :ref:`review`.

    Parameters
    ----------
    thresholder : thresholder or pipeline, default=None
        It is fitted once for each target, which replaces its metric. By default a
        `ContextCut`. A calibrator, in that or before a cut, is fitted once for both.
    min_precision : float, array-like of shape (n_labels,), dict or "auto", \
default="auto"
        The share of accepted labels that are true. "auto" is 0.9, and accepts nothing
        if that cannot be reached, where a number is refused.
    min_recall : float, array-like of shape (n_labels,), dict or "auto", default="auto"
        The share of true labels that are accepted or reviewed. "auto" is 0.9, or as
        near as the scores allow.
    average : {"micro", "macro"}, default="micro"
        Whether a target that is one number holds for all labels pooled, or for each.
        An array, a dict or a Series always gives a target for each label.
    confidence : float, default=None
        The probability with which each of the two targets holds on new rows. By default
        pooled targets hold there on average.
    metric : str, objective or callable, default="f1_micro_macro"
        What `score` reports of the accepted labels.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` given to `fit`.
    random_state : int, RandomState or None, default=None
        Seed of the thresholder.

    Attributes
    ----------
    accept_, keep_ : thresholder
        The cuts for the precision target and for the recall target. If the first has a
        calibrator, the second reads its probabilities.
    review_share_ : float
        The share of all training cells that are left for review. Times the number of
        labels, it is the reviews that a row needs.
    review_row_share_ : float
        The share of training rows that need any review.
    unmet_labels_ : ndarray
        The labels that miss either target.

    See Also
    --------
    sklearn_thresh.inspection.review_queue : Spends a fixed number of reviews.
    sklearn_thresh.plot.TriageDisplay : The reviews that other targets would take.

    Examples
    --------
    >>> from sklearn_thresh import SCut, TriageThresholder
    >>> scores, y = [[0.9], [0.7], [0.5], [0.3], [0.1]], [[1], [0], [1], [0], [0]]
    >>> model = TriageThresholder(SCut(), min_precision=1, min_recall=1).fit(scores, y)
    >>> accepted, to_review = model.triage(scores)
    >>> accepted.ravel().tolist(), to_review.ravel().tolist(), model.review_share_
    ([1, 0, 0, 0, 0], [0, 1, 1, 0, 0], 0.4)
    """

    # Row limits would void the targets.
    min_labels, max_labels = 0, None
    _reads_unknown = _takes_parts = _keeps_confidence = _sees_to_targets = True

    def __init__(
        self,
        thresholder: Any = None,
        *,
        min_precision: MatrixLike = "auto",
        min_recall: MatrixLike = "auto",
        average: str = "micro",
        confidence: float | None = None,
        metric: Metric = "f1_micro_macro",
        sparse_output: bool | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.thresholder = thresholder
        self.min_precision = min_precision
        self.min_recall = min_recall
        self.average = average
        self.confidence = confidence
        self.metric = metric
        self.sparse_output = sparse_output
        self.random_state = random_state

    @property
    def _takes_several_scorers(self) -> bool:
        return takes_several_scorers(self.thresholder)

    def _will_offer(self, method: str) -> bool:
        return method == "triage" or hasattr(self._member, method)

    @property
    def _member(self) -> Any:
        return ContextCut() if self.thresholder is None else self.thresholder

    def _aim(self, labels: Array) -> Objective:
        if self._is_optional("min_precision"):
            return super()._aim(labels)
        return self._objective(RecallAtPrecision, "min_precision", labels)

    def _is_optional(self, name: str) -> bool:
        return is_option(getattr(self, name), ["auto"]) and self.confidence is None

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        check_option("average", self.average, ("micro", "macro"))
        precision = self._objective(RecallAtPrecision, "min_precision", data.labels)
        recall = self._objective(PrecisionAtRecall, "min_recall", data.labels)
        check_stages(self._member)
        member = seeded(self._member, draw_seed(self))
        accept, keep = (configured(member, metric=each) for each in (precision, recall))
        stages, rows = split_stages(keep, data), data
        self.shares_calibrator_ = stages is not None
        if stages is not None:
            calibrator, keep = stages
            rows = calibrator._calibrate_for(data, certifies=bool(self.confidence)).data
            decision = fit_member(configured(keep, metric=precision), rows)
            self.accept_ = join_stages(accept, calibrator, decision, data)
        else:
            self.accept_ = decision = fit_member(accept, data)
        self.keep_ = fit_member(keep, rows)
        both = describe(decision)._replace(review=describe(self.keep_))
        n_reviews = np.diff(both.triage(rows.scores)[1].indptr)
        self.review_share_ = (
            float(np.average(n_reviews, weights=rows.weight)) / data.n_labels
        )
        self.review_row_share_ = float(np.average(n_reviews > 0, weights=rows.weight))
        self._note(
            [
                miss._replace(is_fatal=miss.is_fatal and not self._is_optional(name))
                for name, side in [
                    ("min_precision", decision),
                    ("min_recall", self.keep_),
                ]
                for miss in final_estimator(side)[1]._misses
            ]
        )

    def _objective(self, kind: type[Any], name: str, labels: Array) -> Constrained:
        target, average = getattr(self, name), self.average
        if np.ndim(target) or isinstance(target, dict):
            target, average = check_by_label(name, target, labels), "macro"
            if len(missing := labels[np.isnan(target)]):
                raise ValueError(f"{name} has no target for {name_some(missing)}.")
        elif is_option(target, ["auto"]):
            target = _USUAL_TARGET
        return kind(target, average=average, confidence=self.confidence)._for_labels(
            labels
        )

    def _describe(self) -> Description:
        accept, keep = describe(self.accept_), describe(self.keep_)
        if self.shares_calibrator_:
            reader: Any = accept.reader
            keep = keep.after(reader.calibrator)
        return self._around(accept)._replace(review=keep)
