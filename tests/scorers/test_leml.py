import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, ShuffleSplit

from sklearn_thresh.scorers import LEMLScorer


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 8))
    y = X @ rng.normal(size=(8, 6)) + rng.normal(size=(90, 6)) > 1
    return X + 1, y.astype(int)


def converged(n_components, **params):
    settings = {"max_iter": 150, "tol": 0, "sparse_output": False, "random_state": 0}
    return LEMLScorer(n_components, **settings, **params)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("rank", [2, 50])
def test_without_penalty_it_is_reduced_rank_regression(data, form, rank):
    X, y = data
    centred = LinearRegression().fit(X, y).predict(X) - y.mean(axis=0)
    basis = np.linalg.svd(centred)[2][:rank]
    expected = centred @ basis.T @ basis + y.mean(axis=0)
    scores = converged(rank, alpha=1e-6).fit(form(X), y).transform(form(X))
    assert_allclose(scores, expected.clip(min=0), atol=2e-3)


def test_on_identity_features_it_shrinks_the_singular_values(data):
    _, y = data
    left, values, right = np.linalg.svd(y, full_matrices=False)
    expected = left * np.maximum(values - 3, 0) @ right
    model = converged(6, alpha=3, fit_intercept=False).fit(np.eye(90), y)
    assert_allclose(
        (model.label_embeddings_ @ model.components_).T, expected, atol=2e-3
    )


def test_weights_equal_repeated_rows(data):
    X, y = data
    weight = np.arange(90) % 3
    repeated = converged(3).fit(X.repeat(weight, 0), y.repeat(weight, 0))
    weighted = converged(3).fit(X, y, sample_weight=weight)
    assert_allclose(weighted.transform(X), repeated.transform(X), atol=1e-4)


def test_top_k_keeps_the_highest(data):
    X, y = data
    model = LEMLScorer(top_k=None, random_state=0).fit(X, y)
    every = model.transform(X).toarray()
    kept = model.set_params(top_k=2).transform(X).toarray()
    assert_array_equal(kept, every * (every >= np.sort(every)[:, [-2]]))


def test_fit_transform_is_out_of_fold(data):
    X, y = data
    model = LEMLScorer(cv=KFold(3, shuffle=True, random_state=0), random_state=0)
    scores = model.fit_transform(X, y).toarray()
    for train, test in model.cv.split(X):
        expected = clone(model).fit(X[train], y[train]).transform(X[test])
        assert_array_equal(scores[test], expected.toarray())
    with pytest.raises(ValueError, match="every row exactly once"):
        model.set_params(cv=ShuffleSplit(2)).fit_transform(X, y)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_degenerate_data_gives_the_label_means(data, form):
    X, y = data
    for features, labels in [(X[:1], y[:1]), (X, 0 * y), (X, 0 * y + 1), (0 * X, y)]:
        scores = LEMLScorer().fit(form(features), labels).transform(form(features[:1]))
        assert_allclose(scores.toarray()[0], labels.mean(axis=0), atol=1e-4)


def test_memory_is_far_below_any_dense_product():
    size = 8000
    cells = np.random.default_rng(0).integers(size, size=(2, 5 * size))
    X = sp.csr_array((np.ones(5 * size), tuple(cells)), shape=(size, size))
    tracemalloc.start()
    LEMLScorer(4, top_k=5, max_iter=2).fit(X, X > 0).transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size * size * 4 / 4


def test_every_parameter_is_checked(data):
    for name in set(LEMLScorer().get_params()) - {"random_state"}:
        with pytest.raises(ValueError, match=f"{name} must be"):
            LEMLScorer(**{name: "nonsense"}).fit_transform(*data)
