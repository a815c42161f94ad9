import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_thresh import (
    AutoThresholder,
    CSCut,
    MultiLabelThresholdClassifier,
    RCut,
    SCut,
)
from sklearn_thresh.metrics import micro_macro_f1_score
from sklearn_thresh.model_selection import MultiLabelStratifiedKFold
from sklearn_thresh.scorers import KNeighborsScorer, LabelScorer

NAMES = np.array(["ale", "bread", "cake"])
CUT = CSCut(shrinkage=0)


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 5))
    return X, (X[:, :3] + rng.normal(0, 0.5, (90, 3)) > [0, 0.5, 1]).astype(int)


def classifier(estimator=None, thresholder=CUT, **params):
    estimator = Ridge() if estimator is None else estimator
    return MultiLabelThresholdClassifier(
        estimator, thresholder, **{"cv": 3, "random_state": 0} | params
    )


def as_tags(y):
    return [NAMES[row == 1].tolist() for row in y]


def test_equals_the_steps_done_by_hand(data):
    X, y = data
    model = OneVsRestClassifier(LinearSVC(random_state=0))
    held_out = cross_val_predict(model, X, y, cv=KFold(3), method="decision_function")
    scores = clone(model).fit(X, y).decision_function(X)
    expected = clone(CUT).fit(held_out, y).predict(scores)
    fitted = classifier(model, cv=KFold(3)).fit(X, y)
    assert_allclose(fitted.predict_scores(X), scores)
    assert_array_equal(fitted.predict(X), expected)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), expected)
    assert fitted.score(X, y) == micro_macro_f1_score(y, expected)


def test_frozen_model_is_thresholded_on_the_given_rows(data):
    X, y = data
    model = Ridge().fit(X[:50], y[:50])
    fitted = classifier(FrozenEstimator(model)).fit(X[50:], y[50:], np.ones(40))
    expected = clone(CUT).fit(model.predict(X[50:]), y[50:])
    assert_array_equal(fitted.thresholder_.thresholds_, expected.thresholds_)


def test_folds_need_not_cover_all_rows(data):
    X, y = data
    folds = list(TimeSeriesSplit(2).split(X))
    scores = np.vstack([Ridge().fit(X[a], y[a]).predict(X[b]) for a, b in folds])
    fitted = classifier(cv=folds).fit(X, y)
    expected = clone(CUT).fit(scores, y[30:])
    assert_allclose(fitted.thresholder_.thresholds_, expected.thresholds_)


def test_predictions_take_the_form_of_y(data):
    X, y = data
    expected = classifier().fit(X, y).predict(X)
    assert classifier().fit(X, y > 0).predict(X).dtype == bool
    assert_array_equal(
        classifier().fit(X, sp.coo_array(y)).predict(X).toarray(), expected
    )
    tags = as_tags(y)
    for form in (tags, list(map(set, tags)), pd.Series(tags), pl.Series(tags)):
        fitted = classifier().fit(X, form)
        assert fitted.predict(X) == as_tags(expected)
        assert list(fitted.thresholder_.classes_) == list(NAMES)
        assert fitted.score(X, form) == micro_macro_f1_score(y, expected)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names(data, frame):
    X, y = data
    features = frame(dict(zip("vwxyz", X.T, strict=True)))
    labels = frame(dict(zip(NAMES.tolist(), y.T, strict=True)))
    fitted = classifier().fit(features, labels)
    assert list(fitted.classes_) == list(NAMES)
    assert list(fitted.feature_names_in_) == list("vwxyz")
    reordered = labels[NAMES[::-1].tolist()]
    assert fitted.score(features, reordered) == fitted.score(features, y)


def test_raw_text_and_bare_strings_among_tags():
    texts = ["rye loaf", "dark stout", "stout loaf", "water"] * 6
    tags = ["bread", ("beer", "beer"), ["bread", "beer"], []] * 6
    fitted = classifier(make_pipeline(TfidfVectorizer(), KNeighborsScorer(3)))
    predicted = fitted.fit(texts, tags).predict(texts[:4])
    assert predicted == [["bread"], ["beer"], ["beer", "bread"], []]
    assert fitted.set_params(metric="f1_micro").fit(texts, tags).score(
        ["rye loaf"], [["bread", "new"]]
    ) == pytest.approx(2 / 3)
    with pytest.raises(ValueError, match="list of rows"):
        fitted.predict("rye loaf")


