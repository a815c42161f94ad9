"""The thresholder in an estimator, and the scores that reach it."""

from typing import Any

import scipy.sparse as sp
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._core.responses import is_search
from .._core.scores import Scores
from .._core.tags import encode_tags, tag_rows
from .._core.targets import check_sample_weight, check_truth
from .._core.training import TrainingSet
from .._core.truth import Truth
from .._core.typing import MatrixLike
from ..base import BaseThresholder
from ..meta import MultiLabelThresholdClassifier


def find_thresholder(
    estimator: Any, X: MatrixLike = None
) -> tuple[BaseThresholder, MatrixLike]:
    """Look through searches, pipelines and classifiers, taking `X` along if given."""
    while not isinstance(estimator, BaseThresholder):
        if is_search(estimator):
            check_is_fitted(estimator)
            estimator = estimator.best_estimator_
        elif isinstance(estimator, Pipeline):
            if X is not None and len(estimator) > 1:
                X = estimator[:-1].transform(X)
            estimator = estimator[-1]
        elif isinstance(estimator, MultiLabelThresholdClassifier):
            check_is_fitted(estimator)
            X = None if X is None else estimator.predict_scores(X)
            estimator = estimator.thresholder_
        else:
            raise ValueError(
                "estimator must be a thresholder, a MultiLabelThresholdClassifier, or "
                f"a pipeline or search that ends in one; got {estimator!r}."
            )
    check_is_fitted(estimator)
    return estimator, X


def labelled_rows(
    model: BaseThresholder, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike
) -> TrainingSet:
    """Check new scores and their labels against what `model` saw in `fit`."""
    scores, tags = model._check_scores(X), tag_rows(y)
    if tags is None:
        truth = check_truth(y, labels=model._known_names(of_scores=False))
    else:
        truth = Truth(encode_tags(tags, model.classes_))
    expected = scores.shape[0], len(model.classes_)
    if truth.y.shape != expected:
        raise ValueError(f"y has shape {truth.y.shape}; expected {expected}.")
    weight = check_sample_weight(sample_weight, expected[0])
    return TrainingSet(scores, truth.y, weight, unknown=truth.unknown)


def check_same_shape(scores: Scores, y: sp.csr_array) -> None:
    """Refuse scores that are not one for each row and label."""
    if scores.shape != y.shape:
        raise ValueError(
            f"The scores have shape {scores.shape} and the labels {y.shape}; this plot "
            "needs one score for each label."
        )
