"""Accept, reject, or leave to a person."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.decision import Decision
from .._core.names import name_some
from .._core.output import format_output
from .._core.params import check_by_label, check_option
from .._core.reference import Estimate
from .._core.responses import final_estimator
from .._core.scores import Scores
from .._core.sparse import keep_entries, stored_in
from .._core.training import TrainingSet
from .._core.typing import MatrixLike, Seed
from ..base import BaseThresholder
from ..context import ContextCut
from ..cuts import BayesCut
from ..metrics import (
    Constrained,
    Metric,
    Objective,
    PrecisionAtRecall,
    RecallAtPrecision,
)
from ..model_selection import configured, fit_member, seeded, takes_several_scorers
from ._voting import draw_seed


class TriageThresholder(BaseThresholder):
    """Accept the sure labels, reject the hopeless ones, and leave the rest for review.

    One cut accepts as many labels as it can at a precision target. A second rejects as
    many as it can, while the accepted and reviewed labels together reach a recall
    target. `predict` gives the accepted labels, and `triage` both. See :ref:`review`.

    Parameters
    ----------
    thresholder : thresholder, default=None
        It is fitted once for each target, which replaces its metric. By default a
        `ContextCut`, whose calibrator is fitted once for both.
    min_precision : float, array-like of shape (n_labels,) or dict, default=0.9
        The share of accepted labels that are true.
    min_recall : float, array-like of shape (n_labels,) or dict, default=0.9
        The share of true labels that are accepted or reviewed.
    average : {"micro", "macro"}, default="micro"
        Whether a target that is one number holds for all labels pooled, or for each.
        An array, a dict or a Series always gives a target for each label.
    confidence : float, default=None
        The probability with which each of the two targets holds on new rows. By default
        they are met on the training rows only.
    metric : str, objective or callable, default="f1_micro_macro"
        What `score` reports of the accepted labels.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` given to `fit`.
    random_state : int, RandomState or None, default=None
        Seed of the thresholder.

    Attributes
    ----------
    accept_, keep_ : thresholder
        The cuts for the precision target and for the recall target. After a
        `ContextCut`, the second is a `BayesCut` on the first one's probabilities.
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

    def __init__(
        self,
        thresholder: Any = None,
        *,
        min_precision: MatrixLike = 0.9,
        min_recall: MatrixLike = 0.9,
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

    def triage(self, X: MatrixLike) -> tuple[MatrixLike, MatrixLike]:
        """Sort the labels into accepted, to be reviewed, and rejected.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores.

        Returns
        -------
        accepted, to_review : {ndarray, sparse matrix} of shape (n_samples, n_labels)
            Indicator matrices. A label that is in neither is rejected.
        """
        accepted, to_review = self._triage(self._check_scores(X))
        sparse = self.sparse_output_
        return format_output(accepted, sparse=sparse), format_output(
            to_review, sparse=sparse
        )

    @property
    def _needs_whole_batch(self) -> bool:
        return self.accept_._needs_whole_batch

    @property
    def _takes_several_scorers(self) -> bool:
        return takes_several_scorers(self.thresholder)

    @property
    def _certifies(self) -> bool:
        return self.confidence is not None

    @property
    def _targets_name(self) -> str:
        return "min_precision or min_recall"

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        check_option("average", self.average, ("micro", "macro"))
        precision = self._objective(RecallAtPrecision, "min_precision")
        recall = self._objective(PrecisionAtRecall, "min_recall")
        member = ContextCut() if self.thresholder is None else self.thresholder
        if not isinstance(final_estimator(member)[1], BaseThresholder):
            raise ValueError(f"thresholder must be a thresholder; got {member!r}.")
        member = configured(seeded(member, draw_seed(self)), metric=precision)
        self.shares_calibrator_ = type(member) is ContextCut
        if self.shares_calibrator_:
            self.accept_, data = member, member._fit_and_calibrate(data)
            self.keep_ = BayesCut(metric=recall)._fit_checked(data)
            accepted = member._cut(data.scores)
        else:
            self.accept_ = fit_member(member, data)
            self.keep_ = fit_member(configured(member, metric=recall), data)
            accepted = self.accept_._select(data.scores)

        to_review = _without(self.keep_._select(data.scores), accepted)
        n_reviews = np.diff(to_review.indptr)
        self.review_share_ = (
            float(np.average(n_reviews, weights=data.weight)) / data.n_labels
        )
        self.review_row_share_ = float(np.average(n_reviews > 0, weights=data.weight))
        unmet = {
            *self.accept_.unmet_labels_.tolist(),
            *self.keep_.unmet_labels_.tolist(),
        }
        self._note_unmet(np.array([each in unmet for each in self.classes_.tolist()]))

    def _objective(self, kind: type[Any], name: str) -> Constrained:
        target, average = getattr(self, name), self.average
        if np.ndim(target) or isinstance(target, dict):
            target, average = check_by_label(name, target, self.classes_), "macro"
            if len(missing := self.classes_[np.isnan(target)]):
                raise ValueError(f"{name} has no target for {name_some(missing)}.")
        objective = kind(target, average=average, confidence=self.confidence)
        objective._check_params(len(self.classes_))
        return objective

    def _triage(self, scores: Scores) -> tuple[sp.csr_array, sp.csr_array]:
        accept: Any = self.accept_
        if self.shares_calibrator_:
            scores = accept._calibrate(scores)
            accepted = accept._cut(scores)
        else:
            accepted = accept._select(scores)
        return accepted, _without(self.keep_._select(scores), accepted)

    def _estimate(self, scores: Scores) -> Estimate | None:
        return self.accept_._estimate(scores)

    def _decide(self, scores: Scores) -> Decision:
        accept = self.accept_
        decision = accept._decide(accept._scale(scores))
        return decision.limited(accept.min_labels, accept.max_labels)


def _without(kept: sp.csr_array, accepted: sp.csr_array) -> sp.csr_array:
    return keep_entries(kept, ~stored_in(kept, accepted))
