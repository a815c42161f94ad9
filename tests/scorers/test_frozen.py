"""A frozen model's own training rows are refused, and held-out ones are not."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union

from sklearn_thresh import MultiLabelThresholdClassifier, SCut
from sklearn_thresh._core.seen import SeenRows, row_hashes
from sklearn_thresh.metrics import RecallAtPrecision
from sklearn_thresh.multilabel import ProbabilisticClassifierChain
from sklearn_thresh.scorers import (
    KNeighborsScorer,
    LabelScorer,
    LEMLScorer,
    NeuralScorer,
)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 6))
Y = (X[:, :2] + RNG.normal(0, 0.5, (240, 2)) > 0).astype(int)
TEXTS = np.array([" ".join(f"w{n}" for n in RNG.integers(30, size=6)) for _ in X])
OWN, NEW = np.arange(120), np.arange(120, 240)
REFUSED = pytest.raises(ValueError, match="was trained on about")


def tune(frozen, X, rows):
    return MultiLabelThresholdClassifier(frozen, SCut()).fit(X[rows], Y[rows])


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (KNeighborsScorer(), X),
        (LEMLScorer(), sp.csr_array(X)),
        (NeuralScorer(hidden_dim=4, max_iter=4), X),
        (LabelScorer(make_pipeline(TfidfVectorizer(), Ridge())), TEXTS),
        (make_pipeline(TfidfVectorizer(), KNeighborsScorer()), TEXTS),
        (make_pipeline(PCA(), KNeighborsScorer()), X.astype(np.float32)),
        (ProbabilisticClassifierChain(), X),
        (MultiLabelThresholdClassifier(Ridge(), SCut(), cv=2), X),
    ],
)
def test_own_rows_in_any_order_and_number(model, X):
    frozen = FrozenEstimator(clone(model).fit(X[OWN], Y[OWN]))
    frozen = pickle.loads(pickle.dumps(frozen))
    for rows in OWN[::-1], OWN[5:25], np.arange(240):
        with REFUSED:
            tune(frozen, X, rows)
    assert tune(frozen, X, np.r_[OWN[:8], NEW]).predict(X).shape == Y.shape


@pytest.mark.parametrize(
    "make",
    [
        lambda frozen: make_pipeline(frozen, SCut()),
        lambda frozen: make_pipeline(make_union(frozen), SCut()),
        lambda frozen: make_pipeline(LabelScorer(frozen), SCut()),
        lambda frozen: make_pipeline(FrozenEstimator(make_pipeline(frozen)), SCut()),
    ],
)
def test_in_a_pipeline(make):
    pipeline = make(FrozenEstimator(KNeighborsScorer().fit(X[OWN], Y[OWN])))
    with REFUSED:
        pipeline.fit(X[OWN], Y[OWN])
    assert pipeline.fit(X[NEW], Y[NEW]).score(X[OWN], Y[OWN]) > 0.75


def test_beside_a_model_that_is_certified():
    frozen = FrozenEstimator(KNeighborsScorer().fit(X, Y))
    metric = RecallAtPrecision(0.5, confidence=0.9)
    with REFUSED:
        MultiLabelThresholdClassifier([Ridge(), frozen], metric=metric).fit(X, Y)


def test_uses_that_tune_nothing_on_trained_rows_are_free():
    is_new = np.arange(240) >= 120
    frozen = FrozenEstimator(KNeighborsScorer().fit(X, Y, 1.0 * ~is_new))
    assert tune(frozen, X, NEW).score(X, Y) > 0.75
    weighted = MultiLabelThresholdClassifier(frozen, SCut()).fit(X, Y, 1.0 * is_new)
    assert weighted.score(X, Y) > 0.75
    # Its scores may be features for another task.
    assert make_pipeline(frozen, Ridge()).fit(X[OWN], X[OWN, 0]).score(X, X[:, 0]) > 0.3


@pytest.mark.parametrize("n_features", [2, 6, 9])
def test_rows_that_recur_by_nature(n_features):
    features = RNG.random((2, 500, n_features)) < 0.3
    own, new = map(row_hashes, features)
    assert SeenRows.of(own).share_in(new) == 0
    assert SeenRows.of(own).share_in(own[::-1]) == 1


def test_the_filter_is_unsure_of_any_one_row():
    own, new = map(row_hashes, RNG.normal(size=(2, 2000, 3)))
    bits = np.unpackbits(SeenRows.of(own).bits)
    assert 0.08 < bits[new % np.uint64(len(bits))].mean() < 0.16
    mixed = np.r_[own[:600], new[:1400]]
    assert SeenRows.of(own).share_in(mixed) == pytest.approx(0.3, abs=0.04)


def test_a_hash_depends_on_the_values_alone():
    values = np.array([[0, 1.5, -0.0], [0, 0, 0], [2, 0, 3]])
    expected = row_hashes(values)
    for form in sp.coo_array, pd.DataFrame, np.float32, np.ndarray.tolist:
        assert_array_equal(row_hashes(form(values)), expected)
    assert_array_equal(row_hashes(TEXTS.tolist()), row_hashes(pd.Series(TEXTS)))
    assert row_hashes([object()]) is None
    # Stored filters hold these very values.
    assert [int(expected[0]), int(row_hashes(["a"])[0])] == [
        7238736239287672562,
        3187963305867457774,
    ]


def test_neighbours_stored_without_a_filter_get_one():
    state = KNeighborsScorer().fit(X[OWN], Y[OWN]).__getstate__()
    del state["_seen_rows"], state["_format_version"]
    (old := KNeighborsScorer()).__setstate__(state)
    with REFUSED:
        tune(FrozenEstimator(old), X, OWN[:40])
