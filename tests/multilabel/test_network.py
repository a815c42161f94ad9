import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_thresh.multilabel import DependencyNetworkClassifier as Network


def stationary(network, x, known, sets):
    """The distribution after many sweeps, from the sweep's transition matrix."""
    is_known = ~np.isnan(known)
    state = 1.0 * (sets[:, is_known] == known[is_known]).all(axis=1)
    sweep = np.eye(len(sets))
    for label in np.flatnonzero(~is_known):
        others = np.delete(sets, label, axis=1)
        features = np.hstack([np.tile(x, (len(sets), 1)), others])
        proba = network.estimators_[label].predict_proba(features)
        is_near = (others[:, None] == others).all(axis=2)
        sweep = sweep @ (is_near * proba[:, sets[:, label]])
    return state / state.sum() @ np.linalg.matrix_power(sweep, 500)


def test_gibbs_reaches_the_stationary_distribution(problem, brute_force):
    (X, y), brute = problem(n_labels=4), brute_force(4)
    network = Network(n_chains=100, n_sweeps=80, random_state=0).fit(X, y)
    known = np.array(
        [[nan] * 4, [1, nan, nan, nan], [nan, 0, nan, 1], [1, 0, 0, 1]] * 2
    )
    X = X[:8]
    table = np.array(
        [stationary(network, *row, brute.sets) for row in zip(X, known, strict=True)]
    )
    assert_allclose(network.predict_proba(X, known), table @ brute.sets, atol=0.02)
    draws = network.sample(X, 3000, known=known, random_state=0)
    assert_allclose(brute.frequencies(draws), table, atol=0.035)
    is_known = ~np.isnan(known)
    for loss in brute.losses:
        guess = network.set_params(loss=loss).predict(X, known)
        assert brute.regret(table, loss, guess).max() < 0.02
        assert_array_equal(guess[is_known], known[is_known])


def test_known_labels_help(problem):
    X, y = problem(n_rows=600, n_labels=8, signal=0.3)
    network = Network(random_state=0).fit(X[:300], y[:300])
    X, y = X[300:], y[300:]
    known = np.where(np.arange(8) < 4, y, nan)
    blind, helped = (network.predict_proba(X, k) - y for k in (None, known))
    assert (helped[:, 4:] ** 2).mean() < 0.9 * (blind[:, 4:] ** 2).mean()


def test_forms_of_known_labels(problem, opaque):
    X, y = problem(n_labels=3)
    tags = [[tag for tag, on in zip("abc", row, strict=True) if on] for row in y]
    network, X2 = Network(random_state=0).fit(X, tags), X[:2]
    known = np.array([[1, nan, nan], [nan, nan, 0]])
    expected = network.predict_proba(X2, known)
    frame = pd.DataFrame(known, columns=list("abc"))[["c", "a", "b"]]
    stored = sp.csr_array(([1, 0], ([0, 1], [0, 2])), shape=(2, 3))
    for form in frame, stored, known.tolist(), [[1, None, None], [None, None, 0]]:
        assert_allclose(network.predict_proba(X2, form), expected)
    listed = network.predict_proba(X2, [["a"], []])
    assert_allclose(listed, [expected[0], network.predict_proba(X2)[1]])
    assert_allclose(network.predict_proba(X2[1:], known[1:]), expected[1:])
    slow = Network(opaque(), random_state=0).fit(sp.csr_array(X), tags)
    assert_allclose(slow.predict_proba(sp.csr_array(X2), known), expected)
    bad = {"shape": known[:1], "or NaN": -np.ones((2, 3)), "never saw": [["z"], []]}
    for message, form in bad.items():
        with pytest.raises(ValueError, match=message):
            network.predict(X2, form)


def test_known_label_overrides_a_constant_one():
    network = Network().fit([[0], [1]], [[0, 1], [0, 1]])
    assert network.predict([[0]], [[1, 0]]).tolist() == [[1, 0]]
