"""Each kind of upstream model has its own way to misreport scores."""

import numpy as np
import pytest
import scipy.sparse as sp
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from sklearn_thresh import CSCut
from sklearn_thresh.scorers import KNeighborsScorer, LabelScorer

SVM = LinearSVC(random_state=0)
MODELS = {
    "forest": RandomForestClassifier(5, random_state=0),
    "neighbours": KNeighborsClassifier(),
    "one-vs-rest": OneVsRestClassifier(LogisticRegression()),
    "one-vs-rest margins": OneVsRestClassifier(SVM),
    "multi-output": MultiOutputClassifier(LogisticRegression()),
    "multi-output margins": MultiOutputClassifier(SVM),
    "chain": ClassifierChain(LogisticRegression()),
    "chain margins": ClassifierChain(SVM),
    "perceptron": MLPClassifier(4, solver="lbfgs", tol=1e-2, random_state=0),
    "ridge classifier": RidgeClassifier(),
    "regressor": Ridge(),
    "scorer": KNeighborsScorer(5),
    "pipeline": make_pipeline(StandardScaler(), MultiOutputClassifier(SVM)),
    "search": GridSearchCV(MultiOutputClassifier(SVM), {"estimator__C": [1]}, cv=2),
}


@pytest.fixture
def data():
    X = np.random.default_rng(0).normal(size=(60, 4))
    return X, (X[:, :3] > [0, 0.3, 0.6]).astype(int)


def dense(scores):
    return scores.toarray() if sp.issparse(scores) else scores


# Two labels are the ones that a model may take for two classes.
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("n_labels", [1, 2])
def test_held_out_scores_rank_each_label_from_sparse_y(data, name, n_labels):
    X, y = data[0], data[1][:, :n_labels]
    scorer = LabelScorer(MODELS[name], cv=2, random_state=0)
    scores = dense(scorer.fit_transform(X, sp.csr_array(y)))
    assert scores.shape == y.shape == scorer.transform(X).shape
    assert np.min(roc_auc_score(y, scores, average=None)) > 0.7


@pytest.mark.parametrize("name", sorted(set(MODELS) - {"scorer"}))
def test_constant_labels_get_the_extreme_scores(data, name):
    X, y = data
    y = np.column_stack([np.zeros(60), y[:, 0], np.ones(60), y[:, 1]])
    scores = LabelScorer(MODELS[name]).fit(X, y).transform(X)
    if name != "ridge classifier":
        assert roc_auc_score(y[:, [1, 3]], scores[:, [1, 3]]) > 0.9
    assert (scores[:, 0] == scores.min()).all()
    assert (scores[:, 2] == scores.max()).all()


@pytest.mark.parametrize(
    "name",
    [
        "forest",
        "neighbours",
        "one-vs-rest margins",
        "multi-output",
        "chain",
        "perceptron",
        "ridge classifier",
        "regressor",
        "scorer",
    ],
)
def test_label_missing_from_a_fold_and_tiny_data(data, name):
    X, y = data
    y[:, 2] = np.arange(60) == 7
    scorer = LabelScorer(MODELS[name], cv=2, random_state=0)
    scores = dense(scorer.fit_transform(X, y))
    assert scores[7, 2] <= scores[y == 0].mean()
    assert scorer.fit_transform(X, 0 * y).max() <= 0
    if name != "neighbours":
        assert scorer.fit_transform(X[:1], y[:1]).shape == (1, 3)


def test_scores_equal_cross_val_predict_for_any_n_jobs(data):
    model, cv = MODELS["one-vs-rest"], KFold(3, shuffle=True, random_state=0)
    expected = cross_val_predict(model, *data, cv=cv, method="predict_proba")
    for n_jobs in (1, 2):
        with parallel_config("threading"):
            scores = LabelScorer(model, cv=cv, n_jobs=n_jobs).fit_transform(*data)
        assert_allclose(scores, expected)


def test_a_chain_keeps_its_order_when_a_label_is_dropped(data):
    X, y = data
    padded = np.insert(y, 1, 0, axis=1)
    chain = ClassifierChain(LogisticRegression(), order=[3, 1, 0, 2])
    scores = LabelScorer(chain).fit(X, padded).transform(X)
    expected = clone(chain).set_params(order=[2, 0, 1]).fit(X, y).predict_proba(X)
    assert_allclose(scores[:, [0, 2, 3]], expected)


@pytest.mark.parametrize("name", MODELS)
def test_a_frozen_model_is_only_read(data, name):
    X, y = data
    scorer = LabelScorer(MODELS[name]).fit(X + 0.1, y)
    scores = LabelScorer(FrozenEstimator(scorer.estimator_)).fit_transform(X, 1 - y)
    assert_array_equal(dense(scores), dense(scorer.transform(X)))


