"""The two calibrators, against the probabilities that the labels were drawn from."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

from sklearn_thresh import BayesCut, ContextCut
from sklearn_thresh.calibration import ContextCalibrator, ScoreCalibrator, _training
from sklearn_thresh.datasets import make_label_scores
from sklearn_thresh.io import load_thresholder, save_thresholder

both = pytest.mark.parametrize("cls", [ScoreCalibrator, ContextCalibrator])


def draw(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    margins = rng.normal(size=(n_rows, 6))
    probabilities = expit(2 * margins + [-3, -2, -1, -1, 0, -2])
    return margins, (rng.random(margins.shape) < probabilities) * 1, probabilities


def patterned(n_rows):
    return make_label_scores(n_rows, 40, 8, 0.8, fpr=0.1, fnr=0.3, random_state=0)


@both
def test_the_true_probabilities_are_found(cls):
    (X, y, true), (new, _, new_true) = draw(2000), draw(500, 1)
    model = cls(random_state=0)
    assert np.abs(model.fit_transform(X, y) - true).mean() < 0.03
    assert np.abs(model.transform(new) - new_true).mean() < 0.03


@both
def test_fit_transform_has_not_seen_its_rows_labels(cls):
    # On noise, only a leak can do better than the labels' overall rate.
    rng = np.random.default_rng(0)
    X, y = rng.random((200, 80)), rng.random((200, 80)) < 0.03
    loose = {"shrinkage": 0.1} if cls is ScoreCalibrator else {}
    found = cls(random_state=0, **loose).fit_transform(X, y)
    constant = log_loss(y.ravel(), np.full(y.size, y.mean()))
    assert log_loss(y.ravel(), found.ravel()) > 0.995 * constant


@both
@pytest.mark.usefixtures("brief_training")
def test_sparse_scores_give_the_same_as_a_sparse_result(cls):
    X, y, _ = draw(150)
    X = X.clip(min=0)
    dense, sparse = (
        cls(random_state=0).fit_transform(form(X), y)
        for form in (np.asarray, sp.csr_array)
    )
    assert_array_equal(sparse.toarray(), dense)


@both
@pytest.mark.usefixtures("brief_training")
def test_rows_of_zero_weight_keep_their_places(cls):
    X, y, _ = draw(150)
    kept, model = np.arange(150) % 3 > 0, cls(random_state=0)
    found = model.fit_transform(X, y, sample_weight=kept * 1.0)
    assert_array_equal(found[~kept], model.transform(X[~kept]))
    assert_allclose(found[kept], model.fit_transform(X[kept], y[kept]), atol=1e-6)


@both
@pytest.mark.usefixtures("brief_training")
def test_names_pass_through_a_pipeline_and_a_file(cls, tmp_path):
    X, y = (pd.DataFrame(each, columns=list("fedcba")) for each in draw(150)[:2])
    pipe = make_pipeline(cls(random_state=0), BayesCut()).set_output(transform="pandas")
    expected = pipe.fit(X, y).predict(X)
    found = pipe.fit(X, y[sorted(y)]).predict(X[sorted(X)])
    assert list(pipe.classes_) == sorted(y)
    assert np.mean(found[:, ::-1] == expected) > 0.97
    save_thresholder(pipe[0], tmp_path / "model.npz")
    loaded = load_thresholder(tmp_path / "model.npz")
    assert_array_equal(loaded.transform(X[sorted(X)]), pipe[0].transform(X))


def test_the_curve_keeps_each_label_s_order():
    rng = np.random.default_rng(0)
    X, y, _ = draw(300)
    y[:, 0] = X[:, 0] < -1  # This label's scores point the wrong way.
    ascending = np.sort(rng.normal(0, 2, (200, 6)), axis=0)
    found = ScoreCalibrator().fit(X, y).transform(ascending)
    assert (np.diff(found, axis=0) >= 0).all()
    assert (found[-1, 1:] > found[0, 1:] + 0.5).all()


@pytest.mark.parametrize("metric", ["f1_micro_macro", "f1_samples", "hamming"])
@pytest.mark.usefixtures("brief_training")
def test_the_pipeline_of_stages_is_context_cut(metric):
    X, y = patterned(400)
    stages = make_pipeline(ContextCalibrator(random_state=0), BayesCut(metric=metric))
    joined = ContextCut(metric=metric, random_state=0)
    first, second = (m.fit(X[:300], y[:300]).predict(X[300:]) for m in (stages, joined))
    assert_array_equal(sp.csr_array(first).toarray(), sp.csr_array(second).toarray())


def test_the_context_counts_where_it_helps_and_not_elsewhere():
    helped = ContextCalibrator(random_state=0).fit(*patterned(600)).blend_
    plain = ContextCalibrator(random_state=0).fit(*draw(300)[:2]).blend_
    assert helped["context log-odds"] > 0.7
    assert plain.get("context log-odds", 0) < 0.3
    assert sum(helped.values()) == pytest.approx(sum(plain.values())) == 1


@pytest.mark.usefixtures("brief_training")
def test_without_neighbours_the_size_does_not_follow_the_rows():
    X, y = patterned(1600)

    def growth(**params):
        model = ContextCalibrator(random_state=0, **params)
        few, many = (len(pickle.dumps(model.fit(X[:n], y[:n]))) for n in (400, 1600))
        return many / few

    assert growth() < 1.1 < 2 < growth(n_neighbors=64)


@pytest.mark.usefixtures("brief_training")
def test_rows_beyond_the_sample_still_count(monkeypatch):
    monkeypatch.setattr(_training, "_MAX_ROWS", 500)
    (X, y, true), model = draw(5000), ContextCalibrator(random_state=0)
    found = model.fit_transform(X, y)
    assert np.abs(found - true).mean() < 0.04
    assert np.abs(model.transform(X) - true).mean() < 0.04


def test_progress_is_shown_on_request_only(capsys):
    X, y, _ = draw(60)
    ContextCalibrator(random_state=0).fit(X, y)
    assert capsys.readouterr().out == ""
    ContextCut(verbose=1, random_state=0).fit(X, y)
    assert "learning from 60 rows" in capsys.readouterr().out
