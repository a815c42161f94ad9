"""Precision and recall targets, on scores whose true rates are known in closed form.

Scores are uniform on (0, 1), and a label is true with the chance ``a + b * score``.
"""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, binom

from sklearn_thresh import CSCut, DSCut, PCut, RCut, SCut
from sklearn_thresh.metrics import (
    PrecisionAtRecall,
    RecallAtPrecision,
    UnmetTargetWarning,
)

TARGET, CONFIDENCE = 0.8, 0.9
RISING, JUST_SHORT = (0, 1), (TARGET - 0.01, 0)
both_kinds = pytest.mark.parametrize("kind", [RecallAtPrecision, PrecisionAtRecall])
quietly = pytest.mark.filterwarnings(
    "ignore::sklearn_thresh.metrics.UnmetTargetWarning"
)


def draw(rng, shape, line=RISING):
    scores = rng.random(shape)
    return scores, rng.random(shape) < line[0] + line[1] * scores


def true_rate(kind, thresholds, line):
    (a, b), t = line, np.clip(thresholds, 0, 1)
    precision = a + b * (1 + t) / 2
    return precision if kind is RecallAtPrecision else precision * (1 - t) / (a + b / 2)


def each_label(kind, line, *rows, confidence=CONFIDENCE):
    """Return which labels were certified, and which of those miss the target."""
    metric = kind(TARGET, average="macro", confidence=confidence)
    cut = CSCut(metric=metric).fit(*rows)
    certified = ~np.isin(cut.classes_, cut.unmet_labels_)
    return certified, certified & (true_rate(kind, cut.thresholds_, line) < TARGET)


def is_rare_enough(misses):
    return np.sum(misses) <= binom.ppf(0.995, len(misses), 1 - CONFIDENCE)


@quietly
@both_kinds
@pytest.mark.parametrize("line", [RISING, JUST_SHORT])
def test_the_level_holds_for_each_label(kind, line):
    rows = draw(np.random.default_rng(0), (300, 400), line)
    certified, misses = each_label(kind, line, *rows)
    assert is_rare_enough(misses)
    if line == RISING:
        assert certified.mean() > 0.7


@both_kinds
def test_without_a_level_the_target_is_often_missed(kind):
    rows = draw(np.random.default_rng(0), (300, 200))
    assert each_label(kind, RISING, *rows, confidence=None)[1].mean() > 0.3


@quietly
@both_kinds
def test_the_level_holds_pooled_when_a_rows_labels_move_together(kind):
    rng, thresholds = np.random.default_rng(0), []
    cut = SCut(metric=kind(TARGET, confidence=CONFIDENCE))
    for _ in range(150):
        scores, y = (np.repeat(part, 4, axis=1) for part in draw(rng, (400, 2)))
        with suppress(ValueError):
            thresholds.append(cut.fit(scores, y).threshold_)
    assert len(thresholds) > 130
    assert is_rare_enough(true_rate(kind, thresholds, RISING) < TARGET)


@quietly
@both_kinds
def test_groups_keep_copies_of_rows_from_counting_again(kind):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(150), rng.integers(3, 9, 150))
    scores, y = (part[groups] for part in draw(rng, (150, 200)))
    assert is_rare_enough(each_label(kind, RISING, scores, y, None, groups)[1])
    assert not is_rare_enough(each_label(kind, RISING, scores, y)[1])


@quietly
@both_kinds
def test_the_level_holds_under_uneven_weights(kind):
    rng = np.random.default_rng(0)
    rows = *draw(rng, (600, 300)), rng.uniform(0, 3, 600)
    certified, misses = each_label(kind, RISING, *rows)
    assert certified.mean() > 0.4
    assert is_rare_enough(misses)


