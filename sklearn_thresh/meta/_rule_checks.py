"""From rules as users write them to matrices, refusing those that contradict."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.names import label_finder, name_some
from .._core.sparse import as_indicator, canonical_csr
from .._core.typing import Array
from .._decision import Rules, best_allowed
from ..metrics import Hierarchy, check_hierarchy


class _Rule(NamedTuple):
    """One group, or one label of `never` or `always`."""

    kind: str
    labels: list[int]


def check_rules(
    model: Any,
    labels: Array,
    limits: tuple[int, int | None],
    inner: Rules | None = None,
) -> Rules:
    """Read the rules in a `RuleThresholder`'s parameters, and add `inner` ones."""
    given = {} if model.hierarchy is None else model.hierarchy
    hierarchy, listed = check_hierarchy(given, labels), []
    if inner is not None:
        hierarchy = check_hierarchy(hierarchy.parents.maximum(inner.parents), labels)
        listed += [_Rule("never", [int(each)]) for each in np.flatnonzero(inner.banned)]
        listed += [
            _Rule("always", [int(each)]) for each in np.flatnonzero(inner.forced)
        ]
        for members, is_exact in zip(
            inner.groups.T.tolil().rows, inner.is_exact, strict=True
        ):
            listed.append(_Rule("exactly_one" if is_exact else "exclusive", members))
    for kind in "never", "always":
        find = label_finder(labels, kind)
        listed += [_Rule(kind, [find(each)]) for each in _listed(model, kind)]
    for kind in "exclusive", "exactly_one":
        find = label_finder(labels, kind)
        for group in _listed(model, kind):
            if not _is_collection(group) or len(group) == 0:
                raise ValueError(
                    f"{kind} must be a list of groups, as in [['day', 'night']]; one "
                    f"of its items is {group!r}."
                )
            listed.append(_Rule(kind, sorted(set(map(find, group)))))

    def describe(rule: _Rule) -> str:
        return f"{rule.kind} {name_some(labels[rule.labels])}"

    def is_feasible(rules: list[_Rule], limits: tuple[int, int | None]) -> bool:
        return _is_feasible(_as_matrices(rules, hierarchy), limits)

    if not is_feasible(listed, limits):
        # Drop each rule that the contradiction does not need.
        for rule in listed.copy():
            rest = [each for each in listed if each is not rule]
            listed = listed if is_feasible(rest, limits) else rest
        names = list(map(describe, listed))
        if is_feasible(listed, (0, None)):
            names.append(f"min_labels={limits[0]} with max_labels={limits[1]}")
        under = " under this hierarchy" if hierarchy.parents.nnz else ""
        raise ValueError(f"No label set keeps all of these{under}: {'; '.join(names)}.")

    rules = _as_matrices(listed, hierarchy)
    clashes = (_with_self(hierarchy.ancestors) @ rules.groups).tocoo()
    groups = [rule for rule in listed if rule.kind.startswith("ex")]
    for label, group in np.transpose(clashes.coords)[clashes.data > 1][:1]:
        raise ValueError(
            f"No row could have {labels.tolist()[label]!r}: with its ancestors, it is "
            f"more than one of {describe(groups[group])}. Change one of these rules."
        )
    return rules


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | dict)


def _listed(model: Any, kind: str) -> list[Any]:
    value = getattr(model, kind)
    if not (value is None or _is_collection(value)):
        raise ValueError(f"{kind} must be a list; got {value!r}.")
    return [] if value is None else list(value)


def _with_self(ancestors: sp.csr_array) -> sp.csr_array:
    return ancestors + sp.eye_array(ancestors.shape[0], dtype=np.int32, format="csr")


def _as_matrices(listed: list[_Rule], hierarchy: Hierarchy) -> Rules:
    lineage = _with_self(hierarchy.ancestors)
    n_labels = lineage.shape[0]
    never, always = (
        np.isin(np.arange(n_labels), [r.labels[0] for r in listed if r.kind == kind])
        for kind in ("never", "always")
    )
    groups = [rule for rule in listed if rule.kind.startswith("ex")]
    pairs = [(label, i) for i, rule in enumerate(groups) for label in rule.labels]
    cells = tuple(np.array(pairs, dtype=np.intp).reshape(-1, 2).T)
    members = sp.coo_array((np.ones(len(pairs)), cells), shape=(n_labels, len(groups)))
    members = as_indicator(canonical_csr(members))
    forced = always @ lineage > 0
    is_displaced = members @ (forced @ members) > forced * np.diff(members.indptr)
    return Rules(
        *hierarchy,
        members,
        np.array([rule.kind == "exactly_one" for rule in groups], dtype=bool),
        banned=lineage @ (never | is_displaced) > 0,
        forced=forced,
        scale=1e5,
        tie_break=1e-3,
    )


def _is_feasible(rules: Rules, limits: tuple[int, int | None]) -> bool:
    if (rules.forced & rules.banned).any():
        return False
    if not (~rules.banned @ rules.groups)[rules.is_exact].all():
        return False
    costs = np.full(len(rules.banned), -1.0)
    found = best_allowed(sp.csr_array(costs[None]), costs, rules, *limits)
    return found is not None and bool(found.selected.sum() >= limits[0])
