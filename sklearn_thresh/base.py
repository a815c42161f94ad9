"""What a new strategy needs: the base class, and the types that it reads and gives."""

import warnings
from abc import ABC, abstractmethod
from inspect import isfunction
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.utils.metaestimators import available_if

from ._core.admission import admit
from ._core.decision import Decision
from ._core.estimator import ScoreEstimator
from ._core.fitting import IS_INNER_FIT, atomic_fit
from ._core.inputs import without_truth
from ._core.output import format_output
from ._core.params import check_number, check_option
from ._core.scores import SCALINGS, Scores
from ._core.training import TrainingSet
from ._core.typing import Array, MatrixLike
from ._core.unlabelled import warn_of_unlabelled
from ._description import Description, Opaque, Outside, OwnRule, Reader, Rule, Scaling
from ._search import Miss, find_misses, fit_aimed, unlisted_rates
from .metrics import (
    Metric,
    Objective,
    PerLabel,
    UnmetTargetWarning,
    asks_confidence,
    check_metric,
    needs_certificate,
)
from .model_selection import group_rows

__all__ = ["BaseThresholder", "Decision", "Scores", "TrainingSet"]


def has_probabilities(model: "BaseThresholder") -> bool:
    if model.__sklearn_is_fitted__():
        return model._description.reader.has_probabilities
    return model._will_offer("predict_proba")