def test_integer_tags(data):
    X, y = data
    ids = [(10 * np.flatnonzero(row)).tolist() for row in y]
    assert classifier().fit(X, ids).classes_.tolist() == [0, 10, 20]


def test_a_vector_of_two_classes_is_one_label(data):
    X, y = data
    words = np.array(["no", "yes"])
    expected = classifier(LogisticRegression()).fit(X, y[:, :1]).predict(X).ravel()
    fitted = classifier(LogisticRegression()).fit(X, words[y[:, 0]])
    assert_array_equal(fitted.predict(X), words[expected])
    assert fitted.score(X, words[y[:, 0]]) == pytest.approx(f1_score(y[:, 0], expected))


@pytest.mark.parametrize("thresholder", [CUT, RCut(1)])
@pytest.mark.parametrize("estimator", [Ridge(), KNeighborsScorer(3)])
def test_decision_function_agrees_with_predict(data, estimator, thresholder):
    X, y = data
    fitted = classifier(estimator, thresholder).fit(X, y)
    assert_array_equal(fitted.decision_function(X) > 0, fitted.predict(X))


@pytest.mark.parametrize("n_labels", [2, 3])
@pytest.mark.parametrize("scoring", ["f1_micro", "average_precision", None])
def test_scikit_learn_can_score_it(data, scoring, n_labels):
    X, y = data[0], data[1][:, :n_labels]
    cv = MultiLabelStratifiedKFold(2, random_state=0)
    results = cross_val_score(classifier(), X, y, scoring=scoring, cv=cv)
    assert results.mean() > 0.7


def test_metric_reaches_every_kind_of_thresholder(data):
    search = GridSearchCV(SCut(), {"scaling": [None, "max"]}, cv=2)
    for thresholder in (SCut(), search):
        fitted = classifier(thresholder=thresholder, metric="hamming").fit(*data)
        assert fitted.thresholder_.metric == "hamming"
        assert fitted.score(*data) == pytest.approx(
            np.mean(fitted.predict(data[0]) == data[1])
        )
    assert search.estimator.metric == "f1_micro_macro"


def test_groups_keep_duplicates_from_flattering_the_scores():
    rng = np.random.default_rng(0)
    groups = np.arange(200) // 5
    X, y = rng.normal(size=(40, 3))[groups], (rng.random((40, 2)) < 0.4)[groups]

    class Recording(SCut):
        def _fit(self, data, objective):
            self.seen_ = np.mean(data.scores.matrix == data.y.toarray()), data.groups
            super()._fit(data, objective)

    model = classifier(DecisionTreeClassifier(random_state=0), Recording())
    assert model.fit(X, y).thresholder_.seen_[0] > 0.9
    accuracy, seen_groups = model.fit(X, y, groups=groups).thresholder_.seen_
    assert accuracy < 0.7
    assert sorted(seen_groups) == sorted(groups)


def test_weights_without_routing(data):
    X, y = data
    weight = np.linspace(0.1, 3, 90)
    fitted = classifier(make_pipeline(Ridge()), cv=KFold(3)).fit(X, y, weight)
    held_out = cross_val_predict(Ridge(), X, y, cv=3, params={"sample_weight": weight})
    expected = clone(CUT).fit(held_out, y, weight)
    assert_allclose(fitted.thresholder_.thresholds_, expected.thresholds_)


def test_weights_and_groups_with_routing(data):
    X, y = data
    weight, groups = np.linspace(0.1, 3, 90), np.arange(90) // 3
    with config_context(enable_metadata_routing=True):
        model = classifier(OneVsRestClassifier(LogisticRegression()))
        model.estimator.estimator.set_fit_request(sample_weight=None)
        with pytest.raises(UnsetMetadataPassedError):
            model.fit(X, y, weight)
        model.estimator.estimator.set_fit_request(sample_weight=True)
        model.set_fit_request(sample_weight=True)
        direct = clone(model).fit(X, y, weight, groups)
        make_pipeline(model).fit(X, y, sample_weight=weight, groups=groups)
    expected = LogisticRegression().fit(X, y[:, 0], weight)
    assert_allclose(model.estimator_.estimators_[0].coef_, expected.coef_)
    assert_array_equal(model.thresholder_.thresholds_, direct.thresholder_.thresholds_)


