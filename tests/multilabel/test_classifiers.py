"""What holds for every classifier of the module."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone, config_context
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_thresh import MultiLabelThresholdClassifier, SCut, multilabel
from sklearn_thresh.multilabel import _base, _chain, _ensemble
from sklearn_thresh.scorers import KNeighborsScorer, LabelScorer

MODELS = {
    "powerset": multilabel.LabelPowersetClassifier(loss="f1"),
    "rakel": multilabel.RandomKLabelsetsClassifier(n_estimators=3, random_state=0),
    "chain": multilabel.ProbabilisticClassifierChain(n_draws=7, random_state=0),
    "ensemble": multilabel.ChainEnsembleClassifier(
        n_estimators=2, n_draws=7, loss="f1", random_state=0
    ),
    "network": multilabel.DependencyNetworkClassifier(
        n_sweeps=4, burn_in=2, loss="subset", random_state=0
    ),
    "tree": multilabel.LabelTreeClassifier(leaf_size=2, min_effect=0, random_state=0),
}


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


@pytest.fixture
def data(problem):
    return problem(n_labels=4, signal=3)


def test_forms_of_input(model, data):
    X, y = data
    proba, guess = model.fit(X, y).predict_proba(X), model.predict(X)
    assert proba.shape == guess.shape == y.shape
    assert roc_auc_score(y, proba) > 0.8

    X_sparse = sp.coo_matrix(X)
    model.fit(X_sparse, sp.csc_array(y.astype(np.int8)))
    assert_allclose(model.predict_proba(X_sparse), proba, atol=1e-6)
    assert_array_equal(model.predict(X_sparse).toarray(), guess)

    names = np.array(list("abcd"))
    model.fit(X, [set(names[row > 0]) for row in y])
    assert model.predict(X) == [names[row > 0].tolist() for row in guess]

    frame, labels = pd.DataFrame(X, columns=list("uvw")), pd.DataFrame(y, columns=names)
    model.fit(frame, labels)
    assert model.classes_.tolist() == list("abcd")
    assert model.score(frame, labels[names[::-1]]) == model.score(frame, y)
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(frame), proba)


def test_constant_labels(model, data):
    X, y = data
    y[:, 0], y[:, 2] = 1, 0
    # A row without weight does not make a label vary.
    y[0], weight = 1 - y[0], np.arange(len(y)) > 0
    model.fit(X, y, sample_weight=weight)
    assert_allclose(model.predict_proba(X)[:, [0, 2]], [[1, 0]] * len(X))
    assert_array_equal(model.predict(X)[:, [0, 2]], [[1, 0]] * len(X))
    for row in [0, 0, 0], [1, 0, 1], [1], [0]:
        model.fit(X[:1], [row])
        assert model.predict(X[:2]).tolist() == [row, row]
        assert model.predict_proba(X[:2]).tolist() == [row, row]


def test_a_row_depends_on_no_other(model, data, monkeypatch):
    X, y = data
    proba, guess = model.fit(X, y).predict_proba(X), model.predict(X)

    def small_blocks(n_rows, width):
        return (slice(start, start + 7) for start in range(0, n_rows, 7))

    for module in _base, _chain, _ensemble:
        monkeypatch.setattr(module, "row_blocks", small_blocks)
    rows = np.arange(40, 10, -2)
    assert_allclose(model.predict_proba(X[rows]), proba[rows])
    assert_array_equal(model.predict(X[rows]), guess[rows])


def test_weights_are_repeated_rows(model, data):
    X, y = data
    weight = np.arange(len(y)) % 3
    model.set_params(estimator=LogisticRegression(solver="newton-cg", tol=1e-9))
    repeated = model.fit(X.repeat(weight, 0), y.repeat(weight, 0)).predict_proba(X)
    model.fit(X, y, sample_weight=weight)
    assert_allclose(model.predict_proba(X), repeated, atol=1e-6)


@pytest.mark.parametrize("model", ["rakel", "ensemble", "tree"], indirect=True)
def test_metadata_routing(model, data):
    X, y = data
    weight = 1 + y[:, 0] * 3
    for member in None, DummyClassifier():
        model.set_params(estimator=member).fit(X, y, sample_weight=weight)
        with config_context(enable_metadata_routing=True):
            if member is not None:
                member.set_fit_request(sample_weight=None)
                with pytest.raises(ValueError, match="set_fit_request"):
                    clone(model).fit(X, y, sample_weight=weight)
                member.set_fit_request(sample_weight=True)
            routed = make_pipeline(clone(model)).fit(X, y, sample_weight=weight)
            assert_allclose(routed.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    ("model", "member"),
    [
        ("powerset", LinearSVC()),
        ("chain", LinearSVC()),
        ("network", SVC()),
        ("tree", SVC()),
    ],
    indirect=["model"],
)
def test_members_with_margins_only(model, member, data):
    proba = model.set_params(estimator=member).fit(*data).predict_proba(data[0])
    assert 0 <= proba.min() <= proba.max() <= 1
    assert roc_auc_score(data[1], proba) > 0.8


def test_missing_features_are_the_members_matter(model, data):
    X, y = data
    holed = np.where(np.arange(X.size).reshape(X.shape) % 11, X, np.nan)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X, y).predict(holed)
    model.set_params(estimator=DecisionTreeClassifier(max_depth=3, random_state=0))
    assert roc_auc_score(y, model.fit(holed, y).predict_proba(holed)) > 0.7


def test_as_a_scorer(model, data):
    X, y = data
    for labels in y[:, :2], y[:, :1]:
        scorer = LabelScorer(model).fit(X, labels)
        scores = sp.csr_array(scorer.transform(X)).toarray()
        assert_allclose(scores, scorer.estimator_.predict_proba(X))


def test_upstream_and_downstream_and_in_a_search(data):
    X, y = data
    model = clone(MODELS["chain"]).set_params(estimator=LogisticRegression())
    tagger = MultiLabelThresholdClassifier(model, SCut(), cv=2, random_state=0)
    assert tagger.fit(X, y).score(X, y) > 0.7
    stacked = make_pipeline(KNeighborsScorer(10), clone(model)).fit(X, y)
    assert roc_auc_score(y, stacked.predict_proba(X)) > 0.8
    # At so loose a tolerance the solver does not start.
    search = GridSearchCV(model, {"estimator__tol": [100, 1e-4]}, cv=2, refit=False)
    assert search.fit(X, y).best_params_ == {"estimator__tol": 1e-4}


def test_bad_input(model, data):
    X, y = data
    proba = model.fit(X, y).predict_proba(X)
    for message, arguments in {
        "inconsistent numbers": (X, y[1:]),
        "binary indicator": (X, 2 * y),
        "swapped": (y, X),
        "Only binary": (X, y.sum(axis=1)),
    }.items():
        with pytest.raises(ValueError, match=message):
            model.fit(*arguments)
    assert_allclose(model.predict_proba(X), proba)
    with pytest.raises(ValueError, match="labels seen in fit"):
        model.score(X, y[1:])
    for message, member in [
        ("classifier instance", Ridge()),
        ("classifier instance", LogisticRegression),
        ("LabelScorer", FrozenEstimator(model)),
        ("kernel", SVC(kernel="precomputed")),
    ]:
        with pytest.raises(ValueError, match=message):
            clone(model).set_params(estimator=member).fit(X, y)
    for name in set(model.get_params()) - {"estimator", "cv", "random_state"}:
        with pytest.raises(ValueError, match=name):
            clone(model).set_params(**{name: "nonsense"}).fit(X, y)
