"""Sampled negatives, and labels that only have a description."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from sklearn_thresh import MultiLabelThresholdClassifier, SCut
from sklearn_thresh._core.examples import Examples
from sklearn_thresh.scorers import TwoTowerScorer
from sklearn_thresh.scorers._torch import Network, Noise, TwoTowers

RNG = np.random.default_rng(0)
DESCRIPTIONS, (X, X_NEW) = RNG.normal(size=(40, 4)), RNG.normal(size=(2, 400, 6))
# A label's description says which rows it has, through a map that must be learned.
MAP = np.linalg.qr(RNG.normal(size=(6, 4)))[0]
Y, Y_NEW = (rows @ MAP @ DESCRIPTIONS.T > 1.5 for rows in (X, X_NEW))
IS_NEW = np.arange(40) >= 32
QUICK = {"hidden_dim": 32, "max_iter": 10, "batch_size": 64, "top_k": None}


def quality_of_new_labels(scorer, X_new=X_NEW, y_new=Y_NEW):
    found = scorer.transform(X_new)[:, IS_NEW]
    return roc_auc_score(y_new[:, IS_NEW], found, average="micro")


@pytest.mark.parametrize(
    ("missing", "form"), [(np.nan, np.asarray), (0, sp.csr_matrix)]
)
def test_labels_without_training_rows(missing, form):
    scorer = TwoTowerScorer(form(DESCRIPTIONS), learning_rate=0.05, **QUICK)
    scorer.fit(X, np.where(IS_NEW, missing, Y))
    assert quality_of_new_labels(scorer) > 0.9
    rate = scorer.transform(X_NEW)[:, IS_NEW].mean()
    assert 0.5 < rate / Y_NEW[:, IS_NEW].mean() < 2


def test_a_word_that_only_a_new_label_and_its_rows_have():
    # No map can be learned for such a word, so the cosine must find it.
    y, y_new = RNG.random((2, 400, 40)) < 0.05
    scorer = TwoTowerScorer(sp.eye_array(40), learning_rate=0.05, **QUICK)
    scorer.fit(sp.csr_array(y & ~IS_NEW), np.where(IS_NEW, np.nan, y))
    assert quality_of_new_labels(scorer, y_new, y_new) > 0.95


def test_held_out_scores_of_new_labels():
    scorer = TwoTowerScorer(DESCRIPTIONS @ MAP.T, learning_rate=0.05, cv=2, **QUICK)
    found = scorer.fit_transform(X, np.where(IS_NEW, np.nan, Y))
    assert roc_auc_score(Y[:, IS_NEW], found[:, IS_NEW], average="micro") > 0.8


def test_descriptions_are_matched_by_name():
    names = [f"tag{label}" for label in range(40)]
    y, frame = pd.DataFrame(Y, columns=names), pd.DataFrame(DESCRIPTIONS, names)
    settings = QUICK | {"max_iter": 1, "random_state": 0}
    expected = TwoTowerScorer(DESCRIPTIONS, **settings).fit(X, Y).transform(X_NEW)
    scorer = TwoTowerScorer(frame[::-1], **settings)
    assert_array_equal(scorer.fit(X, y).transform(X_NEW), expected)
    model = MultiLabelThresholdClassifier(scorer, SCut(), cv=2).fit(X, y)
    assert_array_equal(model.predict_scores(X_NEW), expected)


def test_the_sampled_loss_is_unbiased():
    rng, y = np.random.default_rng(0), sp.eye_array(4, 40, format="csr")
    batch = Examples(X[:4].astype(np.float32), y)
    arrays = TwoTowers.start(batch, 8, rng, n_negatives=6)
    arrays["rectifies"] = np.array(True)
    sampled, full = (kind(arrays, Noise(rng, 0, 0)) for kind in (TwoTowers, Network))
    losses = [sampled.loss(batch).item() for _ in range(200)]
    assert np.ptp(losses) > 0
    error = 4 * np.std(losses) / np.sqrt(200)
    assert_allclose(np.mean(losses), full.loss(batch).item(), atol=error)


def test_few_negatives_learn_many_labels():
    labels = RNG.integers(50, size=(2, 500))
    y = sp.csr_array((np.ones(500), (np.arange(500), 100 * labels[0])), (500, 5000))
    settings = QUICK | {"top_k": 1, "n_negatives": 16, "learning_rate": 0.05}
    scorer = TwoTowerScorer(**settings).fit(np.eye(50)[labels[0]], y)
    found = scorer.transform(np.eye(50)[labels[1]])
    assert np.mean(found.indices == 100 * labels[1]) > 0.9


def test_descriptions_without_any_true_cell():
    scorer = TwoTowerScorer(DESCRIPTIONS, **QUICK | {"max_iter": 1})
    assert scorer.fit(X, np.zeros_like(Y)).transform(X).max() < 0.01


@pytest.mark.parametrize(
    ("described", "message"),
    [
        (DESCRIPTIONS[:30], "has 30 rows, and y has 40 labels"),
        (DESCRIPTIONS * np.nan, "label_features contains NaN"),
        (["bread", "beer"] * 20, "a row of numbers"),
    ],
)
def test_bad_descriptions(described, message):
    with pytest.raises(ValueError, match=message):
        TwoTowerScorer(described).fit(X, Y)
