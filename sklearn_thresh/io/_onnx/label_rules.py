"""The label rules that have a closed form, as in `_description.label_rules`.

On a forest whose groups are made of siblings, the best set follows by dynamic
programming: a label is worth its gain plus the best that its children can add.
"""

from typing import Any

import numpy as np

from ..._decision import Rules
from ..._description import LabelRules
from .graph import Cells, Choice, Scores, Tensor, either, refuse

# Enough for rules that overlap to agree on probabilities to about three digits.
_N_ROUNDS = 8


def select(state: LabelRules, choice: Choice, thresholds: Any, own: Tensor) -> Tensor:
    """Return the labels under the rules, given the member's choice and final labels."""
    rules, ((values, cells), selected) = state.rules, choice
    parents = _parents_in_forest(state)
    if thresholds is None:
        thresholds = _row_thresholds(choice)
    sizes = (values - thresholds).op("Abs")
    sizes = sizes.where(sizes < np.inf, state.reach)
    sizes = sizes.at_least(1e-6 * state.reach).at_most(state.max_gain)
    cells = Cells(cells.mask | selected, cells.width)
    gains = sizes.where(selected, 0 - sizes).where(cells.mask, state.unscored)
    if rules.parents.nnz:
        best = _best_in_forest(gains, rules, parents)
    else:
        best = _best_without_links(Scores(gains, cells), state)
    return either(_breaks(own, state), best, own) if state.keeps_valid_rows else best


def _parents_in_forest(state: LabelRules) -> Any:
    """Return each label's parent or -1, and refuse the rules that need the solver."""
    rules, n_parents = state.rules, np.diff(state.rules.parents.indptr)
    parents = np.full(len(n_parents), -1)
    parents[rules.parents.nonzero()[0]] = rules.parents.indices
    problem = None
    if (n_parents > 1).any():
        problem = "a label with several parents needs"
    elif (np.diff(rules.groups.indptr) > 1).any():
        problem = "groups that overlap need"
    elif any(np.ptp(parents[members]) for members in _groups(rules)):
        problem = "a group whose labels have different parents needs"
    elif rules.parents.nnz and state.limits != (0, None):
        problem = "a hierarchy with row limits needs"
    if problem:
        refuse(
            f"{problem} a solver. Export its thresholder_ and apply the rules "
            "afterwards"
        )
    return parents


def _groups(rules: Rules) -> list[Any]:
    return [np.array(members) for members in rules.groups.T.tolil().rows]


def _mask(like: Tensor, marked: Any) -> Tensor:
    return like.graph.constant(marked, bool)


def _row_thresholds(choice: Choice) -> Tensor:
    (values, cells), selected = choice
    inside, outside = cells.only(selected), cells.only(~selected)
    lowest, highest = 0 - inside.max(0 - values), outside.max(values)
    low = highest.where(outside.n_entries() > 0, lowest - lowest.op("Abs"))
    high = lowest.where(inside.n_entries() > 0, highest + highest.op("Abs"))
    return (low + high) / 2


def _winners(worth: Tensor, allowed: Tensor, groups: list[Any], width: int) -> Tensor:
    """Leave only the best allowed member of each group allowed."""
    for members in groups:
        is_member = _mask(worth, np.isin(np.arange(width), members))
        best = worth.where(allowed & is_member, -np.inf).top(1)
        allowed = allowed & (~is_member | best.equals(np.arange(width)))
    return allowed


def _best_without_links(gains: Scores, state: LabelRules) -> Tensor:
    rules, (values, cells) = state.rules, gains
    is_stand_in = np.isin(np.arange(cells.width), rules.stand_ins(state.unscored))
    allowed = (cells.mask & _mask(values, ~rules.banned)) | _mask(values, is_stand_in)
    allowed = _winners(values, allowed, _groups(rules), cells.width)
    values = values.where(
        _mask(values, ~(rules.forced | (rules.groups @ rules.is_exact > 0))), np.inf
    )
    choice = Choice.of(Scores(values, Cells(allowed, cells.width)), values > 0)
    return choice.limited(*state.limits).selected


