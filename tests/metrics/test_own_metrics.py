"""Metrics that users bring: objectives, functions and scorers."""

from functools import partial

import numpy as np
import pytest
import sklearn
from sklearn.metrics import f1_score, make_scorer, matthews_corrcoef, zero_one_loss

from sklearn_thresh import BayesCut, CSCut, OnlineCut, SCut
from sklearn_thresh.metrics import FBeta, Objective, micro_f1_score

# scikit-learn 1.6 refuses such a scorer itself, before our check is reached.
READS_SCORES = (
    "should either be a classifier"
    if sklearn.__version__.startswith("1.6.")
    else "label sets"
)


def draw(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.beta(0.6, 1.5, (n_rows, 3)).clip(min=1e-3)
    return scores, (rng.random(scores.shape) < scores ** [1, 2, 0.5]) * 1


class Matthews(Objective):
    def from_counts(self, tp, fp, fn, tn):
        margins = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
        return (tp * tn - fp * fn) / np.sqrt(margins)


class Informedness(Objective):
    def from_counts(self, tp, fp, fn, tn):
        return tp / (tp + fn) - fp / (fp + tn)


class RightCount(Objective):
    """Hits do not always help here, so no exact search applies."""

    average = "micro"

    def from_counts(self, tp, fp, fn, tn):
        return -np.abs(fp - fn)


def recall_less_volume(y_true, y_pred):
    return (y_true * y_pred).sum() / y_true.sum() - y_pred.mean()


def test_an_objective_of_counts_agrees_with_scikit_learn():
    X, y = draw(100)
    expected = np.mean([*map(matthews_corrcoef, y.T, X.T > 0.4)])
    assert Matthews()(y, X > 0.4) == pytest.approx(expected)
    assert Matthews()(y, 0 * y) == 0


@pytest.mark.parametrize("seed", range(3))
def test_an_objective_of_counts_gets_the_exact_search(seed):
    X, y = draw(60, seed)
    best = [
        max(Informedness()(truth[:, None], (x >= cut)[:, None]) for cut in x)
        for x, truth in zip(X.T, y.T, strict=True)
    ]
    model = CSCut(metric=Informedness(), shrinkage=0).fit(X, y)
    assert model.score(X, y) == pytest.approx(np.mean(best))


def test_an_objective_that_is_not_monotone_is_still_maximised():
    X, y = draw(300)
    predicted = SCut(metric=RightCount()).fit(X, y).predict(X)
    assert predicted.sum() == pytest.approx(y.sum(), rel=0.03)


@pytest.mark.usefixtures("brief_training")
@pytest.mark.slow("AutoThresholder", "ThresNetCSS")
def test_a_function_does_as_well_as_the_named_metric(thresholder_class, make):
    (X, y), test = draw(200), draw(2000, 1)
    model = make(thresholder_class, metric=micro_f1_score)
    if isinstance(model, OnlineCut):
        with pytest.raises(ValueError, match="keeps only counts"):
            model.fit(X, y)
        return
    named = make(thresholder_class, metric="f1_micro").fit(X, y)
    assert model.fit(X, y).score(*test) > named.score(*test) - 0.03
    assert model.score(*test) == micro_f1_score(test[1], model.predict(test[0]))


@pytest.mark.parametrize("cls", [SCut, CSCut, BayesCut])
def test_the_grid_comes_near_the_best_single_cut(cls):
    X, y = draw(300)
    best = max(recall_less_volume(y, cut <= X) for cut in X.ravel())
    assert cls(metric=recall_less_volume).fit(X, y).score(X, y) > best - 0.01


def test_the_number_of_calls_is_bounded():
    calls = []

    def counted(y_true, y_pred):
        calls.append(None)
        return recall_less_volume(y_true, y_pred)

    SCut(metric=counted).fit(*draw(3000))
    assert 17 <= len(calls) <= 35


def test_a_scorer_brings_its_arguments_its_sign_and_the_weights():
    (X, y), weight = draw(100), np.linspace(0.1, 3, 100)
    gain = make_scorer(f1_score, average="macro", zero_division=0)
    loss = make_scorer(zero_one_loss, greater_is_better=False)
    for scorer, name, shift in (gain, "f1_macro", 0), (loss, "subset_accuracy", 1):
        found, exact = (
            SCut(metric=metric).fit(X, y, weight).score(X, y, weight)
            for metric in (scorer, name)
        )
        assert exact - 0.03 < found + shift <= exact + 1e-12


@pytest.mark.parametrize(
    ("metric", "words"),
    [
        (lambda y_true: 0, "must take"),
        (partial(f1_score, average=None, zero_division=0), "one number"),
        (lambda y_true, y_pred: np.nan, "one number"),
        (make_scorer(f1_score, response_method="predict_proba"), READS_SCORES),
        (Objective(), "must implement"),
        (FBeta, "metric must be"),
    ],
)
def test_a_metric_that_cannot_work_is_refused(metric, words):
    with pytest.raises(ValueError, match=words):
        SCut(metric=metric).fit(*draw(20))
