"""Label hierarchies, and the F1 score that gives credit for right ancestors."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp

from .._core.names import column_names, column_order, label_finder, name_some
from .._core.sparse import (
    as_indicator,
    canonical_csr,
    keep_entries,
    make_csr,
    stored_in,
)
from .._core.targets import check_indicator
from .._core.training import TrainingSet
from .._core.truth import Truth
from .._core.typing import Array, MatrixLike
from ._counts import check_predictions
from ._named import check_metric
from ._overlap import FBeta

AnyLabelled = TypeVar("AnyLabelled", Truth, TrainingSet)


class Hierarchy(NamedTuple):
    """Two indicators of shape (n_labels, n_labels), with a row for each descendant."""

    parents: sp.csr_array
    ancestors: sp.csr_array


def check_hierarchy(hierarchy: Any, labels: Array) -> Hierarchy:
    """Read a mapping from child to parents, or an adjacency matrix, over `labels`."""
    n_labels = len(labels)
    if isinstance(hierarchy, Mapping):
        parents = _read_mapping(hierarchy, labels)
    elif np.shape(hierarchy) == (n_labels, n_labels):
        parents = check_indicator(hierarchy, input_name="hierarchy")
        # A frame's rows are taken to be in the order of its columns.
        order = column_order(column_names(hierarchy), labels, input_name="hierarchy")
        if order is not None:
            parents = canonical_csr(parents[order][:, order])
    else:
        shape = np.shape(hierarchy)
        given = f"shape {shape}" if shape else repr(hierarchy)
        raise ValueError(
            "hierarchy must be a dict from each child label to its parent or a list of "
            f"parents, or a matrix of shape ({n_labels}, {n_labels}) with a 1 at "
            f"[child, parent]; got {given}."
        )
    _, parts = sp.csgraph.connected_components(parents, connection="strong")
    cyclic = (np.bincount(parts)[parts] > 1) | (parents.diagonal() > 0)
    if cyclic.any():
        raise ValueError(
            f"hierarchy has a cycle: {name_some(labels[cyclic])} are their own "
            "ancestors. Remove one of those links."
        )
    ancestors = parents
    while (farther := with_ancestors(ancestors, ancestors)).nnz > ancestors.nnz:
        ancestors = farther
    return Hierarchy(parents, ancestors)


def _read_mapping(hierarchy: Mapping[Any, Any], labels: Array) -> sp.csr_array:
    find = label_finder(labels, "hierarchy")
    links = [(find(child), find(parent)) for child, parent in _links(hierarchy)]
    children, parents = np.array(links, dtype=np.intp).reshape(-1, 2).T
    shape = len(labels), len(labels)
    matrix = sp.coo_array((np.ones(len(links)), (children, parents)), shape=shape)
    return as_indicator(canonical_csr(matrix))


def _links(hierarchy: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    return [
        (child, parent)
        for child, above in hierarchy.items()
        for parent in (above if isinstance(above, list | tuple | set) else [above])
        if parent is not None
    ]


def _other_nodes(hierarchy: Mapping[Any, Any], labels: Array) -> list[Any]:
    """Return the parents that are not columns. Any other such name is a mistake."""
    columns = {*labels.tolist(), *range(len(labels))}
    return list(dict.fromkeys(p for _, p in _links(hierarchy) if p not in columns))


def with_ancestors(y: sp.csr_array, ancestors: sp.csr_array) -> sp.csr_array:
    """Add to each row of an indicator the ancestors of its labels."""
    return as_indicator(canonical_csr(y + y @ ancestors))


def truth_with_ancestors(truth: AnyLabelled, ancestors: sp.csr_array) -> AnyLabelled:
    """Add the ancestors of the true labels; those of an unknown one may be true too."""
    y, unknown = with_ancestors(truth.y, ancestors), truth.unknown
    if unknown is not None:
        unknown = with_ancestors(unknown, ancestors)
        unknown = keep_entries(unknown, ~stored_in(unknown, y))
    return replace(truth, y=y, unknown=unknown)


def hierarchical_f1_score(
    y_true: MatrixLike,
    y_pred: MatrixLike,
    hierarchy: Any,
    *,
    average: str = "micro",
    sample_weight: MatrixLike = None,
) -> float:
    """Compute F1 after adding their ancestors to the true and the predicted labels.

    Parameters
    ----------
    y_true, y_pred : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Indicator matrices.
    hierarchy : dict or {array-like, sparse matrix} of shape (n_labels, n_labels)
        Each child label's parent or list of parents, by column name or index; or a
        matrix with a 1 at ``[child, parent]``. It may have no cycle. A dict may also
        name ancestors that are not columns, which then count as labels.
    average : {"micro", "macro", "weighted", "samples", "micro_macro"}, default="micro"
        As in :class:`FBeta`.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    Taking a label for its sibling still gets their parent right:

    >>> from sklearn_thresh.metrics import hierarchical_f1_score
    >>> hierarchical_f1_score([[0, 1, 0]], [[0, 0, 1]], {1: 0, 2: 0})
    0.5
    """
    truth, guess = check_predictions(y_true, y_pred, sample_weight)
    names = column_names(y_true)
    labels = np.arange(truth.n_labels) if names is None else names
    if isinstance(hierarchy, Mapping) and (others := _other_nodes(hierarchy, labels)):
        labels = np.fromiter([*labels.tolist(), *others], dtype=object)
        y, unknown, guess = (
            m if m is None else make_csr(m.data, m.indices, m.indptr, len(labels))
            for m in (truth.y, truth.unknown, guess)
        )
        truth = Truth(y, unknown, truth.weight)
    ancestors = check_hierarchy(hierarchy, labels).ancestors
    return check_metric(FBeta(average=average), len(labels))._score(
        truth_with_ancestors(truth, ancestors), with_ancestors(guess, ancestors)
    )
