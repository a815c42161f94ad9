"""The order of a chain's labels, and which earlier labels each one reads."""

import heapq

import numpy as np
import scipy.sparse as sp

from .._core.examples import Examples
from .._core.typing import Array
from ._links import NO_LABELS

FOUND_ORDERS = "random", "marginal", "conditional", "score"


def dependence_order(strength: Array) -> Array:
    """Start at the best-connected label, and go on by the strongest tie to any so far.

    This is Prim's algorithm: if each label reads the one earlier label that it is tied
    to most, they form a maximum spanning tree.
    """
    order = [int(strength.sum(axis=1).argmax())]
    tie = np.zeros(len(strength))
    while len(order) < len(strength):
        tie = np.maximum(tie, strength[order[-1]])
        tie[order] = -1
        order.append(int(tie.argmax()))
    return np.array(order)


def easiest_first(y: sp.csr_array, proba: Array, weight: Array | None) -> Array:
    """Order labels by the share of their variance that the features leave."""
    truth = y.toarray()
    rate = np.average(truth, axis=0, weights=weight)
    error = np.average((truth - proba) ** 2, axis=0, weights=weight)
    return np.argsort(error / np.maximum(rate * (1 - rate), 1e-12), kind="stable")


def parents_first(order: Array, parents: sp.csr_array) -> Array:
    """Follow `order`, except that a label waits for its parents in a hierarchy."""
    rank, waiting = np.argsort(order), np.diff(parents.indptr)
    children = parents.tocsc()
    ready, result = sorted(rank[waiting == 0]), []
    while ready:
        result.append(order[heapq.heappop(ready)])
        for child in _entries(children, result[-1]):
            waiting[child] -= 1
            if not waiting[child]:
                heapq.heappush(ready, rank[child])
    return np.array(result)


def choose_inputs(
    order: Array,
    varies: Array,
    parents: sp.csr_array,
    n_others: int | None,
    strength: Array | None,
) -> list[Array]:
    """Give each label its `parents` and the `n_others` strongest other earlier labels.

    None means all of them. A constant label tells nothing, so none reads it.
    """
    inputs = [NO_LABELS] * len(order)
    for position, label in enumerate(order):
        earlier = order[:position][varies[order[:position]]]
        if n_others is not None:
            kept = np.isin(earlier, _entries(parents, label))
            if strength is not None:
                others = np.flatnonzero(~kept)
                ranked = np.argsort(-strength[label, earlier[others]], kind="stable")
                kept[others[ranked[:n_others]]] = True
            earlier = earlier[kept]
        inputs[label] = earlier
    return inputs


def required_parents(parents: sp.csr_array, data: Examples) -> list[Array]:
    """Return for each label the parents that no training row has it without."""
    columns = data.weighted().y.tocsc()

    def implied_by(label: int) -> Array:
        rows, above = _entries(columns, label), _entries(parents, label)
        holds = [np.isin(rows, _entries(columns, parent)).all() for parent in above]
        return above[np.array(holds, dtype=bool)]

    return [implied_by(label) for label in range(parents.shape[0])]


def _entries(matrix: sp.csr_array | sp.csc_array, index: int) -> Array:
    """Return the stored positions of a CSR's row, or of a CSC's column."""
    return matrix.indices[matrix.indptr[index] : matrix.indptr[index + 1]]
