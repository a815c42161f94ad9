import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier

from sklearn_thresh import MultiLabelThresholdClassifier, SCut
from sklearn_thresh.metrics import RecallAtPrecision
from sklearn_thresh.scorers import KNeighborsScorer
from sklearn_thresh.supervision import (
    PartialLabelClassifier,
    PercentileSelfTrainingClassifier,
    WeakLabelClassifier,
)

LINEAR = OneVsRestClassifier(LogisticRegression())


@pytest.fixture
def weak():
    """Log-odds, labels drawn by them, and those that are given."""
    rng = np.random.default_rng(0)
    scores = rng.normal(-1, 2.5, (3000, 4))
    y = rng.random(scores.shape) < expit(scores)
    return scores, y, y & (rng.random(y.shape) < [0.3, 0.3, 0.7, 0.7])


@pytest.mark.usefixtures("brief_training")
def test_weak_labels_give_the_threshold_of_the_clean_ones(weak):
    scores, _, given = weak
    cut = SCut(metric="hamming")
    given = pd.DataFrame(given, columns=list("abcd"))
    propensity = pd.Series([0.7, 0.7, 0.3, 0.3], list("dcba"))
    model = WeakLabelClassifier(None, cut, propensity=propensity, random_state=0)
    assert abs(model.fit(scores, given).thresholder_.threshold_) < 0.6
    assert model.propensity_.tolist() == [0.3, 0.3, 0.7, 0.7]
    assert cut.fit(scores, given).threshold_ > 1.5


@pytest.mark.usefixtures("brief_training")
def test_propensities_from_checked_rows(weak):
    scores, y, given = weak
    checked = np.where(np.arange(len(y))[:, None] < 800, y, np.nan)
    model = WeakLabelClassifier(LINEAR, SCut(metric="hamming"), cv=2, random_state=0)
    model.fit(scores, given, y_checked=checked)
    assert_allclose(model.propensity_, [0.3, 0.3, 0.7, 0.7], atol=0.09)
    assert model.score(scores, y) > ((scores > 0) == y).mean() - 0.07


@pytest.mark.usefixtures("brief_training")
def test_tags_frames_and_sparse_input_agree(weak):
    scores, y, given = (each[:300] for each in weak)
    checked = np.where(np.arange(300)[:, None] < 100, y, np.nan)
    model, names = (
        WeakLabelClassifier(None, SCut(), random_state=0),
        np.array(list("abcd")),
    )
    expected = model.fit(scores, given, y_checked=checked).predict(scores)

    def tags(matrix):
        return [None if np.isnan(r).any() else list(names[r > 0]) for r in 1.0 * matrix]

    frame = pd.DataFrame(scores, columns=names).iloc[:, ::-1]
    model.fit(frame, tags(given), y_checked=tags(checked))
    assert model.predict(frame.iloc[:, [1, 0, 3, 2]]) == tags(expected)
    X, given, checked = map(sp.csr_array, (scores, given, checked))
    assert_array_equal(
        model.fit(X, given, y_checked=checked).predict(X).toarray(), expected
    )


@pytest.mark.usefixtures("brief_training")
def test_checked_rows_follow_the_folds_of_a_search(weak):
    scores, y, given = (each[:300] for each in weak)
    checked = np.where(np.arange(300)[:, None] % 3 == 0, y, np.nan)
    model = WeakLabelClassifier(thresholder=SCut(), random_state=0)
    search = GridSearchCV(
        model, {"metric": ["f1_micro"]}, cv=KFold(2), refit=False, error_score="raise"
    )
    assert search.fit(scores, given, y_checked=checked).best_score_ > 0.45


