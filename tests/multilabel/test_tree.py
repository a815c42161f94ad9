import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize

from sklearn_thresh import MultiLabelThresholdClassifier, SCut
from sklearn_thresh._core.clustering import balanced_parts
from sklearn_thresh._core.compat import logistic_regression
from sklearn_thresh.multilabel import LabelTreeClassifier as Tree
from sklearn_thresh.multilabel._dual import fit_logistic_regressions
from sklearn_thresh.scorers import LabelScorer


@pytest.fixture(scope="module")
def topics():
    """Six topics of four labels; label i is of topic i % 6. Some rows have no label."""
    rng = np.random.default_rng(0)
    topic = np.eye(6)[rng.integers(6, size=400)]
    y = np.tile(topic, 4) * (rng.random((400, 24)) < 0.45)
    X = np.hstack([2 * topic, y, np.zeros((400, 3))])
    X = X * (rng.random(X.shape) < 0.8) + (rng.random(X.shape) < 0.01)
    return sp.csr_array(X), y.astype(int)


@pytest.fixture(scope="module")
def tree(topics):
    return Tree(leaf_size=4, n_children=3, min_effect=0, random_state=0).fit(*topics)


@pytest.mark.parametrize("member", [LogisticRegression(), MultinomialNB()], ids=str)
def test_one_leaf_is_one_vs_rest(member, topics):
    X, y = topics[0], topics[1][:, :6]
    ours, theirs = Tree(member, min_effect=0), OneVsRestClassifier(member)
    assert_allclose(ours.fit(X, y).predict_proba(X), theirs.fit(X, y).predict_proba(X))
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_probability_is_the_product_along_the_path(tree, topics):
    X, y = topics
    expected = np.ones(y.shape)
    for index, (labels, children) in enumerate(tree._nodes):
        rows = y[:, labels].any(axis=1) | (index == 0)
        for below in [tree._nodes[c].labels for c in children] or labels[:, None]:
            model = tree._base_estimator().fit(X[rows], y[rows][:, below].any(axis=1))
            expected[:, below] *= model.predict_proba(X)[:, [1]]
    assert len(tree._nodes) == 1 + 3 + 6
    assert_allclose(tree.predict_proba(X), expected)
    assert_allclose(tree.predict_proba(X.toarray()), expected)
    assert_array_equal(tree.predict(X), expected > 0.5)


def test_beam_search(tree, topics):
    X = topics[0]
    proba = tree.predict_proba(X)
    wide = tree.set_params(top_k=3, beam_width=6).predict_scores(X)
    assert_allclose(wide.toarray(), proba * (proba >= np.sort(proba)[:, [-3]]))
    narrow = tree.set_params(top_k=100, beam_width=1).predict_scores(X).tocoo()
    assert narrow.nnz == 4 * X.shape[0]
    assert_allclose(narrow.data, proba[narrow.row, narrow.col])
    assert (narrow.toarray().argmax(axis=1) == proba.argmax(axis=1)).mean() > 0.9


@pytest.mark.parametrize("dense", [False, True])
def test_clusters_follow_the_topics(dense, topics):
    X, y = topics
    model = Tree(MultinomialNB(), leaf_size=4, n_children=6, random_state=0)
    model.fit(X.toarray() if dense else X, y)
    assert [len(set(leaf % 6)) for leaf in model.leaves_] == [1] * 6


@pytest.mark.parametrize(("n_rows", "n_parts"), [(2, 2), (7, 7), (29, 3), (101, 16)])
def test_parts_are_balanced(n_rows, n_parts):
    rng = np.random.default_rng(0)
    for directions in rng.normal(size=(n_rows, 4)), sp.csr_array((n_rows, 4)):
        parts = balanced_parts(directions, n_parts, rng)
        assert sorted(np.concatenate(parts)) == list(range(n_rows))
        assert len(parts) == n_parts
        assert np.ptp(list(map(len, parts))) <= 1


def test_leaves_at_unequal_depths(topics):
    X, y = topics[0], topics[1][:, :9]
    model = Tree(leaf_size=4, n_children=2, random_state=0).fit(X, y)
    assert sorted(map(len, model.leaves_)) == [2, 3, 4]
    assert_allclose(model.predict_scores(X).toarray(), model.predict_proba(X))


def test_weights_are_dropped_by_effect_not_by_size(topics):
    X, y = 1000 * topics[0], topics[1][:, :4]
    member = logistic_regression(C=1e-6, solver="newton-cg")
    full, pruned = (Tree(member, min_effect=e).fit(X, y) for e in (0, 0.1))
    assert abs(full._models[0].weights).max() < 0.01
    assert 0 < pruned._models[0].weights.nnz < full._models[0].weights.nnz
    assert_allclose(pruned.predict_proba(X), full.predict_proba(X), atol=0.06)


def test_wide_labels_stay_sparse(topics):
    X, y = topics[0], sp.csr_array(topics[1][:, :6])
    y = sp.hstack([sp.csr_array((400, 200_000), dtype=int), y], format="csr")
    scores = LabelScorer(Tree(top_k=2)).fit(X, y).transform(X)
    assert scores.shape == y.shape
    assert scores.nnz == 800
    assert scores.indices.min() >= 200_000


def test_upstream_of_a_thresholder(topics):
    model = Tree(MultinomialNB(), top_k=5, leaf_size=8, random_state=0)
    tagger = MultiLabelThresholdClassifier(model, SCut(), cv=2, random_state=0)
    assert tagger.fit(*topics).score(*topics) > 0.7
    assert tagger.predict_scores(topics[0]).nnz == 5 * 400


def test_the_dual_solver_finds_the_optimum_of_scikit_learn():
    rng = np.random.default_rng(0)
    X = sp.csr_array(normalize(sp.random(300, 40, 0.2, random_state=0).toarray()))
    y = X @ rng.normal(size=(40, 3)) + rng.normal(0, 0.3, (300, 3)) > [0, 1, 1.5]
    weight = rng.uniform(0.5, 2, 300)
    coefs, intercepts = fit_logistic_regressions(X, y, 10 * weight)
    padded = np.c_[X.toarray(), np.ones(300)]
    for label in range(3):
        exact = LogisticRegression(C=10, fit_intercept=False, tol=1e-8, max_iter=1000)
        expected = exact.fit(padded, y[:, label], weight).decision_function(padded)
        assert np.abs(X @ coefs[:, label] + intercepts[label] - expected).mean() < 0.1
