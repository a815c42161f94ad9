"""Passing weights and groups to inner models, with or without metadata routing."""

import warnings
from typing import Any

from sklearn import get_config
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from .responses import final_estimator, is_search
from .typing import Array


def estimator_router(wrapper: Any, *callers: str) -> MetadataRouter:
    """Describe a wrapper whose `callers` lead to the `fit` of its `estimator`."""
    mapping = MethodMapping()
    for caller in callers:
        mapping.add(caller=caller, callee="fit")
    router = MetadataRouter(owner=type(wrapper).__name__).add_self_request(wrapper)
    return router.add(estimator=wrapper.estimator, method_mapping=mapping)


def estimator_params(
    wrapper: Any, weight: Array | None, groups: Array | None, params: dict[str, Any]
) -> dict[str, Any]:
    """Return the arguments for the `fit` of a wrapper's `estimator`."""
    if get_config()["enable_metadata_routing"]:
        given = _given(weight, groups) | params
        return dict(process_routing(wrapper, "fit", **given).estimator.fit)
    return accepted_params(wrapper.estimator, weight, groups) | params


def accepted_params(
    estimator: Any, weight: Array | None, groups: Array | None
) -> dict[str, Array]:
    """Return the weights and groups under the keywords that `estimator.fit` takes."""
    given = _given(weight, groups)
    keywords = {name: _fit_keywords(estimator, name) for name in given}
    is_frozen = isinstance(final_estimator(estimator)[1], FrozenEstimator)
    if keywords.get("sample_weight") == [] and not is_frozen:
        warnings.warn(
            f"{estimator!r} takes no sample_weight, so it is fitted without. A "
            "wrapper such as OneVsRestClassifier passes weights on only under "
            "sklearn.set_config(enable_metadata_routing=True).",
            stacklevel=4,
        )
    return {keyword: given[name] for name in given for keyword in keywords[name]}


def _given(weight: Array | None, groups: Array | None) -> dict[str, Array]:
    named = {"sample_weight": weight, "groups": groups}
    return {name: value for name, value in named.items() if value is not None}


def _fit_keywords(estimator: Any, name: str) -> list[str]:
    """Return the keywords of `fit` under which "sample_weight" or "groups" arrives.

    In a pipeline, weights go to the last step and groups to each step that splits.
    """
    if isinstance(estimator, Pipeline):
        steps = estimator.steps if name == "groups" else estimator.steps[-1:]
        return [
            f"{step}__{keyword}"
            for step, inner in steps
            for keyword in _fit_keywords(inner, name)
        ]
    if is_search(estimator):
        return [name] if name == "groups" else _fit_keywords(estimator.estimator, name)
    return [name] if has_fit_parameter(estimator, name) else []
