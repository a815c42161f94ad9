"""Models of one label given the features and some other labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from scipy.special import expit
from sklearn.utils.parallel import Parallel, delayed

from .._core.examples import Examples, row_blocks
from .._core.typing import Array, MatrixLike
from ._binary import class_proba, fit_copy, is_linear, join_columns, linear_form

# From row numbers, and a label set for each, to one label's probability in each.
Conditional: TypeAlias = Callable[[Array, MatrixLike], Array]

NO_LABELS = np.empty(0, dtype=np.intp)


@dataclass(frozen=True, eq=False)
class Link:
    """A label's model, which reads the labels `inputs` after the features.

    The label is absent unless all of `required` are present. Without a model, it is
    otherwise `constant`.
    """

    model: Any
    constant: float
    inputs: Array
    required: Array


def fit_links(
    estimator: Any,
    data: Examples,
    inputs: Sequence[Array],
    required: Sequence[Array] | None = None,
    n_jobs: int | None = None,
) -> list[Link]:
    """Fit a link for each label. All read true labels, so none waits for another."""
    data = data.weighted()
    needs = [NO_LABELS] * len(inputs) if required is None else required
    return Parallel(n_jobs=n_jobs)(
        delayed(_fit_link)(estimator, data, label, inputs[label], needs[label])
        for label in range(len(inputs))
    )


def _fit_link(
    estimator: Any, data: Examples, label: int, inputs: Array, required: Array
) -> Link:
    if data.unknown is not None:
        data = data.take(np.flatnonzero(data.unknown[:, [label]].toarray() == 0))
    if len(required):
        data = data.take(np.flatnonzero(_has_all(data.y, required)))
        inputs = inputs[~np.isin(inputs, required)]
    target = data.y[:, [label]].toarray().ravel()
    features = join_columns(data.X, data.y[:, inputs])
    model = fit_copy(estimator, features, target, data.params)
    return Link(model, float(target.any()), inputs, required)


def varying_labels(y: sp.csr_array, weight: Array | None) -> Array:
    """Mark the labels that are present in some weighted rows, and absent in others."""
    y = y if weight is None else y[np.flatnonzero(weight)]
    counts = np.bincount(y.indices, minlength=y.shape[1])
    return (counts > 0) & (counts < y.shape[0])


def bind(links: Sequence[Link], X: MatrixLike) -> list[Conditional]:
    """Return each label's conditional probability for the rows of `X`."""
    precise = X.astype(np.float64, copy=False)
    conditionals = []
    for link in links:
        if link.model is None:
            conditional = _constant(link)
        elif is_linear(link.model):
            conditional = _linear(link, precise, len(links))
        else:
            conditional = _general(link, X)
        conditionals.append(_gated(conditional, link.required))
    return conditionals


def unlinked_proba(links: Sequence[Link], X: MatrixLike) -> Array:
    """Return each label's probability where all the others are absent."""
    rows, empty = np.arange(X.shape[0]), sp.csr_array((X.shape[0], len(links)))
    return np.column_stack([given(rows, empty) for given in bind(links, X)])


def _constant(link: Link) -> Conditional:
    return lambda rows, sets: np.full(len(rows), link.constant)


def _linear(link: Link, X: MatrixLike, n_labels: int) -> Conditional:
    """The features' share of the margin is the same for all of a row's label sets."""
    weights, intercept = linear_form(link.model)
    margins = X @ weights[: X.shape[1]] + intercept
    label_weights = np.zeros(n_labels)
    label_weights[link.inputs] = weights[X.shape[1] :]
    return lambda rows, sets: expit(margins[rows] + sets @ label_weights)


def _general(link: Link, X: MatrixLike) -> Conditional:
    width = X.size // X.shape[0] + len(link.inputs) + 1

    def conditional(rows: Array, sets: MatrixLike) -> Array:
        proba = np.empty(len(rows))
        for block in row_blocks(len(rows), width):
            features = join_columns(X[rows[block]], sets[block][:, link.inputs])
            proba[block] = class_proba(link.model, features)[:, 1]
        return proba

    return conditional


def _gated(conditional: Conditional, required: Array) -> Conditional:
    if not len(required):
        return conditional
    return lambda rows, sets: conditional(rows, sets) * _has_all(sets, required)


def _has_all(sets: MatrixLike, labels: Array) -> Array:
    return sets[:, labels].sum(axis=1) == len(labels)