@pytest.mark.filterwarnings("ignore:Label .* is present in all")
@pytest.mark.parametrize("name", ["forest", "neighbours", "one-vs-rest margins"])
def test_a_frozen_model_with_constant_labels(data, name):
    X, y = data
    y = np.column_stack([np.zeros(60, int), np.ones(60, int), y])
    frozen = FrozenEstimator(clone(MODELS[name]).fit(X, y))
    scores = LabelScorer(frozen).fit_transform(X, y)
    assert (scores[:, 0] == scores.min()).all()
    assert (scores[:, 1] == scores.max()).all()


@pytest.mark.parametrize("value", [0, 1])
def test_a_frozen_model_of_one_constant_label(data, value):
    X, y = data[0], np.full(60, value)
    frozen = FrozenEstimator(clone(MODELS["forest"]).fit(X, y))
    assert (LabelScorer(frozen).fit_transform(X, y) == value).all()


def test_frozen_models_that_cannot_be_read(data):
    X, y = data
    misfitted = FrozenEstimator(KNeighborsClassifier().fit(X, sp.csr_matrix(y)))
    with pytest.raises(ValueError, match="dense indicator"):
        LabelScorer(misfitted).fit_transform(X, y)
    two_labels = FrozenEstimator(clone(MODELS["one-vs-rest"]).fit(X, y[:, :2]))
    for other in (y, y[:, :1]):
        with pytest.raises(ValueError, match=r"shape \(60, 2\), but y has"):
            LabelScorer(two_labels).fit_transform(X, other)


def test_top_k_and_response_method(data):
    X, y = data
    model = MODELS["one-vs-rest"]
    margins = clone(model).fit(X, y).decision_function(X)
    scorer = LabelScorer(model, response_method="decision_function", top_k=1)
    expected = margins * (margins == margins.max(axis=1, keepdims=True))
    assert_allclose(scorer.fit(X, y).transform(X).toarray(), expected)


@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        (LabelScorer(LogisticRegression()), "Use OneVsRestClassifier"),
        (LabelScorer(StandardScaler()), "no method that gives scores"),
        (LabelScorer(KMeans), "estimator must be"),
        (LabelScorer("nonsense"), "estimator must be"),
        (LabelScorer(Ridge(), response_method="predict_proba"), "no predict_proba"),
        (LabelScorer(Ridge(), response_method="fit"), "response_method must be"),
        (LabelScorer(Ridge(), top_k=0), "top_k must be"),
    ],
)
def test_bad_parameters(data, scorer, message):
    with pytest.raises(ValueError, match=message):
        scorer.fit(*data)


def test_metadata_is_routed_through_a_pipeline(data):
    X, y = data
    weight, groups = np.linspace(0.1, 3, 60), np.arange(60) // 6
    plain = make_pipeline(LabelScorer(Ridge(), random_state=0), CSCut())
    plain.fit(
        X,
        y,
        labelscorer__sample_weight=weight,
        labelscorer__groups=groups,
        cscut__sample_weight=weight,
    )
    assert_allclose(plain[0].estimator_.coef_, Ridge().fit(X, y, weight).coef_)
    with config_context(enable_metadata_routing=True):
        routed = clone(plain)
        routed[0].estimator.set_fit_request(sample_weight=True)
        routed[1].set_fit_request(sample_weight=True)
        routed.fit(X, y, sample_weight=weight, groups=groups)
    assert_array_equal(routed[1].thresholds_, plain[1].thresholds_)


def test_a_precomputed_kernel_is_split_along_both_axes(data):
    X, y = data
    on_kernel, on_features = (
        LabelScorer(OneVsRestClassifier(SVC(kernel=kernel)), cv=KFold(3).split(X))
        for kernel in ("precomputed", "linear")
    )
    expected = on_features.fit_transform(X, y)
    assert_allclose(on_kernel.fit_transform(X @ X.T, y), expected, atol=1e-6)


def test_an_iterator_of_rows_is_refused(data):
    with pytest.raises(ValueError, match="a matrix or a list of rows"):
        LabelScorer(Ridge()).fit(iter(data[0]), data[1])


def test_frames_of_scores_unless_a_zero_would_mislead(data):
    model = MODELS["one-vs-rest"]
    expected = LabelScorer(model, top_k=2).fit(*data).transform(data[0]).toarray()
    with config_context(transform_output="pandas"):
        found = LabelScorer(model, top_k=2).fit(*data).transform(data[0])
        assert_array_equal(found.to_numpy(), expected)
        with pytest.raises(ValueError, match="sparse"):
            LabelScorer(MODELS["one-vs-rest margins"], top_k=2).fit_transform(*data)
