import pickle
from functools import reduce

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from benchmarks._common import load_split
from sklearn_thresh import CSCut, OnlineCut, load_thresholder, save_thresholder
from sklearn_thresh._search.stream import Sketch
from sklearn_thresh.metrics import (
    Cost,
    FBeta,
    PrecisionAtRecall,
    RecallAtPrecision,
    UnmetTargetWarning,
)

# Rising functions of the log-odds, each of which would defeat some fixed grid.
SCALES = {
    "probabilities": expit,
    "saturated at 1": lambda z: expit(z + 9),
    "a tail down to 1e-30": lambda z: expit(6 * z),
    "margins": lambda z: z,
    "log-probabilities": lambda z: np.log(expit(z)),
    "tiny": lambda z: 1e-12 * expit(z),
    "huge": lambda z: 1e30 * expit(z),
    "offset": lambda z: 1e4 + z,
    "votes": lambda z: np.round(10 * expit(z)),
}


def draw(n_rows, scale=expit, seed=0, bias=(0, -1, 1, -3)):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-2, 2, (n_rows, len(bias)))
    y = (rng.random(log_odds.shape) < expit(log_odds + bias)).astype(int)
    return scale(log_odds).astype(np.float32), y


def streamed(model, X, y, size):
    for start in range(0, X.shape[0], size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    return model


def sketch_of(model):
    return Sketch(*model._state["sketch"])


@pytest.mark.parametrize("scale", SCALES)
def test_bins_hold_what_lies_between_their_bounds(scale):
    X, y = draw(500, SCALES[scale])
    model = streamed(OnlineCut(n_bins=12), X, y, 70)
    bins = sketch_of(model).bins(np.arange(4))
    for label, lowest, highest, weights in zip(*bins, strict=True):
        inside = (lowest <= X[:, label]) & (X[:, label] <= highest)
        assert {lowest, highest} <= set(X[:, label])
        assert (weights[1].sum(), weights.sum()) == (
            y[inside, label].sum(),
            inside.sum(),
        )
    assert bins.weights.sum() == (X.size if model.signed_ else (X > 0).sum())


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.slow
def test_order_chunks_and_merges_make_no_difference(scale):
    X, y = draw(300, SCALES[scale])
    whole = OnlineCut(n_bins=9).fit(X, y)
    rows = np.random.default_rng(1).permutation(300)
    parts = [
        clone(whole).fit(X[each], y[each]) for each in np.split(rows, [5, 40, 200])
    ]
    for model in (
        streamed(clone(whole), X[rows], y[rows], 7),
        reduce(OnlineCut.merge, parts, clone(whole)),
        parts[3].merge(parts[0]).merge(parts[2].merge(parts[1])),
    ):
        for found, expected in zip(sketch_of(model), sketch_of(whole), strict=True):
            assert_array_equal(found, expected)
        assert_array_equal(model.thresholds_, whole.thresholds_)
        assert model.n_samples_seen_ == 300


@pytest.mark.parametrize("scale", SCALES)
def test_any_scale_of_scores_keeps_the_batch_optimum(scale):
    X, y = draw(20_000, SCALES[scale])
    options = {"shrinkage": 0, "metric": "f1_macro"}
    best = CSCut(**options).fit(X, y).score(X, y)
    found = OnlineCut(n_bins=256, **options).fit(X, y).score(X, y)
    assert best - 0.002 < found <= best + 1e-12


@pytest.mark.parametrize("shrinkage", [0, 10, "auto"])
@pytest.mark.parametrize(
    "metric",
    ["f1_micro", "f1_macro", "f1_micro_macro", "jaccard_weighted", "hamming", FBeta(2)],
)
def test_with_a_bin_for_each_score_it_is_cscut(metric, shrinkage):
    X, y = draw(400, bias=(0, -1, 1, -3, -30))
    X = sp.csr_array(X * (X > 0.05))
    weight = np.random.default_rng(0).integers(1, 4, 400)
    online = OnlineCut(metric=metric, shrinkage=shrinkage)
    online.partial_fit(X[:150], y[:150], weight[:150])
    online.partial_fit(X[150:], y[150:], weight[150:])
    batch = CSCut(metric=metric, shrinkage=shrinkage).fit(X, y, weight)
    assert_allclose(online.thresholds_, batch.thresholds_, rtol=1e-5)


@pytest.mark.parametrize("metric", ["f1_samples", "jaccard_samples", "subset_accuracy"])
def test_metrics_over_rows_come_near_the_batch_result(metric):
    train, test = draw(4000), draw(20_000, seed=1)
    batch = CSCut(metric=metric).fit(*train).score(*test)
    assert OnlineCut(metric=metric).fit(*train).score(*test) > batch - 0.01


@pytest.mark.parametrize("name", ["bibtex-svm", "cooking-knn", "yeast-forest"])
@pytest.mark.slow
def test_near_cscut_on_real_scores(shared, name):
    X, y, *test = load_split(shared / "scores" / name, "S")
    online = streamed(OnlineCut(), X, y, 2500)
    assert online.score(*test) == pytest.approx(
        CSCut().fit(X, y).score(*test), abs=0.003
    )


def test_rare_labels_are_not_overfitted_by_default():
    train, test = (draw(n, seed=n, bias=np.full(60, -3.5)) for n in (300, 3000))
    alone = OnlineCut(shrinkage=0).fit(*train).score(*test)
    assert OnlineCut().fit(*train).score(*test) > alone + 0.02


def test_size_does_not_grow_with_the_rows():
    model = OnlineCut().partial_fit(*draw(300))
    size = len(pickle.dumps(model))
    for seed in range(5):
        model.partial_fit(*draw(5000, seed=seed))
    # Larger counts take a few more bytes.
    assert size <= len(pickle.dumps(model)) < size + 20


def test_many_labels_get_fewer_bins_and_too_many_are_refused():
    X = sp.csr_array(([0.5], ([0], [7])), shape=(1, 100_000))
    assert OnlineCut().partial_fit(X, X > 0).n_bins_ == 16
    with pytest.raises(ValueError, match="Lower n_bins"):
        OnlineCut(n_bins=10**6).partial_fit(X, X > 0)


@pytest.mark.parametrize("size", [1, 64, 300])
def test_half_life_is_a_weight_on_each_row(size):
    X, y = draw(300)
    weight = 0.5 ** (np.arange(299, -1, -1) / 50)
    model = streamed(
        OnlineCut(half_life=50, shrinkage=0, metric="f1_macro"), X, y, size
    )
    assert_allclose(sketch_of(model).positives, weight @ y)
    batch = CSCut(shrinkage=0, metric="f1_macro").fit(X, y, weight)
    assert_allclose(model.thresholds_, batch.thresholds_)


def test_forgetting_follows_drift():
    old, new, test = (
        draw(20_000),
        *(draw(n, lambda z: expit(z - 3), seed=n) for n in (4000, 5000)),
    )
    forgetful, stubborn = (
        OnlineCut(half_life=rows).partial_fit(*old).partial_fit(*new).score(*test)
        for rows in (500, None)
    )
    assert forgetful > CSCut().fit(*new).score(*test) - 0.02
    assert forgetful > stubborn + 0.1


def test_forgotten_rows_give_their_bins_back():
    model = OnlineCut(half_life=20, n_bins=16).partial_fit(*draw(500, SCALES["huge"]))
    model.partial_fit(*draw(800))
    bins = sketch_of(model).bins(np.arange(4))
    assert bins.highest.max() <= 1
    assert len(bins.labels) == 4 * 16


@pytest.mark.parametrize("objective", [RecallAtPrecision, PrecisionAtRecall])
def test_a_target_holds_on_the_rows_despite_coarse_bins(objective):
    X, y = draw(3000, bias=(0, 1))
    model = streamed(
        OnlineCut(metric=objective(0.7, average="macro"), n_bins=8), X, y, 999
    )
    predicted = model.predict(X)
    counted = predicted if objective is RecallAtPrecision else y
    assert ((predicted * y).sum(axis=0) >= 0.7 * counted.sum(axis=0)).all()
    assert predicted.any(axis=0).all()
    assert len(model.unmet_labels_) == 0


def test_an_unmet_target_is_reported_until_it_is_met():
    model = OnlineCut(metric=RecallAtPrecision(0.9, average="macro"))
    with pytest.warns(UnmetTargetWarning, match=r"\[1\]"):
        model.partial_fit([[0.9, 0.9], [0.1, 0.1]], [[1, 0], [0, 1]])
    assert list(model.partial_fit([[0.9, 0.95]], [[1, 1]]).unmet_labels_) == []


def test_the_first_negative_score_makes_the_stream_signed():
    model = OnlineCut(shrinkage=0).partial_fit([[3.0]], [1])
    model.partial_fit(sp.csr_array([[-1.0], [-3.0]]), [1, 0])
    assert_array_equal(model.thresholds_, [-2])
    assert_array_equal(model.partial_fit(np.zeros((9, 1)), [0] * 9).thresholds_, [1.5])


def test_the_widest_float_type_wins():
    model = OnlineCut(shrinkage=0).partial_fit(np.float16([[1]]), [0])
    X = [[1], [1 + 1e-12]]
    assert_array_equal(model.partial_fit(X, [0, 1]).predict(X), [[0], [1]])


def test_frames_are_aligned_by_name():
    X, y = draw(200)
    expected = OnlineCut().fit(X, y).thresholds_
    scores, truth = (pd.DataFrame(each, columns=list("abcd")) for each in (X, y))
    first = OnlineCut().fit(scores[:90], truth[:90])
    rest = scores[90:][list("dcab")], truth[90:][list("badc")]
    for model in (
        clone(first).merge(first).partial_fit(*rest),
        clone(first).merge(first).partial_fit(X[90:], rest[1]),
        clone(first).merge(first).merge(OnlineCut().fit(*rest)),
    ):
        assert_array_equal(model.thresholds_, expected)
        assert list(model.classes_) == list("abcd")
    with pytest.raises(ValueError, match="Give both the same columns"):
        first.merge(OnlineCut().fit(scores.add_prefix("_"), y))


def test_the_metric_may_change_from_the_next_chunk_on():
    X, y = draw(400)
    model = OnlineCut().partial_fit(X[:200], y[:200]).set_params(metric=Cost(1, 9))
    assert_array_equal(model.thresholds_, OnlineCut().fit(X[:200], y[:200]).thresholds_)
    model.partial_fit(X[200:], y[200:])
    assert_array_equal(model.thresholds_, clone(model).fit(X, y).thresholds_)


FAILURES = {
    "NaN": lambda model, X, y: model.partial_fit(np.where(y, np.nan, -X), y),
    "holds 2": lambda model, X, y: model.partial_fit(-X, 2 * y),
    "expecting 4 features": lambda model, X, y: model.partial_fit(X[:, 1:], y[:, 1:]),
    "same columns": lambda model, X, y: model.merge(
        OnlineCut().fit(X[:, 1:], y[:, 1:])
    ),
    "Only an OnlineCut": lambda model, X, y: model.merge(CSCut().fit(X, y)),
    "not fitted": lambda model, X, y: model.merge(OnlineCut()),
    "same scaling": lambda model, X, y: model.merge(OnlineCut(scaling="max").fit(X, y)),
    "same metric": lambda model, X, y: model.set_params(
        metric="f1_samples"
    ).partial_fit(X, y),
    "half_life must be": lambda model, X, y: model.set_params(half_life=0).partial_fit(
        X, y
    ),
    "cannot guarantee": lambda model, X, y: model.set_params(
        metric=RecallAtPrecision(0.5, confidence=0.9)
    ).partial_fit(X, y),
}


@pytest.mark.parametrize("message", FAILURES)
def test_a_failed_update_changes_nothing(message):
    X, y = draw(100)
    model = OnlineCut().partial_fit(X, y)
    with pytest.raises(ValueError, match=message):
        FAILURES[message](model, X, y)
    assert (model.n_samples_seen_, model.signed_) == (100, False)
    assert_array_equal(model.thresholds_, OnlineCut().fit(X, y).thresholds_)


def test_merging_leaves_the_other_alone():
    other = OnlineCut().fit(*draw(100))
    before = pickle.dumps(other)
    OnlineCut().merge(other).partial_fit(*draw(50, seed=1)).merge(other)
    assert pickle.dumps(other) == before


def test_a_saved_stream_can_be_resumed(tmp_path):
    X, y = draw(400)
    save_thresholder(OnlineCut().partial_fit(X[:99], y[:99]), tmp_path / "cut.npz")
    model = load_thresholder(tmp_path / "cut.npz").partial_fit(X[99:], y[99:])
    assert_array_equal(model.thresholds_, OnlineCut().fit(X, y).thresholds_)


def test_no_thresholds_before_any_rows():
    assert not hasattr(OnlineCut(), "thresholds_")
    with pytest.raises(NotFittedError):
        OnlineCut().predict([[0.5]])
