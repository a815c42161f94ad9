import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.stats import chi2_contingency
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

from sklearn_thresh.multilabel import (
    ChainEnsembleClassifier,
    conditional_dependence,
    marginal_dependence,
)
from sklearn_thresh.multilabel import ProbabilisticClassifierChain as Chain


@pytest.fixture
def confounded():
    """Labels 0 and 1 share a feature; labels 0 and 2 share weaker, hidden noise."""
    rng = np.random.default_rng(0)
    X, hidden = rng.normal(size=(1500, 1)), rng.normal(size=(1500, 1))
    margins = X * [5, 5, 0] + hidden * [2, 0, 3]
    return X, (margins > rng.logistic(size=margins.shape)).astype(int)


def test_marginal_dependence_is_pearsons(problem):
    y = problem()[1]
    found = marginal_dependence(y)
    assert_allclose(found.correlation, np.corrcoef(y.T))
    test = chi2_contingency(pd.crosstab(y[:, 1], y[:, 3]), correction=False)
    assert found.p_value[1, 3] == pytest.approx(test.pvalue)
    weight = np.arange(len(y)) % 3
    weighted = marginal_dependence(y.astype(np.int8), sample_weight=weight)
    repeated = marginal_dependence(np.repeat(y, weight, axis=0))
    assert_allclose(weighted.correlation, repeated.correlation)
    assert_allclose(weighted.p_value, repeated.p_value)


def test_conditional_dependence_is_that_of_held_out_errors(problem):
    X, y = problem()
    model, cv = LogisticRegression(), KFold(3)
    proba = cross_val_predict(
        OneVsRestClassifier(model), X, y, cv=cv, method="predict_proba"
    )
    found = conditional_dependence(model, X, y, cv=cv)
    assert_allclose(found.correlation, np.corrcoef((y - proba).T))
    twice = conditional_dependence(model, X, y, cv=2 * list(cv.split(X)))
    assert_allclose(twice.p_value, found.p_value)


def test_the_two_kinds_differ(confounded):
    X, y = confounded
    marginal = marginal_dependence(y)
    conditional = conditional_dependence(LogisticRegression(), X, y, random_state=0)
    assert marginal.p_value[0, 1] < 1e-50
    assert conditional.p_value[0, 1] > 0.05
    assert conditional.p_value[0, 2] < 1e-6
    for order, partner in ("marginal", 1), ("conditional", 2):
        chain = Chain(order=order, max_parents=1, random_state=0).fit(X, y)
        assert {0, partner} == set(chain.order_[:2])


def test_conditional_test_keeps_its_level():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2))
    margins = X @ rng.normal(size=(2, 24)) - np.linspace(0, 4, 24)
    y = margins > rng.logistic(size=margins.shape)
    found = conditional_dependence(LogisticRegression(), X, y, cv=2, random_state=0)
    pairs = np.triu_indices(24, 1)
    assert 0.005 < (found.p_value[pairs] < 0.05).mean() < 0.08
    assert (marginal_dependence(y).p_value[pairs] < 0.05).mean() > 0.3


def test_constant_labels_depend_on_nothing(problem):
    X, y = problem(n_rows=147, n_labels=4)
    y = pd.DataFrame(y, columns=list("abcd")).assign(a=1, c=0)
    for found in (
        marginal_dependence(y),
        conditional_dependence(DummyClassifier(), X, y),
    ):
        assert found.labels.tolist() == list("abcd")
        assert_array_equal(found.correlation[[0, 2]], 0)
        assert_array_equal(found.p_value[[0, 2]], 1)


@pytest.mark.parametrize("seed", range(3))
def test_one_parent_gives_the_maximum_spanning_tree(seed, problem):
    X, y = problem(seed, n_labels=8)
    chain = Chain(DummyClassifier(), order="marginal", max_parents=1).fit(X, y)
    strength = np.abs(np.corrcoef(y.T))
    total = sum(strength[label, up].sum() for label, up in enumerate(chain.parents_))
    assert total == pytest.approx(-minimum_spanning_tree(-np.triu(strength, 1)).sum())


