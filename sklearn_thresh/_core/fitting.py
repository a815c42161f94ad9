"""All-or-nothing fitting."""

from collections.abc import Iterator
from contextlib import contextmanager

from sklearn.base import BaseEstimator


@contextmanager
def atomic_fit(estimator: BaseEstimator, *, reset: bool = True) -> Iterator[None]:
    """Put the estimator back as it was if the block fails or is interrupted.

    The block must rebind attributes, never change them in place. With `reset`, it
    starts without the fitted attributes of an earlier fit.
    """
    state = vars(estimator)
    before = dict(state)
    if reset:
        for name in before:
            if name.endswith("_") and not name.startswith("_"):
                del state[name]
    try:
        yield
    except BaseException:
        state.clear()
        state.update(before)
        raise
