from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_thresh import BayesCut, CSCut
from sklearn_thresh.metrics import Cost, FBeta


def draw(n_rows, n_labels, seed=0):
    rng = np.random.default_rng(seed)
    probabilities = rng.beta(0.5, 1, (n_rows, n_labels)).clip(min=1e-3)
    return probabilities, (rng.random(probabilities.shape) < probabilities) * 1


def test_each_row_gets_the_set_with_the_best_expected_f1():
    X, y = draw(2000, 4)
    predicted = BayesCut(metric="f1_samples").fit(X, y).predict(X[:200])
    sets = np.array([*product([0, 1], repeat=4)])
    f1 = 2 * sets @ sets.T / np.maximum(np.add.outer(*[sets.sum(axis=1)] * 2), 1)
    for row, chosen in zip(X, predicted, strict=False):
        expected = f1 @ np.where(sets, row, 1 - row).prod(axis=1)
        assert expected[chosen @ [8, 4, 2, 1]] > expected.max() - 1e-3


def test_costs_give_their_ratio_whatever_the_labels_are():
    X, y = draw(50, 3)
    model = BayesCut(metric=Cost(1, [1, 3, 9])).fit(X, y[::-1])
    assert_allclose(model.thresholds_, [0.5, 0.25, 0.1])


def test_true_probabilities_beat_thresholds_searched_on_few_rows():
    (X, y), test = draw(40, 30), draw(2000, 30, seed=1)
    bayes, searched = (
        cut.set_params(metric="f1_macro").fit(X, y).score(*test)
        for cut in (BayesCut(), CSCut(shrinkage=0))
    )
    assert bayes > searched + 0.015


@pytest.mark.parametrize("value", [-0.5, 7])
def test_other_scores_are_refused_with_the_way_out(value):
    X, y = draw(10, 2)
    model = BayesCut().fit(X, y)
    X[3, 1] = value
    for call in lambda: model.predict(X), lambda: model.fit(X, y):
        with pytest.raises(ValueError, match=f"holds {value}. Put a ScoreCalibrator"):
            call()


def test_an_empty_row_is_worth_predicting_if_it_counts_as_right():
    rng = np.random.default_rng(0)
    probabilities = rng.random((3000, 3)) ** 3
    y, sets = (
        rng.random((3000, 3)) < probabilities,
        np.array(list(product([0, 1], repeat=3))),
    )
    metric = FBeta(average="samples", zero_division=1)
    table = np.array([[metric([a], [b]) for b in sets] for a in sets])
    rows = probabilities[:200, None]
    expected = np.where(sets, rows, 1 - rows).prod(axis=2) @ table
    found = BayesCut(metric=metric).fit(probabilities, y).predict(probabilities[:200])
    assert (expected.max(axis=1) - expected[range(200), found @ [4, 2, 1]]).max() < 0.04
