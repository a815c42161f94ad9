"""Making a pooled target hold on new rows, whatever the strategy.

A search that is free to meet a target meets it partly by luck, and the more so the more
thresholds it has. So the strategy is cross-validated, and aimed as much higher as the
held-out rows fall short.
"""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.base import clone

from .._core.output import stack_rows
from .._core.params import is_option
from .._core.training import TrainingSet
from ..metrics import SLACK, Constrained
from ..model_selection import with_inferred_groups
from .misses import Miss, is_surely_short, rate_reached
from .validation import N_FOLDS, fold_numbers

# Fewer rows cannot show how a strategy does on new ones.
_MIN_ROWS = 50
# Held-out rows may fall short by this much, as their models had fewer rows to learn
# from.
_TOLERATED = 0.01
_MAX_AIMS = 4


def fit_aimed(model: Any, data: TrainingSet, target: Any) -> tuple[Any, list[Miss]]:
    """Return a fitted clone, and the miss if held-out rows show that there is one."""
    data, level = replace(data, aimed=target._rate), float(target._level)

    def fit(aim: float, rows: TrainingSet) -> Any:
        return _aimed(model, target, aim)._fit_checked(rows)

    def higher(aim: float, rate: float) -> float:
        # In log-odds, so that no aim passes 1, and a little more to get there at once.
        odds = logit(np.clip([aim, level, rate], 0.001, 0.999))
        return max(float(expit(odds[0] + 1.2 * (odds[1] - odds[2]) + 0.02)), aim)

    aims, misses = [level], []
    folds = np.zeros(1)
    if data.n_samples >= _MIN_ROWS:
        folds = fold_numbers(data := with_inferred_groups(data))
    while np.ptp(folds):
        tests = [folds == fold for fold in range(N_FOLDS) if fold in folds]
        found = [
            fit(aims[-1], data.take(~t))._select(data.scores.take(t)) for t in tests
        ]
        held_out = stack_rows(found)[folds.argsort(kind="stable").argsort()]
        rate, n_trials = rate_reached(target, data, held_out)
        if rate >= level - _TOLERATED or n_trials == 0:
            break
        if len(aims) == _MAX_AIMS or higher(aims[-1], rate) == aims[-1]:
            advice = (
                f"On held-out rows, {type(model).__name__} reaches {rate:.2f}. Lower "
                "the target, or try another thresholder."
            )
            is_missed = is_surely_short(target, rate, n_trials)
            misses = Miss.of(target, data.labels, is_missed, advice)
            break
        aims.append(higher(aims[-1], rate))

    def measured(aim: float) -> tuple[Any, float, float]:
        fitted = fit(aim, data)
        return fitted, *rate_reached(target, data, fitted._select(data.scores))

    # An aim that is too high leaves nothing selected.
    for aim in reversed(aims):
        fitted, rate, n_trials = measured(aim)
        if n_trials:
            break
    # Votes, rules, and a threshold from some of the rows can miss on these very rows.
    for _ in range(_MAX_AIMS):
        if rate >= level - SLACK or higher(aim, rate) == aim:
            break
        # Count the shortfall as at least 0.01, or a tie would hold the cut in place.
        other, better, n_trials = measured(aim := higher(aim, min(rate, level - 0.01)))
        if better > rate and n_trials:
            fitted, rate = other, better
    return fitted, misses


def _aimed(model: Any, target: Constrained, aim: float) -> Any:
    """Return a clone in which every such target, at any depth, is `aim`."""
    model = clone(model)
    names = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == f"min_{target._rate}"
        and (isinstance(value, Real) or is_option(value, ["auto"]))
    ]
    return model.set_params(**dict.fromkeys(names, aim))