@pytest.mark.usefixtures("brief_training")
@pytest.mark.parametrize("thresholder", [None, CUT])
def test_unusual_but_ordinary_input(data, thresholder):
    X, y = (each[:20] for each in data)
    model = classifier(OneVsRestClassifier(LinearSVC()), thresholder, cv=2)
    assert model.fit(X[:1], y[:1]).predict(X).shape == y.shape
    assert not model.fit(X, 0 * y).predict(X).any()
    assert model.fit(X, 0 * y + 1).predict(X).all()
    assert model.fit(0 * X, y).predict(X).shape == y.shape


@pytest.mark.parametrize(
    ("params", "change", "message"),
    [
        ({}, lambda X, y: (y, X), "swapped"),
        ({}, lambda X, y: (X, y[1:]), "inconsistent numbers"),
        ({}, lambda X, y: (X, NAMES[y.argmax(axis=1)]), "list of tags"),
        ({}, lambda X, y: (X, [[]] * 90), "No row of y has a tag"),
        ({}, lambda X, y: (X, y, None, np.ones(90)), "one group"),
        ({"cv": "prefit"}, lambda X, y: (X, y), "cv must be"),
        ({"metric": "auc"}, lambda X, y: (X, y), "metric must be"),
        ({"thresholder": "CSCut"}, lambda X, y: (X, y), "must be a thresholder"),
    ],
)
def test_bad_input_leaves_it_unfitted(data, params, change, message):
    model = classifier(**params)
    with pytest.raises(ValueError, match=message):
        model.fit(*change(*data))
    with pytest.raises(NotFittedError):
        model.predict(data[0])


def test_tags_stay_tags_in_score_even_if_they_look_like_a_matrix(data):
    X, y = data
    ids = [np.flatnonzero(row).tolist() for row in y]
    fitted = classifier(metric="f1_micro").fit(X, ids)
    rows = np.flatnonzero((y == [0, 1, 0]).all(axis=1))
    expected = fitted.score(X[rows], y[rows])
    assert fitted.score(X[rows], [[1]] * len(rows)) == expected
    with pytest.raises(ValueError, match="4 columns, but fit saw 3"):
        fitted.score(X, np.ones((90, 4)))


@pytest.mark.parametrize("estimator", [KNeighborsScorer(5), LabelScorer(Ridge())])
def test_a_frozen_model_that_knows_its_labels_is_aligned_by_name(data, estimator):
    X, y = data
    labels = pd.DataFrame(y, columns=NAMES)
    frozen = FrozenEstimator(clone(estimator).fit(X[:50], labels[:50]))
    X, labels = X[50:], labels[50:]
    expected = classifier(frozen).fit(X, labels).predict(X)
    rotated = classifier(frozen).fit(X, labels[NAMES[[1, 2, 0]]])
    assert_array_equal(rotated.predict(X), expected[:, [1, 2, 0]])
    with pytest.raises(ValueError, match=r"missing \['dough'\]"):
        classifier(frozen).fit(X, labels.rename(columns={"cake": "dough"}))


def test_a_grid_search_over_tags(data):
    X, y = data
    cv = MultiLabelStratifiedKFold(2, random_state=0)
    search = GridSearchCV(classifier(), {"thresholder": [SCut(99), CUT]}, cv=cv)
    assert search.fit(X, as_tags(y)).best_index_ == 1
    assert search.predict(X) == as_tags(classifier().fit(X, y).predict(X))


@pytest.mark.usefixtures("brief_training")
def test_the_default_is_a_seeded_auto_thresholder_for_the_metric(data):
    X, y = data
    fitted = classifier(thresholder=None, cv=KFold(3), metric="f1_macro").fit(X, y)
    auto = AutoThresholder(metric="f1_macro", random_state=0)
    auto.fit(cross_val_predict(Ridge(), X, y, cv=3), y)
    assert fitted.thresholder_.best_thresholder_.metric == "f1_macro"
    assert_allclose(fitted.thresholder_.cv_results_["score"], auto.cv_results_["score"])


@pytest.mark.parametrize("frozen", [False, True])
def test_global_pandas_output_changes_nothing(data, frozen):
    X, y = data
    model = make_pipeline(StandardScaler(), KNeighborsScorer(5))
    model = FrozenEstimator(model.fit(X + 0.1, y)) if frozen else model
    expected = classifier(model).fit(X, y).predict(X)
    with config_context(transform_output="pandas"):
        if frozen:
            model.estimator.fit(X + 0.1, y)
        fitted = classifier(model).fit(X, y)
        assert_array_equal(fitted.predict(X), expected)
        assert sp.issparse(fitted.predict_scores(X))
