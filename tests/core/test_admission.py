"""Inputs that do not belong together are refused, and their near neighbours are not."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.special import expit

import sklearn_thresh as st
from sklearn_thresh.calibration import ScoreCalibrator
from sklearn_thresh.inspection import drift_report, estimate_score

RNG = np.random.default_rng(0)
X = RNG.normal(-1.5, 2, (300, 12))
Y = (RNG.random(X.shape) < expit(2 * X)).astype(int)
NOISE = RNG.normal(size=X.shape)


@pytest.mark.parametrize("name", ["y", "sample_weight", "groups"])
@pytest.mark.parametrize("ids", [np.arange(300) + 7, np.arange(300).astype(str)])
def test_the_same_ids_at_other_positions(name, ids):
    given = {
        "y": pd.DataFrame(Y, ids),
        "sample_weight": pd.Series(1.0, ids),
        "groups": pd.Series(np.arange(300), ids),
    }
    assert st.SCut().fit(pd.DataFrame(X, ids), **given).score(X, Y) > 0.7
    with pytest.raises(ValueError, match="align_scores"):
        st.SCut().fit(pd.DataFrame(X, ids), **given | {name: given[name][::-1]})


def test_a_reset_frame_fits_beside_a_shuffled_one():
    y = pd.DataFrame(Y, RNG.permutation(300))
    assert st.SCut().fit(pd.DataFrame(X), y).score(X, Y) > 0.7


@pytest.mark.parametrize("scores", [-X, 1 - expit(X), (-X).argsort().argsort() + 1])
def test_distances_and_ranks(scores):
    with pytest.raises(ValueError, match="turn them round"):
        st.CSCut().fit(scores, Y)


def test_noise_and_one_reversed_label_fit():
    assert st.SCut().fit(NOISE, Y).score(NOISE, Y) < 0.5
    scores = X * ([-1] + [1] * 11)
    assert st.CSCut().fit(scores, Y).score(scores, Y) > 0.7


def test_top_margins_among_zeros():
    is_top = np.sort(X)[:, [-4]] <= X
    with pytest.raises(ValueError, match="sparse"):
        st.SCut().fit(X * is_top, Y)
    unseen = np.arange(12) >= 5  # A linear model's answer for labels it never saw.
    for scores, y in [
        (sp.csr_array(X * is_top), Y),
        (np.sign(X) * (np.abs(X) > 1), Y),
        (X * unseen, Y * unseen),
    ]:
        assert st.SCut(metric="f1_micro").fit(scores, y).score(scores, y) > 0.6


def test_scorers_go_by_name_and_unnamed_ones_may_not_change_places():
    first, second = expit(X), expit(0.3 * NOISE + 1)
    model = ScoreCalibrator(random_state=0).fit({"svm": first, "knn": second}, Y)
    expected = model.transform([first, second])
    assert_array_equal(model.transform({"knn": second, "svm": first}), expected)
    with pytest.raises(ValueError, match="order"):
        model.transform([second, first])
    with pytest.raises(ValueError, match="'svm'"):
        model.transform({"knn": second, "tree": first})


def test_one_stand_in_sets_no_scale():
    far = X.copy()
    far[0, X[0].argmin()] = -1e9
    models = [
        st.RuleThresholder(st.CSCut(), exactly_one=[[0, 1, 2]]).fit(each, Y)
        for each in (X, far)
    ]
    assert np.mean(models[0].predict(X) != models[1].predict(X)) < 0.003
    plain, other = (estimate_score(model, X).score for model in models)
    assert other == pytest.approx(plain, abs=0.005)


def test_tied_scores_do_not_drift_in_another_type():
    ratings = (expit(X) * 10).round() / 10
    model = st.SCut().fit(ratings, Y)
    assert not drift_report(model, ratings.astype("f4")).drifted


def test_a_batch_cut_decides_one_row_from_what_fit_saw():
    model = st.PCut().fit(X, Y)
    alone = np.vstack([model.predict(row[None]) for row in X[:60]])
    assert np.mean(alone == model.predict(X)[:60]) > 0.98


def test_a_calibrator_keeps_the_base_rate_on_noise():
    found = ScoreCalibrator(random_state=0).fit(NOISE, Y).transform(NOISE[::-1])
    assert found.mean() == pytest.approx(Y.mean(), abs=0.015)


@pytest.mark.usefixtures("brief_training")
def test_the_default_keeps_nothing_of_a_rare_labels_row(monkeypatch):
    monkeypatch.setattr(
        "sklearn_thresh.calibration._context.fit_blend",
        lambda steps, *_: dict.fromkeys(steps, 1 / len(steps)),
    )
    y = Y * (np.arange(12) > 0)
    y[X[:, 0].argmax(), 0] = 1
    blocks = st.ContextCut(random_state=0).fit(X, y).calibrator_.blocks_
    assert "neighbors" not in blocks
    pairs = blocks["co-occurrence"]["counts"].toarray()
    centroids = blocks["centroids"]["weights"].swapaxes(0, 1)
    for table in pairs, pairs.T, centroids, blocks["whole row"]["weights"]:
        assert not table[0].any()
        assert table[1].any()
