"""Given embeddings, several scorers and warm starts."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import make_multilabel_classification
from sklearn.pipeline import make_pipeline, make_union

from sklearn_thresh import SCut, ThresNet, ThresNetCSS
from sklearn_thresh.metrics import micro_macro_f1_score
from sklearn_thresh.scorers import KNeighborsScorer, LEMLScorer

GIVEN = np.random.default_rng(0).normal(size=(24, 8)).astype(np.float32)


@pytest.mark.parametrize("n_negatives", [None, 4])
def test_given_embeddings_are_frozen_or_trained(plain, data, n_negatives):
    given = GIVEN.copy()
    plain.set_params(embeddings=given, embedding_dim="auto", n_negatives=n_negatives)
    frozen = clone(plain).set_params(freeze_embeddings=True).fit(*data)
    assert_array_equal(frozen.embeddings_, GIVEN)
    assert frozen.history_["valid_loss"][-1] < frozen.history_["valid_loss"][0]
    assert 0 < np.abs(plain.fit(*data).embeddings_ - GIVEN).max() < 0.5
    assert_array_equal(given, GIVEN)


def test_the_layout_of_given_embeddings_does_not_matter(plain, data):
    expected = clone(plain).set_params(embeddings=GIVEN).fit(*data).embeddings_
    plain.set_params(embeddings=np.asfortranarray(GIVEN)).fit(*data)
    assert_array_equal(plain.embeddings_, expected)


def test_a_frame_of_embeddings_is_aligned_by_its_index(plain, data):
    X, y = data
    names = [f"tag {letter}" for letter in "abcdefghijklmnopqrstuvwx"]
    y, given = pd.DataFrame(y, columns=names), pd.DataFrame(GIVEN, index=names)
    plain.set_params(embeddings=given[::-1], freeze_embeddings=True).fit(X, y)
    assert_array_equal(plain.embeddings_, GIVEN)
    with pytest.raises(ValueError, match=r"embeddings has no row for \['tag a'\]"):
        plain.set_params(embeddings=given.rename({"tag a": "other"})).fit(X, y)
    strangers = given.set_axis([f"word {name[-1] * 2}" for name in names])
    with pytest.raises(ValueError, match="no name in common"):
        plain.set_params(embeddings=strangers).fit(X, y)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (GIVEN[1:], "24 labels"),
        (GIVEN[:, 1:], "embedding_dim=8"),
        (GIVEN * np.nan, "NaN"),
    ],
)
def test_bad_embeddings(plain, data, given, message):
    with pytest.raises(ValueError, match=message):
        plain.set_params(embeddings=given).fit(*data)


@pytest.fixture(scope="module")
def two_scorers():
    """Margins and votes with independent errors, on labels that are independent."""
    rng = np.random.default_rng(0)
    y = (rng.random((900, 6)) < 0.3).astype(int)
    margins, votes = (y + rng.normal(0, 0.6, y.shape) for _ in range(2))
    return 3 * margins - 4, 50 * np.maximum(votes, 0), y


def test_each_scorer_is_scaled_apart(two_scorers, network_part):
    margins, votes, y = two_scorers
    X = np.hstack([margins, votes])
    net = ThresNet(8, max_iter=2, random_state=0).fit(X, y)
    highest = np.maximum(votes.max(axis=1, keepdims=True), 1e-30)
    expected = expit(network_part(net, np.hstack([expit(margins), votes / highest])))
    assert_allclose(net.predict_proba(X), expected, atol=1e-5)


def test_two_scorers_beat_either(two_scorers):
    *parts, y = two_scorers
    net = ThresNetCSS(SCut(), embedding_dim=8, max_iter=1, random_state=0)
    *alone, both = (
        clone(net).fit(X[:500], y[:500]).score(X[500:], y[500:])
        for X in (*parts, np.hstack(parts))
    )
    assert both > max(alone) + 0.07


def test_a_useless_scorer_does_not_undo_a_perfect_one(two_scorers):
    _, votes, y = two_scorers
    X = np.hstack([votes[::-1], y])
    net = ThresNetCSS(SCut(), embedding_dim=4, max_iter=1, random_state=0).fit(X, y)
    assert_array_equal(net.predict(X), y)


def test_a_feature_union_of_scorers_feeds_one_net(net):
    named = isinstance(net, ThresNetCSS)
    X, y = make_multilabel_classification(300, 30, n_classes=5, random_state=0)
    truth = pd.DataFrame(y, columns=list("edcba")) if named else sp.csr_array(y)
    scorers = make_union(KNeighborsScorer(10), LEMLScorer(4, random_state=0))
    pipe = make_pipeline(scorers, net.set_params(max_iter=10)).fit(X, truth)
    assert net.embeddings_.shape == (10, 8)
    assert pipe.predict(X).shape == y.shape
    assert pipe.score(X, truth) > micro_macro_f1_score(y, np.ones_like(y)) + 0.05


def test_a_warm_start_goes_on_where_the_last_fit_ended(net, data):
    X, y = data
    net.set_params(warm_start=True).fit(X, y)
    reached, before = net.history_["valid_loss"][net.best_epoch_], net.predict_proba(X)
    net.set_params(max_iter=0).fit(X, y)
    assert_allclose(net.predict_proba(X), before, atol=1e-5)
    net.set_params(max_iter=3).fit(X, y)
    assert net.history_["valid_loss"][0] == pytest.approx(reached, rel=1e-4)
    assert net.history_["valid_loss"][net.best_epoch_] < reached


def test_fine_tuning_on_few_rows_beats_starting_afresh(net, data):
    X, y = data
    afresh = clone(net).fit(X[250:290], y[250:290])
    net.set_params(warm_start=True, max_iter=10).fit(X[:250], y[:250])
    net.set_params(max_iter=3).fit(X[250:290], y[250:290])
    assert net.score(X[290:], y[290:]) > afresh.score(X[290:], y[290:]) + 0.05


def test_a_warm_start_refuses_another_shape_and_keeps_the_model(plain, data):
    X, y = data
    expected = plain.set_params(warm_start=True).fit(X, y).predict(X)
    with pytest.raises(ValueError, match="warm_start needs the 24 score columns"):
        plain.fit(X[:, 1:], y[:, 1:])
    with pytest.raises(ValueError, match="negative scores"):
        plain.fit(X - 1, y)
    with pytest.raises(ValueError, match="diverged"):
        plain.set_params(learning_rate=1e9).fit(X, y)
    with pytest.raises(ValueError, match="cannot change embedding_dim"):
        plain.set_params(embedding_dim=9).fit(X, y)
    assert_array_equal(plain.predict(X), expected)


def test_a_warm_start_refuses_another_residual(data):
    net = ThresNetCSS(residual_gain=1, embedding_dim=4, max_iter=1, warm_start=True)
    with pytest.raises(ValueError, match="cannot change residual_gain"):
        net.fit(*data).set_params(residual_gain="learned").fit(*data)
