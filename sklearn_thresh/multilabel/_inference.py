"""Walks down a chain's tree of label sets, one level at a time for all rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.examples import row_blocks
from .._core.sparse import canonical_csr
from .._core.typing import Array
from ._label_sets import Distribution, mark, no_labels, with_label
from ._links import Conditional

# Each pass of the exact search goes this many times lower in probability.
_DEEPENING = 8
_NODES_AT_ONCE = 2**16


class Chain(NamedTuple):
    """A fitted chain, bound to the features of some rows."""

    conditionals: list[Conditional]
    order: Array
    n_rows: int


@dataclass(frozen=True, eq=False)
class Paths:
    """Nodes of the tree, sorted by row: label sets that are decided up to a level."""

    rows: Array
    log_proba: Array
    sets: sp.csr_array

    @classmethod
    def start(cls, chain: Chain, rows: Array | None = None) -> "Paths":
        """Return each row's root."""
        rows = np.arange(chain.n_rows) if rows is None else rows
        return cls(rows, np.zeros(len(rows)), no_labels(len(rows), len(chain.order)))

    def branch(self, chain: Chain, label: int) -> tuple[Array, Array]:
        """Return the label's probability at each node, and the children's logarithms.

        Child ``2 * i`` of node `i` lacks the label, and child ``2 * i + 1`` has it.
        """
        proba = chain.conditionals[label](self.rows, self.sets)
        with np.errstate(divide="ignore"):
            steps = np.column_stack([np.log1p(-proba), np.log(proba)])
        return proba, (self.log_proba[:, None] + steps).ravel()

    def descend(self, label: int, children: Array, kept: Array) -> "Paths":
        """Move on to the children with the numbers `kept`."""
        parents = kept >> 1
        sets = with_label(self.sets[parents], label, (kept & 1).astype(bool))
        return Paths(self.rows[parents], children[kept], sets)

    def best(self) -> "Paths":
        """Keep each row's most probable node; ties go to the earlier one."""
        starts = np.flatnonzero(np.diff(self.rows, prepend=-1))
        peaks = np.maximum.reduceat(self.log_proba, starts)
        sizes = np.diff(starts, append=len(self.rows))
        tops = np.flatnonzero(self.log_proba == np.repeat(peaks, sizes))
        kept = tops[np.searchsorted(tops, starts)]
        sets = canonical_csr(self.sets[kept])
        return Paths(self.rows[kept], self.log_proba[kept], sets)


class Leaves(NamedTuple):
    """Where a walk ended, each leaf's share of its row, and the marginals it saw.

    A marginal is the mean of the label's conditional probabilities at its own level.
    That is less noisy than counting the leaves that hold the label, and never 0 only
    because none does.
    """

    paths: Paths
    share: Array
    marginals: Array

    def distribution(self) -> Distribution:
        """Return the leaves as a stand-in for the whole distribution."""
        return Distribution.of_rows(self.paths.rows, self.share, self.paths.sets)


def beam_search(chain: Chain, width: int) -> Leaves:
    """Keep the `width` most probable nodes of each row at each level."""
    paths, share = Paths.start(chain), np.ones((chain.n_rows, 1))
    marginals = np.empty((chain.n_rows, len(chain.order)))
    for label in chain.order:
        proba, children = paths.branch(chain, label)
        marginals[:, label] = _row_means(proba.reshape(share.shape), share)
        table = children.reshape(chain.n_rows, -1)
        ranked = np.argsort(-table, axis=1, kind="stable")[:, :width]
        top = np.take_along_axis(table, ranked, axis=1)
        # A child that is impossible for every row would only fill the beam.
        n_kept = np.isfinite(top).sum(axis=1).max()
        kept = ranked[:, :n_kept] + table.shape[1] * np.arange(chain.n_rows)[:, None]
        paths = paths.descend(label, children, kept.ravel())
        share = np.exp(top[:, :n_kept] - top[:, :1])
    return Leaves(paths, share.ravel(), marginals)


def _row_means(values: Array, weight: Array) -> Array:
    return (values * weight).sum(axis=1) / weight.sum(axis=1)


def all_leaves(chain: Chain) -> Leaves:
    """Visit every label set that has any probability."""
    return _divide(chain, 1.0, np.multiply)