def test_given_and_random_orders(problem):
    X, y = problem(n_labels=3)
    y = pd.DataFrame(y, columns=list("abc"))
    for order in ["c", "a", "b"], (2, 0, 1), np.array([2, 0, 1]):
        chain = Chain(order=order).fit(X, y)
        assert [each.tolist() for each in chain.parents_] == [[2], [2, 0], []]
    for order in [0, 1], [0, 1, 1], ["a", "b", "z"], "best", {"a": "b"}, [[0], [1, 2]]:
        with pytest.raises(ValueError, match="order must be"):
            Chain(order=order).fit(X, y)
    chains = (Chain(order="random", random_state=seed) for seed in range(5))
    assert len({tuple(chain.fit(X, y).order_) for chain in chains}) > 1


def test_order_by_score_is_no_worse_than_the_given_one(problem):
    X, y = problem(5, n_labels=4)
    groups = np.arange(len(y)) // 5
    chain = Chain(
        order="score", loss="f1", n_orders=4, cv=GroupKFold(2), random_state=0
    )
    found = chain.fit(X, y, groups=groups).order_

    def validate(order):
        folds, model = GroupKFold(2).split(X, y, groups), Chain(order=order, loss="f1")
        return sum(model.fit(X[a], y[a]).score(X[b], y[b]) for a, b in folds)

    assert validate(found) >= validate(None)
    direct = Chain(order=found, loss="f1").fit(X, y)
    assert_allclose(chain.predict_proba(X), direct.predict_proba(X))
    with pytest.raises(ValueError, match="at least two"):
        Chain(order="score").fit(X, y, groups=np.zeros(len(y)))


HIERARCHY = {"cat": "pet", "dog": ["pet", "loud"], "pet": "animal"}


@pytest.fixture
def animals(problem):
    X, y = problem(n_rows=300)
    y = pd.DataFrame(y, columns=["cat", "dog", "pet", "loud", "animal"])
    y["pet"] |= y["cat"] | y["dog"]
    y["animal"] |= y["pet"]
    return X, y


@pytest.mark.parametrize("model", [Chain, ChainEnsembleClassifier])
def test_sets_respect_a_hierarchy(model, animals, brute_force):
    X, y = animals
    fitted = model(hierarchy=HIERARCHY, random_state=0).fit(X, y)
    brute = brute_force(5)
    cat, dog, pet, _, animal = brute.sets.T
    table = brute.table(fitted, X[:20])
    assert_allclose(table.sum(axis=1), 1)
    # Some training rows have a quiet dog, so that link is learned but not enforced.
    allowed = (cat <= pet) & (dog <= pet) & (pet <= animal)
    assert_array_equal(table > 0, np.tile(allowed, (20, 1)))
    for inference in "beam", "exact", "sampling":
        guess = fitted.set_params(inference=inference).predict(X[:20])
        assert_array_equal(brute.codes(guess), table.argmax(axis=1))
    for inference in "greedy", "beam", "sampling":
        proba = fitted.set_params(inference=inference, n_draws=2).predict_proba(X)
        assert (proba[:, [0, 1, 2]] <= proba[:, [2, 2, 4]]).all()


def test_hierarchy_sets_the_structure(animals):
    chain = Chain(hierarchy=HIERARCHY).fit(*animals)
    assert chain.order_.tolist() == [3, 4, 2, 0, 1]
    assert [each.tolist() for each in chain.parents_] == [[2], [3, 2], [4], [], []]
    chain.set_params(max_parents=1).fit(*animals)
    assert list(map(len, chain.parents_)) == [2, 3, 2, 0, 1]
    with pytest.raises(ValueError, match="cycle"):
        Chain(hierarchy=HIERARCHY | {"animal": "cat"}).fit(*animals)
