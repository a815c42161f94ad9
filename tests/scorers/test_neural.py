"""The neural scorers as estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline

from sklearn_thresh import MultiLabelThresholdClassifier, SCut
from sklearn_thresh.scorers import NeuralScorer, TwoTowerScorer
from sklearn_thresh.scorers._neural import HEADS, QUADRATIC_HEADS

RNG = np.random.default_rng(0)
X, X_NEW = RNG.exponential(size=(2, 300, 20)) * (RNG.random((2, 300, 20)) < 0.2)
Y, Y_NEW = X[:, :4] > 0.3, X_NEW[:, :4] > 0.3
QUICK = {"hidden_dim": 16, "max_iter": 8, "batch_size": 64, "learning_rate": 0.1}
SCORERS = {head: NeuralScorer(head, **QUICK) for head in HEADS}
SCORERS["two towers"] = TwoTowerScorer(top_k=None, **QUICK)


@pytest.fixture(params=SCORERS)
def any_scorer(request):
    return clone(SCORERS[request.param]).set_params(random_state=0)


@pytest.fixture(params=["independent", "two towers"])
def scorer(request):
    return clone(SCORERS[request.param]).set_params(random_state=0)


def test_learns_from_sparse_rows_with_holes(any_scorer):
    holes = np.where(np.random.default_rng(0).random(Y.shape) < 0.5, np.nan, Y)
    any_scorer.set_params(dropout=0, input_dropout=0)
    found = any_scorer.fit(sp.csr_matrix(X), holes).transform(X_NEW)
    assert roc_auc_score(Y_NEW, found) > 0.85
    # Holes that were read as false would halve the mean.
    assert found.mean() > 0.65 * Y_NEW.mean()
    assert any_scorer.loss_curve_[-1] < any_scorer.loss_curve_[0]

    stored = pickle.dumps(any_scorer)
    assert b"torch" not in stored
    assert_array_equal(pickle.loads(stored).transform(sp.coo_array(X_NEW)), found)
    one_by_one = [any_scorer.transform(X_NEW[[row]])[0] for row in range(5)]
    assert_allclose(one_by_one, found[:5], atol=1e-5)


@pytest.mark.parametrize(
    ("features", "y"),
    [
        (np.zeros((9, 3)), Y[:9, :1]),
        (X[:9], np.zeros((9, 2))),
        (X[:9], np.ones((9, 2))),
    ],
)
def test_degenerate_rows(any_scorer, features, y):
    found = any_scorer.set_params(max_iter=2).fit(features, y).transform(features)
    assert found.shape == y.shape
    assert abs(found.mean() - y.mean()) < 0.35


def test_a_seed_settles_the_model_whatever_holds_the_rows(scorer):
    state = torch.get_rng_state()
    expected = clone(scorer).fit(X, Y).transform(X_NEW)
    assert torch.equal(state, torch.get_rng_state())
    assert_allclose(scorer.fit(sp.csc_array(X), Y).transform(X_NEW), expected, 1e-4)
    assert_allclose(scorer.fit(X * 1e6, Y).transform(X_NEW * 1e6), expected, atol=1e-3)


def test_dense_features_far_from_zero(scorer):
    assert roc_auc_score(Y_NEW, scorer.fit(X + 1e7, Y).transform(X_NEW + 1e7)) > 0.9


def test_features_that_never_occur_cost_and_change_nothing(scorer):
    wide = sp.hstack([sp.csr_array(X), sp.csr_array((300, 2**20))], format="csr")
    scorer.set_params(hidden_dim=2048, max_iter=1).fit(wide, Y)
    unseen = sp.csr_array(([5.0], ([0], [1000])), shape=wide.shape)
    assert_array_equal(scorer.transform(wide + unseen), scorer.transform(wide))


def test_rows_of_no_weight_are_left_out(scorer):
    weight = np.repeat([1, 0], 300)
    scorer.fit(np.vstack([X, X_NEW]), np.vstack([Y, ~Y_NEW]), weight)
    assert_allclose(scorer.transform(X), clone(scorer).fit(X, Y).transform(X), 1e-4)


def test_fit_transform_is_out_of_fold_and_keeps_groups_whole(scorer):
    # Each pair of rows has a feature of its own, and labels by chance.
    pairs, noise = np.eye(100).repeat(2, axis=0), RNG.random((100, 4)) < 0.5
    y, groups = noise.repeat(2, axis=0), np.arange(200) // 2
    found = scorer.set_params(cv=2, dropout=0).fit_transform(pairs, y, groups=groups)
    assert roc_auc_score(y, found) < 0.6
    assert roc_auc_score(y, scorer.transform(pairs)) > 0.9


def test_top_k_keeps_the_highest(scorer):
    every = scorer.fit(X, Y).transform(X_NEW)
    top = scorer.set_params(top_k=2).transform(X_NEW)
    assert sp.issparse(top)
    assert_allclose(np.sort(top.toarray())[:, 2:], np.sort(every)[:, 2:])
    assert top.nnz == 600


def test_in_a_search_over_a_pipeline():
    pipe = make_pipeline(NeuralScorer(cv=2, **QUICK), SCut())
    grid, folds = (
        {"neuralscorer__learning_rate": [1e-9, 0.1]},
        ShuffleSplit(1, test_size=0.3),
    )
    search = GridSearchCV(pipe, grid, cv=folds, refit=False).fit(X, Y)
    assert search.best_params_ == {"neuralscorer__learning_rate": 0.1}
    assert search.best_score_ > 0.5


def test_a_linear_trunk_without_dropout_is_logistic_regression():
    features = RNG.normal(size=(200, 3))
    y = features[:, :2] + RNG.logistic(size=(200, 2)) > 0.5
    plain = {"activation": "identity", "dropout": 0, "input_dropout": 0}
    scorer = NeuralScorer(**plain | QUICK | {"batch_size": 200, "max_iter": 150})
    found = scorer.fit(features, y).transform(features)
    for label in range(2):
        model = LogisticRegression(C=1e9).fit(features, y[:, label])
        assert_allclose(found[:, label], model.predict_proba(features)[:, 1], atol=0.01)


def test_an_order_by_name_also_inside_the_classifier():
    y = pd.DataFrame(Y, columns=list("abcd"))
    scorer = NeuralScorer("chain", order=list("cadb"), **QUICK)
    assert scorer.fit(X, y).order_.tolist() == [2, 0, 3, 1]
    assert roc_auc_score(Y_NEW, scorer.transform(X_NEW)) > 0.9
    model = MultiLabelThresholdClassifier(scorer, SCut(), cv=2).fit(X, y)
    assert model.estimator_.order_.tolist() == [2, 0, 3, 1]


def test_the_meta_learner_finds_the_cut_that_f1_asks_for():
    # The best cut is half of the best F1, so no label ever reaches 0.5 here.
    features = RNG.random((4000, 4)) < 0.3
    y = RNG.random(features.shape) < np.where(features, 0.35, 0.02)
    settings = QUICK | {"batch_size": 128, "learning_rate": 0.02}
    scorer = NeuralScorer(learn_thresholds=True, **settings).fit(features, y)
    assert (scorer.thresholds_ > 0.03).all()
    assert (scorer.thresholds_ < 0.3).all()
    predicted = scorer.predict(features)
    assert f1_score(y, predicted, average="micro") > 0.45
    assert_array_equal(
        scorer.set_params(top_k=4).predict(features).toarray(), predicted
    )
    assert not hasattr(NeuralScorer(), "predict")


@pytest.mark.parametrize("head", QUADRATIC_HEADS)
def test_too_many_labels_for_a_quadratic_head(head):
    with pytest.raises(ValueError, match="at most 2,000 labels; got 2,001"):
        NeuralScorer(head).fit(X, sp.eye_array(300, 2001))


def test_a_batch_that_cannot_fit_in_memory():
    with pytest.raises(ValueError, match="Lower batch_size, or use TwoTowerScorer"):
        NeuralScorer("attention", hidden_dim=1, batch_size=300).fit(
            X, sp.eye(300, 2**17)
        )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("head", "rnn"),
        ("hidden_dim", 0),
        ("hidden_dim", 10**9),
        ("activation", "tanh"),
        ("dropout", 1),
        ("learning_rate", 0),
        ("learning_rate", 1e30),
        ("batch_size", "all"),
        ("max_iter", 0),
        ("order", [0, 1, 1, 2]),
        ("beam_width", 0),
        ("top_k", 0),
        ("device", "abacus"),
    ],
)
def test_a_bad_parameter_is_named_and_the_model_stays(name, value):
    scorer = NeuralScorer(hidden_dim=4, max_iter=1, batch_size=100).fit(X, Y)
    before, params = scorer.transform(X), scorer.get_params()
    with pytest.raises(ValueError, match=name):
        scorer.set_params(**{name: value}).fit(X, Y)
    assert_array_equal(scorer.set_params(**params).transform(X), before)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_learns_what_the_cpu_does(any_scorer):
    expected = clone(any_scorer).fit(X, Y).transform(X_NEW)
    found = any_scorer.set_params(device="cuda").fit(X, Y).transform(X_NEW)
    assert_allclose(found, expected, atol=0.05)
