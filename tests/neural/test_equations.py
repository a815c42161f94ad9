"""The networks compute what the paper writes down."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import log_loss

from sklearn_thresh import CSCut, CSNet, PCut, SCut, ThresNet, ThresNetCSS

PAPER = {"embedding_dim": 8, "threshold": 0.5, "max_iter": 3, "random_state": 0}


def max_scaled(X):
    return X / X.max(axis=1, keepdims=True)


def test_thresnet_is_equation_14(data, network_part):
    X, y = data
    net = ThresNet(**PAPER, learning_rate=0.02).fit(X, y)
    expected = expit(network_part(net, max_scaled(X)))
    assert_allclose(net.predict_proba(X), expected, atol=1e-5)
    assert_array_equal(net.predict(X), expected >= 0.5)
    assert net.predict(X).any()


@pytest.mark.parametrize("gain", [1, 4.0])
def test_thresnet_css_is_equation_15(data, network_part, gain):
    X, y = data
    cut = CSCut(scaling="max", shrinkage=0, metric="f1_macro").fit(X, y)
    net = ThresNetCSS(FrozenEstimator(cut), residual_gain=gain, **PAPER).fit(X, y)
    scaled = max_scaled(X)
    expected = expit(network_part(net, scaled) + gain * (scaled - cut.thresholds_))
    assert net.coefs_[-1].any()
    occurs = y.any(axis=0)
    assert_allclose(net.predict_proba(X)[:, occurs], expected[:, occurs], atol=1e-5)
    assert_array_equal(net.predict(X), expected >= 0.5)


@pytest.mark.parametrize(
    ("stored", "weighted"),
    [(24, True), (1, False)],
    ids=["dense product", "embedding bag"],
)
def test_the_trained_net_is_the_exported_one_and_its_loss_equation_16(
    net, data, weighted, stored
):
    X, y = data
    X = X * (np.sort(X)[:, [-stored]] <= X)
    weight = np.linspace(0.1, 3, len(X)) if weighted else None
    # With nothing to tune, every row both trains and validates.
    net.set_params(threshold=0.5, early_stopping=False)
    if isinstance(net, ThresNetCSS):
        net.set_params(residual_gain=2)
    net.fit(X, y, sample_weight=weight)
    cells = None if weight is None else np.repeat(weight, y.shape[1])
    expected = log_loss(y.ravel(), net.predict_proba(X).ravel(), sample_weight=cells)
    assert net.history_["valid_loss"][-1] == pytest.approx(expected, rel=1e-4)
    assert net.history_["valid_loss"][-1] < net.history_["valid_loss"][0]


def test_signed_scores_pass_through_a_sigmoid(data, network_part):
    X, y = data
    net = ThresNet(**PAPER).fit(4 * X - 3, y)
    expected = expit(network_part(net, expit(4 * X - 3)))
    assert_allclose(net.predict_proba(4 * X - 3), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("dtype", "shift"), [(np.float16, 0), (np.float32, -0.5), (np.float64, 0)]
)
@pytest.mark.parametrize(
    "cut",
    [SCut(), CSCut(scaling="max", shrinkage=1, min_labels=2), CSCut(0.5, max_labels=3)],
    ids=repr,
)
def test_csnet_equals_its_cut_bit_for_bit(data, cut, dtype, shift):
    X, y = data
    # Rounding makes ties, also with the thresholds.
    X = (X.round(1) + shift).astype(dtype)
    expected = clone(cut).fit(X[:300], y[:300]).predict(X)
    assert_array_equal(CSNet(cut).fit(X[:300], y[:300]).predict(X), expected)


def test_csnet_is_equation_12(data):
    X, y = data
    net = CSNet().fit(X, y)
    assert_array_equal(net.coef_.toarray(), np.eye(24))
    assert_array_equal(net.intercept_, -net.cut_.thresholds_)
    fires = max_scaled(X) @ net.coef_.T + net.intercept_ >= 0
    assert_array_equal(net.predict(X), fires & (X > 0))
    assert not hasattr(net, "predict_proba")


def test_dense_csnet_is_one_trained_layer(data):
    X, y = data
    net = CSNet(dense=True, learning_rate=0.05, max_iter=8, random_state=0)
    net.fit(X[:300], y[:300])
    expected = expit(max_scaled(X) @ net.coef_.T + net.intercept_)
    assert_allclose(net.predict_proba(X), expected, atol=1e-5)
    assert net.score(X[300:], y[300:]) > net.cut_.score(X[300:], y[300:]) + 0.1


def test_dense_csnet_refuses_what_would_not_fit():
    y = sp.eye_array(3, 30_000, format="csr")
    with pytest.raises(ValueError, match=r"GiB.*n_links or ThresNetCSS"):
        CSNet(dense=True).fit(y, y)
    assert CSNet(SCut()).fit(y, y).coef_.nnz == 30_000


@pytest.mark.parametrize("cls", [CSNet, ThresNetCSS])
def test_only_a_threshold_cut_on_the_same_labels_will_do(data, cls):
    X, y = data
    with pytest.raises(ValueError, match="must be an SCut"):
        cls(PCut()).fit(X, y)
    with pytest.raises(ValueError, match="not the 24 columns"):
        cls(FrozenEstimator(SCut().fit(X[:, :3], y[:, :3]))).fit(X, y)
