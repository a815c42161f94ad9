"""Kernel ridge scores against their formula, against refits, and on noise."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

from sklearn_thresh import SCut
from sklearn_thresh.scorers import KernelRidgeScorer, _kernel_ridge, _ridge

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 30, 4))
Y = (X[:, :3] + RNG.normal(0, 0.5, (30, 3)) > 0.3).astype(float)
WEIGHT = RNG.integers(4, size=30).astype(float)
HOLES = np.where(RNG.random((30, 2))[:, [0, 1, 1]] < 0.3, np.nan, Y)
GROUPS = np.repeat(np.arange(7), [1, 1, 2, 2, 3, 9, 12])[RNG.permutation(30)]
FIXED = KernelRidgeScorer(alpha=0.2, gamma=0.3)


def regression(rows, y, weight, new, alpha=0.2, gamma=0.3):
    """A large constant in the kernel is an intercept without a penalty."""
    model = KernelRidge(alpha, kernel="precomputed")
    model.fit(rbf_kernel(X[rows], gamma=gamma) + 1e7, y[rows], weight[rows])
    return model.predict(rbf_kernel(new, X[rows], gamma=gamma) + 1e7)


def by_formula(rows, y, weight, new):
    columns = []
    for label in y.T:
        known = rows & ~np.isnan(label) & (weight > 0)
        total = weight[known].sum()
        dropped = np.average(label[known], weights=weight[known]) * 40 / (total + 40)
        columns.append(regression(known, label, weight, new) - dropped)
    return np.transpose(columns)


@pytest.mark.parametrize("y", [Y, HOLES], ids=["complete", "holes"])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_it_is_kernel_ridge_regression_on_the_known_cells(y, form):
    found = FIXED.fit(form(X), y, WEIGHT).transform(sp.csr_array(NEW))
    assert_allclose(found, by_formula(np.ones(30, bool), y, WEIGHT, NEW), atol=1e-5)


@pytest.mark.parametrize(
    ("y", "groups", "in_blocks"), [(Y, None, False), (HOLES, GROUPS, True)]
)
def test_held_out_scores_are_those_of_refits(y, groups, in_blocks, monkeypatch):
    if in_blocks:
        monkeypatch.setattr(_ridge, "_LARGE_GROUP", 5)
        monkeypatch.setattr(_ridge, "_BLOCK_CELLS", 150)
        monkeypatch.setattr(_kernel_ridge, "_KEPT_CELLS", 0)
    found = FIXED.fit_transform(X, y, WEIGHT, groups)
    groups = np.arange(30) if groups is None else groups
    for group in np.unique(groups):
        expected = by_formula(groups != group, y, WEIGHT, X[groups == group])
        assert_allclose(found[groups == group], expected, atol=1e-5)


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_the_penalty_has_the_least_held_out_error(groups):
    rows = np.arange(12) if groups is None else np.arange(30)
    scorer = KernelRidgeScorer().fit(X[rows], Y[rows], groups=groups)
    mean_square = euclidean_distances(X[rows], squared=True).mean()
    assert scorer.gamma_ == pytest.approx(1 / mean_square)
    codes, ones = rows if groups is None else groups, np.ones(30)

    def error(alpha):
        total = 0
        for test in codes == np.unique(codes)[:, None]:
            found = regression(
                rows[~test], Y, ones, X[rows[test]], alpha, scorer.gamma_
            )
            total += ((found - Y[rows[test]]) ** 2).sum()
        return total

    step = 10 ** (1 / 3)
    assert error(scorer.alpha_) < min(
        error(scorer.alpha_ * s) for s in (step, 1 / step)
    )


def test_no_row_sees_its_own_label():
    # With more features than rows, centring or an intercept gives an AUC of 0 or 1.
    noise, y = RNG.normal(size=(50, 200)) + 3, RNG.random((50, 60)) < 0.3
    scores = KernelRidgeScorer().fit_transform(noise, y)
    assert roc_auc_score(y, scores) == pytest.approx(0.5, abs=0.08)
    assert roc_auc_score(y.ravel(), scores.ravel()) == pytest.approx(0.5, abs=0.08)
    scorer, flipped = KernelRidgeScorer(alpha=1), y ^ (np.arange(50) == 7)[:, None]
    before, after = (scorer.fit_transform(noise, each)[7] for each in (y, flipped))
    assert_allclose(before, after, atol=1e-6)


def test_the_units_of_features_and_weights_do_not_matter():
    scorer = KernelRidgeScorer()
    expected = scorer.fit_transform(X, Y, WEIGHT)
    found = scorer.fit_transform(1e-3 * X + 1e4, Y, WEIGHT / 1000)
    assert_allclose(found, expected, atol=1e-4)


def test_labels_and_rows_that_tell_nothing():
    alone = np.where(GROUPS == 6, Y[:, 0], np.nan)
    y = np.column_stack([np.full(30, np.nan), np.zeros(30), np.arange(30) == 4, alone])
    scores = KernelRidgeScorer().fit_transform(X, y, groups=GROUPS)
    unseen = np.float32(1e-6)
    assert_array_equal(scores[:, :2], unseen)
    assert_array_equal(scores[GROUPS[4] == GROUPS, 2], unseen)
    assert_array_equal(scores[:, 3] == unseen, GROUPS == 6)
    assert_array_equal(KernelRidgeScorer().fit_transform(X[:1], [[1, 0]]), unseen)
    assert np.ptp(KernelRidgeScorer().fit(0 * X, Y).transform(0 * X), axis=0).max() == 0


def test_many_rows_all_count_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(_ridge, "_BLOCK_CELLS", 2**15)
    monkeypatch.setattr(_kernel_ridge, "_KEPT_CELLS", 0)
    features = RNG.normal(size=(12_000, 2))
    y = features[:, :1] * features[:, 1:] + RNG.normal(0, 0.3, (12_000, 1)) > 0
    scorer = KernelRidgeScorer(alpha=1, n_components=100)
    tracemalloc.start()
    scores = scorer.fit_transform(features, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000 * 100 * 8 / 2
    assert scorer.components_.shape == (100, 2)
    best = roc_auc_score(y, features[:, 0] * features[:, 1])
    assert roc_auc_score(y, scores) > best - 0.015


@pytest.mark.parametrize(
    ("params", "groups", "message"),
    [
        ({"alpha": 0}, None, "alpha must be"),
        ({"gamma": "scale"}, None, "gamma must be"),
        ({"n_components": 0}, None, "n_components must be"),
        ({}, np.ones(30), "one group"),
    ],
)
def test_bad_input_leaves_it_unfitted(params, groups, message):
    scorer = clone(FIXED).set_params(**params)
    with pytest.raises(ValueError, match=message):
        scorer.fit_transform(X, Y, groups=groups)
    assert not hasattr(scorer, "classes_")


def test_what_would_not_fit_is_refused():
    with pytest.raises(ValueError, match="Lower n_components"):
        KernelRidgeScorer(n_components=10**5).fit(
            np.ones((10**5, 1)), np.ones((10**5, 1))
        )


def test_a_thresholder_takes_scores_of_mostly_unseen_labels():
    y = np.pad(Y, [(0, 0), (0, 9)])
    scores = KernelRidgeScorer().fit_transform(X, y)
    assert SCut(metric="f1_micro").fit(scores, y).score(scores, y) > 0.6
