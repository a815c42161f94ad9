"""What the wrappers do with their members: hand down settings, fit, and vote."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .._core.params import is_option, make_rng
from .._core.responses import final_estimator
from .._core.training import TrainingSet
from .._core.typing import Array
from .._description import Votes, are_stages, describe
from ..base import BaseThresholder
from ..metrics import Objective, check_metric
from ..model_selection import Fold, Trial, make_folds, run_trials, seeded


def wrapper_folds(wrapper: Any, data: TrainingSet) -> list[Fold]:
    """Return a wrapper's folds; rows that cannot be split serve as both sides."""
    rows = np.arange(data.n_samples)
    folds = make_folds(wrapper.cv, data.y, data.groups, wrapper.random_state, data.kept)
    return folds or [(rows, rows)]


def inherit(member: Any, wrapper: Any, seed: int | None = None) -> Any:
    """Return a clone with the wrapper's metric and with `seed`, where it has none.

    An estimator cannot tell its default from the same value written out, so a member
    keeps that metric only if it is given as an objective, ``FBeta()``.
    """
    member = clone(member)
    inner = final_estimator(member)[1]
    if is_option(getattr(inner, "metric", None), ["f1_micro_macro"]):
        inner.set_params(metric=wrapper.metric)
    return member if seed is None else seeded(member, seed)


def draw_seed(wrapper: Any) -> int:
    """Draw a seed to which a row index can still be added."""
    return int(make_rng(wrapper.random_state).integers(2**30))


def fit_folds(
    member: Any, wrapper: Any, data: TrainingSet, folds: list[Fold]
) -> list[Trial]:
    """Fit `member` on each fold's training rows, and predict the others."""
    members, seed = [inherit(member, wrapper)], draw_seed(wrapper)
    return [t for (t,) in run_trials(members, data, folds, wrapper.n_jobs, seed)]


def member_aim(wrapper: Any, member: Any, labels: Array) -> Objective:
    """Return the wrapper's objective, or if that is the default, its member's."""
    inner = final_estimator(member, thaw=True)[1]
    if is_option(wrapper.metric, ["f1_micro_macro"]) and isinstance(
        inner, BaseThresholder
    ):
        return inner._aim(labels)
    return check_metric(wrapper.metric, labels)


def check_stages(member: Any) -> BaseThresholder:
    """Return the last step of a member, which may come after calibrators."""
    if not are_stages(member):
        raise ValueError(
            "thresholder must be a thresholder such as CSCut(), alone or after a "
            f"calibrator in a pipeline, or a search around those; got {member!r}. "
            "After other steps of a pipeline, wrap only the last one."
        )
    return final_estimator(member, thaw=True)[1]


def votes(panels: list[list[Any]], assignments: Array) -> Votes:
    """Return the reader that counts the votes of fitted members."""
    return Votes(
        [[describe(voter) for voter in panel] for panel in panels], assignments
    )
