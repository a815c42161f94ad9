"""The models inside a wrapper: thresholders, searches around one, or any estimator.

A thresholder is handed rows that are already checked. Anything else goes through its
own `fit` and `predict`, with the scores as `X`.
"""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from time import perf_counter
from typing import Any, NamedTuple

import scipy.sparse as sp
from sklearn import config_context, get_config
from sklearn.base import clone

from .._core.estimator import ScoreEstimator
from .._core.fitting import inner_fits
from .._core.output import format_output
from .._core.responses import final_estimator, is_search, steps_of
from .._core.routing import accepted_params, fit_params, fit_weighted
from .._core.scores import Scores
from .._core.targets import refuse_unknown
from .._core.training import TrainingSet
from .._core.typing import Array
from .._description import are_stages, describe
from ..metrics import asks_confidence
from ._folds import Fold, map_folds
from ._split import MultiLabelStratifiedKFold
from ._stages import join_stages, split_stages


class Trial(NamedTuple):
    """A member fitted on a fold, and its labels for the fold's other rows."""

    model: Any
    selection: sp.csr_array
    fit_time: float


def is_member(model: Any) -> bool:
    """Tell whether this is an estimator with `fit` and `predict`."""
    methods = "fit", "predict", "get_params"
    return not isinstance(model, type) and all(hasattr(model, m) for m in methods)


def check_member(member: Any, name: str) -> Any:
    """Return the estimator that `member` is, or whose parameters it searches."""
    inner = member.estimator if is_search(member) else member
    if not is_member(inner):
        raise ValueError(
            f"{name} must be a thresholder such as CSCut(), or another estimator with "
            f"fit and predict; got {member!r}."
        )
    if inner is not member and not member.refit:
        raise ValueError(f"The search in {name} has refit=False; set refit=True.")
    return inner


def takes_several_scorers(member: Any) -> bool:
    """Tell whether a member is not known to refuse several scorers' scores."""
    return getattr(steps_of(member, thaw=True)[0][1], "_takes_several_scorers", True)


def configured(member: Any, **params: Any) -> Any:
    """Return a clone with these parameters on its final thresholder, if any."""
    member = clone(member)
    inner = final_estimator(member)[1]
    if isinstance(inner, ScoreEstimator):
        # Few thresholders tell their progress, and a triage has no row limits to set.
        taken = inner.get_params(deep=False).keys() | params.keys() - {"verbose"}
        given = {k: v for k, v in params.items() if k in taken}
        inner.set_params(
            **{k: v for k, v in given.items() if getattr(inner, k, v) is not v}
        )
    return member


def seeded(member: Any, seed: int) -> Any:
    """Return a clone with `seed` wherever it has no `random_state`."""
    unset = [
        name
        for name, value in member.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(member).set_params(**dict.fromkeys(unset, seed))


def fit_member(member: Any, data: TrainingSet) -> Any:
    """Return a fitted clone; of a search around a thresholder, the best one."""
    if is_search(member) and are_stages(member.estimator):
        if asks_confidence(member):
            raise ValueError(
                "A search would void the confidence level, as it picks the luckiest "
                "certificate. Give the candidates to an AutoThresholder instead."
            )
        best = clone(_best_params(clone(member), data), safe=False)
        member = clone(member.estimator).set_params(**best)
    if isinstance(member, ScoreEstimator):
        return clone(member)._fit_checked(data)
    if stages := split_stages(member, data):
        calibrator, decision = stages
        held_out = calibrator._calibrate_for(data, certifies=asks_confidence(decision))
        return join_stages(
            member, calibrator, fit_member(decision, held_out.data), data
        )
    # Some of scikit-learn's models accept a sparse y and misread it.
    is_ours = isinstance(final_estimator(member)[1], ScoreEstimator)
    advice = f"{member!r} gets a dense y. Use a thresholder in its place."
    if not is_ours:
        refuse_unknown(data, repr(member))
    y = format_output(
        data.y_with_nan(), sparse=is_ours and data.sparse_y, advice=advice
    )
    with config_context(enable_metadata_routing=False), inner_fits():
        params, model = fit_params(member, data.weight, data.groups), clone(member)
        fit_weighted(model, data.scores.matrix, y, params)
    return model


def select(member: Any, scores: Scores) -> sp.csr_array:
    """Return a fitted member's labels, as `check_indicator` would."""
    return describe(member).select(scores)


def finish_member(member: Any, data: TrainingSet) -> None:
    """Do for a fitted member what the `fit` of an outermost one ends with."""
    (_, first), *rest = steps_of(member)
    if isinstance(first, ScoreEstimator):
        first._finish_fit(data)
    if rest and isinstance(last := rest[-1][1], ScoreEstimator):
        last._report_misses(refuses=True)


def run_trials(
    members: Sequence[Any],
    data: TrainingSet,
    folds: Sequence[Fold],
    n_jobs: int | None,
    seed: int | None = None,
) -> list[list[Trial]]:
    """Fit each member on each fold, and predict the other rows; a list for each fold.

    With `seed`, members that have none get another in each fold.
    """
    return map_folds(partial(_run_fold, members, data, seed), folds, n_jobs)


def _run_fold(
    members: Sequence[Any],
    data: TrainingSet,
    seed: int | None,
    train: Array,
    test: Array,
) -> list[Trial]:
    fitting, held_out, trials = data.take(train), data.scores.take(test), []
    for member in members:
        if seed is not None:
            # Networks that start from different weights make less alike mistakes.
            member = seeded(member, seed + int(test[0]))
        started = perf_counter()
        model = fit_member(member, fitting)
        seconds = perf_counter() - started
        trials.append(Trial(model, select(model, held_out), seconds))
    return trials


def _best_params(search: Any, data: TrainingSet) -> dict[str, Any]:
    if data.groups is not None and isinstance(search.cv, Integral | None):
        # The search's own folds would ignore the groups.
        search.cv = MultiLabelStratifiedKFold(int(search.cv or 5), shuffle=False)
    if search.refit is True:
        search.refit = False  # The caller does that, with the groups and label names.
    if get_config()["enable_metadata_routing"] and data.weight is not None:
        for _, step in steps_of(search.estimator):
            step.set_fit_request(sample_weight=True)
        step.set_score_request(sample_weight=True)
    params = accepted_params(search, data.weight, data.groups)
    y = data.y_with_nan()
    with inner_fits():
        return search.fit(data.scores.matrix, y, **params).best_params_
