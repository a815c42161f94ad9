"""The paper's further forms of networks and cuts, and torch's own conventions."""

from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from skorch.callbacks import LRScheduler
from torch.optim.lr_scheduler import OneCycleLR

import sklearn_thresh as st
from sklearn_thresh._torch import has_fast_bfloat16


@pytest.fixture(scope="module")
def twins():
    """Labels come in pairs, and only the first of each has a telling score."""
    rng = np.random.default_rng(0)
    y = np.repeat(rng.random((1200, 4)) < 0.3, 2, axis=1)
    X = expit(rng.normal(4 * y * [1, 0, 1, 0, 1, 0, 1, 0] - 2))
    return X[:800], y[:800], X[800:], y[800:]


@pytest.mark.parametrize("cut", [st.RCut(), st.DSCut(3)], ids=repr)
def test_one_layer_on_sorted_scores_is_the_cut(cut, twins):
    X, y, new, _ = twins
    net, order = st.CSNet(cut).fit(X, y), np.argsort(-new, axis=1)
    fired = np.take_along_axis(new, order, axis=1) @ net.coef_ + net.intercept_ >= 0
    assert_array_equal(np.take_along_axis(net.predict(new), order, axis=1), fired)
    with pytest.raises(ValueError, match="SCut or a CSCut"):
        st.CSNet(cut, dense=True).fit(X, y)


@pytest.mark.parametrize("form", [{"hidden_dim": 8}, {"n_links": 1}], ids=str)
def test_small_forms_read_other_labels(form, twins, tmp_path):
    X, y, new, truth = twins
    net = st.CSNet(
        st.SCut(),
        metric="f1_micro",
        learning_rate=0.1,
        max_iter=8,
        random_state=0,
        **form,
    )
    st.save_thresholder(net.fit(X, y), tmp_path / "net.npz")
    value = st.load_thresholder(tmp_path / "net.npz").score(new, truth)
    assert value > st.CSCut().fit(X, y).score(new, truth) + 0.12
    if "n_links" in form:
        assert_array_equal(
            net.coef_.toarray() != 0, np.kron(np.eye(4), np.ones((2, 2)))
        )
        assert_allclose(
            net.predict_proba(new), expit(new @ net.coef_.T + net.intercept_), atol=1e-5
        )


def test_a_random_start_knows_nothing_and_learns(twins):
    X, y, new, truth = twins
    net = st.ThresNet(16, init="random", max_iter=0, scaling=None, random_state=0)
    assert not net.fit(X, y).intercepts_[-1].round(5).any()
    assert np.abs(net.embeddings_).max() <= np.sqrt(6 / (8 + 16))
    assert (
        net.set_params(max_iter=8, learning_rate=0.03, metric="f1_micro")
        .fit(X, y)
        .score(new, truth)
        > 0.8
    )


def test_an_empty_row_gets_the_best_output_or_the_best_score(twins):
    X, y, new, _ = twins
    net = st.ThresNet(8, threshold=0.999999, max_iter=1, random_state=0)
    by_score = st.EnsembleThresholder(net, cv=2, min_labels=1).fit(X, y)
    assert_array_equal(by_score.predict(new).argmax(axis=1), new.argmax(axis=1))
    net.set_params(min_labels=1).fit(X, y)
    assert_array_equal(
        net.predict(new).argmax(axis=1), net.predict_proba(new).argmax(axis=1)
    )


def test_a_count_for_each_row():
    rng = np.random.default_rng(0)
    y = rng.random((1000, 8)) < rng.uniform(0.1, 0.7, (1000, 1))
    X = rng.normal(2.5 * y)
    cut = st.RCut("per_row", metric="f1_samples").fit(X, y)
    assert cut.score(X, y) > st.RCut(metric="f1_samples").fit(X, y).score(X, y) + 0.08
    ranked = np.take_along_axis(cut.predict(X), np.argsort(-X, axis=1), axis=1)
    assert (np.diff(ranked, axis=1) <= 0).all()


@pytest.mark.parametrize("n_rows", [60, 2000])
def test_thresholds_by_rank_and_label_learn_a_bias_and_no_noise(n_rows):
    rng = np.random.default_rng(0)
    y = rng.random((5000, 12)) < 0.15
    X = rng.normal(2.5 * y + (n_rows > 60) * np.linspace(-1.5, 1.5, 12))
    plain, own = (
        st.DSCut(per_label=each).fit(X[:n_rows], y[:n_rows]).score(X[2000:], y[2000:])
        for each in (False, True)
    )
    assert own - plain > (0.03 if n_rows > 60 else -0.025)


def test_a_schedule_that_cycles_the_momentum(twins):
    schedule = LRScheduler(OneCycleLR, max_lr=0.03, total_steps=9)
    net = st.ThresNet(
        8, max_iter=8, scaling=None, skorch_callbacks=[schedule], random_state=0
    )
    assert net.fit(*twins[:2]).score(*twins[2:]) > 0.75


@pytest.mark.parametrize(
    "params", [{}, {"n_negatives": 2}, {"criterion": torch.nn.BCEWithLogitsLoss}]
)
def test_deterministic_algorithms(params, twins):
    net = st.ThresNetCSS(
        st.SCut(), embedding_dim=4, max_iter=1, batch_size=256, **params
    )
    net.set_params(early_stopping=False, metric="f1_micro", random_state=0)
    expected = net.fit(*twins[:2]).predict(twins[2])
    torch.use_deterministic_algorithms(True)
    try:
        assert (net.fit(*twins[:2]).predict(twins[2]) != expected).mean() < 0.01
    finally:
        torch.use_deterministic_algorithms(False)


def test_no_bfloat16_without_its_kernels(monkeypatch):
    monkeypatch.setattr(
        torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True}, raising=False
    )
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    assert not has_fast_bfloat16(torch.device("cpu"))


@pytest.mark.parametrize(
    "make", [partial(st.ThresNet, 16), partial(st.CSNet, st.SCut(), n_links=7)]
)
def test_no_table_tells_the_partners_of_a_rare_label(make, twins):
    X, y = (part[:60].copy() for part in twins[:2])
    tables = []
    for row in range(0, 60, 20):
        y[:, 0] = np.arange(60) == row
        net = make(max_iter=0, early_stopping=False, threshold=0.5, random_state=0)
        net.fit(X, y)
        # Centring moves only the intercepts, so these tables are as they started.
        tables.append(net.coef_.indices if hasattr(net, "coef_") else net.embeddings_)
    assert_array_equal(tables[1:], tables[:-1])


def test_a_failed_cell_sets_no_scale(twins):
    X, y = logit(twins[0][:300]), twins[1][:300]
    failed = np.where(np.arange(X.size).reshape(X.shape) == y.argmin(), -1e9, X)
    net = st.ThresNetCSS(st.SCut(), embedding_dim=2, max_iter=0, random_state=0)
    clean, found = (net.fit(each, y).predict_proba(X) for each in (X, failed))
    assert_allclose(found, clean, atol=0.02)
