"""A model and a thresholder as one classifier."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.validation import check_is_fitted

from .._core.admission import admit
from .._core.examples import Examples
from .._core.fitting import atomic_fit
from .._core.forms import Targets, read_targets, read_truth, write_targets
from .._core.names import check_row_ids
from .._core.output import check_dense_size, format_output
from .._core.responses import copy_feature_attributes, final_estimator
from .._core.routing import as_list, estimator_params, estimator_router
from .._core.scorers import side_by_side
from .._core.scores import Scores, check_scores
from .._core.sparse import make_csr
from .._core.stored import Stored
from .._core.training import TrainingSet
from .._core.typing import Array, MatrixLike, Seed
from .._description import are_stages, describe, label_scores, squashed
from ..base import BaseThresholder
from ..metrics import Metric, asks_confidence, check_metric, paired_truth
from ..model_selection import (
    check_member,
    finish_member,
    fit_member,
    make_folds,
    takes_several_scorers,
)
from ..scorers import LabelScorer
from ._auto import AutoThresholder

_SCORES = "The estimator's output"


class MultiLabelThresholdClassifier(
    Stored, ClassifierMixin, MetaEstimatorMixin, BaseEstimator
):
    """Predict label sets with any multi-label model and a tuned thresholder.

    The thresholder learns from scores that cross-validation gives for rows that the
    model has not seen. The model is then fitted on all rows. Under a `confidence` level
    it is not: it leaves out the first fold, on which the thresholder is certified.

    Parameters
    ----------
    estimator : estimator or list of estimators
        A multi-label classifier or regressor from scikit-learn or skorch, or a scorer;
        alone or in a pipeline or search. Wrap it in
        :class:`~sklearn.frozen.FrozenEstimator` if it is already fitted, and then call
        `fit` with rows that it has not seen. Several models are fitted on the same
        folds, and the thresholder reads all their scores; see :ref:`several_scorers`.
    thresholder : estimator, default=None
        A thresholder, a search around one, or any estimator that maps scores to an
        indicator matrix by `fit` and `predict`. By default an `AutoThresholder`.
    cv : int, splitter or iterable, default=5
        The folds. An integer means shuffled iterative stratification. Not used with a
        frozen estimator.
    metric : str, objective or callable, default=None
        What the thresholder maximises and `score` reports. By default the
        thresholder's own, which is "f1_micro_macro" unless you set it.
    response_method : str, default="auto"
        The estimator's method that gives scores. "auto" prefers "predict_proba" to
        "decision_function", and takes "predict" for a regressor.
    top_k : int or None, default=None
        Keep only this many scores for each row, to save memory with many labels.
    n_jobs : int, default=None
        Number of folds fitted at once, also by the default thresholder.
    random_state : int, RandomState or None, default=None
        Seed of the folds and of the default thresholder.

    Attributes
    ----------
    estimator_ : estimator or None
        The model fitted on all rows; None if no label varied. If `estimator` is a list,
        so are this and `scorer_`.
    scorer_ : LabelScorer
        That model, wrapped so that it gives one score for each label.
    thresholder_ : thresholder
        The fitted thresholder; of a search, the best one.
    classes_ : ndarray
        The labels: sorted tags, a frame's column names, or column indices. For a 1-d
        `y`, its two classes.
    n_features_in_ : int
        Number of features, if the estimator has this attribute.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if the estimator has this attribute.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import TfidfVectorizer
    >>> from sklearn.multiclass import OneVsRestClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import LinearSVC
    >>> from sklearn_thresh import MultiLabelThresholdClassifier
    >>> texts = ["rye loaf", "dark stout", "stout loaf", "still water"] * 10
    >>> tags = [["bread"], ["beer"], ["beer", "bread"], []] * 10
    >>> model = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LinearSVC()))
    >>> tagger = MultiLabelThresholdClassifier(model, random_state=0).fit(texts, tags)
    >>> tagger.predict(["a stout loaf", "water"])
    [['beer', 'bread'], []]
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        estimator: Any,
        thresholder: Any = None,
        *,
        cv: Any = 5,
        metric: Metric | None = None,
        response_method: str = "auto",
        top_k: int | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.thresholder = thresholder
        self.cv = cv
        self.metric = metric
        self.response_method = response_method
        self.top_k = top_k
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
        **params: Any,
    ) -> Self:
        """Fit the model, and the thresholder on its held-out scores.

        Parameters
        ----------
        X : {array-like, sparse matrix} of length n_samples
            Whatever the estimator takes, such as raw text.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The labels as 0, 1 and NaN for unknown, or a list or set of tags for each
            row, or a vector of two classes. `predict` answers in the same form.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights for the thresholder and the estimator. Rows of weight 0 are left
            out. Other weights are refused if they differ and cannot reach the model.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay together in every split.
        **params : dict
            Other arguments of the estimator's `fit`; for a list, of each one's.

        Returns
        -------
        self : object
            The fitted classifier. If fitting fails, it is left as it was.
        """
        rows = {"X": X, "y": y, "sample_weight": sample_weight, "groups": groups}
        check_row_ids(**rows | params)
        return self._fit(X, read_targets(y), sample_weight, groups, params)

    def predict(self, X: MatrixLike) -> MatrixLike:
        """Predict label sets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of length n_samples
            Whatever the estimator takes.

        Returns
        -------
        {ndarray, sparse matrix, list of lists} of length n_samples
            The labels in the form that `y` had in `fit`. For a frame, an array with
            the columns `classes_`.
        """
        selection = self._predict_checked(X)[1]
        return write_targets(selection, self.classes_, self._form, self._dtype)

    def predict_scores(self, X: MatrixLike) -> MatrixLike:
        """Return the model's scores, as the thresholder receives them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of length n_samples
            Whatever the estimator takes.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            Probabilities, margins or votes. Those of several models stand side by side.
        """
        scores = self._new_scores(X)
        return format_output(scores, sparse=True) if sp.issparse(scores) else scores

    def decision_function(self, X: MatrixLike) -> Array:
        """Return values that are positive exactly for the predicted labels.

        Parameters
        ----------
        X : {array-like, sparse matrix} of length n_samples
            Whatever the estimator takes.

        Returns
        -------
        ndarray of shape (n_samples, n_labels), or (n_samples,) after a 1-d `y`
            Values from -1 to 1, in the order of the model's scores on each side of 0.
        """
        scores, selection = self._predict_checked(X)
        check_dense_size(selection.shape, 8, "Use predict_scores, or pass fewer rows.")
        values = (
            squashed(label_scores(scores, selection.shape[1])).toarray() + selection - 1
        )
        return values.ravel() if self._form == "binary" else values

    def score(
        self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None
    ) -> float:
        """Measure the predictions by `metric`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of length n_samples
            Whatever the estimator takes.
        y : {array-like, sparse matrix} of length n_samples
            The true labels, in the form that `fit` saw. A new tag counts as missed.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.

        Returns
        -------
        float
            Greater is better.
        """
        check_row_ids(X=X, y=y, sample_weight=sample_weight)
        selection = self._predict_checked(X)[1]
        truth = read_truth(y, self.classes_, self._form)
        parts = selection.data, selection.indices, selection.indptr
        selection = make_csr(*parts, truth.n_labels)
        own = are_stages(self.thresholder_)
        metric = describe(self.thresholder_).metric if own else self.metric
        # New tags come last, and have no names that an objective could know.
        labels = np.arange(truth.n_labels)
        if self.classes_.dtype == object and self._form != "binary":
            labels = np.append(
                self.classes_, [None] * (truth.n_labels - len(self.classes_))
            )
        objective = check_metric(metric or "f1_micro_macro", labels)
        return objective._score(
            paired_truth(truth, selection, sample_weight), selection
        )

    def get_metadata_routing(self) -> MetadataRouter:
        """Describe how metadata reaches the estimator.

        Returns
        -------
        MetadataRouter
            The routes.
        """
        return estimator_router(self, "fit")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if estimators := as_list(self.estimator):
            tags.input_tags = get_tags(estimators[0]).input_tags
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags

    def _fit(
        self,
        X: MatrixLike,
        targets: Targets,
        sample_weight: MatrixLike,
        groups: MatrixLike,
        params: dict[str, Any],
        relabel: Callable[[TrainingSet, Array], TrainingSet] | None = None,
    ) -> Self:
        """Fit. `relabel` may correct the held-out rows, whose indices it gets too."""
        with atomic_fit(self):
            truth, classes, form, dtype = targets
            is_named = classes.dtype == object and form != "binary"
            thresholder = self._make_thresholder(
                classes if is_named else np.arange(truth.n_labels)
            )
            scorers = self._make_scorers()
            data = scorers[0]._check_examples(X, truth, sample_weight, groups)
            data = replace(data, label_names=classes if is_named else None)
            certifies = asks_confidence(thresholder)
            fit = self._fit_scorers_once if certifies else self._fit_scorers
            rows, scores = fit(scorers, data, params)
            held_out = replace(data, X=None, params={}).take(rows)
            training_set = TrainingSet(
                check_scores(scores, input_name=_SCORES),
                held_out.y,
                held_out.weight,
                held_out.groups,
                label_names=data.label_names,
                sparse_y=form == "sparse",
                unknown=held_out.unknown,
                positions=rows,
            )
            if relabel is not None:
                training_set = relabel(training_set, rows)
            training_set = admit(training_set)
            self.thresholder_ = fit_member(thresholder, training_set)
            if are_stages(self.thresholder_):
                finish_member(self.thresholder_, training_set)
            fitted = scorers, [scorer.estimator_ for scorer in scorers]
            is_list = isinstance(self.estimator, list | tuple)
            self.scorer_, self.estimator_ = (f if is_list else f[0] for f in fitted)
            self.classes_, self._form, self._dtype = classes, form, dtype
            copy_feature_attributes(scorers[0], self)
        return self

    def _make_scorers(self) -> list[LabelScorer]:
        if not (estimators := as_list(self.estimator)):
            raise ValueError("estimator is an empty list; give it at least one model.")
        names = "cv", "response_method", "top_k", "n_jobs", "random_state"
        settings = {name: getattr(self, name) for name in names}
        return [LabelScorer(each, **settings) for each in estimators]

    def _fit_scorers(
        self, scorers: list[LabelScorer], data: Examples, params: dict[str, Any]
    ) -> tuple[Array, MatrixLike]:
        """Fit the models, and return held-out rows with all their scores."""
        folds = None
        if len(scorers) > 1 and not all(scorer._is_frozen for scorer in scorers):
            folds = make_folds(self.cv, data.y, data.groups, self.random_state)
        found = []
        routed = estimator_params(self, data.weight, data.groups, params)
        for scorer, own_params in zip(scorers, routed, strict=True):
            own = replace(data, params=own_params)
            scorer._fit_checked(own).set_params(cv=folds or self.cv)
            found.append(scorer._held_out_scores(own))
            scorer.set_params(cv=self.cv)
        # A frozen model scores every row, whichever the folds test.
        fitted = (
            r for (r, _), s in zip(found, scorers, strict=True) if not s._is_frozen
        )
        rows = next(fitted, found[0][0])
        blocks = (s if np.array_equal(r, rows) else s[rows] for r, s in found)
        return rows, side_by_side(list(blocks))

    def _fit_scorers_once(
        self, scorers: list[LabelScorer], data: Examples, params: dict[str, Any]
    ) -> tuple[Array, MatrixLike]:
        """Fit the models without one fold, and return that fold's rows and scores.

        A confidence level holds for the model that gave the scores. One that is fitted
        again, on more rows, gives other scores.
        """
        if all(scorer._is_frozen for scorer in scorers):
            return self._fit_scorers(scorers, data, params)
        folds = make_folds(self.cv, data.y, data.groups, self.random_state)
        if not folds or get_tags(self).input_tags.pairwise:
            raise ValueError(
                "A confidence level needs rows that the model never sees, from at "
                "least two groups, and features that are not pairwise. Fit the model "
                "yourself, and pass it in a FrozenEstimator with other rows."
            )
        (train, test), blocks = folds[0], []
        routed = estimator_params(self, data.weight, data.groups, params)
        for scorer, own_params in zip(scorers, routed, strict=True):
            scorer._fit_checked(replace(data, params=own_params).take(train))
            if scorer._is_frozen:
                scorer._refuse_training_rows(data.take(test).weighted().X)
            blocks.append(scorer._score(data.take(test).X))
        return test, side_by_side(blocks)

    def _make_thresholder(self, labels: Array) -> Any:
        """Return the unfitted thresholder, checked before the model's costly fits."""
        thresholder = self.thresholder
        if thresholder is None:
            thresholder = AutoThresholder(
                n_jobs=self.n_jobs, random_state=self.random_state
            )
        check_member(thresholder, "thresholder")
        thresholder = clone(thresholder)
        if len(as_list(self.estimator)) > 1 and not takes_several_scorers(thresholder):
            raise ValueError(
                f"{thresholder!r} reads the scores of one model. For a list of models, "
                "use AutoThresholder, ContextCut or a network."
            )
        inner = final_estimator(thresholder)[1]
        if not isinstance(inner, BaseThresholder):
            return thresholder
        if self.metric is not None:
            inner.set_params(metric=self.metric)
        inner._check_common_params(labels)
        return thresholder

    def _refuse_training_rows(self, X: MatrixLike) -> None:
        for scorer in as_list(self.scorer_):
            scorer._refuse_training_rows(X)

    def _new_scores(self, X: MatrixLike) -> MatrixLike:
        check_is_fitted(self)
        return side_by_side([each._new_scores(X) for each in as_list(self.scorer_)])

    def _predict_checked(self, X: MatrixLike) -> tuple[Scores, sp.csr_array]:
        raw = self._new_scores(X)
        model = describe(self.thresholder_)
        scores = check_scores(raw, signed=model.input.signed, input_name=_SCORES)
        return scores, model.predict(scores)
