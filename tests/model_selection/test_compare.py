import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_predict

from sklearn_thresh import RCut, SCut
from sklearn_thresh.metrics import RecallAtPrecision
from sklearn_thresh.model_selection import compare_thresholders


def draw(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random((n_rows, 4)) < [0.5, 0.3, 0.2, 0.2]).astype(int)
    return y + rng.normal(-0.9, 0.6, y.shape), y


@pytest.mark.parametrize("average", ["micro", "macro", "samples"])
def test_scores_are_those_of_pooled_out_of_fold_predictions(average):
    X, y = draw(90)
    cv, metric = KFold(3, shuffle=True, random_state=0), f"f1_{average}"
    table = compare_thresholders(
        {"one": SCut()}, X, y, metric=metric, cv=cv, return_predictions=True
    )
    expected = [X >= 0, cross_val_predict(SCut(metric=metric), X, y, cv=cv)]
    for found, wanted in zip(table.pop("predictions"), expected, strict=True):
        assert_array_equal(found.toarray(), wanted)
    scores = [f1_score(y, each, average=average, zero_division=0) for each in expected]
    assert_allclose(table["score"], scores)
    assert_allclose(table["gain"], np.array(scores) - scores[0])
    assert list(pd.DataFrame(table).name) == ["untuned", "one"]


def test_the_interval_of_a_mean_is_students():
    X, y = draw(40)
    table = compare_thresholders([SCut(-0.4)], X, y, metric="hamming", random_state=0)
    gains = ((X >= -0.4) == y).mean(axis=1) - ((X >= 0) == y).mean(axis=1)
    interval = stats.ttest_1samp(gains, 0).confidence_interval()
    assert_allclose([table["gain_low"][1], table["gain_high"][1]], interval)


@pytest.mark.slow
def test_intervals_cover_the_true_score():
    X, y = draw(100_000)
    true, covered = f1_score(y, X >= 0, average="macro"), 0
    for rows in np.arange(12_000).reshape(60, -1):
        table = compare_thresholders(
            [RCut(1)], X[rows], y[rows], metric="f1_macro", cv=2, random_state=0
        )
        covered += table["score_low"][0] <= true <= table["score_high"][0]
    assert covered >= 53


def test_copies_in_a_group_do_not_narrow_the_interval():
    X, y = draw(30)
    rows = np.repeat(np.arange(30), 6)
    once = compare_thresholders([RCut(1)], X, y, random_state=0)
    copied = compare_thresholders([RCut(1)], X[rows], y[rows], groups=rows)
    assert_allclose(copied["score_low"], once["score_low"])


def test_weights_count_as_repeats():
    X, y = draw(30)
    weight = np.arange(30) % 3
    rows = np.repeat(np.arange(30), weight)
    repeated = compare_thresholders([RCut(1)], X[rows], y[rows], groups=rows)
    weighted = compare_thresholders(
        [RCut(1)], X, y, sample_weight=weight, return_predictions=True
    )
    assert_allclose(weighted["gain_high"], repeated["gain_high"])
    assert_array_equal(weighted["predictions"][1].toarray().sum(axis=1), weight > 0)


def test_the_first_within_half_a_standard_error_is_recommended():
    X, y = draw(50)
    cuts = np.append(0, np.linspace(-1.5, 0, 121))
    models = [SCut(cut) for cut in cuts[1:]]
    table = compare_thresholders(models, X, y, metric="hamming")
    right = np.array([((cut <= X) == y).mean(axis=1) for cut in cuts])
    gaps = right[table["rank"].argmin()] - right
    close = gaps.mean(axis=1) <= stats.sem(gaps, axis=1) / 2
    assert table["recommended"].argmax() == close.argmax() < table["rank"].argmin()


def test_the_untuned_cut_is_not_recommended_for_a_guarantee():
    y = np.random.default_rng(0).integers(2, size=(200, 3))
    for confidence, winner in (None, 0), (0.9, 1):
        metric = RecallAtPrecision(0.8, confidence=confidence)
        table = compare_thresholders([SCut()], 0.1 + 0.8 * y, y, metric=metric)
        assert table["recommended"].argmax() == winner


def test_equal_thresholders_get_distinct_names():
    table = compare_thresholders([SCut(), SCut()], *draw(20))
    assert table["name"] == ["untuned", "SCut()", "SCut() [1]"]


@pytest.mark.parametrize("bad", [[], SCut(), [SCut], "SCut", [KFold()]])
def test_bad_thresholders(bad):
    with pytest.raises(ValueError, match="list or dict of thresholders"):
        compare_thresholders(bad, *draw(10))


def test_one_row_is_refused():
    with pytest.raises(ValueError, match="two rows"):
        compare_thresholders([SCut()], *draw(1))
