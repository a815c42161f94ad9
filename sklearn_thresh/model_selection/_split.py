"""Splits that keep each label's share of the rows."""

import math
from collections.abc import Iterator
from numbers import Integral
from typing import ClassVar

import scipy.sparse as sp
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import _safe_indexing, check_consistent_length, indexable

from .._core.names import check_row_ids
from .._core.params import check_number, check_option
from .._core.tags import check_label_sets
from .._core.targets import check_groups
from .._core.typing import Array, MatrixLike, Seed
from ._folds import Fold, count_groups, holdout_split, make_folds


class MultiLabelStratifiedKFold(BaseCrossValidator):
    """K folds, each with about the same share of every label.

    This is iterative stratification [1]_: rows with rare labels are dealt first, each
    to the fold that most lacks its labels. All of a row's labels count, the rare ones
    most. Without groups, the folds' sizes differ by at most one row.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds, at least 2.
    shuffle : bool, default=True
        If False, the same `y` always gives the same folds.
    random_state : int, RandomState or None, default=None
        Seed of the shuffle.

    References
    ----------
    .. [1] K. Sechidis, G. Tsoumakas and I. Vlahavas, "On the Stratification of
       Multi-label Data", 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_thresh.model_selection import MultiLabelStratifiedKFold
    >>> y = np.array([[1, 1], [1, 1], [1, 0], [1, 0], [0, 0], [0, 0]])
    >>> for train, test in MultiLabelStratifiedKFold(2).split(y, y):
    ...     print(y[test].sum(axis=0))
    [2 1]
    [2 1]
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self, n_splits: int = 5, *, shuffle: bool = True, random_state: Seed = None
    ) -> None:
        check_number("n_splits", n_splits, low=2, integer=True)
        check_option("shuffle", shuffle, (True, False))
        if not shuffle and random_state is not None:
            raise ValueError(
                f"random_state={random_state!r} has no effect with shuffle=False. "
                "Leave it None, or set shuffle=True."
            )
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state

    def split(
        self, X: MatrixLike, y: MatrixLike = None, groups: MatrixLike = None
    ) -> Iterator[Fold]:
        """Divide the rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of length n_samples
            Only its length matters.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The labels, as 0 and 1, or as a list of tags for each row.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group go to the same fold.

        Returns
        -------
        iterator of (ndarray, ndarray)
            Each fold's training and test row indices.
        """
        labels, codes = _check_split([X], y, groups, self.n_splits)
        seed = self.random_state if self.shuffle else 0
        return iter(make_folds(self.n_splits, labels, codes, seed))

    def get_n_splits(
        self, X: MatrixLike = None, y: MatrixLike = None, groups: MatrixLike = None
    ) -> int:
        """Return the number of folds.

        Parameters
        ----------
        X, y, groups : object
            Ignored.

        Returns
        -------
        int
            `n_splits`.
        """
        return self.n_splits


def multilabel_train_test_split(
    *arrays: MatrixLike,
    test_size: float = 0.25,
    stratify: MatrixLike = None,
    groups: MatrixLike = None,
    random_state: Seed = None,
) -> list[MatrixLike]:
    """Split rows in two, keeping each label's share on both sides.

    Parameters
    ----------
    *arrays : arrays, sparse matrices, frames or lists of length n_samples
        What to split, usually `X` and `y`. Rows keep their order.
    test_size : float or int, default=0.25
        Share or number of test rows; only approximate with `groups`.
    stratify : {array-like, sparse matrix} of shape (n_samples, n_labels), default=None
        The labels, as 0 and 1, or as a list of tags for each row. By default the
        second of `arrays`.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group go to the same side.
    random_state : int, RandomState or None, default=None
        Seed.

    Returns
    -------
    list of length 2 * len(arrays)
        The training and then the test rows of each array.

    Examples
    --------
    >>> from sklearn_thresh.model_selection import multilabel_train_test_split
    >>> texts = ["rye", "stout", "lager", "bagel"]
    >>> tags = [["bread"], ["beer"], ["beer"], ["bread"]]
    >>> _, _, _, test_tags = multilabel_train_test_split(texts, tags, test_size=0.5)
    >>> sorted(test_tags)
    [['beer'], ['bread']]
    """
    if len(arrays) < (2 if stratify is None else 1):
        raise ValueError(
            f"Got {len(arrays)} arrays. Pass X and y, or any arrays and stratify=y."
        )
    y = arrays[1] if stratify is None else stratify
    labels, codes = _check_split(list(arrays), y, groups, 2)
    n_rows = labels.shape[0]
    if isinstance(test_size, Integral):
        check_number("test_size", test_size, low=1, high=n_rows - 1, integer=True)
        n_test = test_size
    else:
        check_number("test_size", test_size, low=0, high=1, closed="neither")
        n_test = math.ceil(test_size * n_rows)
    sides = holdout_split(labels, n_test / n_rows, codes, random_state)
    return [_safe_indexing(each, rows) for each in indexable(*arrays) for rows in sides]


def _check_split(
    arrays: list[MatrixLike], y: MatrixLike, groups: MatrixLike, n_parts: int
) -> tuple[sp.csr_array, Array | None]:
    named = {f"array {place}": each for place, each in enumerate(arrays)}
    check_row_ids(**named, y=y, groups=groups)
    labels = check_label_sets(y)
    check_consistent_length(*arrays, labels)
    codes = check_groups(groups, labels.shape[0])
    available = count_groups(labels.shape[0], codes)
    if available < n_parts:
        unit = "n_samples" if groups is None else "n_groups"
        raise ValueError(
            f"Cannot make {n_parts} parts from {unit}={available}. Each part needs at "
            "least one."
        )
    return labels, codes
