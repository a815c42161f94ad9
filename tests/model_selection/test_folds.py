import os

import numpy as np
import pytest
import scipy.sparse as sp
from joblib import cpu_count
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold, StratifiedKFold

from sklearn_thresh.model_selection._folds import holdout_split, make_folds, map_folds

Y = sp.csr_array(np.tile(np.eye(2, dtype=np.int32), (3, 1)))


def test_integer_cv_shrinks_to_the_rows_or_groups():
    assert len(make_folds(10, Y)) == 6
    assert len(make_folds(10, Y, np.array([7, 7, 7, 2, 2, 9]))) == 3
    assert make_folds(10, Y[[0]]) == []
    assert make_folds(10, Y, np.zeros(6, dtype=int)) == []


def test_splitters_and_iterables():
    groups = np.array([0, 0, 1, 1, 2, 2])
    for _, test in make_folds(GroupKFold(3), Y, groups):
        assert len(set(groups[test])) == 1
    assert len(make_folds(StratifiedKFold(3), Y[:, [0]])) == 3
    [(train, test)] = make_folds([(groups > 0, [0, 1])], Y)
    assert (train.tolist(), test.tolist()) == ([2, 3, 4, 5], [0, 1])


def test_listed_indices_count_the_rows_that_were_dropped():
    kept = np.array([1, 0, 1, 1, 0, 1, 1, 1], dtype=bool)
    [(train, test)] = make_folds([([0, 1, 2, 7], [3, 4, 5])], Y, kept=kept)
    assert (train.tolist(), test.tolist()) == ([0, 1, 5], [2, 3])


@pytest.mark.parametrize(
    "cv", [1, True, 0.5, None, "prefit", [], [([0], [6])], [([0], [])], [([-1], [0])]]
)
def test_bad_cv(cv):
    with pytest.raises(ValueError, match="cv"):
        make_folds(cv, Y)


@pytest.mark.parametrize(("fraction", "n_valid"), [(0.01, 1), (1 / 3, 2), (0.99, 5)])
def test_holdout_leaves_a_row_on_each_side(fraction, n_valid):
    train, valid = holdout_split(Y, fraction)
    assert (len(train), len(valid)) == (6 - n_valid, n_valid)


def test_holdout_is_empty_where_no_split_is_possible():
    train, valid = holdout_split(Y, 0.5, np.zeros(6, dtype=int))
    assert (len(train), len(valid)) == (6, 0)


def test_workers_keep_the_order_and_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    folds = make_folds(3, Y)
    results = map_folds(lambda _, test: (test, os.environ["OMP_NUM_THREADS"]), folds, 2)
    for (test, threads), fold in zip(results, folds, strict=True):
        assert_array_equal(test, fold[1])
        assert int(threads) == max(cpu_count() // 2, 1)


def test_interrupt_propagates():
    def interrupted(train, test):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        map_folds(interrupted, make_folds(2, Y))