def stratified_leaves(chain: Chain, n_draws: int, seed: int) -> Leaves:
    """Send `n_draws` draws down each tree, dividing them as evenly as chance allows.

    A node hands each child its expected number of draws, rounded at random. That has
    no bias and less noise than independent draws. All rows use the same random
    numbers, so that a row's result does not depend on the others.
    """
    rng = np.random.default_rng(seed)

    def split(counts: Array, proba: Array) -> Array:
        first_draw = (np.cumsum(counts) - counts).astype(np.intp) % n_draws
        rounded = np.floor(counts * proba + rng.random(n_draws)[first_draw])
        return np.minimum(rounded, counts)

    return _divide(chain, n_draws, split)


def independent_draws(chain: Chain, n_draws: int, rng: np.random.Generator) -> Array:
    """Return draws of shape (n_rows, n_draws, n_labels)."""
    paths, counts, _ = _divide(
        chain, n_draws, lambda counts, proba: rng.binomial(counts.astype(int), proba)
    )
    leaves = np.repeat(np.arange(len(counts)), counts.astype(int))
    shuffled = rng.permuted(leaves.reshape(chain.n_rows, n_draws), axis=1)
    return paths.sets.astype(bool).toarray()[shuffled]


def _divide(
    chain: Chain, total: float, split: Callable[[Array, Array], Array]
) -> Leaves:
    """Pour `total` down each tree; `split` gives the part that takes the label."""
    paths, share = Paths.start(chain), np.full(chain.n_rows, float(total))
    marginals = np.empty((chain.n_rows, len(chain.order)))
    for label in chain.order:
        proba, children = paths.branch(chain, label)
        marginals[:, label] = np.bincount(paths.rows, share * proba)
        marginals[:, label] /= np.bincount(paths.rows, share)
        present = split(share, proba)
        share = np.column_stack([share - present, present]).ravel()
        kept = np.flatnonzero(share)
        paths, share = paths.descend(label, children, kept), share[kept]
    return Leaves(paths, share, marginals)


def set_log_proba(chain: Chain, rows: Array, sets: sp.csr_array) -> Array:
    """Return the log-probability of each set, for the row that goes with it."""
    log_proba, columns = np.zeros(len(rows)), sets.tocsc()
    for label, conditional in enumerate(chain.conditionals):
        proba = conditional(rows, sets)
        present = columns.indices[columns.indptr[label] : columns.indptr[label + 1]]
        step = 1 - proba
        step[present] = proba[present]
        with np.errstate(divide="ignore"):
            log_proba += np.log(step)
    return log_proba


def best_first_search(chain: Chain, max_nodes: int) -> sp.csr_array:
    """Return each row's most probable label set.

    A node is at least as probable as any leaf below it. So nodes are opened from the
    most probable down, and a row is done when its best leaf beats all unopened nodes.
    To serve many rows with each call to a model, they are opened in bands of
    probability (iterative deepening), not one at a time.
    """
    greedy = beam_search(chain, 1).paths
    best, sets = greedy.log_proba.copy(), greedy.sets.astype(bool).toarray()

    def deepen(rows: Array, width: int) -> None:
        # At most `width` nodes of one level can have a probability of 1 / width.
        floor = -math.log(width)
        for block in row_blocks(len(rows), width, _NODES_AT_ONCE):
            batch = rows[block]
            found = _leaves_above(
                chain, np.sort(batch), np.maximum(best, floor), max_nodes
            ).best()
            best[found.rows], sets[found.rows] = found.log_proba, found.sets.toarray()
            deepen(batch[best[batch] < floor], width * _DEEPENING)

    # A leaf of one half or more cannot be beaten. The hardest rows go first, so that a
    # search that must fail does so early.
    hardest = np.argsort(best, kind="stable")
    deepen(hardest[best[hardest] < -math.log(2)], _DEEPENING)
    return mark(sets)


def _leaves_above(chain: Chain, rows: Array, floors: Array, max_nodes: int) -> Paths:
    paths, opened = Paths.start(chain, rows), np.zeros(chain.n_rows, dtype=np.int64)
    for label in chain.order:
        opened += np.bincount(paths.rows, minlength=chain.n_rows)
        if opened.max() > max_nodes:
            raise ValueError(
                f"The exact search for one row needs more than max_nodes={max_nodes:,} "
                "nodes, since none of its label sets stands out. Use inference='beam', "
                "or raise max_nodes."
            )
        children = paths.branch(chain, label)[1]
        kept = np.flatnonzero(children > np.repeat(floors[paths.rows], 2))
        paths = paths.descend(label, children, kept)
        if not len(kept):
            break
    return paths
