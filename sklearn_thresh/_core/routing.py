"""Passing weights and groups to inner models, with or without metadata routing."""

from contextlib import suppress
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.multiclass import (
    OneVsOneClassifier,
    OneVsRestClassifier,
    OutputCodeClassifier,
)
from sklearn.multioutput import (
    ClassifierChain,
    MultiOutputClassifier,
    MultiOutputRegressor,
    RegressorChain,
)
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from .estimator import ScoreEstimator
from .responses import is_search
from .typing import Array, MatrixLike

# These fit copies of their estimator, and can do nothing with weights but pass them on.
_WRAPPERS = (
    CalibratedClassifierCV,
    ClassifierChain,
    MultiOutputClassifier,
    MultiOutputRegressor,
    OneVsOneClassifier,
    OneVsRestClassifier,
    OutputCodeClassifier,
    RegressorChain,
)
_THRESHOLDER_ALONE = (
    "To weight the thresholder alone, fit it with sample_weight on the scores of "
    "LabelScorer(model).fit_transform(X, y)."
)


def as_list(estimator: Any) -> list[Any]:
    """Return a parameter that is one model, or a list of them, as a list."""
    return list(estimator) if isinstance(estimator, list | tuple) else [estimator]


def _named_estimators(wrapper: Any) -> dict[str, Any]:
    models = enumerate(as_list(wrapper.estimator))
    return {f"estimator_{i}" if i else "estimator": model for i, model in models}


def estimator_router(wrapper: Any, *callers: str) -> MetadataRouter:
    """Describe a wrapper whose `callers` lead to the `fit` of its `estimator`."""
    mapping = MethodMapping()
    for caller in callers:
        mapping.add(caller=caller, callee="fit")
    router = MetadataRouter(owner=type(wrapper).__name__).add_self_request(wrapper)
    return router.add(**_named_estimators(wrapper), method_mapping=mapping)


def estimator_params(
    wrapper: Any, weight: Array | None, groups: Array | None, params: dict[str, Any]
) -> list[dict[str, Any]]:
    """Return the arguments for `fit_weighted` of each model in a wrapper's `estimator`.

    The caller leaves out the rows of weight 0.
    """
    models = _named_estimators(wrapper)
    if not get_config()["enable_metadata_routing"]:
        # Routing would not know where the other parameters belong.
        find = accepted_params if params else fit_params
        return [find(model, weight, groups) | params for model in models.values()]
    for model in models.values():
        _refuse_unweighable(model, weight)
    # Weights that only say which rows to leave out need not reach any model.
    if weight is not None and any(map(_unweighable, models.values())):
        weight = None
    routed = process_routing(wrapper, "fit", **_given(weight, groups) | params)
    return [dict(routed[name]["fit"]) for name in models]


def fit_params(
    model: Any, weight: Array | None, groups: Array | None
) -> dict[str, Array]:
    """Do as `accepted_params`, for `fit_weighted`, which gets past more wrappers."""
    _refuse_unweighable(model, weight)
    if _is_uneven(weight) and _needs_routing(model):
        return _given(weight, groups)
    return accepted_params(model, weight, groups)


def fit_weighted(model: Any, X: MatrixLike, y: MatrixLike, params: Any) -> None:
    """Fit a clone, with routing turned on if only that lets the weights through."""
    is_routing = get_config()["enable_metadata_routing"]
    if is_routing or "sample_weight" not in params or not _needs_routing(model):
        model.fit(X, y, **params)
        return
    with config_context(enable_metadata_routing=True):
        _request_weights(model)
        taken = get_routing_for_object(model).consumes("fit", params)
        model.fit(X, y, **{name: params[name] for name in taken})


def accepted_params(
    estimator: Any, weight: Array | None, groups: Array | None
) -> dict[str, Array]:
    """Return the weights and groups under the keywords that `estimator.fit` takes.

    Weights that differ and cannot arrive are refused. The caller leaves out the rows of
    weight 0.
    """
    _refuse_unweighable(estimator, weight)
    if weight is not None and (_needs_routing(estimator) or _unweighable(estimator)):
        if _is_uneven(weight):
            raise ValueError(
                f"{estimator!r} passes sample_weight on only under metadata routing. "
                "Turn that on with sklearn.set_config(enable_metadata_routing=True), "
                f"and request the weights with set_fit_request. {_THRESHOLDER_ALONE}"
            )
        weight = None
    return {
        keyword: value
        for name, value in _given(weight, groups).items()
        for keyword in _fit_keywords(estimator, name)
    }


