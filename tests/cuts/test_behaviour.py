"""What the classic cuts promise about zeros, ties, scaling and output."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn import config_context, get_config
from sklearn.base import clone

from sklearn_thresh import CSCut, DSCut, PCut, RCut, SCut

FITTED = [SCut(), CSCut(), CSCut(shrinkage=0), RCut(), DSCut(), PCut("auto")]
TAKE_ALL = [SCut(-9), CSCut(-9), RCut(9), DSCut(thresholds=-9), PCut(9)]


def labels(cut, scores, train=None):
    """Predict with fixed parameters; the training rows settle only what zeros mean."""
    train = scores if train is None else train
    return clone(cut).fit(train, np.ones(np.shape(train))).predict(scores).tolist()


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    y = rng.random((200, 6)) < [0.5, 0.3, 0.2, 0.1, 0.05, 0.05]
    return (y + rng.normal(np.linspace(0, 0.5, 6), 0.4, y.shape)).clip(min=0), y


@pytest.mark.parametrize("cut", TAKE_ALL, ids=repr)
def test_zero_is_unscored_unless_scores_are_signed(cut):
    stored_zero = sp.csr_array(([0.5, 0.0], [0, 1], [0, 2]), shape=(1, 3))
    signed = [[-1.0, 0.0, 1.0]]
    assert labels(cut, [[0.5, 0, 0]]) == labels(cut, stored_zero) == [[1, 0, 0]]
    assert labels(cut, [[0.5, 0, 0]], signed) == [[1, 1, 1]]
    assert labels(cut, stored_zero, signed) == [[1, 1, 0]]
    assert labels(cut, signed, stored_zero) == [[0, 0, 1]]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    "cut", [SCut(0.7), CSCut([0.7, 0.7]), DSCut(thresholds=0.7)], ids=repr
)
def test_a_score_equal_to_its_threshold_is_selected(cut, dtype):
    scores = np.array([[0.7, np.nextafter(dtype(0.7), dtype(0))]], dtype=dtype)
    assert labels(cut, scores) == [[1, 0]]


@pytest.mark.parametrize(
    "cut",
    [RCut(2), DSCut(2, thresholds=0), SCut(0, max_labels=2), SCut(9, min_labels=2)],
    ids=repr,
)
def test_rank_ties_go_to_the_lower_index(cut):
    assert labels(cut, [[1, 1, 1, 1], [1, 2, 2, 3]]) == [[1, 1, 0, 0], [0, 1, 0, 1]]


def test_proportion_ties_go_to_the_earlier_row():
    assert labels(PCut(0.5), np.ones((4, 1))) == [[1], [1], [0], [0]]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    "cut", [SCut(), CSCut(), CSCut(shrinkage=0), DSCut()], ids=repr
)
def test_thresholds_separate_neighbouring_floats(cut, dtype):
    largest = np.finfo(dtype).max
    for high in np.array([0.3, 1, -2, largest], dtype=dtype):
        scores = np.array([[high], [np.nextafter(high, dtype(-9))]], dtype=dtype)
        fitted = clone(cut).fit(scores, [1, 0])
        for given in scores, scores.astype(np.float64):
            assert fitted.predict(given).tolist() == [[1], [0]]


def test_a_fitted_threshold_lies_midway():
    assert SCut().fit([[8], [6], [2], [1]], [1, 1, 0, 0]).threshold_ == 4


@pytest.mark.parametrize("cut", [c for c in FITTED if hasattr(c, "scaling")], ids=repr)
def test_scaling_equals_scaling_beforehand(cut, data):
    X, y = data
    X[0] = 0
    by_maximum = X / X.max(axis=1, keepdims=True).clip(min=1e-300)
    for scaling, raw, scaled in (
        ("max", X, by_maximum),
        ("sigmoid", X - 1, expit(X - 1)),
    ):
        expected = clone(cut).fit(scaled, y).predict(scaled)
        found = clone(cut).set_params(scaling=scaling).fit(raw, y).predict(raw)
        assert_array_equal(found, expected)


def test_max_scaling_leaves_a_row_without_positive_scores():
    scores = [[-1.0, -3.0], [4.0, -12.0]]
    assert labels(SCut(-2, scaling="max"), scores) == [[1, 0], [1, 0]]


def test_sigmoid_scaling_leaves_unscored_labels_out():
    assert labels(SCut(0.1, scaling="sigmoid"), [[0, 0.2]]) == [[0, 1]]


@pytest.mark.parametrize("metric", ["f1_micro", "f1_macro", "f1_samples", "hamming"])
@pytest.mark.parametrize("shrinkage", [0, "auto", 5])
@pytest.mark.parametrize("min_labels", [0, 1])
def test_a_label_without_positives_gets_the_global_cut(
    data, metric, shrinkage, min_labels
):
    X, y = data
    y[:, 4] = False
    X[2:, 4] /= 10
    shared = {"metric": metric, "min_labels": min_labels}
    cut = CSCut(shrinkage=shrinkage, **shared).fit(X, y)
    assert cut.thresholds_[4] == SCut(**shared).fit(X, y).threshold_
    # Unless the rows refute that cut.
    X[:60, 4] = 1.2
    assert not cut.set_params(min_labels=0).fit(X, y).predict(X)[:, 4].any()


def test_rows_may_stay_empty_unless_a_minimum_is_set():
    scores = [[0.1, 0.2], [0, 0]]
    assert labels(SCut(0.5), scores) == [[0, 0], [0, 0]]
    assert labels(SCut(0.5, min_labels=1), scores) == [[0, 1], [0, 0]]


def test_fixed_parameters_are_used_as_given(data):
    X, y = data
    given = np.linspace(0.2, 1.2, 6)
    cut = CSCut(given).fit(X, y)
    assert_array_equal(cut.predict(X), given <= X)
    assert not np.shares_memory(cut.thresholds_, given)
    assert_array_equal(SCut(0.4).fit(X, y).predict(X), X >= 0.4)
    assert RCut(2).fit(X, y).n_labels_ == PCut(2).fit(X, y).multiplier_ == 2
    assert labels(DSCut(2, thresholds=[9, 0]), [[3, 2, 1]]) == [[0, 1, 0]]


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (CSCut([0.1, 0.2]), "6 numbers, one for each label"),
        (CSCut(np.nan), "got NaN"),
        (CSCut(shrinkage=-1), "shrinkage must be 'auto' or a number >= 0"),
        (SCut(np.nan), "threshold must be"),
        (RCut(1.5), "n_labels must be"),
        (DSCut(2, thresholds=[1, 2, 3]), "2 numbers"),
        (PCut(np.inf), "multiplier must be"),
        (SCut(min_labels=7), "min_labels must be an integer >= 0 and <= 6"),
        (SCut(min_labels=2, max_labels=1), "max_labels must be"),
    ],
)
def test_bad_parameters(cut, message, data):
    with pytest.raises(ValueError, match=message):
        cut.fit(*data)


@pytest.mark.parametrize("option", ["auto", True, False])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_sparse_output(data, option, form):
    X, y = data
    predicted = SCut(sparse_output=option).fit(X, form(y)).predict(X)
    expected = form is sp.csr_array if option == "auto" else option
    assert sp.issparse(predicted) == expected


@pytest.mark.skipif("sparse_interface" not in get_config(), reason="no such setting")
def test_output_follows_the_sparse_interface(data):
    cut = SCut(sparse_output=True).fit(*data)
    for name, kind in ("sparray", sp.csr_array), ("spmatrix", sp.csr_matrix):
        with config_context(sparse_interface=name):
            assert type(cut.predict(data[0])) is kind


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
def test_a_large_matrix_is_cut_like_a_small_one(container):
    rng = np.random.default_rng(0)
    X, thresholds = rng.random((3001, 101)), rng.random(101)
    cut = CSCut(thresholds, sparse_output=False).fit(X[:5], X[:5] > 0.5)
    assert_array_equal(cut.predict(container(X)), thresholds <= X)


@pytest.fixture(scope="module")
def wide():
    """10^10 cells, of which 40,000 are scored."""
    rng = np.random.default_rng(0)
    cells = np.arange(40_000), rng.integers(200_000, size=40_000)
    X = sp.csr_array((rng.random(40_000), cells), shape=(50_000, 200_000))
    return X, X > 0.6


@pytest.mark.parametrize("cut", FITTED, ids=repr)
@pytest.mark.slow("CSCut()")
def test_sparse_stays_sparse(cut, wide):
    X, y = wide
    tracemalloc.start()
    score = clone(cut).fit(X, y).score(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert score > 0.25
    assert peak < 400 * X.shape[1]


def test_a_huge_dense_result_is_refused(wide):
    cut = SCut(0.5, sparse_output=False).fit(*wide)
    with pytest.raises(ValueError, match=r"37 GiB.*sparse_output=True"):
        cut.predict(wide[0])
