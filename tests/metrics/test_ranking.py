import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.metrics import ndcg_score

from sklearn_thresh.metrics import (
    label_propensities,
    ndcg_at_k,
    precision_at_k,
    propensity_scored_precision_at_k,
)


def problem(seed):
    """Scores with ties and unscored cells, and each row's labels in rank order."""
    rng = np.random.default_rng(seed)
    y = rng.random((25, 6)) < 0.3
    scores = rng.integers(0, 4, y.shape) - 2.0 * (seed % 2)
    is_sparse = seed % 3 == 0
    scored = (scores != 0) | (seed % 2 == 1 and not is_sparse)
    ranked = [
        sorted(np.flatnonzero(has), key=lambda label, row=row: -row[label])
        for row, has in zip(scores, scored, strict=True)
    ]
    form = sp.coo_array if is_sparse else np.asarray
    return y, form(scores), ranked, rng.uniform(0, 2, len(y))


@pytest.mark.parametrize("k", [1, 3, 6, 9])
@pytest.mark.parametrize("seed", range(6))
def test_formulas(seed, k):
    y, scores, ranked, weight = problem(seed)
    chances = np.linspace(0.2, 1, 6)
    hits, gains, psp, best = np.zeros((4, len(y)))
    for row, labels in enumerate(ranked):
        ideal = sum(1 / np.log2(rank + 2) for rank in range(min(k, y[row].sum())))
        best[row] = sum(sorted(1 / chances[y[row]], reverse=True)[:k])
        for rank, label in enumerate(labels[:k]):
            if y[row, label]:
                hits[row] += 1
                gains[row] += 1 / np.log2(rank + 2) / ideal
                psp[row] += 1 / chances[label]

    def measure(metric, **options):
        value = metric(sp.csr_array(y), scores, k=k, sample_weight=weight, **options)
        return pytest.approx(value)

    share = weight / weight.sum()
    assert share @ hits / k == measure(precision_at_k)
    assert share @ gains == measure(ndcg_at_k)
    scored = propensity_scored_precision_at_k
    assert share @ psp / k == measure(scored, propensities=chances, normalize=False)
    assert share @ psp / (share @ best) == measure(scored, propensities=chances)


def test_ndcg_equals_scikit_learn_without_ties():
    rng = np.random.default_rng(0)
    y, scores = rng.random((40, 8)) < 0.2, rng.normal(size=(40, 8))
    assert ndcg_at_k(y, scores, k=3) == pytest.approx(ndcg_score(y, scores, k=3))


def test_nothing_scored_or_nothing_true():
    nothing, ones = sp.csr_array((3, 4)), np.ones((3, 4))
    for y, scores in (ones, nothing), (nothing, ones):
        assert precision_at_k(y, scores) == ndcg_at_k(y, scores) == 0
        assert propensity_scored_precision_at_k(y, scores, propensities=0.5) == 0


def test_frames_are_aligned_by_name():
    y = pd.DataFrame({"a": [1], "b": [0]})
    assert precision_at_k(y, pd.DataFrame({"b": [0.1], "a": [0.9]}), k=1) == 1


def test_a_million_labels_stay_sparse():
    y = sp.eye_array(100_000, 1_000_000, format="csr")
    assert precision_at_k(y, y, k=2) == 0.5
    assert ndcg_at_k(y, y) == 1


def test_propensities_follow_the_published_formula():
    counts = np.array([0, 1, 10, 500])
    y = np.arange(500)[:, None] < counts
    c = (np.log(500) - 1) * (2.6 + 1) ** 0.6
    expected = 1 / (1 + c * np.exp(-0.6 * np.log(counts + 2.6)))
    assert label_propensities(y, a=0.6, b=2.6) == pytest.approx(expected)
    assert label_propensities([[1, 0]]).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 0}, "k must be an integer >= 1"),
        ({"y_score": [[0.5]]}, r"y_score has shape \(1, 1\)"),
        ({"y_score": [[0.5, np.nan]]}, "y_score contains NaN"),
        ({"y_true": [[0.5, 0.2]]}, "swapped"),
        ({"propensities": [1, 4]}, "reciprocals"),
        ({"propensities": [1, 1, 1]}, "one for each label"),
    ],
)
def test_bad_input(change, message):
    good = {"y_true": [[1, 0]], "y_score": [[0.5, 0.2]], "propensities": [1, 1]}
    with pytest.raises(ValueError, match=message):
        propensity_scored_precision_at_k(**good | change)