def _best_in_forest(gains: Tensor, rules: Rules, parents: Any) -> Tensor:
    width, depths = len(parents), np.diff(rules.ancestors.indptr)
    is_exact = rules.groups @ rules.is_exact > 0
    # Whichever member an exact group takes, it takes their ancestors.
    is_fixed = rules.forced | (is_exact @ rules.ancestors > 0)
    rivals = (rules.groups @ (is_fixed @ rules.groups) > 0) & ~is_fixed
    worth, taken = gains, _mask(gains, ~(rules.banned | rivals))
    for depth in range(depths.max(), -1, -1):
        here = np.flatnonzero(depths == depth)
        groups = [members for members in _groups(rules) if depths[members[0]] == depth]
        taken = _winners(worth, taken, groups, width)
        taken = taken & (
            (worth > 0) | _mask(gains, is_fixed | is_exact | (depths != depth))
        )
        if depth:
            added = worth.where(taken, 0).columns_at(here)
            worth = _add_at(worth, parents[here], added)
    for _ in range(depths.max()):
        taken = taken & taken.columns_at(
            np.where(parents < 0, np.arange(width), parents)
        )
    return taken


def _add_at(base: Tensor, places: Any, amounts: Tensor, how: str = "add") -> Tensor:
    indices = base.ints(places).op("Expand", amounts.op("Shape", dtype=np.int64))
    return base.op("ScatterElements", indices, amounts, axis=1, reduction=how)


def _group_sums(values: Tensor, rules: Rules) -> Tensor:
    """Return the sum of each label's group, or 0 if it has none."""
    labels, groups = rules.groups.nonzero()
    sums = _add_at(values * 0, groups, values.columns_at(labels))
    return _add_at(values * 0, labels, sums.columns_at(groups))


def _breaks(own: Tensor, state: LabelRules) -> Tensor:
    rules, (fewest, most) = state.rules, state.limits
    ones = own.astype(np.float32)
    faults = ones * rules.banned + (1 - ones) * rules.forced
    if rules.groups.nnz:
        sums = _group_sums(ones, rules)
        faults = (
            faults
            + (sums - 1).at_least(0)
            + (1 - sums).at_least(0) * (rules.groups @ rules.is_exact)
        )
    n_faults, counts = faults.reduce("Sum"), ones.reduce("Sum")
    if rules.parents.nnz:
        children, parents = rules.parents.nonzero()
        lacking = ones.columns_at(children) - ones.columns_at(parents)
        n_faults = n_faults + lacking.at_least(0).reduce("Sum")
    return (n_faults > 0) | (counts < fewest) | (counts > (most or np.inf))


def consistent(state: LabelRules, values: Tensor) -> Tensor:
    """Return probabilities that respect the rules, as `LabelRules.consistent` does."""
    rules, (children, parents) = state.rules, state.rules.parents.nonzero()
    is_exact, is_grouped = (
        rules.groups @ rules.is_exact > 0,
        np.diff(rules.groups.indptr) > 0,
    )
    if state.evidence is not None:
        values = _informed(values, rules, state.evidence)
    values = values + 1e-12 * is_exact
    for _ in range(_N_ROUNDS if len(children) else 1):
        values = values * ~rules.banned
        if len(children):
            values = _add_at(values, parents, values.columns_at(children), "max")
        if is_grouped.any():
            values = values / _group_sums(values, rules).at_least(
                np.where(is_exact, 1e-30, 1)
            )
        values = values.where(_mask(values, ~rules.forced), 1)
    for _ in range(np.diff(rules.ancestors.indptr).max()):
        values = _add_at(values, children, values.columns_at(parents), "min")
    return values


def _informed(values: Tensor, rules: Rules, evidence: dict[str, Any]) -> Tensor:
    clipped = values.at_least(1e-6).at_most(1 - 1e-6)
    odds, log_rest = clipped / (1 - clipped), (0 - clipped).log1p()
    is_exact, is_grouped = (
        rules.groups @ rules.is_exact > 0,
        np.diff(rules.groups.indptr) > 0,
    )
    exact, other, of_children, of_parents = evidence["weights"]
    log_odds = odds.log() + evidence["offsets"]
    if is_grouped.any():
        rivals = (_group_sums(odds, rules) - odds + ~is_exact).at_least(1e-6)
        log_odds = log_odds - rivals.log() * (
            np.where(is_exact, exact, other) * is_grouped
        )
    children, parents = rules.parents.nonzero()
    if len(children):
        log_odds = _add_at(
            log_odds, parents, -of_children * log_rest.columns_at(children)
        )
        log_odds = _add_at(
            log_odds, children, of_parents * clipped.log().columns_at(parents)
        )
    is_informed = _mask(values, is_grouped | rules.is_linked)
    return log_odds.expit().where(is_informed, values)
