"""Training through skorch, and each trap that skorch sets."""

import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from skorch import NeuralNet
from skorch.callbacks import Callback, EarlyStopping, LRScheduler

from sklearn_thresh import CSNet, ThresNet, load_thresholder, save_thresholder
from sklearn_thresh._torch import NAdam
from sklearn_thresh.datasets import make_label_scores


class CtrlC(Callback):
    def on_epoch_end(self, net, **_):
        signal.raise_signal(signal.SIGINT)


@pytest.fixture
def ctrl_c():
    # A process that was started in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield CtrlC()
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_is_not_swallowed(plain, data, ctrl_c):
    plain.set_params(skorch_callbacks=[EarlyStopping(), ctrl_c])
    with pytest.raises(KeyboardInterrupt):
        plain.fit(*data)
    with pytest.raises(NotFittedError):
        plain.predict(data[0])
    with pytest.raises(KeyboardInterrupt):
        GridSearchCV(plain, {"dropout": [0, 0.1]}, cv=2).fit(*data)


@pytest.mark.parametrize(("rate", "n_negatives"), [(1e4, None), (1e30, 4)])
def test_divergence_names_the_learning_rate(plain, data, rate, n_negatives):
    with pytest.raises(
        ValueError, match=r"diverged.*learning_rate below 1(0000|e\+30)"
    ):
        plain.set_params(learning_rate=rate, n_negatives=n_negatives).fit(*data)
    assert not hasattr(plain, "embeddings_")


def test_a_nan_loss_is_an_error(plain, data):
    class Broken(torch.nn.Module):
        def forward(self, logits, target):
            return logits.mean() * torch.nan

    with pytest.raises(ValueError, match="loss is nan"):
        plain.set_params(criterion=Broken).fit(*data)


@pytest.mark.parametrize(
    ("rule", "curve", "best"),
    [(True, "valid_loss", np.argmin), ("score", "valid_score", np.argmax)],
)
def test_early_stopping_restores_the_best_weights(data, rule, curve, best):
    X, y = (part[:60] for part in data)
    net = ThresNet(32, learning_rate=0.03, dropout=0, input_dropout=0, random_state=0)
    net.set_params(early_stopping=rule, n_iter_no_change=3).fit(X, y)
    values = net.history_[curve]
    assert len(values) == net.n_iter_ + 1
    assert 0 < net.best_epoch_ < net.n_iter_ < net.max_iter
    assert values[net.best_epoch_] == values[best(values)]
    short = clone(net).set_params(early_stopping=False, max_iter=net.best_epoch_)
    assert_array_equal(short.fit(X, y).predict_proba(X), net.predict_proba(X))


def test_skorchs_own_early_stopping_works(data):
    stopper = EarlyStopping(patience=2, threshold=0.99, load_best=True)
    net = ThresNet(8, early_stopping=False, skorch_callbacks=[stopper], random_state=0)
    net.fit(*data)
    assert (net.best_epoch_, net.n_iter_) == (1, 3)
    assert stopper.misses_ == 0
    short = clone(net).set_params(max_iter=1, skorch_callbacks=None).fit(*data)
    assert_array_equal(short.embeddings_, net.embeddings_)


def test_callbacks_see_a_skorch_net_and_whole_batches(plain, data):
    seen = []

    class Watch(Callback):
        def on_batch_end(self, net, batch, training, **_):
            assert isinstance(net, NeuralNet)
            if training:
                seen.append((len(batch), net.optimizer_.param_groups[0]["lr"]))

    halving = LRScheduler("ExponentialLR", gamma=0.5)
    plain.set_params(skorch_callbacks=[halving, ("watch", Watch())], batch_size=170)
    plain.fit(*data)
    assert seen == [(170, rate) for rate in (0.02, 0.01, 0.005) for _ in range(2)]


def test_sparse_arrays_sparse_y_and_float64_are_fine(net, data):
    X, y = data
    expected = clone(net).fit(X, y).predict_proba(X)
    X = sp.csr_array(X.astype(np.float64))
    assert_allclose(net.fit(X, sp.csr_array(y)).predict_proba(X), expected, atol=1e-3)


def test_seeds_hold_under_threads_and_touch_no_global_state(plain, data):
    before = torch.get_rng_state()

    def fit(seed):
        return clone(plain).set_params(random_state=seed).fit(*data).embeddings_

    with ThreadPoolExecutor(3) as pool:
        first, other, again = pool.map(fit, [0, 1, 0])
    assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert torch.equal(torch.get_rng_state(), before)


def test_only_verbose_prints(plain, data, capsys):
    plain.fit(*data)
    assert capsys.readouterr() == ("", "")
    plain.set_params(verbose=1).fit(*data)
    bar = capsys.readouterr().err
    assert "3/3" in bar
    assert "valid_score" in bar


@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_the_defaults_equal_torchs_nadam_and_cross_entropy(plain, data, reduction):
    X, y = data
    weight = np.linspace(0.5, 2, len(X)) if reduction == "none" else None
    ours = clone(plain).fit(X, y, sample_weight=weight)
    criterion = torch.nn.BCEWithLogitsLoss(reduction=reduction)
    plain.set_params(optimizer=torch.optim.NAdam, criterion=criterion)
    plain.fit(X, y, sample_weight=weight)
    assert_allclose(plain.predict_proba(X), ours.predict_proba(X), atol=1e-3)
    assert_allclose(
        plain.history_["train_loss"], ours.history_["train_loss"], rtol=1e-4
    )


