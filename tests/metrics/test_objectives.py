import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn import metrics as reference
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from sklearn_thresh import SCut
from sklearn_thresh.metrics import (
    Cost,
    FBeta,
    Jaccard,
    PrecisionAtRecall,
    RecallAtPrecision,
    hierarchical_f1_score,
    label_report,
    macro_f1_score,
    micro_f1_score,
    micro_macro_f1_score,
)
from sklearn_thresh.metrics._named import NAMED_METRICS


@pytest.fixture(params=["plain", "weighted"])
def case(request):
    """Truth, predictions and weights, with empty rows and labels on both sides."""
    rng = np.random.default_rng(0)
    y = rng.random((60, 5)) < [0.5, 0.2, 0.1, 0, 0]
    guess = (y ^ (rng.random(y.shape) < 0.15)) & [True, True, False, True, False]
    return y, guess, rng.uniform(0, 3, 60) if request.param == "weighted" else None


@pytest.mark.parametrize("average", ["micro", "macro", "weighted", "samples"])
@pytest.mark.parametrize("form", [np.asarray, sp.csc_array])
def test_overlaps_equal_scikit_learn(case, average, form):
    y, guess, weight = case
    options = {"average": average, "sample_weight": weight, "zero_division": 0}
    pairs = [
        (FBeta(b, average=average), reference.fbeta_score(y, guess, beta=b, **options))
        for b in (0.5, 2)
    ] + [
        (Jaccard(average=average), reference.jaccard_score(y, guess, **options)),
        (NAMED_METRICS[f"f1_{average}"], reference.f1_score(y, guess, **options)),
    ]
    for objective, expected in pairs:
        value = objective(form(y), form(guess), sample_weight=weight)
        assert value == pytest.approx(expected)


def test_named_scores_equal_scikit_learn(case):
    y, guess, weight = case
    micro, macro = (
        reference.f1_score(y, guess, average=a, sample_weight=weight, zero_division=0)
        for a in ("micro", "macro")
    )
    hamming = reference.hamming_loss(y, guess, sample_weight=weight)
    accuracy = reference.accuracy_score(y, guess, sample_weight=weight)
    for metric, expected in [
        (micro_f1_score, micro),
        (macro_f1_score, macro),
        (micro_macro_f1_score, (micro + macro) / 2),
        (NAMED_METRICS["hamming"], 1 - hamming),
        (NAMED_METRICS["subset_accuracy"], accuracy),
    ]:
        assert metric(y, guess, sample_weight=weight) == pytest.approx(expected)


def test_cost_is_the_mean_price_of_mistakes(case):
    y, guess, weight = case
    missed = [5, 4, 3, 2, 1]
    by_row = (0.5 * (guess & ~y) + missed * (y & ~guess)).mean(axis=1)
    value = Cost(0.5, missed)(y, guess, sample_weight=weight)
    assert value == pytest.approx(-np.average(by_row, weights=weight))


@pytest.mark.parametrize("average", ["micro", "macro"])
@pytest.mark.parametrize("target", [0.3, 0.95])
def test_targets_give_the_other_rate_or_the_shortfall(case, average, target):
    y, guess, weight = case
    options = {
        "average": {"macro": None}.get(average, average),
        "sample_weight": weight,
    }
    recall = reference.recall_score(y, guess, zero_division=0, **options)
    # Predicting nothing breaks no precision target, and earns nothing.
    safe, earned = (
        reference.precision_score(y, guess, zero_division=z, **options) for z in (1, 0)
    )
    for kind, held, reward in [
        (RecallAtPrecision, safe, recall),
        (PrecisionAtRecall, recall, earned),
    ]:
        expected = np.where(held >= target, reward, held - target).mean()
        value = kind(target, average=average)(y, guess, sample_weight=weight)
        assert value == pytest.approx(expected)


def test_a_target_is_met_on_the_dot():
    y, guess = np.arange(10) < 9, np.ones(10)
    assert RecallAtPrecision(0.9)(y, guess, sample_weight=np.full(10, 0.1)) == 1


