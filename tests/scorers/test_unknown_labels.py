"""Scorers and the classifier learn each label from its known rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_thresh import MultiLabelThresholdClassifier, SCut
from sklearn_thresh.model_selection import MultiLabelStratifiedKFold
from sklearn_thresh.multilabel import (
    ProbabilisticClassifierChain,
    conditional_dependence,
)
from sklearn_thresh.scorers import KNeighborsScorer, LabelScorer, LEMLScorer

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 5))
Y = X[:, :4] + 0.3 * RNG.normal(size=(200, 4)) > 0.4
KNOWN = RNG.random(Y.shape) < 0.5
HOLES, WEIGHT = np.where(KNOWN, Y, np.nan), RNG.uniform(0.5, 2, 200)


def one_by_one(X, weight=None):
    models = (
        LogisticRegression().fit(X[k], y[k], None if weight is None else weight[k])
        for y, k in zip(Y.T, KNOWN.T, strict=True)
    )
    return np.column_stack([model.predict_proba(X)[:, 1] for model in models])


@pytest.mark.parametrize("wrapper", [OneVsRestClassifier, MultiOutputClassifier])
def test_one_vs_rest(wrapper):
    scorer = LabelScorer(wrapper(LogisticRegression()))
    assert_allclose(scorer.fit(X, HOLES).transform(X), one_by_one(X))


def test_in_a_pipeline_with_labels_that_do_not_vary():
    model = make_pipeline(StandardScaler(), OneVsRestClassifier(LogisticRegression()))
    y = np.column_stack([HOLES[:, 0], np.where(KNOWN[:, :3], [np.nan, 0, 1], np.nan)])
    scores = LabelScorer(model).fit(X, y).transform(X)
    assert_allclose(
        scores[:, 0], one_by_one(model[0].fit(X[KNOWN[:, 0]]).transform(X))[:, 0]
    )
    assert_allclose(scores[:, 1:], [[0, 0, 1]] * 200)


def test_weights_reach_each_label():
    scorer = LabelScorer(MultiOutputClassifier(LogisticRegression()))
    assert_allclose(scorer.fit(X, HOLES, WEIGHT).transform(X), one_by_one(X, WEIGHT))
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True)
        scorer = LabelScorer(OneVsRestClassifier(model)).fit(X, HOLES, WEIGHT)
    assert_allclose(scorer.transform(X), one_by_one(X, WEIGHT))


@pytest.mark.parametrize(
    "model", [RandomForestClassifier(3), ProbabilisticClassifierChain()], ids=repr
)
def test_other_models_need_whole_rows(model):
    classifier = MultiLabelThresholdClassifier(model, SCut(), cv=2, random_state=0)
    with pytest.raises(ValueError, match="LabelImputer"):
        classifier.fit(X, HOLES)
    assert classifier.fit(X, np.where(KNOWN[:, :1], Y, np.nan)).score(X, Y) > 0.65


def test_the_classifier_in_a_search_and_on_one_label():
    classifier = MultiLabelThresholdClassifier(KNeighborsScorer(), SCut())
    folds = MultiLabelStratifiedKFold(3, random_state=0)
    search = GridSearchCV(classifier, {"estimator__n_neighbors": [1, 15]}, cv=folds)
    assert search.fit(X, HOLES).best_params_ == {"estimator__n_neighbors": 15}
    classifier.set_params(estimator=LogisticRegression()).fit(X, HOLES[:, 0])
    assert classifier.score(X, HOLES[:, 0]) > 0.75


def test_neighbours_that_know_a_label_vote_for_all():
    rows = KNOWN.any(axis=1)
    new = RNG.normal(size=(20, 5))
    similarity = cosine_similarity(new, X[rows])
    is_near = similarity >= np.sort(similarity)[:, [-15]]
    strength = is_near * similarity**2 * WEIGHT[rows]
    rate = strength @ (Y & KNOWN)[rows] / (strength @ KNOWN[rows])
    found = KNeighborsScorer(15).fit(X, HOLES, WEIGHT).transform(new).toarray()
    assert_allclose(found, rate * strength.sum(axis=1, keepdims=True), rtol=1e-5)


def test_leml_at_full_rank_is_least_squares_on_the_known_rows():
    model = LEMLScorer(4, alpha=1e-6, max_iter=200, tol=0, random_state=0).fit(X, HOLES)
    design = np.column_stack([X, np.ones(200)])
    for label, known in enumerate(KNOWN.T):
        expected = (
            design @ np.linalg.lstsq(design[known], Y[known, label], rcond=None)[0]
        )
        found = model.transform(X).toarray()[:, label]
        assert_allclose(found, expected.clip(min=0), atol=1e-3)


def test_shared_holes_are_no_dependence():
    y = np.where(KNOWN[:, :1], Y, np.nan)
    y[:20, 1] = np.nan
    found = conditional_dependence(LogisticRegression(), X, y, random_state=0)
    assert_allclose(found.correlation, np.eye(4), atol=0.35)
