"""Estimates, review, drift and explanations, on labels drawn by known probabilities."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sklearn_thresh as st
from sklearn_thresh.inspection import (
    drift_report,
    estimate_score,
    explain,
    review_queue,
)
from sklearn_thresh.plot import ExplanationDisplay

KINDS = [
    st.SCut,
    st.RCut,
    st.ContextCut,
    st.ThresNetCSS,
    st.EnsembleThresholder,
    st.RuleThresholder,
]


def draw(n_rows, seed=0, spread=2.5):
    rng = np.random.default_rng(seed)
    margins = rng.normal(-3, spread, (n_rows, 12))
    return margins, rng.random(margins.shape) < expit(margins)


@pytest.fixture(scope="module", params=KINDS, ids=lambda cls: cls.__name__)
def model(request, make):
    return make(request.param, metric="f1_micro").fit(*draw(2500))


@pytest.mark.slow("ContextCut", "ThresNetCSS", "EnsembleThresholder")
def test_the_estimate_follows_easy_and_hard_rows(model):
    found = []
    for spread in 1.8, 4:
        X, y = draw(2000, 1, spread)
        found.append(estimate_score(model, X))
        assert found[-1].score == pytest.approx(model.score(X, y), abs=0.05)
    assert found[0].high < found[1].low


@pytest.mark.slow
def test_the_interval_covers_and_narrows():
    cut, widths = st.CSCut().fit(*draw(3000)), {}
    for n_rows in 30, 500:
        batches = [draw(n_rows, seed) for seed in range(1, 13)]
        found = [(estimate_score(cut, X), cut.score(X, y)) for X, y in batches]
        assert sum(each.low < real < each.high for each, real in found) >= 10
        widths[n_rows] = found[0][0].high - found[0][0].low
    assert widths[500] < 0.6 * widths[30]


def test_true_labels_without_a_score_count_as_missed():
    (X, y), (new, truth) = draw(2000), draw(2000, 1)
    X, new = (sp.csr_array(expit(each) * (each > 0)) for each in (X, new))
    for cut in st.BayesCut(metric="f1_micro"), st.SCut(metric="f1_micro"):
        real = cut.fit(X, y).score(new, truth)
        assert estimate_score(cut, new).score == pytest.approx(real, abs=0.03)


def test_asking_gains_what_was_expected(model):
    X, y = draw(1500, 1)
    queue, predicted = review_queue(model, X, budget=300), model.predict(X)
    before, cells = (
        st.metrics.micro_f1_score(y, predicted),
        (queue["row"], queue["label"]),
    )
    predicted[cells] = y[cells]
    gain = st.metrics.micro_f1_score(y, predicted) - before
    assert gain == pytest.approx(queue["gain"].sum(), rel=0.35)
    assert gain > 0.01


def test_drift_overall_and_in_one_label(model):
    X = draw(1500, 1)[0]
    assert not drift_report(model, X).drifted
    assert drift_report(model, X - 1).overall["drifted"].all()
    X[:, 4] -= 4
    report = drift_report(model, X)
    assert report.drifted
    assert report.labels["label"][report.labels["drifted"]].tolist() == [4]


def test_false_alarms_are_rare_at_any_size():
    cut = st.SCut().fit(*draw(300))
    alarms = [
        drift_report(cut, draw(n, s)[0]).drifted
        for n in (1, 10, 300)
        for s in range(1, 40)
    ]
    assert sum(alarms) <= 2


def test_drift_names_the_scorer(brief_training):
    X, y = draw(600)
    model = st.ContextCut(random_state=0).fit([X, expit(X)], y)
    overall = drift_report(model, [X, expit(X) / 2]).overall
    assert set(overall["scorer"][overall["drifted"]]) == {1}


def test_a_model_without_labels_or_summaries_says_so():
    X, y = draw(100)
    cut = st.SCut(0).fit(X)
    assert not drift_report(cut, X).drifted
    with pytest.raises(ValueError, match="Pass y"):
        estimate_score(cut, X)
    with pytest.raises(ValueError, match="fit again"):
        drift_report(st.OnlineCut().partial_fit(X, y), X)


def test_explanations_agree_with_the_model(model):
    X = draw(8, 1)[0]
    predicted = model.predict(X)
    for row in range(8):
        found = explain(model, X, row)
        assert set(np.flatnonzero(predicted[row])) == set(found.label[found.predicted])
        assert_allclose(found.score, X[row, found.label])
        assert_allclose(
            sum(found.contributions.values()), logit(found.probability), atol=1e-6
        )
        assert np.abs(found.probability - expit(found.score)).mean() < 0.15
        if hasattr(model, "predict_proba"):
            assert_allclose(
                found.probability, model.predict_proba(X)[row, found.label], atol=0.01
            )
        if found.threshold_on != "votes":
            value = (
                found.probability
                if found.threshold_on == "probability"
                else found.score
            )
            assert_array_equal(value >= found.threshold, found.predicted)


@pytest.fixture(scope="module")
def companions():
    """The score of "b" is noise, but "b" comes with "a". A row in ten has no weight."""
    rng = np.random.default_rng(0)
    y = pd.DataFrame(
        rng.random((1000, 6)) < 0.3, columns=["a", "b", "c", "d", "e", "$\n"]
    )
    X = (2.0 * y + rng.normal(0.5, 0.4, y.shape)).abs()
    y["b"], X["b"] = y["a"], rng.uniform(0.5, 1, len(y))
    return X, y, np.arange(1000) % 10 > 0


def test_the_context_and_its_rows_get_the_credit(companions):
    X, y, weight = companions
    model = st.ContextCut(n_neighbors=64, random_state=0).fit(X, y, weight)
    rows = [int(X["a"].argmax()), int(X["a"].argmin())]
    with_a, without = (explain(model, X, row, labels=["b"]) for row in rows)
    assert_allclose(with_a.probability, model.predict_proba(X)[rows[0], 1], rtol=1e-4)
    assert with_a.related_labels[0][0] == "a"
    similar = with_a.similar_rows[0]
    assert len(similar) == 3
    assert (y["b"][similar] & weight[similar]).all()
    gap = {k: v - without.contributions[k] for k, v in with_a.contributions.items()}
    assert sum(gap.values()) - gap["score"] > 3
    assert "helped by the scores of a" in str(with_a)


def test_rules_pipelines_and_the_plot(companions):
    X, y, _ = companions
    pipe = make_pipeline(
        FunctionTransformer(), st.RuleThresholder(st.CSCut(), never=["a"])
    )
    found = explain(pipe.fit(X, y), X, int(X["a"].argmax()), labels=["a", 5])
    assert "a: not predicted, because of the rule that no row has it" in str(found)
    assert "$\\n: " in str(found)
    display = ExplanationDisplay(found).plot()
    display.figure_.canvas.draw()
    widths = [[bar.get_width() for bar in bars] for bars in display.bars_.values()]
    assert_allclose(np.sum(widths, axis=0), found.log_odds)
    with pytest.raises(ValueError, match="row must be"):
        explain(pipe, X, 1000)
