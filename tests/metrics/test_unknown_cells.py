"""Measures over the known cells, against scikit-learn on those cells alone."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn import metrics as sk

from sklearn_thresh import SCut, metrics
from sklearn_thresh.inspection import label_recoveries
from sklearn_thresh.multilabel import marginal_dependence


@pytest.fixture(params=range(3))
def case(request):
    rng = np.random.default_rng(request.param)
    y, scores = rng.random((60, 6)) < 0.4, rng.random((60, 6))
    known = rng.random(y.shape) < 0.6
    known[:, 0] = known[0] = False
    return np.where(known, y, np.nan), scores, known, rng.uniform(0.5, 2, 60)


def test_f1(case):
    y, scores, known, weight = case
    guess, cell_weight = scores > 0.5, np.broadcast_to(weight[:, None], y.shape)

    def f1(cells, weights=cell_weight):
        given = y[cells], guess[cells]
        return sk.f1_score(*given, sample_weight=weights[cells], zero_division=0)

    by_label = [f1(known & (np.arange(6) == label)) for label in range(1, 6)]
    rows = np.flatnonzero(known.any(axis=1))
    by_row = [f1(known & (np.arange(60) == row)[:, None]) for row in rows]
    expected = {
        "micro": f1(known),
        "macro": np.mean(by_label),
        "samples": np.average(by_row, weights=weight[rows]),
    }
    for average, value in expected.items():
        for form in np.asarray, sp.csr_array:
            found = metrics.FBeta(average=average)(form(y), guess, sample_weight=weight)
            assert found == pytest.approx(value)
    report = metrics.label_report(y, guess, sample_weight=weight)
    assert_allclose(report["f1"][1:], by_label)


def test_a_function_gets_no_nan_and_no_unknown_prediction(case):
    y, scores, known, _ = case

    def precision(y_true, y_pred):
        return sk.precision_score(y_true, y_pred, average="micro")

    value = SCut(0.5, metric=precision).fit(scores, y).score(scores, y)
    assert value == pytest.approx(y[known & (scores >= 0.5)].mean())


def test_predictions_cannot_be_unknown(case):
    with pytest.raises(ValueError, match="y_pred must hold 0 and 1, but holds NaN"):
        metrics.micro_f1_score(case[0], case[0])
    with pytest.raises(ValueError, match="y_true contains NaN in every cell"):
        metrics.micro_f1_score([[np.nan]], [[1]])


def test_unknown_cells_leave_the_ranking(case):
    y, scores, known, _ = case
    ranked = [
        row[mask][np.argsort(-own[mask])]
        for row, own, mask in zip(y, scores, known, strict=True)
        if mask.any()
    ]
    expected = np.mean([each[:2].mean() for each in ranked])
    assert metrics.precision_at_k(y, scores, k=2) == pytest.approx(expected)
    padded = [np.pad(each, (0, 6 - len(each))) for each in ranked]
    expected = sk.ndcg_score(padded, [-np.arange(6)] * len(padded), k=2)
    assert metrics.ndcg_at_k(y, scores, k=2) == pytest.approx(expected)


def test_propensities_follow_the_rate_among_known_rows():
    y = np.tile([[1.0, 1], [0, 0]], (50, 1))
    y[20:, 1] = np.nan
    assert np.ptp(metrics.label_propensities(y)) == pytest.approx(0)


def test_the_parent_of_an_unknown_label_is_unknown():
    # Row 0: the child may be true, and so may its parent. Row 1: the parent is true.
    y = [[np.nan, 0, 1], [np.nan, 1, 0], [1, np.nan, 0]]
    guess = [[1, 0, 1], [1, 0, 0], [1, 0, 0]]
    assert metrics.hierarchical_f1_score(y, guess, {0: 1}) == 1


def test_dependence_is_over_the_rows_that_know_both(case):
    y, _, known, _ = case
    found = marginal_dependence(y).correlation
    both = known[:, 1] & known[:, 2]
    assert found[1, 2] == pytest.approx(np.corrcoef(y[both, 1], y[both, 2])[0, 1])
    assert not found[0].any()


def test_a_change_of_an_unknown_cell_is_neither_right_nor_wrong(case):
    y, scores, *_ = case
    models = (SCut(t).fit(scores, y) for t in (0.3, 0.6))
    table = label_recoveries(*models, scores, y)
    assert_allclose(table["correct"], y[table["row"], table["label"]])
