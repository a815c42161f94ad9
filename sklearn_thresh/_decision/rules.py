"""The label set with the highest total gain among those that break no rule.

Most rows are settled in closed form: take the labels with a gain, the best of each
group that no other rule touches, and trim or fill to the row limits. That is the
optimum with the other rules left out, so it is the answer wherever it happens to keep
them. The remaining rows are integer programs.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.optimize import Bounds, LinearConstraint, milp

from .._core.decision import Decision
from .._core.ordering import grouped_order, row_ranks
from .._core.scorers import union
from .._core.sparse import (
    canonical_csr,
    keep_entries,
    make_csr,
    row_sums,
    segment_blocks,
    segment_ids,
    spread,
    values_at,
    with_data,
)
from .._core.typing import Array

# Rows share a call of the solver up to this size, beyond which it slows down.
_BATCH_CELLS = 4000


class Rules(NamedTuple):
    """Constraints on a row's label set.

    Attributes
    ----------
    parents, ancestors : csr_array of shape (n_labels, n_labels)
        In row l, the labels that l implies: directly, and in all.
    groups : csr_array of shape (n_labels, n_groups)
        Each label's groups, of which a row has at most one member.
    is_exact : ndarray of shape (n_groups,)
        Whether a row must have one.
    banned, forced : ndarray of shape (n_labels,)
        The labels that no row has, and that every row has, with all that follows.
    scale, tie_break : float
        The solver's tolerances are absolute, so each row's gains are scaled to the sum
        `scale`. Sets whose gains then differ by less than `tie_break` count as tied.
    """

    parents: sp.csr_array
    ancestors: sp.csr_array
    groups: sp.csr_array
    is_exact: Array
    banned: Array
    forced: Array
    scale: float
    tie_break: float

    @property
    def is_linked(self) -> Array:
        """Mask of the labels that have a parent or a child."""
        return (self.parents.sum(axis=0) + self.parents.sum(axis=1)) > 0

    def lone_groups(self) -> Array:
        """Return each label's group if no other rule touches that group, or else -1."""
        n_groups = np.diff(self.groups.indptr)
        is_tangled = (self.is_linked | (n_groups > 1)) @ self.groups > 0
        found = np.full(len(n_groups), -1)
        is_lone = ~is_tangled[self.groups.indices]
        found[segment_ids(self.groups.indptr)[is_lone]] = self.groups.indices[is_lone]
        return found

    def stand_ins(self, unscored: Array) -> Array:
        """Return the labels that a row may need although it has no score for them."""
        is_needed = (self.groups @ self.is_exact > 0) & ~self.banned
        # Of a lone group, only the cheapest can be.
        lone = np.where(is_needed, self.lone_groups(), -1)
        is_needed &= (lone < 0) | _is_best(lone, unscored)
        return np.flatnonzero(is_needed | self.forced)

    def links(self, cells: sp.csr_array) -> tuple[Array, Array]:
        """Return the places of each child and its parent among the cells."""
        keys = segment_ids(cells.indptr).astype(np.int64) * cells.shape[1]
        links = self.parents[cells.indices].tocoo()
        wanted = keys[links.row] + links.col
        return links.row, np.searchsorted(keys + cells.indices, wanted)

    def memberships(self, cells: sp.csr_array) -> tuple[Array, Array, Array]:
        """List the cells in groups: places, their row's group, and which are exact."""
        members = self.groups[cells.indices].tocoo()
        rows = segment_ids(cells.indptr).astype(np.int64)[members.row]
        keys = rows * len(self.is_exact) + members.col
        _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
        return members.row, numbers, self.is_exact[members.col[first]]

    def closed(self, cells: sp.csr_array, everywhere: Array) -> sp.csr_array:
        """Mark the cells, some labels in every row, and all their ancestors."""
        labels = np.tile(everywhere, cells.shape[0])
        indptr = np.arange(cells.shape[0] + 1) * len(everywhere)
        cells = union([cells, make_csr(labels, labels, indptr, cells.shape[1])])
        return union([cells, canonical_csr(cells @ self.ancestors)])

    def are_broken(self, selection: sp.csr_array) -> Array:
        """Tell which rows lack a parent, or have too many or too few of a group."""
        implied = union([selection, canonical_csr(selection @ self.parents)])
        counts = selection @ self.groups
        is_exact = self.is_exact[counts.indices]
        return (
            (np.diff(implied.indptr) > np.diff(selection.indptr))
            | (row_sums(counts.data > 1, counts.indptr) > 0)
            | (row_sums(is_exact, counts.indptr) < self.is_exact.sum())
        )


