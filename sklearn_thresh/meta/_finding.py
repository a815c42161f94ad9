"""The thresholder inside other estimators."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._core.responses import is_search
from .._core.typing import MatrixLike
from ..base import BaseThresholder
from ._classifier import MultiLabelThresholdClassifier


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


def innermost(model: Any) -> BaseThresholder:
    """Look through rules, triage and choices at what reads the scores."""
    for name in "thresholder_", "accept_", "best_thresholder_":
        if isinstance(inner := getattr(model, name, None), BaseThresholder):
            return innermost(inner)
    return model
