"""What a new strategy needs: the base class, and the types that it reads and gives."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np
import scipy.sparse as sp

from ._core.decision import Decision
from ._core.estimator import ScoreEstimator
from ._core.fitting import atomic_fit
from ._core.inputs import drop_unweighted, without_truth
from ._core.names import check_row_ids, name_some
from ._core.output import format_output, stack_rows
from ._core.params import check_number, check_option
from ._core.reference import Estimate, Reference
from ._core.scorers import find_signed, split_scorers
from ._core.scores import SCALINGS, Scores
from ._core.tags import tags_as_matrix
from ._core.targets import check_truth
from ._core.training import TrainingSet
from ._core.truth import Truth
from ._core.typing import Array, MatrixLike
from ._core.unlabelled import warn_of_unlabelled
from .metrics import (
    Constrained,
    Metric,
    Objective,
    UnmetTargetWarning,
    asks_confidence,
    check_metric,
    label_counts,
    needs_certificate,
    paired_truth,
)

__all__ = ["BaseThresholder", "Decision", "Scores", "TrainingSet"]


class BaseThresholder(ScoreEstimator, ABC):
    """Base class of the estimators that turn scores into label sets.

    It checks the input, scales the scores, asks the strategy, applies the row limits
    and formats the result. A strategy takes the parameters `metric`, `min_labels`,
    `max_labels` and `sparse_output`, plus `scaling` if that has a meaning for it, and
    implements two methods (see :ref:`own_strategy`):

    - ``_fit(data, objective)`` learns from a :class:`~sklearn_thresh.base.TrainingSet`.
    - ``_decide(scores)`` turns :class:`~sklearn_thresh.base.Scores` into a
      :class:`~sklearn_thresh.base.Decision`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_labels,)
        The labels' names if `X` or `y` was a frame, or else their indices.
    signed_ : bool
        Whether any training score was negative. If none was, a score of 0 or less
        means "not scored".
    scaling_ : {"max", "sigmoid"} or None
        The scaling in use.
    references_ : list of dict
        For each scorer, histograms of the training scores. They hold no row, and serve
        :ref:`monitoring`.
    unmet_labels_ : ndarray
        The labels that miss their precision or recall target; all of them if a pooled
        target is missed. Only for a `metric` that has a target.
    n_features_in_ : int
        Number of score columns.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the score columns, if they all are strings.
    """

    metric: Metric
    min_labels: int
    max_labels: int | None
    sparse_output: bool | str

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike = None,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
    ) -> Self:
        """Learn to turn scores into label sets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores for rows that the scoring model was not trained on.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels, as 0, 1 and NaN for unknown. Two frames are aligned by
            column name. If `X` is a frame, each row may be a list of its columns'
            names. A cut whose thresholds are all given needs no `y`.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay together in any split that the strategy makes.

        Returns
        -------
        self : object
            The fitted thresholder. If fitting fails, it is left as it was.
        """
        with atomic_fit(self, reset=not getattr(self, "warm_start", False)):
            if y is None and not self._needs_truth((data := without_truth(X)).labels):
                self._fit_checked(data)._keep_references(data)
                self.__dict__.pop("unmet_labels_", None)
                return self
            data = self._check_training_set(X, y, sample_weight, groups)
            self._fit_checked(data := drop_unweighted(data))._finish_fit(data)
        return self

    def predict(self, X: MatrixLike) -> MatrixLike:
        """Turn scores into label sets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores. A frame's columns are aligned by name with those seen in `fit`.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            1 for each predicted label, in the order of `classes_`.
        """
        selection = self._select(self._check_scores(X))
        return format_output(selection, sparse=self.sparse_output_)

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Turn scores into label sets, as `predict` does, following `set_output`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores.

        Returns
        -------
        {ndarray, sparse matrix, dataframe} of shape (n_samples, n_labels)
            1 for each predicted label.
        """
        return self.predict(X)

    def score(
        self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None
    ) -> float:
        """Measure the predictions by `metric`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.

        Returns
        -------
        float
            Greater is better: "hamming" gives one minus the Hamming loss.
        """
        check_row_ids(X=X, y=y)
        selection = self._select(self._check_scores(X))
        objective = check_metric(self._reported_metric, len(self.classes_))
        truth = paired_truth(self._check_truth(y), selection, sample_weight)
        return objective._score(truth, selection)

    # What a strategy provides.

    @abstractmethod
    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        """Check the strategy's own parameters and learn from scaled scores."""

    @abstractmethod
    def _decide(self, scores: Scores) -> Decision:
        """Choose labels from scaled scores, before the row limits."""

    @property
    def _needs_whole_batch(self) -> bool:
        """Whether a row's labels depend on the rows predicted with it."""
        return False

    @property
    def _honours_confidence(self) -> bool:
        """Whether `_fit` certifies a target, and sets `unmet_labels_` when it does."""
        return False

    @property
    def _reads_unknown(self) -> bool:
        """Whether `_fit` itself skips `data.unknown`, and so gets their scores."""
        # Ours do, as they need whole rows for the ranks. See `own_strategy` for others.
        return type(self)._fit.__module__.startswith(f"{__package__}.")

    def _needs_truth(self, labels: Array) -> bool:
        """Whether `fit` has anything to learn about these labels."""
        return True

    def _estimate(self, scores: Scores) -> Estimate | None:
        """Return the strategy's own probabilities for unscaled scores, if any."""
        return None

    def _check_truth(self, y: MatrixLike) -> Truth:
        """Check new labels against those of `fit`."""
        labels = self._known_names(of_scores=False)
        return check_truth(tags_as_matrix(y, labels), labels=labels)

    def _choose_scaling(self, scores: Scores) -> str | None:
        scaling = getattr(self, "scaling", None)
        check_option("scaling", scaling, SCALINGS)
        return scaling

    def _scale(self, scores: Scores) -> Scores:
        return scores.scaled(self.scaling_)

    # The steps of fit and predict. Wrappers call them on input that is checked.

    def _fit_checked(self, data: TrainingSet) -> Self:
        objective = self._check_common_params(data.n_labels)
        self._remember_input(data)
        self.scaling_ = self._choose_scaling(data.scores)
        scaled = data.with_scores(self._scale(data.scores))
        self._fit(
            scaled if self._reads_unknown else scaled.with_known_scores(), objective
        )
        return self._note_target(data)

    def _finish_fit(self, data: TrainingSet) -> None:
        """Do what only the outermost thresholder needs, and not each member."""
        self._keep_references(data)
        warn_of_unlabelled(data, stacklevel=4)
        self._warn_of_unmet_target(stacklevel=4)
        if not self._certifies and asks_confidence(self):
            warnings.warn(
                f"A member of {type(self).__name__} has a confidence level, which does "
                "not hold for the combined result. Use that member alone, or give the "
                "metric to an AutoThresholder itself.",
                stacklevel=3,
            )

    @property
    def _reported_metric(self) -> Metric:
        return self.metric

    @property
    def _certifies(self) -> bool:
        return needs_certificate(self.metric)

    @property
    def _targets_name(self) -> str:
        return repr(self.metric)

    def _keep_references(self, data: TrainingSet) -> None:
        parts = split_scorers(data.scores, find_signed(data.scores, data.n_labels))
        self.references_ = [Reference.of(part, data)._asdict() for part in parts]

    def _note_target(self, data: TrainingSet, select: Callable | None = None) -> Self:
        """List the labels that miss a precision or recall target on these rows."""
        objective = check_metric(self.metric, data.n_labels)
        if isinstance(objective, Constrained) and objective.confidence is None:
            counts = label_counts(data, (select or self._select)(data.scores))
            pooled = objective.average == "micro"
            value = objective._value(counts.pooled() if pooled else counts)
            self._note_unmet(value <= 0)
        return self

    def _check_common_params(self, n_labels: int) -> Objective:
        check_option("sparse_output", self.sparse_output, ("auto", True, False))
        check_number("min_labels", self.min_labels, low=0, high=n_labels, integer=True)
        fewest = max(self.min_labels, 1)
        check_number(
            "max_labels", self.max_labels, low=fewest, integer=True, also=[None]
        )
        objective = check_metric(self.metric, n_labels)
        if needs_certificate(objective):
            if not self._honours_confidence:
                raise ValueError(
                    f"{self!r} cannot guarantee a confidence level. Use SCut, CSCut or "
                    "ContextCut with fitted thresholds, or confidence=None."
                )
            if self.min_labels or self.max_labels is not None:
                raise ValueError(
                    "Row limits would void the confidence level. Leave min_labels and "
                    "max_labels unset, or use confidence=None."
                )
        return objective

    def _remember_input(self, data: TrainingSet) -> None:
        super()._remember_input(data)
        follows_y = self.sparse_output == "auto"
        self.sparse_output_ = data.sparse_y if follows_y else bool(self.sparse_output)

    def _note_unmet(self, unmet: Array) -> None:
        self.unmet_labels_ = self.classes_[np.broadcast_to(unmet, len(self.classes_))]

    def _warn_of_unmet_target(self, stacklevel: int = 3) -> None:
        unmet = getattr(self, "unmet_labels_", ())
        if len(unmet):
            warnings.warn(
                f"{self._targets_name} could not be met on the training rows for "
                f"{len(unmet)} of {len(self.classes_)} labels: {name_some(unmet)}. "
                "They are listed in unmet_labels_. Lower the target or add rows.",
                UnmetTargetWarning,
                stacklevel=stacklevel,
            )

    def _select(self, scores: Scores) -> sp.csr_array:
        """Predict from checked, unscaled scores, as `check_indicator` would return."""
        blocks = [scores] if self._needs_whole_batch else scores.blocks()
        limits = self.min_labels, self.max_labels
        decisions = (self._decide(self._scale(block)) for block in blocks)
        return stack_rows([each.limited(*limits).indicator() for each in decisions])
