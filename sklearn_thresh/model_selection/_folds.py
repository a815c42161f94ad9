"""The splits that estimators make of their training rows, and the loop over them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

import numpy as np
import scipy.sparse as sp
from sklearn.utils.parallel import Parallel, delayed

from .._core.params import check_number, make_rng
from .._core.typing import Array, Seed
from ._stratify import stratify

Fold: TypeAlias = tuple[Array, Array]
Result = TypeVar("Result")


def make_folds(
    cv: Any,
    y: sp.csr_array,
    groups: Array | None = None,
    random_state: Seed = None,
    kept: Array | None = None,
) -> list[Fold]:
    """Return the (train, test) row indices that a `cv` parameter stands for.

    An integer means shuffled iterative stratification. It gives fewer folds if there
    are too few rows or groups, and none if no split is possible. A splitter's or an
    iterable's test rows may overlap, and need not cover all rows. If `y` holds only
    the user's rows that the mask `kept` marks, an iterable still counts all of them.
    """
    n_rows = y.shape[0]
    if isinstance(cv, Integral):
        check_number("cv", cv, low=2, integer=True)
        n_folds = min(int(cv), count_groups(n_rows, groups))
        if n_folds < 2:
            return []
        sizes = np.bincount(np.arange(n_rows) % n_folds)
        parts = stratify(y, sizes, groups, make_rng(random_state))
        return [_set_apart(parts == part) for part in range(n_folds)]
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            "cv must be an integer >= 2, a splitter such as MultiLabelStratifiedKFold, "
            f"or a list of (train, test) row indices; got {cv!r}."
        )
    if hasattr(cv, "split"):
        target = y.toarray().ravel() if y.shape[1] == 1 else y
        cv = cv.split(np.empty((n_rows, 1)), target, groups)
        kept = None
    kept = np.ones(n_rows, dtype=bool) if kept is None else kept
    folds = [(_check_rows(a, kept), _check_rows(b, kept)) for a, b in cv]
    if not folds:
        raise ValueError("cv gave no folds. A generator works only once: pass a list.")
    return folds


def plain_folds(n_folds: int, groups: Array, seed: int) -> list[Array]:
    """Deal whole groups, the largest first, into folds of about equal size.

    Stratifying would deal each label's true rows evenly, so that their number in the
    other folds would give away how many a held-out fold has.
    """
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes))
    folds, loads = np.empty(len(sizes), dtype=np.intp), np.zeros(n_folds)
    n_large = min(int(np.sum(sizes > 1)), 1000)
    for group in order[:n_large]:
        folds[group] = fold = loads.argmin()
        loads[fold] += sizes[group]
    folds[order[n_large:]] = np.resize(
        loads.argsort(kind="stable"), len(sizes) - n_large
    )
    return [np.flatnonzero(folds[codes] == fold) for fold in np.unique(folds)]


def holdout_split(
    y: sp.csr_array,
    fraction: float,
    groups: Array | None = None,
    random_state: Seed = None,
) -> Fold:
    """Set a stratified share of the rows apart, and return (train, valid) indices.

    Each side gets at least one row; `valid` is empty only if no split is possible.
    """
    n_rows = y.shape[0]
    if count_groups(n_rows, groups) < 2:
        return _set_apart(np.zeros(n_rows, dtype=bool))
    n_valid = min(max(round(fraction * n_rows), 1), n_rows - 1)
    sizes = np.array([n_rows - n_valid, n_valid])
    return _set_apart(stratify(y, sizes, groups, make_rng(random_state)) == 1)


def map_folds(
    function: Callable[[Array, Array], Result],
    folds: Sequence[Fold],
    n_jobs: int | None = None,
) -> list[Result]:
    """Call `function(train, test)` for each fold, through joblib, keeping the order.

    `function` must carry its own seeds, and not draw from a generator that folds
    share. joblib's worker processes divide the cores' threads among themselves.
    """
    check_number("n_jobs", n_jobs, integer=True, also=[None])
    # joblib would scatter arguments over a Dask cluster, and lose them with a worker.
    calls = (delayed(partial(function, *fold))() for fold in folds)
    return Parallel(n_jobs=n_jobs)(calls)


def count_groups(n_rows: int, groups: Array | None) -> int:
    """Count the pieces that a split can hand out."""
    return n_rows if groups is None else len(np.unique(groups))


def _set_apart(is_test: Array) -> Fold:
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _check_rows(given: Any, kept: Array) -> Array:
    rows, n_rows = np.asarray(given), len(kept)
    if rows.dtype == bool and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    is_index = rows.ndim == 1 and rows.dtype.kind in "iu" and len(rows) > 0
    if not (is_index and rows.min() >= 0 and rows.max() < n_rows and kept[rows].any()):
        raise ValueError(
            f"Each side of a fold in cv must hold row indices from 0 to {n_rows - 1}, "
            f"not all of zero weight; got {rows!r}."
        )
    return (np.cumsum(kept) - 1)[rows[kept[rows]]]
