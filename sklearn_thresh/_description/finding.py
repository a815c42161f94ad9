"""The description of any model: ours, a pipeline or search of ours, or another."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._core.expectation import Input
from .._core.responses import is_search, steps_of
from .._core.typing import MatrixLike
from .description import Description
from .readers import Outside
from .rules import Thresholds


def are_stages(model: Any) -> bool:
    """Tell whether this is a thresholder after any calibrators, and nothing else."""
    *first, last = (step for _, step in steps_of(model, thaw=True))
    return _is_thresholder(last) and all(map(_is_calibrator, first))


def describe(model: Any) -> Description:
    """Describe a fitted member of a wrapper, which takes checked scores."""
    if _is_thresholder(model):
        return model._description
    if are_stages(model):
        return find_description(model)[0]
    unknown = Input(type(model).__name__, np.empty(0), 0)
    return Description(unknown, Outside(model), Thresholds(1), model=model)


def find_description(
    model: Any, X: MatrixLike = None, *, calibrators: bool = True
) -> tuple[Description, Any]:
    """Look through searches, pipelines and classifiers, taking `X` along if given.

    Calibrators before the thresholder are part of the description, unless told not to
    be.
    """
    if is_search(model):
        check_is_fitted(model)
    *first, last = (step for _, step in steps_of(model, thaw=True))
    stages = []
    while calibrators and _is_thresholder(last) and first and _is_calibrator(first[-1]):
        stages.append(first.pop())
    for step in first if X is not None else ():
        X = step.transform(X)
    if hasattr(last, "predict_scores") and hasattr(last, "thresholder"):
        check_is_fitted(last)
        scores = None if X is None else last.predict_scores(X)
        return find_description(last.thresholder_, scores, calibrators=calibrators)
    if not _is_thresholder(last):
        raise ValueError(
            "estimator must be a thresholder, a MultiLabelThresholdClassifier, or a "
            f"pipeline or search that ends in one; got {model!r}."
        )
    description = last._description
    for calibrator in stages:
        description = description.after(calibrator)
    return description, X


# By their protocols, as both classes are defined above this layer.
def _is_thresholder(model: Any) -> bool:
    return hasattr(type(model), "_description")


def _is_calibrator(model: Any) -> bool:
    return hasattr(type(model), "_calibrate_for")