def best_allowed(
    gains: sp.csr_array,
    unscored: Array,
    rules: Rules,
    min_labels: int = 0,
    max_labels: int | None = None,
) -> Decision | None:
    """Return each row's best allowed set, or None if the rules allow none.

    `unscored` is each label's gain, below 0, where `gains` stores none. Such a label is
    selected only for a rule, and so a row with too few scores stays below `min_labels`.
    """
    cells = _candidates(gains, unscored, rules, min_labels)
    lone = rules.lone_groups()[cells.indices]
    keys = segment_ids(cells.indptr).astype(np.int64) * len(rules.is_exact) + lone
    cells = keep_entries(
        cells, (lone < 0) | _is_best(np.where(lone < 0, -1, keys), cells.data)
    )
    is_lone_exact = np.append(rules.is_exact, False)[rules.lone_groups()]
    is_fixed = (rules.forced | is_lone_exact)[cells.indices]
    priorities = with_data(cells, np.where(is_fixed, np.inf, cells.data))
    relaxed = Decision(priorities, priorities.data > 0).limited(min_labels, max_labels)
    selected = relaxed.selected.copy()

    is_broken = rules.are_broken(relaxed.indicator())
    is_broken |= row_sums(is_fixed & ~selected, cells.indptr) > 0
    places = np.flatnonzero(spread(is_broken, cells.indptr))
    hard = cells[np.flatnonzero(is_broken)]
    for rows, entries, _ in segment_blocks(hard.indptr, _BATCH_CELLS):
        found = _solve(hard[rows], rules, min_labels, max_labels)
        if found is None:
            return None
        selected[places[entries]] = found
    return Decision(cells, selected)


def _candidates(
    gains: sp.csr_array, unscored: Array, rules: Rules, min_labels: int
) -> sp.csr_array:
    """Return the gains of the only cells that a best set can hold."""
    may_serve = (rules.groups @ rules.is_exact > 0) | (min_labels > 0)
    is_wanted = (gains.data > 0) | may_serve[gains.indices]
    wanted = keep_entries(gains, is_wanted & ~rules.banned[gains.indices])
    cells = rules.closed(wanted, rules.stand_ins(unscored))
    return with_data(cells, values_at(gains, cells, unscored[cells.indices]))


def _is_best(keys: Array, values: Array) -> Array:
    """Mark the highest value of each key; ties go to the first."""
    order = grouped_order(np.unique(keys, return_inverse=True)[1], values)
    is_best = np.empty(len(keys), dtype=bool)
    is_best[order] = np.diff(keys[order], prepend=-2) != 0
    return is_best


def _solve(
    cells: sp.csr_array, rules: Rules, min_labels: int, max_labels: int | None
) -> Array | None:
    """Solve some rows at once with fractions allowed, which seldom gives any."""
    if cells.nnz == 0:
        return None
    program = _program(cells, rules, min_labels, max_labels)
    is_single = cells.shape[0] == 1
    result = milp(**program, integrality=is_single, options={"mip_rel_gap": 0})
    if result.x is None:
        return None
    values = result.x[: cells.nnz]
    selected = values > 0.5
    is_fraction = np.abs(values - selected) > 1e-6
    for row in np.flatnonzero(row_sums(is_fraction, cells.indptr)):
        found = _solve(cells[[row]], rules, min_labels, max_labels)
        if found is None:
            return None
        selected[cells.indptr[row] : cells.indptr[row + 1]] = found
    return selected


def _program(
    cells: sp.csr_array, rules: Rules, min_labels: int, max_labels: int | None
) -> dict:
    """State the rules on a variable for each cell, and each row's missing labels."""
    n_rows, labels = cells.shape[0], cells.indices
    rows, width = segment_ids(cells.indptr).astype(np.int64), cells.nnz + n_rows

    def sums(constraints: Array, variables: Array) -> sp.csr_array:
        entries = np.ones(len(variables)), (constraints, variables)
        return sp.csr_array(entries, shape=(constraints.max(initial=-1) + 1, width))

    children, parents = rules.links(cells)
    numbers = np.arange(len(children))
    implications = sums(numbers, children) - sums(numbers, parents)
    members, numbers, fewest = rules.memberships(cells)
    counts = sums(np.append(rows, np.arange(n_rows)), np.arange(width))
    sizes = row_sums(np.abs(cells.data), cells.indptr)
    gains = (
        cells.data * rules.scale / spread(np.where(sizes > 0, sizes, 1), cells.indptr)
    )
    # Among equals, take fewer labels, and the earlier ones, in whatever batch.
    places = row_ranks(with_data(cells, np.zeros(cells.nnz)))
    costs = rules.tie_break * (2 - 1 / np.sqrt(places + 1)) - gains
    lowest = np.append(rules.forced[labels], np.zeros(n_rows))
    return {
        "c": np.append(costs, np.full(n_rows, 2 * rules.scale)),
        "bounds": Bounds(lowest, np.repeat([1, min_labels], [cells.nnz, n_rows])),
        "constraints": [
            LinearConstraint(implications, ub=0),
            LinearConstraint(sums(numbers, members), fewest, 1),
            LinearConstraint(counts, min_labels, max_labels or np.inf),
        ],
    }
