import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

from sklearn_thresh import AutoThresholder, ContextCut, CSCut, PCut, RCut, SCut
from sklearn_thresh.datasets import make_label_scores
from sklearn_thresh.metrics import RecallAtPrecision, UnmetTargetWarning
from sklearn_thresh.model_selection import compare_thresholders


def draw(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    chances = rng.beta(0.5, 1, (n_rows, 5))
    return chances, (rng.random(chances.shape) < chances).astype(int)


@pytest.mark.slow
def test_the_simplest_mostly_wins_where_it_is_right():
    models = [SCut(), CSCut(shrinkage=0)]
    auto = AutoThresholder(models, metric="f1_micro", random_state=0)
    tables = [auto.fit(*draw(200, seed)).cv_results_ for seed in range(20)]
    wins = sum(table["recommended"][1] for table in tables)
    leads = sum(table["score"][1] >= table["score"][2] for table in tables)
    assert wins > max(leads, 10)


@pytest.mark.parametrize(("n_right", "winner"), [(21, 0.5), (36, 0.4)])
def test_a_lead_wins_only_beyond_noise(n_right, winner):
    # The cuts differ in 40 cells. The lower is right in just over half, or in most.
    X, y = np.tile([[0.9], [0.1]], (100, 1)), np.tile([[1], [0]], (100, 1))
    X[:40], y[:40, 0] = 0.45, np.arange(40) < n_right
    cuts = [SCut(0.5), SCut(0.4)]
    model = AutoThresholder(cuts, early_stopping=False, metric="hamming").fit(X, y)
    assert model.cv_results_["rank"][2] == 1
    assert model.best_thresholder_.threshold == winner
    assert not hasattr(model, "predict_proba")


def test_context_wins_early_where_labels_come_in_patterns():
    X, y = make_label_scores(600, n_labels=60, n_patterns=8, fnr=0.3, random_state=0)
    model = AutoThresholder(random_state=0).fit(X, y)
    assert isinstance(model.best_thresholder_, ContextCut)
    assert model.n_splits_ == 1
    assert model.predict_proba(X).shape == X.shape


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.slow("2")
def test_the_table_is_that_of_compare_thresholders(n_jobs):
    X, y = draw(100)
    models, cv = {"rank": RCut(), "one": SCut()}, KFold(4)
    model = AutoThresholder(models, cv=cv, early_stopping=False, n_jobs=n_jobs)
    table = compare_thresholders(models, X, y, cv=cv)
    assert model.fit(X, y).cv_results_["name"] == table["name"]
    assert_allclose(model.cv_results_["gain"], table["gain"])
    assert model.n_splits_ == 4


def test_the_winner_gets_all_rows_the_metric_and_the_limits():
    X, y = draw(100)
    settings = {"metric": "jaccard_macro", "min_labels": 1, "max_labels": 2}
    model = AutoThresholder([CSCut(scaling="max")], **settings).fit(X, y)
    alone = CSCut(scaling="max", **settings).fit(X, y)
    assert_array_equal(model.best_thresholder_.thresholds_, alone.thresholds_)
    assert_array_equal(model.predict(X), alone.predict(X))


def test_a_winner_that_needs_the_whole_batch_gets_it():
    assert AutoThresholder([PCut()]).fit(*draw(30))._description.needs_whole_batch


def test_candidates_share_the_risk_of_a_confidence_level():
    X, y = draw(1000)
    metric = RecallAtPrecision(0.7, confidence=0.9)
    model = AutoThresholder([SCut(), SCut(scaling="max")], metric=metric).fit(X, y)
    assert model.best_thresholder_.metric.confidence == pytest.approx(0.95)
    assert metric.confidence == 0.9


def test_default_candidates_that_cannot_certify_are_left_out():
    metric = RecallAtPrecision(0.999, average="macro", confidence=0.9)
    with pytest.warns(UnmetTargetWarning):
        model = AutoThresholder(metric=metric, cv=2, random_state=0).fit(*draw(60))
    assert model.cv_results_["name"] == ["untuned", "CSCut()", "ContextCut()"]
    assert len(model.unmet_labels_) == 5
