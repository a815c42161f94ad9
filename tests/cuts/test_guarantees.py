"""Targets for each label and row, against formulas and known rates."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit
from scipy.stats import binom
from sklearn.metrics import precision_score, recall_score

import sklearn_thresh as st
from sklearn_thresh.metrics import (
    PerLabel,
    PrecisionAtRecall,
    RecallAtPrecision,
    RecallAtSpecificity,
)

NAMES = list("edcba")


def draw(n_rows, seed):
    rng = np.random.default_rng(seed)
    chances = expit(rng.normal(-1, 3, (n_rows, 5)))
    y = (rng.random(chances.shape) < chances).astype(int)
    return (pd.DataFrame(each, columns=NAMES) for each in (chances, y))


(X, Y), (NEW, TRUTH) = draw(1200, 0), draw(5000, 1)


def specificity(y, predicted):
    return recall_score(1 - np.ravel(y), 1 - np.ravel(predicted))


@pytest.mark.usefixtures("brief_training")
@pytest.mark.parametrize(
    "cls", [st.CSCut, st.BayesCut, st.ContextCut, st.AutoThresholder]
)
def test_each_label_meets_its_own_target(cls, make, tmp_path):
    targets = {
        "a": PrecisionAtRecall(0.95, confidence=0.99),
        ("b", "e"): RecallAtPrecision(0.93),
        "c": RecallAtSpecificity(0.98),
    }
    model = make(cls, metric=PerLabel(targets, default="f1_macro"))
    st.save_thresholder(model.fit(X, Y[sorted(NAMES)]), tmp_path / "model.npz")
    model = st.load_thresholder(tmp_path / "model.npz")
    found, pair = pd.DataFrame(model.predict(NEW), columns=NAMES), ["b", "e"]
    assert 0.94 < recall_score(TRUTH.a, found.a) < 0.999
    pooled = precision_score(TRUTH[pair], found[pair], average="micro")
    assert pooled == pytest.approx(0.93, abs=0.035)
    assert specificity(TRUTH.c, found.c) == pytest.approx(0.98, abs=0.02)
    alone = st.CSCut(metric="f1_macro").fit(X[["d"]], Y[["d"]]).predict(NEW[["d"]])
    assert np.mean(found[["d"]] == alone) > 0.92


@pytest.mark.parametrize(
    ("objectives", "words"),
    [({"z": "f1_macro"}, "'z'"), ({"a": "hamming", ("b", "a"): "f1_micro"}, "'a'")],
)
def test_an_unknown_or_repeated_label_is_refused(objectives, words):
    with pytest.raises(ValueError, match=words):
        st.CSCut(metric=PerLabel(objectives, default="f1_macro")).fit(X, Y)


@pytest.mark.parametrize("cls", [st.SCut, st.CSCut, st.OnlineCut, st.DSCut])
def test_a_pooled_specificity_holds_on_new_rows(cls):
    found = cls(metric=RecallAtSpecificity(0.95)).fit(X, Y).predict(NEW)
    assert specificity(TRUTH, found) == pytest.approx(0.95, abs=0.02)


def test_a_pooled_precision_holds_on_new_rows_with_a_threshold_for_each_label():
    rates = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        chances = expit(rng.normal(-3, 2.5, (3150, 40)))
        y = rng.random((150, 40)) < chances[:150]
        cut = st.CSCut(shrinkage=0, metric=RecallAtPrecision(0.8)).fit(chances[:150], y)
        rates.append(chances[cut.predict(chances) == 1].mean())
    assert 0.77 < np.mean(rates) < 0.9


def test_the_restarts_of_a_precision_search_share_the_risk():
    # Three starts leave each a risk of 0.033, which lies between 0.8^15 and 0.8^16.
    cut = st.SCut(metric=RecallAtPrecision(0.8, confidence=0.9))
    scores = np.linspace(1, 0.1, 300)[:, None]
    assert cut.fit(scores, np.arange(300) < 16).predict(scores).sum() == 16
    with pytest.raises(ValueError, match="cannot be certified"):
        cut.fit(scores, np.arange(300) < 15)


def test_a_certified_specificity_is_the_binomial_bound_on_the_known_cells():
    scores, y = X[["a", "b"]], Y[["a", "b"]].astype(float)
    y.loc[:400, "a"] = np.nan
    metric = RecallAtSpecificity(0.9, average="macro", confidence=0.95)
    found = st.CSCut(metric=metric).fit(scores, y).predict(scores)
    n_false = int((y.a == 0).sum())
    allowed = np.flatnonzero(binom.cdf(np.arange(n_false), n_false, 0.1) <= 0.05).max()
    assert found[y.a == 0, 0].sum() == allowed


def missed_shares(y, predicted):
    return ((y == 1) & ~predicted).sum(axis=-1) / np.maximum(y.sum(axis=-1), 1)


@pytest.mark.parametrize("size", [1, 4])
def test_an_expected_recall_is_conformal_risk_control(size):
    """Angelopoulos et al. (2022), by enumeration; a group counts as one row."""
    scores, y = (each[Y.any(axis=1)].to_numpy()[:120] for each in (X, Y))
    n = 120 // size
    cuts = np.sort(scores.ravel())
    risks = missed_shares(y, scores >= cuts[:, None, None]).mean(axis=1)
    expected = scores >= cuts[(n * risks + 1) / (n + 1) <= 0.1 + 1e-12].max()
    metric = PrecisionAtRecall(0.9, average="samples", confidence="expected")
    cut = st.SCut(metric=metric).fit(scores, y, groups=np.arange(120) // size)
    assert_array_equal(cut.predict(scores), expected)


@pytest.mark.parametrize("kind", [PrecisionAtRecall, RecallAtPrecision])
def test_a_rate_over_rows_holds_with_its_probability(kind):
    measure = recall_score if kind is PrecisionAtRecall else precision_score
    cut, rates = st.SCut(metric=kind(0.85, average="samples", confidence=0.9)), []
    for seed in range(2, 22):
        found = cut.fit(*draw(300, seed)).predict(NEW[:2000])
        # A row without any true, or any predicted, label has no such rate.
        rows = (TRUTH[:2000] if measure is recall_score else found).any(axis=1)
        rates.append(measure(TRUTH[:2000][rows], found[rows], average="samples"))
    assert np.sum(np.array(rates) < 0.85) <= 5
    assert np.mean(rates) < 0.93
    with pytest.raises(ValueError, match="sample_weight"):
        cut.fit(X, Y, sample_weight=1 + np.arange(1200))


def test_a_rare_row_that_errs_in_every_label_cannot_break_the_certificate():
    rng, n_certified = np.random.default_rng(0), 0
    cut = st.SCut(metric=RecallAtPrecision(0.9, confidence=0.95))
    for _ in range(3):
        scores = np.eye(50)[rng.integers(50, size=1000)] * rng.uniform(
            0.5, 1, (1000, 1)
        )
        with suppress(ValueError):
            cut.fit(scores, (scores > 0) & (rng.random((1000, 1)) < 0.95))
            assert cut.predict(scores).sum() > 500
            assert cut.predict(np.vstack([scores, np.full(50, 0.99)]))[-1].sum() == 1
            n_certified += 1
    assert n_certified


def test_two_groups_are_named_as_the_cause():
    cut = st.SCut(metric=RecallAtPrecision(0.8, confidence=0.9))
    with pytest.raises(ValueError, match="The 2 groups"):
        cut.fit(X, Y, groups=np.arange(1200) % 2)


def test_a_probability_at_the_threshold_is_selected():
    cut = st.BayesCut(metric="hamming").fit(X, Y)
    assert_array_equal(cut.thresholds_, 0.5)
    assert cut.predict(np.array([[0.5, 0.4999, 0.5, 0, 1]])).tolist() == [
        [1, 0, 1, 0, 1]
    ]
