import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import KFold, cross_validate

from sklearn_thresh.model_selection import (
    MultiLabelStratifiedKFold,
    multilabel_train_test_split,
)


def long_tailed(n_rows, n_labels=30, seed=0):
    rates = 0.5 / np.arange(1, n_labels + 1)
    return (np.random.default_rng(seed).random((n_rows, n_labels)) < rates).astype(int)


def held_out(y, n_splits=5, groups=None, seed=0):
    cv = MultiLabelStratifiedKFold(n_splits, random_state=seed)
    return [test for _, test in cv.split(y, y, groups)]


def imbalance(y, tests):
    counts = np.array([y[test].sum(axis=0) for test in tests])
    return np.abs(counts - counts.mean(axis=0)).mean()


@pytest.mark.parametrize(
    ("n_rows", "n_splits"), [(2, 2), (7, 7), (53, 4), (300, 150), (3001, 10)]
)
def test_folds_partition_the_rows_evenly(n_rows, n_splits):
    y = long_tailed(n_rows)
    folds = list(MultiLabelStratifiedKFold(n_splits).split(y, y))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(n_rows))
    assert np.ptp([len(test) for _, test in folds]) <= 1
    for train, test in folds:
        assert_array_equal(train, np.setdiff1d(np.arange(n_rows), test))


@pytest.mark.parametrize("seed", range(3))
def test_disjoint_labels_are_spread_perfectly(seed):
    y = np.eye(5, dtype=int)[np.repeat(range(5), [4, 8, 20, 400, 1000])]
    for test in held_out(y, 4, seed=seed):
        assert_array_equal(y[test].sum(axis=0), [1, 2, 5, 100, 250])


@pytest.mark.parametrize("group_size", [1, 4])
def test_far_better_balanced_than_random_folds(group_size):
    y = long_tailed(2000)
    groups = np.arange(2000) // group_size
    random = [test for _, test in KFold(5).split(y)]
    assert imbalance(y, held_out(y, groups=groups)) < imbalance(y, random) / 3


@pytest.mark.parametrize("seed", range(20))
def test_groups_stay_whole_and_no_fold_is_empty(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(list("abcdef"), rng.choice([1, 2, 40], 6))
    tests = held_out(long_tailed(len(groups), seed=seed), 5, groups, seed)
    members = [set(groups[test]) for test in tests]
    assert all(members)
    assert sum(map(len, members)) == 6


def test_every_form_of_y_gives_the_same_folds():
    y = long_tailed(60, 5)
    tags = [[f"tag{j}" for j in np.flatnonzero(row)] for row in y]
    for form in (sp.coo_array(y), pd.DataFrame(y), y.astype(bool), y.tolist(), tags):
        assert_array_equal(held_out(form), held_out(y))


def test_seeding():
    y = long_tailed(60)
    assert_array_equal(held_out(y, seed=1), held_out(y, seed=1))
    assert not np.array_equal(held_out(y, seed=1), held_out(y, seed=2))
    fixed = MultiLabelStratifiedKFold(shuffle=False)
    assert_array_equal(next(fixed.split(y, y))[1], next(fixed.split(y, y))[1])


def test_no_positives_at_all():
    assert [len(test) for test in held_out(np.zeros((10, 3)))] == [2] * 5


@pytest.mark.parametrize("routing", [False, True])
def test_groups_arrive_through_cross_validate(routing):
    y, groups = long_tailed(40), np.arange(40) // 4
    given = {"params": {"groups": groups}} if routing else {"groups": groups}
    cv = MultiLabelStratifiedKFold(2)
    with config_context(enable_metadata_routing=routing):
        result = cross_validate(
            DummyRegressor(), y, y, cv=cv, return_indices=True, **given
        )
    first, second = result["indices"]["test"]
    assert not set(groups[first]) & set(groups[second])


@pytest.mark.parametrize(("test_size", "n_test"), [(0.25, 101), (0.001, 1), (40, 40)])
def test_train_test_split_sizes_and_alignment(test_size, n_test):
    y, ids = long_tailed(401), np.arange(401)
    train, test, y_train, y_test = multilabel_train_test_split(
        ids, y, test_size=test_size, random_state=0
    )
    assert len(test) == n_test
    assert sorted([*train, *test]) == list(ids)
    assert_array_equal(y_train, y[train])
    assert np.abs(y_test.sum(axis=0) - y.mean(axis=0) * n_test).max() < 2


def test_train_test_split_keeps_types_and_groups():
    y, groups = long_tailed(40), np.arange(40) // 5
    arrays = pd.DataFrame(y), pl.DataFrame(y), sp.csr_array(y), list(groups)
    parts = multilabel_train_test_split(*arrays, stratify=y, groups=groups)
    assert list(map(type, parts[::2])) == list(map(type, arrays))
    assert not set(parts[-1]) & set(parts[-2])


Y = long_tailed(4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MultiLabelStratifiedKFold(1), "n_splits must be"),
        (lambda: MultiLabelStratifiedKFold(shuffle=False, random_state=0), "no effect"),
        (lambda: held_out(Y, 5), "n_samples=4"),
        (lambda: held_out(Y, 3, [0, 0, 1, 1]), "n_groups=2"),
        (lambda: held_out(Y * 0.5, 2), "binary indicator"),
        (lambda: held_out([["a"], None], 2), "Row 1 of y is None"),
        (lambda: held_out([["a"], [1, 2]], 2), "all strings or all integers"),
        (lambda: multilabel_train_test_split(Y), "stratify=y"),
        (lambda: multilabel_train_test_split(Y[:3], Y), "inconsistent numbers"),
        (lambda: multilabel_train_test_split(Y, Y, test_size=1.0), "test_size"),
        (lambda: multilabel_train_test_split(Y, Y, test_size=4), "test_size"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
