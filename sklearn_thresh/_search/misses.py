"""Targets that a fit did not reach, and what to tell the user."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.decision import Decision
from .._core.names import name_some
from .._core.ordering import descending_order, row_ranks
from .._core.sparse import stored_in
from .._core.training import TrainingSet
from .._core.truth import Labelled, Truth
from .._core.typing import Array
from .._description import Description
from ..metrics import SLACK, Constrained, Objective, label_counts, ratio

# On new rows, a pooled target holds on average to within this.
_MISSED = 0.02


class Miss(NamedTuple):
    """A target that some labels miss. The outermost `fit` refuses a fatal one."""

    rate: str
    labels: Array
    is_fatal: bool
    is_certified: bool
    reason: str

    @classmethod
    def of(
        cls, target: Constrained, names: Array, unmet: Array, advice: str
    ) -> list["Miss"]:
        """List the miss, if `unmet` marks any of the labels with these `names`."""
        labels = np.flatnonzero(np.broadcast_to(unmet, len(names)))
        level = f" of {target._level:g}" if np.ndim(target._level) == 0 else ""
        verb = "reached" if target.confidence is None else "certified"
        reason = f"The {target._rate} target{level} cannot be {verb}"
        if not target._is_pooled:
            reason += (
                f" for {len(labels)} of {len(names)} labels, "
                f"{name_some(names[labels])}, which are listed in unmet_labels_"
            )
        flags = target._is_pooled, target.confidence is not None
        miss = cls(target._rate, labels, *flags, f"{reason}. {advice}")
        return [miss] if len(labels) else []


def rate_reached(
    target: Constrained, data: Labelled, selection: sp.csr_array
) -> tuple[float, float]:
    """Return a pooled target's rate, and about how many trials it rests on."""
    good, trials = target._totals(data, selection)[1]
    return float(
        target._rate_of(good, trials)
    ), trials * data.n_samples / data.total_weight


def is_surely_short(target: Constrained, rate: float, n_trials: float) -> Array:
    """Tell whether new rows fall short of a pooled target by more than luck."""
    level = float(target._level)
    return np.array(
        rate < level - _MISSED - 2 * np.sqrt(level * (1 - level) / n_trials)
    )


def is_unmet(target: Constrained, fractions: Any) -> tuple[Array, Array]:
    """Tell where a target is missed, or met by predicting nothing; and its rate."""
    (hits, _), constrained = fractions
    reached = target._rate_of(*constrained)
    is_empty = (hits == 0) & (target._rate == "precision")
    return (reached < np.asarray(target._level) - SLACK) | is_empty, reached


def find_misses(
    model: Description, data: TrainingSet, objective: Objective, *, was_tuned: bool
) -> list[Miss]:
    """Check the targets that need no certificate, on a model's final labels.

    A model that was not tuned on these rows may fall short on them by luck.
    """
    targets = [each for each in objective._targets() if each[1].confidence is None]
    if not targets:
        return []
    selection, misses = model.select(data.scores), []
    for labels, target in targets:
        places = np.arange(data.n_labels)[labels]
        truth: Truth = Truth(data.y, data.unknown, data.weight)
        own, chosen = truth, selection
        if len(places) < data.n_labels:
            own, chosen = truth.of_labels(places), selection[:, places]
        if target._is_pooled:
            fractions: Any = target._totals(own, chosen)
        else:
            fractions = target._fractions(label_counts(own, chosen))
        (unmet, reached), trials = is_unmet(target, fractions), fractions[1][1]
        if target._is_pooled and not was_tuned and trials:
            unmet = is_surely_short(target, *rate_reached(target, own, chosen))
        advice = "Lower the target, or improve the scores."
        if target._is_pooled and unmet:
            best = reached if trials else _best_precision(model, data, places)
            advice = _what_is_reached(model, target, float(best))
        found = Miss.of(target, data.labels[places], unmet, advice)
        misses += [miss._replace(labels=places[miss.labels]) for miss in found]
    return misses


def _best_precision(model: Description, data: TrainingSet, labels: Array) -> float:
    """Return the precision of the surest cells, for a model that selects none."""
    values, _, _, by_label = model.weigh(data.scores)
    cells = data.known_only(
        values[:, labels] if len(labels) < data.n_labels else values
    )
    hits = stored_in(cells, data.y[:, labels])
    if by_label is None:
        top = Decision(cells, row_ranks(cells) == 0).selected
        return float(ratio(hits[top].sum(), top.sum()))
    order = descending_order(cells.data)
    ends = np.flatnonzero(np.diff(cells.data[order], append=-np.inf))
    return float((np.cumsum(hits[order])[ends] / (ends + 1)).max(initial=0))


def _what_is_reached(model: Description, target: Constrained, best: float) -> str:
    limits = model.limits if model.rules is None else [model.rules.limits]
    causes = ["the rules"] if model.rules is not None else []
    causes += ["the row limits"] if any(each != (0, None) for each in limits) else []
    under = f" under {' and '.join(causes)}" if causes else ""
    way = "loosen those" if causes else "try another thresholder"
    if target._rate == "recall" and not causes:
        way = "keep more scores for each row, or try another thresholder"
    return (
        f"{type(model.model).__name__} reaches "
        f"{np.floor(best * 1000) / 1000:g}{under} on these rows. Lower the target, or "
        f"{way}."
    )