def _given(weight: Array | None, groups: Array | None) -> dict[str, Array]:
    named = {"sample_weight": weight, "groups": groups}
    return {name: value for name, value in named.items() if value is not None}


def _is_uneven(weight: Array | None) -> bool:
    """Tell whether weights say more than which rows to leave out."""
    return weight is not None and len(np.unique(weight[weight > 0])) > 1


def _refuse_unweighable(model: Any, weight: Array | None) -> None:
    if _is_uneven(weight) and (found := _unweighable(model)):
        raise ValueError(
            f"{found[0]!r} takes no sample_weight, and would learn from all rows "
            f"alike. Use a model that does, or weights of 0 and 1. {_THRESHOLDER_ALONE}"
        )


def _members(model: Any) -> list[Any] | None:
    """Return the models to which a wrapper owes the weights; None for any other."""
    if isinstance(model, FrozenEstimator) or model in (None, "passthrough", "drop"):
        return []
    if isinstance(model, Pipeline):
        *first, last = (step for _, step in model.steps)
        return [*filter(_learns_labels, first), last]
    if isinstance(model, FeatureUnion):
        return [part for _, part in model.transformer_list if _learns_labels(part)]
    if is_search(model) or isinstance(model, _WRAPPERS):
        # The chains of scikit-learn 1.6 have a base_estimator.
        inner = getattr(model, "estimator", None)
        return [getattr(model, "base_estimator", None) if inner is None else inner]
    if isinstance(named := getattr(model, "estimators", None), list):
        return [each[1] for each in named if isinstance(each, tuple)]
    return None


def _learns_labels(step: Any) -> bool:
    """Tell a scorer or a calibrator from a step that only prepares features."""
    if isinstance(step, Pipeline | FeatureUnion):
        return any(map(_learns_labels, _members(step) or ()))
    is_scorer = getattr(type(step), "_is_label_scorer", False)
    return is_scorer or isinstance(step, ScoreEstimator)


def _unweighable(model: Any) -> list[Any]:
    """Return the models inside `model` that no weights can reach."""
    if (members := _members(model)) is not None:
        return [found for each in members for found in _unweighable(each)]
    takes = has_fit_parameter(model, "sample_weight") or (
        get_config()["enable_metadata_routing"]
        and get_routing_for_object(model).consumes("fit", ["sample_weight"])
    )
    return [] if takes else [model]


def _needs_routing(model: Any) -> bool:
    """Tell whether a wrapper in `model` would hold back weights given by keyword."""
    if not (members := _members(model)):
        return False
    if isinstance(model, Pipeline) or is_search(model):
        return any(map(_needs_routing, members))
    if isinstance(model, FeatureUnion):
        members = [part for _, part in model.transformer_list]
    elif not has_fit_parameter(model, "sample_weight"):
        return True
    # These hand the keyword on as it is.
    return not all(
        _members(each) == []
        or (has_fit_parameter(each, "sample_weight") and not _needs_routing(each))
        for each in members
    )


def _request_weights(model: Any, wanted: bool = True) -> None:
    """Make the members ask for weights, and all other steps do without."""
    if isinstance(model, FrozenEstimator | type) or not hasattr(model, "get_params"):
        return
    members = _members(model)
    for name, value in model.get_params().items():
        if "__" not in name:
            is_member = members is None or any(value is each for each in members)
            _request_weights(value, wanted and is_member)
    if is_search(model) and isinstance(model.scoring, str):
        model.scoring = get_scorer(model.scoring).set_score_request(
            sample_weight=wanted
        )
    for method in "fit", "score":
        # It is a TypeError if the method has no weights to ask for.
        with suppress(AttributeError, TypeError):
            getattr(model, f"set_{method}_request")(sample_weight=wanted)


def _fit_keywords(estimator: Any, name: str) -> list[str]:
    """Return the keywords of `fit` under which "sample_weight" or "groups" arrives.

    In a pipeline, weights go to the last step and to those that learn from the labels,
    and groups to each step that splits.
    """
    if isinstance(estimator, Pipeline):
        *first, last = estimator.steps
        first = [s for s in first if name == "groups" or _learns_labels(s[1])]
        return [
            f"{step}__{keyword}"
            for step, inner in [*first, last]
            for keyword in _fit_keywords(inner, name)
        ]
    if isinstance(estimator, FeatureUnion):
        parts = (part for _, part in estimator.transformer_list)
        return [name] if all(has_fit_parameter(p, name) for p in parts) else []
    if is_search(estimator):
        return [name] if name == "groups" else _fit_keywords(estimator.estimator, name)
    return [name] if has_fit_parameter(estimator, name) else []