@pytest.mark.parametrize("told", ["share", "rows", "nothing"])
@pytest.mark.usefixtures("brief_training")
def test_wrong_candidates_among_the_top_scores(told):
    rng = np.random.default_rng(0)
    y = rng.random((1500, 12)) < 0.1
    scores = rng.normal(4 * y)
    is_tempting = np.where(y, np.inf, -scores).argsort().argsort() < 2
    given = y | (is_tempting & (rng.random(y.shape) < 0.7))
    share = y.sum() / given.sum()
    checked = np.where(np.arange(1500)[:, None] < 200, y, np.nan)
    model = PartialLabelClassifier(
        None, SCut(), precision=share if told == "share" else None, random_state=0
    )
    model.fit(scores, given, y_checked=checked if told == "rows" else None)
    assert model.precision_ == pytest.approx(
        share, abs=0.3 if told == "nothing" else 0.07
    )
    naive, clean = (SCut().fit(scores, each).score(scores, y) for each in (given, y))
    assert clean > naive + 0.1
    won_back = (model.score(scores, y) - naive) / (clean - naive)
    assert won_back > (0.2 if told == "nothing" else 0.5)


@pytest.mark.parametrize(
    ("model", "params", "message"),
    [
        (WeakLabelClassifier(), {}, "y_checked"),
        (WeakLabelClassifier(propensity={0: 1}), {}, r"lacks \[1\]"),
        (WeakLabelClassifier(propensity=0), {}, "> 0 and <= 1"),
        (WeakLabelClassifier(propensity=[1, 1, 1]), {}, "2 numbers"),
        (WeakLabelClassifier(), {"y_checked": np.eye(2)}, "2 rows"),
        (WeakLabelClassifier(), {"y_checked": np.zeros((8, 2))}, "no true label"),
        (PartialLabelClassifier(precision=2), {}, "precision"),
        (PartialLabelClassifier(), {"epochs": 2}, "no estimator"),
        (
            PartialLabelClassifier(
                metric=RecallAtPrecision(0.5, confidence=0.9), thresholder=SCut()
            ),
            {},
            "certify",
        ),
        (
            PercentileSelfTrainingClassifier(LINEAR, positive_percentile=101),
            {},
            "<= 100",
        ),
        (
            PercentileSelfTrainingClassifier(
                LINEAR, positive_percentile=1, negative_percentile=2
            ),
            {},
            "exceed",
        ),
    ],
)
def test_bad_arguments(model, params, message):
    y = np.tile(np.eye(2), (4, 1))
    with pytest.raises(ValueError, match=message):
        model.fit(y + 0.1, y, **params)
    assert not hasattr(model, "classes_")


def test_pseudo_labels_are_those_beyond_the_percentiles():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = np.where(
        np.arange(300)[:, None] < 100, X + rng.normal(size=X.shape) > 0, np.nan
    )
    model = PercentileSelfTrainingClassifier(
        LINEAR, SCut(), positive_percentile=90, negative_percentile=30, random_state=0
    )
    found = model.fit(X, y).transduction_.toarray()
    scores = (
        OneVsRestClassifier(LogisticRegression())
        .fit(X[:100], y[:100])
        .predict_proba(X[100:])
    )
    low, high = np.percentile(scores, [30, 90], axis=0)
    expected = np.where(scores > high, 1, np.where(scores < low, 0, np.nan))
    assert_array_equal(found, np.vstack([y[:100], expected]))


def test_self_training_follows_unlabelled_rows_to_where_no_label_is():
    # Labelled rows have a topic's first word; others have it with the second, or not.
    rng = np.random.default_rng(0)
    y = np.eye(3)[rng.integers(3, size=400)]
    has_first, has_second = np.arange(400)[:, None] < [[[250]], [[60]]]
    X = np.hstack([y * has_first, y * ~has_second])
    holes = np.where(has_second, y, np.nan)
    parts = KNeighborsScorer(), SCut()
    plain = MultiLabelThresholdClassifier(*parts, random_state=0).fit(X, holes)
    taught = PercentileSelfTrainingClassifier(
        *parts, positive_percentile=60, negative_percentile=0, random_state=0
    ).fit(X, holes)
    assert not plain.predict_scores(X[250:]).sum()
    assert_array_equal(taught.predict_scores(X[250:]).toarray() > 0, y[250:])


def test_a_model_that_needs_whole_rows_is_refused():
    X = np.random.default_rng(0).normal(size=(60, 2))
    y = np.where(np.arange(60)[:, None] < 30, X > 0, np.nan)
    with pytest.raises(ValueError, match="OneVsRestClassifier"):
        PercentileSelfTrainingClassifier(RandomForestClassifier(3)).fit(X, y)
