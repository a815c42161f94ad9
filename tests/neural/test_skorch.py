"""What users of skorch and torch type first."""

from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from skorch.callbacks import Callback, Checkpoint, EarlyStopping, GradientNormClipping

from sklearn_thresh import CSNet, ThresNet, load_thresholder, save_thresholder
from sklearn_thresh._torch import NAdam
from sklearn_thresh.scorers import NeuralScorer, TwoTowerScorer


@pytest.mark.parametrize(
    "params",
    [
        {"weight_decay": 0.3, "eps": 0.1, "momentum_decay": 0.1},
        {"weight_decay": 0.3, "decoupled_weight_decay": True},
    ],
)
def test_nadam_takes_torchs_options_and_changing_betas(params):
    ours, theirs = (torch.nn.Parameter(torch.linspace(-1, 1, 5)) for _ in range(2))
    for parameter, kind in (ours, NAdam), (theirs, torch.optim.NAdam):
        optimizer = kind([parameter], lr=0.05, **params)
        for step in range(12):
            optimizer.param_groups[0]["betas"] = 0.95 - 0.01 * step, 0.99
            parameter.grad = parameter.detach() ** 3 + 0.1
            optimizer.step()
    assert_allclose(ours.detach(), theirs.detach(), atol=1e-5)


def test_nested_parameters_reach_their_parts_and_survive(plain, data, tmp_path):
    class Watch(Callback):
        def on_train_begin(self, net, **_):
            stopper = dict(net.callbacks_)["EarlyStopping"]
            decay = net.optimizer_.param_groups[0]["weight_decay"]
            seen.append((decay, net.criterion_.pos_weight, stopper.patience))

    seen, stopper = [], EarlyStopping()
    plain.set_params(max_iter=0, skorch_callbacks=[stopper, Watch()])
    plain.set_params(callbacks__EarlyStopping__patience=9)
    plain.set_params(criterion__pos_weight=torch.tensor(2.0))
    grid = {"thresnet__optimizer__weight_decay": [0.1, 0.2]}
    folds = [(np.arange(50), np.arange(50, 99))]
    GridSearchCV(make_pipeline(plain), grid, cv=folds, refit=False).fit(*data)
    assert seen == [(0.1, 2, 9), (0.2, 2, 9)]
    assert stopper.patience == 5

    net = clone(CSNet(optimizer__eps=0.5)).fit(*data)
    save_thresholder(net, tmp_path / "net.npz")
    assert load_thresholder(tmp_path / "net.npz").get_params()["optimizer__eps"] == 0.5


def test_weight_decay_reaches_a_scorer(data):
    scorer = NeuralScorer(hidden_dim=4, max_iter=2, learning_rate=0.1, random_state=0)
    free, held = (
        clone(scorer).set_params(optimizer__weight_decay=decay).fit(*data)
        for decay in (0, 100)
    )
    assert held.loss_curve_[-1] > free.loss_curve_[-1] + 1


@pytest.mark.parametrize("cls", [CSNet, ThresNet, NeuralScorer, TwoTowerScorer])
def test_skorchs_names_are_refused_with_ours(cls):
    with pytest.raises(ValueError, match="calls it learning_rate"):
        cls().set_params(lr=0.1)
    with pytest.raises(ValueError, match="calls it max_iter"):
        cls(max_epochs=3)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"optimizer__momentum": 0.9}, "optimizer__momentum"),
        ({"optimizer__weight_decay": -1}, "optimizer__weight_decay must be"),
        ({"callbacks__stop__patience": 1}, "callbacks__stop__patience is no"),
        ({"skorch_params": {"module__width": 1}}, "keys start with"),
        ({"skorch_callbacks": [Checkpoint(f_pickle="net.pkl")]}, "save_thresholder"),
        ({"criterion__pos_weight": torch.ones(24), "n_negatives": 2}, "one number"),
    ],
)
def test_what_would_reach_nothing_is_refused(plain, data, params, message):
    with pytest.raises(ValueError, match=message):
        plain.set_params(**params).fit(*data)


def test_a_checkpoint_restores_its_own_best_epoch(plain, data, tmp_path):
    class AnotherFit(Callback):
        def on_epoch_end(self, net, **_):
            (tmp_path / "params.pt").write_bytes(b"")

    second = Checkpoint(lambda net: len(net.history) == 2, dirname=tmp_path)
    plain.set_params(early_stopping=False, max_iter=2)
    expected = clone(plain).fit(*data).embeddings_
    plain.set_params(max_iter=3, skorch_callbacks=[second, AnotherFit()])
    assert (
        plain.set_params(callbacks__Checkpoint__load_best=True).fit(*data).n_iter_ == 3
    )
    assert plain.best_epoch_ == 2
    assert_array_equal(plain.embeddings_, expected)


def test_a_checkpoint_may_watch_the_score(plain, data, tmp_path):
    checkpoint = Checkpoint("valid_score_best", dirname=tmp_path, load_best=True)
    plain.set_params(skorch_callbacks=[checkpoint], early_stopping=False)
    plain.set_params(max_iter=10, learning_rate=0.3).fit(data[0][:40], data[1][:40])
    assert plain.best_epoch_ == 1 + plain.history_["valid_score"][1:].argmax() < 10
    assert "embeddings" in torch.load(tmp_path / "params.pt", weights_only=True)


def test_sparse_gradients_are_clipped(plain, data):
    class Measure(Callback):
        def on_grad_computed(self, net, **_):
            grads = [p.grad for p in net.module_.parameters() if p.grad is not None]
            assert any(each.is_sparse for each in grads)
            norms.append(torch.cat([g.to_dense().ravel() for g in grads]).norm())

    norms, callbacks = [], [GradientNormClipping(0.01), Measure()]
    plain.set_params(n_negatives=4, max_iter=1, skorch_callbacks=callbacks).fit(*data)
    assert_allclose(norms, np.full(6, 0.01), rtol=1e-3)


@contextmanager
def everything_changed(mode):
    torch.set_default_dtype(torch.float64)
    try:
        with torch.device("meta"), torch.autocast("cpu"), mode():
            yield
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    ("make", "mode"),
    [
        (partial(ThresNet, 4, optimizer=torch.optim.Adam), torch.no_grad),
        (partial(ThresNet, 4, n_negatives=2, hierarchy={1: 0}), torch.inference_mode),
        (partial(NeuralScorer, "sequence", learn_thresholds=True), torch.no_grad),
        (partial(NeuralScorer, "meta_labels"), torch.inference_mode),
        (partial(TwoTowerScorer, np.eye(24), top_k=None), torch.no_grad),
    ],
)
def test_the_callers_torch_settings_change_nothing(data, make, mode):
    X, y = (part[:40] for part in data)
    model = make(max_iter=1, random_state=0)
    method = getattr(model, "predict_proba", model.transform)
    model.fit(X, y)
    expected = method(X)
    with everything_changed(mode):
        model.fit(X, y)
        found = method(X)
    assert found.dtype == np.float32
    assert abs(found - expected).max() < 1e-5
