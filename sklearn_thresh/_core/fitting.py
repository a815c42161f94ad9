"""All-or-nothing fitting, and fits that run inside another."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sklearn.base import BaseEstimator

IS_INNER_FIT = ContextVar("is_inner_fit", default=False)


@contextmanager
def inner_fits() -> Iterator[None]:
    """Let the public `fit` record a missed target and go on, as a member's does."""
    token = IS_INNER_FIT.set(True)
    try:
        yield
    finally:
        IS_INNER_FIT.reset(token)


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