def test_a_criterion_that_cannot_be_weighted_is_refused(plain, data):
    plain.set_params(criterion=torch.nn.BCEWithLogitsLoss)
    with pytest.raises(ValueError, match="reduction='none'"):
        plain.fit(*data, sample_weight=np.arange(400) + 1)


def test_a_sparse_step_is_nadam_on_its_rows_alone():
    rng, used = np.random.default_rng(0), torch.tensor([1, 3])
    start = torch.tensor(rng.normal(size=(5, 3)), dtype=torch.float32)
    table, rows = start.clone(), start[used]
    ours, theirs = NAdam([table], lr=0.1), torch.optim.NAdam([rows], lr=0.1)
    for _ in range(50):
        rows.grad = torch.tensor(rng.normal(size=(2, 3)), dtype=torch.float32)
        table.grad = torch.zeros(5, 3).index_copy_(0, used, rows.grad).to_sparse(1)
        ours.step()
        theirs.step()
    assert_allclose(table, start.index_copy(0, used, rows), atol=1e-4)


@pytest.mark.parametrize("n_negatives", [None, 4])
def test_alpha_shrinks_the_output_layer(plain, data, n_negatives):
    net = plain.set_params(n_negatives=n_negatives, learning_rate=0.005, batch_size=43)
    free, held = (net.set_params(alpha=a).fit(*data).coefs_[-1] for a in (0, 1e5))
    assert np.linalg.norm(held) < np.linalg.norm(free) / 5


def test_alpha_spares_the_diagonal_of_a_dense_csnet(data):
    net = CSNet(dense=True, metric="f1_micro", max_iter=3, random_state=0)
    free, held = (net.set_params(alpha=a).fit(*data).coef_ for a in (0, 1e5))
    apart = ~np.eye(24, dtype=bool)
    assert np.linalg.norm(held[apart]) < np.linalg.norm(free[apart]) / 5
    assert_allclose(held.diagonal(), free.diagonal(), rtol=0.1)


def test_dropout_acts_in_training_only(plain, data):
    X, y = data
    results = [
        clone(plain).set_params(dropout=hidden, input_dropout=inputs).fit(X, y)
        for hidden, inputs in [(0, 0), (0.5, 0), (0, 0.5)]
    ]
    assert len({each.history_["train_loss"][1] for each in results}) == 3
    assert len({each.history_["valid_loss"][0] for each in results}) == 1


def test_mixed_precision_learns_the_same(plain):
    X, y = make_label_scores(200, 520, 5, 0.9, fnr=0.3, random_state=0)
    plain.set_params(embedding_dim=64, learning_rate=0.003, max_iter=2)
    exact, mixed = (
        clone(plain).set_params(mixed_precision=each).fit(X, y)
        for each in (False, True)
    )
    assert mixed.embeddings_.dtype == np.float32
    assert not np.array_equal(mixed.embeddings_, exact.embeddings_)
    losses = mixed.history_["valid_loss"], exact.history_["valid_loss"]
    assert_allclose(*losses, rtol=0.02)


def test_groups_stay_on_one_side_of_the_validation_split(data):
    X, y = data
    sizes = set()

    class Watch(Callback):
        def on_batch_end(self, net, batch, training, **_):
            sizes.add((training, len(batch)))

    net = ThresNet(4, max_iter=1, batch_size=400, skorch_callbacks=[Watch()])
    net.fit(X, y, groups=np.arange(400) // 100)
    assert sizes == {(True, 300), (False, 100)}


def test_a_saved_net_predicts_the_same(net, data, tmp_path):
    (X, y), n_negatives = data, None if isinstance(net, ThresNet) else 4
    net.set_params(hierarchy={1: 0}, n_negatives=n_negatives).fit(X, y)
    save_thresholder(net, tmp_path / "net.npz")
    assert_array_equal(
        load_thresholder(tmp_path / "net.npz").predict(X), net.predict(X)
    )


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_is_named(plain, data):
    with pytest.raises(ValueError, match="device='cuda' cannot be used"):
        plain.set_params(device="cuda").fit(*data)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("stored", [24, 1])
@pytest.mark.parametrize(
    "params",
    [{}, {"n_negatives": 4}, {"hierarchy": {1: 0}, "hierarchy_cost": 1}],
    ids=str,
)
def test_cuda_learns_what_the_cpu_does(net, data, params, stored):
    X, y = data
    X = X * (np.sort(X)[:, [-stored]] <= X)
    on_cpu = clone(net).set_params(**params).fit(X, y)
    net.set_params(device="cuda", **params).fit(X, y)
    assert isinstance(net.embeddings_, np.ndarray)
    losses = net.history_["valid_loss"], on_cpu.history_["valid_loss"]
    assert_allclose(*losses, rtol=0.01)
    assert (net.predict(X) == on_cpu.predict(X)).mean() > 0.98
