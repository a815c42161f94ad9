"""A member as two stages: a calibrator, and a decision on its held-out probabilities.

A pipeline has them as its steps. A thresholder that holds them offers `_stages` and
`_from_stages`.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .._core.estimator import ScoreEstimator
from .._core.params import make_rng
from .._core.training import TrainingSet
from .._core.typing import Array, Seed
from .._description import are_stages
from ._folds import Fold, holdout_split

_CERTIFYING_SHARE = 0.4


class HeldOut(NamedTuple):
    """Rows with held-out probabilities as scores, their indices, and their folds."""

    data: TrainingSet
    rows: Array
    tested: list[Array]

    @property
    def folds(self) -> list[Fold]:
        """The folds, as positions in `data`; a lone one serves as both sides."""
        masks = (np.isin(self.rows, rows) for rows in self.tested)
        return [(np.flatnonzero(~m | m.all()), np.flatnonzero(m)) for m in masks]


def certifying_split(data: TrainingSet, random_state: Seed) -> Fold:
    """Return the rows to learn from, and those that are set apart to certify."""
    seed = int(make_rng(random_state).integers(2**31))
    # Stratifying would look at the labels of rows that must be a fair sample.
    train, rest = holdout_split(
        sp.csr_array((data.n_samples, 1)), _CERTIFYING_SHARE, data.groups, seed
    )
    if len(rest) == 0:
        raise ValueError("A confidence level needs rows from at least two groups.")
    return train, rest


def split_stages(member: Any, data: TrainingSet) -> tuple[Any, Any] | None:
    """Return an unfitted calibrator and what follows it, if `member` is made so."""
    if not isinstance(member, Pipeline):
        return member._stages(data) if hasattr(type(member), "_stages") else None
    first = member.steps[0][1]
    if len(member) < 2 or not (
        isinstance(first, ScoreEstimator) and are_stages(member)
    ):
        return None
    return clone(first), clone(member[-1] if len(member) == 2 else member[1:])


def join_stages(member: Any, calibrator: Any, decision: Any, data: TrainingSet) -> Any:
    """Return a fitted clone of `member`, from its two fitted stages."""
    if not isinstance(member, Pipeline):
        return clone(member)._from_stages(calibrator, decision, data)
    rest = decision.steps if len(member) > 2 else [(member.steps[1][0], decision)]
    return Pipeline([(member.steps[0][0], calibrator), *rest])
