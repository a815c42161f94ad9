"""Thresholders and objectives from words such as ``CSCut:scaling=max``."""

import ast
import re
from argparse import Namespace
from inspect import signature
from typing import Any

from ..base import BaseThresholder
from ..io import savable_classes
from ..meta import default_candidates, suited_candidates
from ..metrics import Metric, Objective

_WORDS = {"none": None, "true": True, "false": False}


def default_strategies(objective: Objective, n_scorers: int) -> list[str]:
    """Describe the candidates of `AutoThresholder`, which `fit` would try."""
    models = {_describe(model): model for model in default_candidates(n_scorers)}
    return list(suited_candidates(models, objective))


def make_strategy(text: str, metric: Metric, args: Namespace, **more: Any) -> Any:
    """Return a described thresholder, with those of the command's options it takes."""
    shared = {
        "metric": metric,
        "min_labels": args.min_labels,
        "max_labels": args.max_labels,
        "random_state": args.seed,
    }
    if args.command == "fit":
        shared |= {"cv": args.cv, "n_jobs": args.jobs}
    return build(text, BaseThresholder, shared | more, also=[])


def _describe(model: BaseThresholder) -> str:
    settings = ",".join(
        f"{name}={getattr(model, name)}"
        for name, parameter in signature(type(model)).parameters.items()
        if getattr(model, name) != parameter.default
    )
    return f"{type(model).__name__}:{settings}".removesuffix(":")


def build(text: str, base: type, shared: dict[str, Any], also: list[str]) -> Any:
    """Return the instance of `base` that a name and its settings stand for."""
    classes = {n: c for n, c in savable_classes().items() if issubclass(c, base)}
    name, _, settings = text.partition(":")
    wanted = re.sub(r"[\s_-]", "", name.lower())
    found = (
        c for n, c in classes.items() if n.lower() in (wanted, f"{wanted}thresholder")
    )
    if (cls := next(found, None)) is None:
        kind = "metric" if also else "strategy"
        choices = ", ".join([*also, *sorted(classes)])
        raise ValueError(f"there is no {kind} {name!r}. Choose from {choices}.")
    accepted = signature(cls).parameters
    params = {k: v for k, v in shared.items() if k in accepted and v is not None}
    # A comma starts another setting only before a name, so that lists stay whole.
    for i, setting in enumerate(re.split(r",(?=\s*\w+\s*=)", settings)):
        if not setting:
            continue
        if i == 0 and also and "=" not in setting and accepted:
            setting = f"{next(iter(accepted))}={setting}"  # As in FBeta:2.
        key, equals, value = map(str.strip, setting.partition("="))
        if not equals or key not in accepted:
            raise ValueError(
                f"cannot read {setting!r} in {text!r}. Write NAME=VALUE, with a name "
                f"among {', '.join(accepted)}."
            )
        params[key] = _parse_value(key, value)
    for key, parameter in accepted.items():
        if parameter.default is parameter.empty and key not in params:
            raise ValueError(f"{name} needs its {key}, as in {name}:{key}=VALUE.")
    return cls(**params)


def _parse_value(key: str, text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if key in ("cut", "thresholder"):
        return build(text, BaseThresholder, {}, also=[])
    if key in ("candidates", "thresholders"):
        return [_parse_value("thresholder", each) for each in text.split("+")]
    try:
        return ast.literal_eval(text)
    except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return text
