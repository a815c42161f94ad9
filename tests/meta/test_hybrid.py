import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold

from sklearn_thresh import CSCut, EnsembleThresholder, HybridThresholder, RCut, SCut
from sklearn_thresh.datasets import make_label_scores

X, Y = make_label_scores(150, 8, 10, 0.6, noise=0.4, random_state=1)
X *= np.linspace(0.4, 1.6, 8, dtype=np.float32)
METHODS = [SCut(metric="f1_micro"), CSCut(shrinkage=0, metric="f1_macro"), RCut(3)]


def test_macro_choice_is_the_best_mean_over_folds():
    expected = np.zeros((3, 8))
    for train, test in KFold(3).split(X):
        for values, method in zip(expected, METHODS, strict=True):
            predicted = clone(method).fit(X[train], Y[train]).predict(X[test])
            values += f1_score(Y[test], predicted, average=None, zero_division=0) / 3
    hybrid = HybridThresholder(METHODS, cv=KFold(3), metric="f1_macro").fit(X, Y)
    assert_allclose(hybrid.validation_scores_, expected)
    assert_allclose(expected[hybrid.assignments_, range(8)], expected.max(axis=0))
    assert len(set(hybrid.assignments_)) > 1


@pytest.mark.parametrize("ensemble", [False, True])
def test_each_column_comes_from_its_method(ensemble):
    hybrid = HybridThresholder(METHODS, cv=KFold(4), ensemble=ensemble).fit(X, Y)
    models = [
        EnsembleThresholder(method, cv=KFold(4)) if ensemble else clone(method)
        for method in METHODS
    ]
    predictions = np.array([model.fit(X, Y).predict(X) for model in models])
    assert_array_equal(hybrid.predict(X), np.choose(hybrid.assignments_, predictions))


@pytest.mark.parametrize("average", ["micro", "samples"])
@pytest.mark.parametrize("seed", range(3))
def test_no_single_move_improves_a_pooled_or_row_metric(average, seed):
    weight = np.random.default_rng(seed).exponential(size=150)
    thresholds = np.array([0.25, 0.5, 0.75])
    methods = [SCut(threshold) for threshold in thresholds]
    hybrid = HybridThresholder(methods, cv=3, metric=f"f1_{average}").fit(X, Y, weight)

    def value(cuts):
        options = {"average": average, "sample_weight": weight, "zero_division": 0}
        return f1_score(Y, cuts <= X, **options)

    chosen = thresholds[hybrid.assignments_]
    moves = [
        np.where(np.arange(8) == j, t, chosen) for j in range(8) for t in thresholds
    ]
    assert value(chosen) == pytest.approx(max(map(value, moves)))
    assert value(chosen) > max(map(value, thresholds))


def test_losers_are_dropped_and_searches_unwrapped():
    search = GridSearchCV(CSCut(shrinkage=0), {"scaling": [None, "max"]}, cv=2)
    hybrid = HybridThresholder([SCut(99), search], cv=2, random_state=0).fit(X, Y)
    assert [list(map(type, each)) for each in hybrid.thresholders_] == [[], [CSCut]]


@pytest.mark.parametrize("thresholders", [[], SCut(), [("cut", SCut())]])
def test_bad_members(thresholders):
    with pytest.raises(ValueError, match="thresholders must be"):
        HybridThresholder(thresholders).fit(X, Y)
