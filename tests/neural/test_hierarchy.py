"""Hierarchies in the metric, the first layer, the loss and the predictions."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import f1_score

from sklearn_thresh import SCut, ThresNet, ThresNetCSS
from sklearn_thresh.metrics import hierarchical_f1_score

# Label 7 has two parents, and 9 lies four levels deep.
PARENTS = {2: [0], 3: [0], 4: [1], 5: [1], 6: [2], 7: [2, 4], 8: [7], 9: [8]}
LINKS = np.array([[p in PARENTS.get(c, []) for p in range(24)] for c in range(24)])


def ancestors(label):
    parents = PARENTS.get(label, [])
    return set(parents).union(*map(ancestors, parents))


def closed(y):
    y = np.array(y)
    for row, label in zip(*y.nonzero(), strict=True):
        y[row, list(ancestors(label))] = 1
    return y


@pytest.mark.parametrize(
    ("hierarchy", "average"),
    [
        (PARENTS, "micro"),
        (PARENTS, "macro"),
        (LINKS, "weighted"),
        (sp.csr_array(LINKS), "samples"),
    ],
)
def test_hierarchical_f1_is_f1_of_the_closed_sets(hierarchy, average):
    rng = np.random.default_rng(0)
    truth, guess = (rng.random((2, 50, 24)) < 0.1).astype(int)
    options = {"average": average, "sample_weight": rng.random(50)}
    expected = f1_score(closed(truth), closed(guess), zero_division=0, **options)
    found = hierarchical_f1_score(truth, sp.csr_array(guess), hierarchy, **options)
    assert found == pytest.approx(expected)


def test_a_hierarchy_may_use_names():
    truth = pd.DataFrame({"cat": [1], "dog": [0], "pet": [0]})
    guess = pd.DataFrame({"pet": [0], "dog": [1], "cat": [0]})
    hierarchy = {"cat": "pet", "dog": ["pet"], "pet": None}
    assert hierarchical_f1_score(truth, guess, hierarchy) == 0.5


def test_a_frame_of_links_is_aligned_by_name():
    truth = pd.DataFrame({"cat": [1], "dog": [0], "pet": [0]})
    names = ["pet", "dog", "cat"]
    links = pd.DataFrame([[0, 0, 0], [1, 0, 0], [1, 0, 0]], names, names)
    assert hierarchical_f1_score(truth, [[0, 1, 0]], links) == 0.5


@pytest.mark.parametrize(
    ("hierarchy", "message"),
    [
        ({0: 1, 1: 2, 2: 0}, "cycle"),
        ({1: 1}, "cycle"),
        ({3: 1}, "names 3"),
        ({"cat": 0}, "names 'cat'"),
        (np.eye(2), r"got shape \(2, 2\)"),
    ],
)
def test_bad_hierarchies(hierarchy, message):
    with pytest.raises(ValueError, match=message):
        hierarchical_f1_score([[0, 1, 0]], [[0, 0, 1]], hierarchy)


@pytest.mark.parametrize("option", ["hierarchy_cost", "include_ancestors"])
def test_options_need_a_hierarchy(plain, data, option):
    value = True if option == "include_ancestors" else 1.0
    with pytest.raises(ValueError, match=f"{option}={value} needs a hierarchy"):
        plain.set_params(**{option: value}).fit(*data)


def test_the_first_layer_and_the_cost_follow_their_formulas(data, network_part):
    X, y = data
    net = ThresNet(8, hierarchy=PARENTS, hierarchy_cost=0.7, max_iter=2, random_state=0)
    net.set_params(threshold=0.5, early_stopping=False).fit(X, y)
    weights = net.hierarchy_weights_.toarray()
    assert_array_equal(weights != 0, LINKS)
    assert len(set(weights[LINKS])) == LINKS.sum()
    scaled = X / X.max(axis=1, keepdims=True)
    p = expit(network_part(net, scaled + scaled @ weights))
    assert_allclose(net.predict_proba(X), p, atol=1e-5)
    wrong = [(1 - closed(y))[:, list(ancestors(j))].sum(axis=1) for j in range(24)]
    losses = -np.log(np.where(y, p, 1 - p)) * (1 + 0.7 * np.transpose(wrong))
    assert net.history_["valid_loss"][-1] == pytest.approx(losses.mean(), rel=1e-4)


def test_candidates_pay_the_same_cost(data):
    X, y = data
    net = ThresNet(4, hierarchy=PARENTS, hierarchy_cost=2, max_iter=1, random_state=0)
    # Every label is scored, so the candidates are all labels.
    full, candidates = (
        clone(net).set_params(n_negatives=n).fit(X + 0.01, y).history_["valid_loss"][0]
        for n in (None, 2)
    )
    assert candidates == pytest.approx(full, rel=1e-5)


@pytest.mark.parametrize(
    ("net", "params"),
    [
        (ThresNetCSS, {}),
        (ThresNet, {"max_labels": 2}),
        (ThresNet, {"min_labels": 14}),
        (ThresNetCSS, {"min_labels": 14, "max_iter": 0}),
        (ThresNetCSS, {"max_labels": 2, "max_iter": 0}),
        (ThresNetCSS, {"n_negatives": 2, "metric": "f1_macro"}),
        (ThresNet, {"threshold": 0.5}),
    ],
    indirect=["net"],
)
def test_predictions_include_their_ancestors(net, data, params):
    X, y = data
    net.set_params(hierarchy=PARENTS, include_ancestors=True, metric="f1_micro")
    predicted = net.set_params(**{"max_iter": 2} | params).fit(X, y).predict(X)
    assert predicted.any()
    assert_array_equal(predicted, closed(predicted))
    assert predicted.sum(axis=1).max() <= params.get("max_labels", 24)
    average = net.metric.removeprefix("f1_")
    expected = hierarchical_f1_score(y, predicted, PARENTS, average=average)
    assert net.score(X, y) == pytest.approx(expected)


def test_a_warm_start_takes_a_changed_hierarchy(data):
    X, y = data
    net = ThresNetCSS(
        SCut(), embedding_dim=8, hierarchy={2: 0}, residual_gain=2, max_iter=1
    )
    before = net.set_params(warm_start=True, random_state=0).fit(X, y).predict_proba(X)
    net.set_params(hierarchy=PARENTS, max_iter=0).fit(X, y)
    assert_allclose(net.predict_proba(X), before, atol=1e-5)
    net.set_params(max_iter=2, early_stopping=False).fit(X, y)
    assert_array_equal(net.hierarchy_weights_.toarray() != 0, LINKS)
