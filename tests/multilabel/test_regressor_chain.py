import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multioutput import RegressorChain
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor

from sklearn_thresh.multilabel import ProbabilisticRegressorChain, _regressor_chain

QUADRATIC = make_pipeline(PolynomialFeatures(2), LinearRegression())


def two_modes(seed, share=0.5):
    """The first target is x - 1 or x + 1; the second is its squared distance from x."""
    rng = np.random.default_rng(seed)
    X = rng.random((3000, 1))
    side = np.where(rng.random(3000) < share, 1, -1) + rng.normal(0, 0.05, 3000)
    return X, np.column_stack([X[:, 0] + side, side**2])


def test_it_is_right_where_the_greedy_chain_falls_between_two_modes():
    X, y = two_modes(0)
    greedy = RegressorChain(QUADRATIC).fit(X, y).predict(X[:50])
    assert greedy[:, 1].max() < 0.1
    chain = ProbabilisticRegressorChain(QUADRATIC, random_state=0).fit(X, y)
    mean = chain.predict(X[:50])
    assert_allclose(mean[:, 0], greedy[:, 0])
    assert_allclose(mean[:, 1], 1, atol=0.1)
    mode = chain.set_params(estimate="mode").predict(X[:50])
    assert_allclose(abs(mode[:, 0] - X[:50, 0]), 1, atol=0.2)


def test_the_mode_is_the_heavier_one_and_draws_keep_the_shares():
    X, y = two_modes(0, share=0.25)
    chain = ProbabilisticRegressorChain(QUADRATIC, estimate="mode", random_state=0)
    assert_allclose(chain.fit(X, y).predict(X[:50])[:, 0], X[:50, 0] - 1, atol=0.2)
    draws = chain.sample(X[:200], 50, random_state=0)
    assert np.mean(draws[..., 0] > X[:200]) == pytest.approx(0.25, abs=0.04)


def test_draws_widen_where_the_errors_do():
    rng = np.random.default_rng(0)
    X = rng.uniform(0.1, 1, (5000, 2))
    y = X[:, 0] + X[:, 1] * rng.normal(size=5000)
    chain = ProbabilisticRegressorChain(random_state=0).fit(X, y)
    draws = chain.sample([[0.5, 0.2], [0.5, 0.9]], 2000, random_state=0)
    assert_allclose(draws.std(axis=1), [0.2, 0.9], rtol=0.3)


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_gaussian_draws_have_the_true_covariance_in_any_order(form):
    rng = np.random.default_rng(0)
    X, mixing = (
        rng.normal(size=(3000, 2)),
        np.array([[1, 1, 0], [0, 1, -1], [0, 0, 0.5]]),
    )
    y = X[:, [0, 1, 1]] * [1, 2, 3] + rng.normal(size=(3000, 3)) @ mixing
    chain = ProbabilisticRegressorChain(order=[2, 0, 1], random_state=0).fit(form(X), y)
    means = X[:, [0, 1, 1]] * [1, 2, 3]
    errors = chain.sample(form(X), random_state=0)[:, 0] - means
    assert_allclose(np.cov(errors.T), mixing.T @ mixing, atol=0.25)
    assert abs(chain.predict(form(X[:99])) - means[:99]).mean() < 0.1
    assert_array_equal(chain.predict(form(X[:1])), chain.predict(form(X[:1])))


def test_groups_keep_copies_from_hiding_the_error():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 5)
    X, y = rng.random((100, 1))[groups], rng.normal(size=100)[groups]
    chain = ProbabilisticRegressorChain(DecisionTreeRegressor(), random_state=0)
    with config_context(enable_metadata_routing=True):
        make_pipeline(chain).fit(X, y, groups=groups)
    assert chain.sample(X[:1], 500, random_state=0).std() > 0.9


def test_targets_go_by_name():
    X, y = (each[:100] for each in two_modes(0))
    y = pd.DataFrame(y, columns=["side", "square"])
    chain = ProbabilisticRegressorChain(random_state=0).fit(X, y)
    # The two layouts in memory may be summed in another order.
    expected = pytest.approx(chain.score(X, y.to_numpy()), abs=1e-14)
    assert chain.score(X, y[["square", "side"]]) == expected


def test_a_stored_chain_keeps_its_mode(monkeypatch):
    X, y = (each[:200] for each in two_modes(0))
    chain = ProbabilisticRegressorChain(estimate="mode", random_state=0).fit(X, y)
    expected, state = chain.predict(X[:9]), chain.__getstate__()
    monkeypatch.setattr(_regressor_chain, "_MODE_PARTS", 50)
    assert (chain.fit(X, y).predict(X[:9]) != expected).any()
    added = "_format_version", "_mode_parts", "_target_names"
    for each in state, {key: state[key] for key in state if key not in added}:
        (loaded := ProbabilisticRegressorChain()).__setstate__(each)
        assert_array_equal(loaded.predict(X[:9]), expected)
    with pytest.raises(ValueError, match="newer release"):
        loaded.__setstate__(state | {"_format_version": 99})


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"order": [0, 0]}, r"each of \[0, 1\] once"),
        ({"order": "random"}, r"each of \[0, 1\] once"),
        ({"estimator": LogisticRegression()}, "must be a regressor"),
        ({"estimate": "median"}, "estimate must be"),
        ({"n_draws": 10**6}, "n_draws must be"),
    ],
)
def test_bad_parameters(params, message):
    with pytest.raises(ValueError, match=message):
        ProbabilisticRegressorChain(**params).fit(*two_modes(0))