def has_triage(model: "BaseThresholder") -> bool:
    if model.__sklearn_is_fitted__():
        return model._description.review is not None
    return model._will_offer("triage")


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
        The labels that miss their target. Only for a `metric` that has one. `fit`
        refuses a pooled target that is missed; inside a wrapper it lists every label.
    groups_ : ndarray of shape (n_samples,) or None
        Of a thresholder that splits its rows: the groups of :ref:`related rows
        <related_rows>` that it found, if it was given none. It is not saved.
    scorer_names_ : tuple of str
        The scorers' names, if `X` was a dict.
    n_features_in_ : int
        Number of score columns.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the score columns, if they all are strings.
    """

    metric: Metric
    min_labels: int
    max_labels: int | None
    sparse_output: bool | str

    # What a strategy may declare. See `own_strategy` for the first two.
    _needs_whole_batch = False
    _reads_unknown = False
    # Whether `_fit` fits each part of a `PerLabel` by itself.
    _takes_parts = False
    # Whether a member's confidence level holds for the result.
    _keeps_confidence = False
    # Whether `_fit` itself sees to it that targets hold, and notes what it misses.
    _sees_to_targets = False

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
            Scores for rows that the scoring model was not trained on. Some thresholders
            take several scorers' as ``{name: scores}``, or as a list.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels, as 0, 1 and NaN for unknown. Two frames are aligned by
            column name. If `X` is a frame, each row may be a list of its columns'
            names. `QuantileCut`, and a cut whose thresholds are all given, need no `y`.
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
            if y is None:
                data = without_truth(X, sample_weight)
                if not self._needs_truth(data.labels):
                    data = admit(data)
                    self._fit_once(data, self._check_common_params(data.labels))
                    self._keep_references(data)
                    return self
            data = admit(self._check_training_set(X, y, sample_weight, groups))
            self._fit_checked(data)._finish_fit(data)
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
        model = self._description
        return format_output(model.predict(model.check(X)), sparse=model.is_sparse)

    @available_if(has_probabilities)
    def predict_proba(self, X: MatrixLike) -> MatrixLike:
        """Estimate the probability of each label.

        It is there for the context cuts, the networks, `BayesCut`, any cut after a
        calibrator, and the wrappers around those.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            A sparse result holds each row's candidates. It is sparse if predictions
            are, or for a network, if it was trained with `n_negatives`.
        """
        model = self._description
        return model.probabilities(model.check(X))

    @available_if(has_triage)
    def triage(self, X: MatrixLike) -> tuple[MatrixLike, MatrixLike]:
        """Sort the labels into accepted, to be reviewed, and rejected.

        It is there for a `TriageThresholder`, and the wrappers around one.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores.

        Returns
        -------
        accepted, to_review : {ndarray, sparse matrix} of shape (n_samples, n_labels)
            Indicator matrices. A label that is in neither is rejected.
        """
        model = self._description
        return model.formatted(*model.triage(model.check(X)))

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
        return self._description.score(X, y, sample_weight)

    # What a strategy provides: `_fit`, and either `_decide` or `_describe`.

    @abstractmethod
    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        """Check the strategy's own parameters and learn from scaled scores."""

    def _decide(self, scores: Scores) -> Decision:
        """Choose labels from scaled scores, before the row limits."""
        model = self._describe()
        if self._input_scaling:
            model = model._replace(reader=Scaling())
        return model.decide(scores, len(model.limits) - 1)

    def _describe(self) -> Description:
        """Return the fitted model's parts, through `_made_of` or `_around`."""
        raise NotImplementedError(f"{type(self).__name__} must implement _decide.")

    @property
    def _honours_confidence(self) -> bool:
        """Whether `_fit` certifies a target, and notes what it misses."""
        return False

    @property
    def _splits_rows(self) -> bool:
        """Whether `_fit` makes folds of its own, which must keep related rows whole."""
        return isinstance(getattr(self, "cv", None), Integral)

    def _needs_truth(self, labels: Array) -> bool:
        """Whether `fit` has anything to learn about these labels."""
        return True

    def _will_offer(self, method: str) -> bool:
        """Whether "predict_proba" or "triage" is sure to be there after `fit`."""
        return False

    def _aim(self, labels: Array) -> Objective:
        """Return the objective whose targets the final labels must meet."""
        return check_metric(self.metric, labels)

    def _choose_scaling(self, scores: Scores) -> str | None:
        scaling = getattr(self, "scaling", None)
        check_option("scaling", scaling, SCALINGS)
        return scaling

    @property
    def _input_scaling(self) -> str | None:
        """The scaling of the scores that `_fit` and `_decide` get."""
        return self.scaling_

    # The description.

    @property
    def _description(self) -> Description:
        self._input  # noqa: B018  # Refuses a model that is not fitted.
        cls: Any = type(self)
        if cls._decide is BaseThresholder._decide:
            found = self._describe()
        else:
            # Nothing is known of a user's own `_decide`, whatever class it is put into.
            rule = OwnRule(self._decide, self._needs_whole_batch)
            found = self._made_of(reader := Opaque(self._input_scaling), rule)
            if cls._describe is not BaseThresholder._describe:
                reader.inherited = (parent := self._describe()).reader
                rule.needs_whole_batch |= parent.needs_whole_batch
        if not isinstance(found.reader, Scaling) or found.reader.has_probabilities:
            return found
        # Nor of a user's own `predict_proba`.
        if any(isfunction(vars(each).get("predict_proba")) for each in cls.__mro__):
            own = Opaque(found.reader.scaling, None, Outside(self))
            return found._replace(reader=own)
        return found

    def _made_of(self, reader: Reader | None, rule: Rule) -> Description:
        """Describe a reader, by default the scaled scores, and a rule."""
        return Description(
            self._input,
            reader or Scaling(self.scaling_, vars(self).get("background_")),
            rule,
            ((self.min_labels, self.max_labels),),
            self.metric,
            self.sparse_output_,
            self,
        )

    def _around(self, member: Description) -> Description:
        """Describe a member's choice, under this model's input and row limits."""
        return member._replace(
            input=self._input,
            limits=(*member.limits, (self.min_labels, self.max_labels)),
            metric=self.metric,
            is_sparse=self.sparse_output_,
        )

    def _select(self, scores: Scores) -> sp.csr_array:
        """Predict from checked, unscaled scores, as `check_indicator` would return."""
        return self._description.select(scores)

    # The steps of fit. Wrappers call them on rows that are checked.

    def _fit_checked(self, data: TrainingSet) -> Self:
        objective = self._check_common_params(data.labels)
        if data.origin.refitted and asks_confidence(self):
            raise ValueError(_describe_refit(data.origin.refitted))
        if self._splits_rows:
            data = group_rows(self, data)
        aim = self._aim(data.labels)
        rates = {t._rate for _, t in aim._targets() if t.confidence is None}
        if self._sees_to_targets or not rates:
            self._fit_once(data, objective)
            return self
        resumes = getattr(self, "warm_start", False) and self.__sklearn_is_fitted__()
        is_free = not resumes and self._needs_truth(data.labels)
        if is_free and getattr(aim, "_is_pooled", False) and data.aimed not in rates:
            fitted, missed = fit_aimed(self, data, aim)
            params = self.get_params(deep=False)
            self.__dict__.update(
                {k: v for k, v in vars(fitted).items() if k not in {*params, "groups_"}}
            )
        else:
            self._fit_once(data, objective)
            missed = [m for m in self._misses if m.rate in rates and not m.is_certified]
        # What was certified, or is a member's other target, stays noted.
        kept = [m for m in self._misses if m.is_certified or m.rate not in rates]
        found = find_misses(self._description, data, aim, was_tuned=is_free)
        self._note(kept + (found or missed))
        return self

    def _fit_once(self, data: TrainingSet, objective: Objective) -> None:
        data = self._start_fit(data)
        self._fit(data if self._reads_unknown else data.with_known_scores(), objective)

    def _start_fit(self, data: TrainingSet) -> TrainingSet:
        """Learn what every thresholder knows of its input, and return that scaled."""
        self._remember_input(data)
        follows_y = self.sparse_output == "auto"
        self.sparse_output_ = data.sparse_y if follows_y else bool(self.sparse_output)
        self.scaling_ = self._choose_scaling(data.scores)
        if data.origin.are_probabilities:
            self.__dict__["background_"] = unlisted_rates(data.with_unit_weights())[0]
        return data.with_scores(data.scores.scaled(self._input_scaling))

    def _finish_fit(self, data: TrainingSet) -> None:
        """Do what only the outermost thresholder needs, and not each member."""
        self._report_misses(refuses=not IS_INNER_FIT.get(), stacklevel=4)
        self._keep_references(data)
        warn_of_unlabelled(data, stacklevel=4)

    def _check_common_params(self, labels: Array) -> Objective:
        check_option("sparse_output", self.sparse_output, ("auto", True, False))
        check_number(
            "min_labels", self.min_labels, low=0, high=len(labels), integer=True
        )
        fewest = max(self.min_labels, 1)
        check_number(
            "max_labels", self.max_labels, low=fewest, integer=True, also=[None]
        )
        objective = check_metric(self.metric, labels)
        has_parts = isinstance(objective, PerLabel)
        if has_parts and not self._takes_parts:
            raise ValueError(
                f"{type(self).__name__} cannot give labels objectives of their own. "
                "Use PerLabel with CSCut, BayesCut, ContextCut or AutoThresholder."
            )
        certifies = needs_certificate(objective)
        if certifies and not self._honours_confidence:
            raise ValueError(
                f"{self!r} cannot guarantee a confidence level. Use SCut, CSCut or "
                "ContextCut with fitted thresholds, or confidence=None."
            )
        is_limited = self.min_labels or self.max_labels is not None
        if is_limited and (certifies or (has_parts and objective._targets())):
            what = "confidence level" if certifies else "targets in PerLabel"
            raise ValueError(
                f"Row limits would void the {what}. Leave min_labels and max_labels "
                "unset."
            )
        if not (certifies or self._keeps_confidence) and asks_confidence(self):
            raise ValueError(
                f"A member of {type(self).__name__} has a confidence level, which "
                "would not hold for the combined result. Use that member alone, or "
                "give the metric to an AutoThresholder itself."
            )
        return objective

    # Targets that were missed.

    @property
    def _misses(self) -> list[Miss]:
        return [Miss(**state) for state in vars(self).get("misses_", ())]

    def _note(self, misses: list[Miss]) -> None:
        self.misses_ = [miss._asdict() for miss in misses]
        places = {label for miss in misses for label in miss.labels.tolist()}
        self.unmet_labels_ = self.classes_[np.array(sorted(places), dtype=np.intp)]

    def _note_as(self, member: "BaseThresholder") -> None:
        if hasattr(member, "misses_"):
            self._note(member._misses)

    def _report_misses(self, *, refuses: bool, stacklevel: int = 3) -> None:
        for miss in self._misses:
            if miss.is_fatal and refuses:
                raise ValueError(miss.reason)
        for miss in () if IS_INNER_FIT.get() else self._misses:
            warnings.warn(miss.reason, UnmetTargetWarning, stacklevel=stacklevel)


def _describe_refit(maker: str) -> str:
    return (
        "A confidence level needs rows that nothing was fitted on, but X comes from "
        f"the fit_transform of a {maker}, which was then fitted on all of these rows. "
        "In place of a pipeline, use ContextCut for a calibrator, and "
        "MultiLabelThresholdClassifier for a scorer: both set rows apart. Or fit "
        "that step on other rows, and put it in a FrozenEstimator."
    )
