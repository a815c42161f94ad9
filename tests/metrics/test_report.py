"""Rates by label with their intervals, and Fmax."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

from sklearn_thresh.metrics import f_max, label_report


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    y = (rng.random((90, 4)) < [0.5, 0.2, 0, 1]).astype(float)
    guess = np.where(rng.random(y.shape) < 0.2, 1 - y, y).astype(int)
    y[rng.random(y.shape) < 0.1] = np.nan
    return y, guess


def test_rates_and_intervals_by_segment_equal_scipy_s(rows):
    (y, guess), sites = rows, np.array(["b", "a", "a"] * 30)
    table = pd.DataFrame(label_report(y, guess, confidence=0.9, segments=sites))
    assert list(table["segment"]) == list("aaaabbbb")
    for _, line in table.iterrows():
        own = (sites == line.segment) & ~np.isnan(y[:, line.label])
        pair = y[own, line.label], guess[own, line.label]
        tn, fp, fn, tp = confusion_matrix(*pair, labels=[0, 1]).ravel()
        rates = {"precision": (tp, fp), "recall": (tp, fn), "specificity": (tn, fp)}
        for name, (good, bad) in (rates | {"npv": (tn, fn)}).items():
            expected = [0, 0, 1]
            if good + bad:
                test = binomtest(good, good + bad)
                expected = [test.statistic, *test.proportion_ci(0.9)]
            found = line[[name, f"{name}_low", f"{name}_high"]].to_numpy(float)
            assert_allclose(found, expected, atol=1e-9)
        assert line.f1_low <= line.f1 <= line.f1_high


def test_copies_and_large_weights_add_no_certainty(rows):
    expected = pd.DataFrame(label_report(*rows, confidence=0.95)).loc[:, "precision":]
    copies = (each.repeat(5, axis=0) for each in rows)
    for found in (
        label_report(*rows, confidence=0.95, sample_weight=np.full(90, 100.0)),
        label_report(*copies, confidence=0.95, groups=np.arange(450) // 5),
    ):
        assert_allclose(pd.DataFrame(found)[expected.columns], expected, atol=0.011)


def test_weighted_intervals_cover_the_true_rate():
    rng = np.random.default_rng(0)
    weight = np.where(np.arange(200) < 20, 9.0, 1.0)
    # Each column is one trial. The heavy rows have a recall of 0.5, the others 0.9.
    guess = rng.random((200, 1000)) < np.where(weight > 1, 0.5, 0.9)[:, None]
    found = label_report(guess >= 0, guess, sample_weight=weight, confidence=0.9)
    is_covered = (found["recall_low"] < 0.7) & (found["recall_high"] > 0.7)
    assert 0.87 < is_covered.mean() < 0.97


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"confidence": 95}, "confidence must be"),
        ({"segments": ["a"] * 89}, "one segment for each row"),
        ({"segments": ["a"] * 89 + [None]}, "missing"),
    ],
)
def test_bad_options_are_refused(rows, options, words):
    with pytest.raises(ValueError, match=words):
        label_report(*rows, **options)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_f_max_equals_its_definition(form):
    rng = np.random.default_rng(0)
    y, weight = (rng.random((60, 6)) < 0.25).astype(float), rng.integers(3, size=60)
    scores = (rng.random(y.shape) + 0.4 * y - 0.3).round(1).clip(min=0)
    y[rng.random(y.shape) < 0.1] = np.nan
    n_true, values = np.nansum(y, axis=1), []
    for threshold in np.unique(scores[scores > 0]):
        guess = (scores >= threshold) & ~np.isnan(y)
        hits, own = (guess & (y == 1)).sum(axis=1), weight * (n_true > 0)
        recall = np.average(hits / n_true.clip(min=1), weights=own)
        sizes = guess.sum(axis=1)
        precision = np.average(hits / sizes.clip(min=1), weights=own * (sizes > 0))
        values.append(2 * precision * recall / (precision + recall))
    assert f_max(y, form(scores), sample_weight=weight) == pytest.approx(max(values))
    assert f_max(y, form(0 * scores)) == 0
