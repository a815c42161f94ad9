"""Gibbs sampling of label sets, for many rows and chains at once."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .._core.typing import Array
from ._links import Conditional


def gibbs_sweeps(
    conditionals: Sequence[Conditional],
    start: Array,
    known: Array,
    n_chains: int,
    uniform: Callable[[], Array],
) -> Iterator[tuple[Array, Array]]:
    """Redraw each unknown label in turn given all the others, without end.

    `start` holds each row's probabilities for the first draw, and `known` is NaN where
    a label is not. `uniform()` gives numbers that broadcast to (n_rows, n_chains).
    After each sweep, yields the sets, of shape (n_rows, n_chains, n_labels), and the
    mean of the probabilities that they were drawn with, of shape (n_rows, n_labels).
    Both change in the next sweep.
    """
    (n_rows, n_labels), is_known = known.shape, ~np.isnan(known)
    rows = np.repeat(np.arange(n_rows), n_chains)
    states = np.empty((n_labels, n_rows, n_chains))
    sets, means = states.reshape(n_labels, -1).T, np.where(is_known, known, start)
    for label in range(n_labels):
        states[label] = uniform() < means[:, [label]]
    while True:
        for label, conditional in enumerate(conditionals):
            # Drawn even if unused, so that one row's known labels affect no other row.
            numbers, fixed = uniform(), is_known[:, label]
            if fixed.all():
                continue
            proba = conditional(rows, sets).reshape(n_rows, n_chains)
            proba[fixed] = known[fixed, label, None]
            states[label], means[:, label] = numbers < proba, proba.mean(axis=1)
        yield states.transpose(1, 2, 0), means