@quietly
@pytest.mark.parametrize(
    ("kind", "line"), [(RecallAtPrecision, (0.7, 0)), (PrecisionAtRecall, RISING)]
)
@pytest.mark.slow
def test_the_level_holds_when_the_failures_were_subsampled(kind, line):
    rng, misses = np.random.default_rng(0), []
    for _ in range(150):
        scores, y = draw(rng, (250, 1), line)
        is_failure = ~y if kind is RecallAtPrecision else scores < 0.5
        weight = np.where(is_failure[:, 0], 20 * (rng.random(250) < 0.05), 1)
        misses.extend(each_label(kind, line, scores, y, weight)[1])
    assert is_rare_enough(misses)


@both_kinds
def test_the_scale_of_the_weights_buys_no_confidence(kind):
    rows = draw(np.random.default_rng(0), (500, 2))
    cut = SCut(metric=kind(TARGET, confidence=CONFIDENCE))
    expected = cut.fit(*rows).threshold_
    assert [cut.fit(*rows, w).threshold_ for w in (1e-3, 1e3)] == [expected] * 2


def test_the_recall_cut_is_the_classic_tolerance_limit():
    scores = np.arange(100.0, 0, -1)[:, None]
    ranks = np.arange(1, 101)
    needed = ranks[beta.ppf(1 - CONFIDENCE, ranks, 101 - ranks) >= TARGET][0]
    cut = SCut(metric=PrecisionAtRecall(TARGET, confidence=CONFIDENCE))
    assert cut.fit(scores, np.ones(100)).predict(scores).sum() == needed


@pytest.mark.parametrize("confidence", [None, CONFIDENCE])
@both_kinds
def test_unmet_labels_are_named(kind, confidence):
    y = np.arange(200) % 2
    scores = pd.DataFrame({"good": 0.1 + y / 2, "bad": 0.6 * (1 - y), "fine": 0.1 + y})
    cut = CSCut(metric=kind(TARGET, average="macro", confidence=confidence))
    with pytest.warns(UnmetTargetWarning, match=r"1 of 3 labels, \['bad'\]"):
        cut.fit(scores, np.column_stack([y, y, y]))
    assert cut.unmet_labels_.tolist() == ["bad"]
    predicted = cut.predict(scores)
    assert (predicted[:, [0, 2]] == y[:, None]).all()
    if kind is RecallAtPrecision:
        assert not predicted[:, 1].any()


@pytest.mark.parametrize("cut", [SCut(), CSCut(), RCut(), DSCut(), PCut("auto")])
def test_an_unmet_pooled_target_is_refused(cut):
    cut.set_params(metric=RecallAtPrecision(0.9))
    with pytest.raises(ValueError, match=r"0.9 cannot be reached.* reaches 0 on"):
        cut.fit([[0.9, 0], [0, 0.9]], [[0, 1], [1, 0]])
    assert cut.fit([[0.9, 0.1], [0.1, 0.9]], np.eye(2)).unmet_labels_.size == 0


def test_too_few_rows_certify_nothing():
    cut = SCut(metric=RecallAtPrecision(TARGET, confidence=CONFIDENCE))
    # 0.8 ** 10 is still above the risk, and 0.8 ** 11 is not.
    with pytest.raises(ValueError, match=r"can certify about 0.79.* 5 more rows"):
        cut.fit(np.ones((10, 1)), np.ones(10))
    assert cut.fit(np.ones((11, 1)), np.ones(11)).predict([[1.0], [0.99]]).tolist() == [
        [1],
        [0],
    ]


@pytest.mark.parametrize(
    ("cut", "average", "message"),
    [
        (RCut(), "micro", "cannot guarantee"),
        (SCut(), "macro", "cannot guarantee"),
        (CSCut(0.5), "macro", "cannot guarantee"),
        (CSCut(min_labels=1), "macro", "Row limits would void"),
        (CSCut(shrinkage=5), "macro", "Use shrinkage='auto' or 0"),
    ],
)
def test_what_would_void_the_level_is_refused(cut, average, message):
    cut.set_params(metric=RecallAtPrecision(0.5, average=average, confidence=0.9))
    with pytest.raises(ValueError, match=message):
        cut.fit([[0.9, 0.1]], [[1, 0]])
