"""Metrics from words such as ``f2_macro`` or ``recall=0.95,confidence=0.9``."""

import re
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .._core.names import name_some
from ..datasets import file_error
from ..datasets._tables import clean_name
from ..metrics import NAMED_METRICS, Metric, Objective, PerLabel, check_metric
from ._data import read_json
from ._strategies import build

DEFAULT_METRIC = "f1_micro_macro"
_TARGETS = {
    "precision": "RecallAtPrecision",
    "recall": "PrecisionAtRecall",
    "specificity": "RecallAtSpecificity",
}
_TARGET = re.compile(rf"\s*(?:min_)?({'|'.join(_TARGETS)})\s*>?=(.*)", re.IGNORECASE)
# In a file of objectives, the key of all labels that it does not name.
_OTHERS = "*"


def make_metric(args: Namespace, names: Iterable[Any] | None = None) -> Metric | None:
    """Return what --metric and --metric-for ask for, if anything.

    The labels' `names` tell a name with a comma from a list, and from a position.
    """
    default, listed = args.metric, []
    if is_metric_file(default):
        found = read_json(path := default)
        if not (
            isinstance(found, dict) and all(isinstance(v, str) for v in found.values())
        ):
            example = '{"roof": "recall=0.95", "*": "f1_macro"}'
            raise file_error(path, f"expected metrics by label, as in {example}.")
        default, listed = found.pop(_OTHERS, DEFAULT_METRIC), list(found.items())
    listed += args.metric_for or []
    if not listed:
        return default and _parse(default)
    keys = [_labels(text, names) for text, _ in listed]
    if len(set(keys)) < len(keys):
        twice = [text for i, (text, _) in enumerate(listed) if keys[i] in keys[:i]]
        raise ValueError(f"{name_some(twice)} got two metrics. Give each label one.")
    objectives = dict(zip(keys, (_parse(text) for _, text in listed), strict=True))
    return PerLabel(objectives, default=_parse(default or DEFAULT_METRIC))


def is_metric_file(text: str | None) -> bool:
    return text is not None and text.lower().endswith(".json")


def _labels(text: str, names: Iterable[Any] | None) -> Any:
    """Return the label that some text names, or a tuple of those that it lists."""
    known = {clean_name(name): name for name in ([] if names is None else names)}
    if clean_name(text) in known:
        return known[clean_name(text)]
    found = tuple(
        known.get(word, int(word) if word.isdecimal() and not known else word)
        for word in map(clean_name, text.split(","))
    )
    return found if len(found) > 1 else found[0]


def _parse(text: str) -> Metric:
    with suppress(ValueError):
        check_metric(name := text.strip().lower(), 1)
        return name
    if target := _TARGET.fullmatch(text):
        rate = target[1].lower()
        text = f"{_TARGETS[rate]}:min_{rate}={target[2]}"
    examples = [*NAMED_METRICS, "f2_macro", *(f"{rate}=0.9" for rate in _TARGETS)]
    found = build(text, Objective, {}, also=examples)
    if isinstance(found, PerLabel):
        raise ValueError(
            "give labels metrics of their own with --metric-for LABELS METRIC, or with "
            "--metric FILE.json."
        )
    return found
