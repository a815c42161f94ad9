import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier, OutputCodeClassifier

from sklearn_thresh.multilabel import LabelPowersetClassifier as Powerset
from sklearn_thresh.multilabel import RandomKLabelsetsClassifier as RAkEL


def test_powerset_equals_a_multiclass_model(problem, brute_force):
    (X, y), brute = problem(n_labels=4), brute_force(4)
    plain = LogisticRegression(tol=1e-10, max_iter=1000).fit(X, brute.codes(y))
    table = np.zeros((len(X), 16))
    table[:, plain.classes_] = plain.predict_proba(X)
    model = Powerset(plain).fit(X, y)
    assert_allclose(brute.table(model, X), table, atol=1e-6)
    assert_allclose(model.predict_proba(X), table @ brute.sets, atol=1e-6)
    for loss in brute.losses:
        guess = model.set_params(loss=loss).predict(X)
        assert brute.regret(table, loss, guess).max() < 1e-6


def test_powerset_without_probabilities(problem, brute_force):
    (X, y), brute = problem(n_labels=3), brute_force(3)
    plain = RidgeClassifier().fit(X, brute.codes(y))
    assert_array_equal(
        brute.codes(Powerset(plain).fit(X, y).predict(X)), plain.predict(X)
    )
    votes = Powerset(OutputCodeClassifier(plain, random_state=0)).fit(X, y)
    assert_array_equal(votes.predict_proba(X), votes.predict(X))


def test_pruning():
    frequent = ["a"] * 3 + ["b"] * 4 + ["ac"] * 2 + [""] * 2
    # These go to the largest subset, to the more frequent one, and nowhere.
    y = [list(tags) for tags in [*frequent, "abc", "ab", "d"]]
    X = np.zeros((len(y), 1))
    model = Powerset(DummyClassifier(), min_count=2).fit(X, y)
    asked = [["a"], ["b"], ["a", "c"], [], ["d"], ["a", "new"]]
    assert_allclose(model.predict_set_proba(X[:6], asked) * 13, [3, 5, 3, 2, 0, 0])
    model.fit(X, y, sample_weight=[1] * 13 + [2])
    assert model.label_sets_.shape == (5, 4)
    assert model.set_params(min_count=4).fit(X, y).predict(X[:1]) == [["b"]]
    with pytest.raises(ValueError, match=r"prunes every label set.*count of 4"):
        model.set_params(min_count=5).fit(X, y)


def test_too_many_label_sets(problem):
    X, y = problem(n_labels=6)
    model = Powerset(DummyClassifier(), max_label_sets=10)
    with pytest.raises(
        ValueError, match=r"max_label_sets=10.*RandomKLabelsets"
    ) as info:
        model.fit(X, y)
    advised = int(str(info.value).split("min_count=")[1].split(",")[0])
    assert model.set_params(min_count=advised).fit(X, y).label_sets_.shape[0] <= 10
    with pytest.raises(ValueError, match="max_label_sets=10"):
        model.set_params(min_count=advised - 1).fit(X, y)
    with pytest.raises(ValueError, match="small subset_size"):
        RAkEL(subset_size=6, max_label_sets=10).fit(X, y)


@pytest.mark.parametrize("disjoint", [False, True])
def test_rakel_spans_one_vs_rest_to_powerset(disjoint, problem):
    X, y = problem(n_labels=4)
    ends = {1: OneVsRestClassifier(LogisticRegression()), 9: Powerset()}
    for size, other in ends.items():
        model = RAkEL(subset_size=size, disjoint=disjoint).fit(X, y)
        assert_allclose(model.predict_proba(X), other.fit(X, y).predict_proba(X))
        assert_array_equal(model.predict(X), other.predict(X))


def test_rakel_votes(problem):
    X, y = problem(n_labels=6)
    model = RAkEL(n_estimators=4, random_state=0).fit(X, y)
    votes, proba = np.full((2, 4, *y.shape), np.nan)
    for index, subset in enumerate(model.subsets_):
        member = Powerset().fit(X, y[:, subset])
        votes[index][:, subset] = member.predict(X)
        proba[index][:, subset] = member.predict_proba(X)
    votes, proba = np.nanmean(votes, axis=0), np.nanmean(proba, axis=0)
    assert (votes == 0.5).any()
    assert_allclose(model.predict_proba(X), proba)
    assert_array_equal(model.predict(X), votes + proba / 100 > 0.505)
    assert_array_equal(model.set_params(loss="hamming").predict(X), proba > 0.5)


@pytest.mark.parametrize(("n_labels", "n_subsets"), [(4, 4), (7, 14), (20, 40)])
def test_subsets(n_labels, n_subsets, problem):
    X, y = problem(n_labels=n_labels)
    model = RAkEL(DummyClassifier(), random_state=0).fit(X, y)
    assert len(set(map(frozenset, model.subsets_))) == n_subsets
    assert {len(set(subset)) for subset in model.subsets_} == {3}
    assert np.ptp(np.bincount(np.concatenate(model.subsets_))) <= 3
    fewest = -(-n_labels // 3)
    model.set_params(n_estimators=fewest).fit(X, y)
    assert set(np.concatenate(model.subsets_)) == set(range(n_labels))
    with pytest.raises(ValueError, match=f"Use at least {fewest}"):
        model.set_params(n_estimators=fewest - 1).fit(X, y)
    model.set_params(disjoint=True).fit(X, y)
    assert sorted(np.concatenate(model.subsets_)) == list(range(n_labels))