def test_report_equals_scikit_learn(case):
    y, guess, weight = case
    report = label_report(y, guess, sample_weight=weight)
    rates = reference.precision_recall_fscore_support(
        y, guess, average=None, sample_weight=weight, zero_division=0
    )
    table = reference.multilabel_confusion_matrix(y, guess, sample_weight=weight)
    (_, fp), (fn, tp) = table.transpose(1, 2, 0)
    names = ["precision", "recall", "f1", "support", "tp", "fp", "fn", "predicted"]
    for name, expected in zip(names, [*rates, tp, fp, fn, tp + fp], strict=True):
        assert_allclose(report[name], expected, atol=1e-12)


def test_frames_are_aligned_and_name_the_report():
    y = pd.DataFrame({"a": [1, 1], "b": [0, 1]})
    assert micro_f1_score(y, y[["b", "a"]]) == 1
    assert label_report(y, y[["b", "a"]])["label"].tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="one name for each label"):
        label_report(y, y, label_names=["a"])


def test_one_column_is_one_label():
    assert micro_f1_score([[1], [0], [0]], [[0], [0], [0]]) == 0


def test_narrow_integers_do_not_overflow():
    y = sp.csr_array(np.ones((300, 2), dtype=np.int8))
    assert label_report(y, y)["tp"].tolist() == [300, 300]


def test_objectives_work_in_a_grid_and_as_scorers(case):
    y, guess, _ = case
    scores = 0.1 + 0.5 * guess
    scoring = reference.make_scorer(FBeta(2))
    search = GridSearchCV(
        SCut(metric=FBeta()), {"metric__beta": [0.5, 2]}, scoring=scoring, cv=2
    ).fit(scores, y)
    assert search.score(scores, y) == FBeta(2)(y, search.predict(scores))
    assert repr(clone(Cost(2))) == "Cost(false_positive=2)"


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        (FBeta(0), "beta must be a number > 0"),
        (FBeta(average="binary"), "average must be one of"),
        (Jaccard(average=None), "average must be one of"),
        (Cost(-1), "false_positive must be finite and >= 0"),
        (Cost(1, [1, 2, 3]), "one for each label"),
        (RecallAtPrecision(90), "min_precision must be a number > 0 and <= 1"),
        (PrecisionAtRecall(0.9, average="weighted"), "average must be one of"),
        (PrecisionAtRecall(0.9, confidence=1), "confidence must be"),
    ],
)
def test_bad_parameters(objective, message):
    with pytest.raises(ValueError, match=message):
        objective([[1, 0]], [[1, 0]])


def test_mismatched_shapes():
    with pytest.raises(ValueError, match=r"y_pred has shape \(1, 1\)"):
        micro_f1_score([[1, 0]], [[1]])


@pytest.mark.parametrize("average", ["micro", "macro", "weighted", "samples"])
def test_zero_division_and_balanced_accuracy_agree_with_scikit_learn(average):
    y, guess = np.random.default_rng(0).random((2, 40, 5)) < [0, 0.1, 0.2, 0.2, 0.3]
    options = {"average": average, "zero_division": 1}
    assert FBeta(**options)(y, guess) == pytest.approx(
        reference.f1_score(y, guess, **options)
    )
    assert Jaccard(**options)(y, guess) == pytest.approx(
        reference.jaccard_score(y, guess, **options)
    )
    each = list(map(reference.balanced_accuracy_score, y.T[1:], guess.T[1:]))
    assert NAMED_METRICS["balanced_accuracy"](y, guess) == pytest.approx(
        np.mean([1, *each])
    )


def test_ancestors_need_no_column():
    y, guess = (pd.DataFrame([row], columns=["oak", "elm"]) for row in ([1, 0], [0, 1]))
    tree = {"oak": "tree", "elm": "tree", "tree": "plant"}
    assert hierarchical_f1_score(y, guess, tree) == pytest.approx(2 / 3)
    with pytest.raises(ValueError, match="'ook'"):
        hierarchical_f1_score(y, guess, {"ook": "tree"})
