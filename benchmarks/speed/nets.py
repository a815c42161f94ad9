"""Training speed of the nets against the same layers in plain skorch, in wall time.

usage: python -m benchmarks.speed.nets FOLDER [EPOCHS]
"""

import sys
import time
import tracemalloc
from functools import partial

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.base import clone
from skorch import NeuralNet
from skorch.callbacks import Callback
from skorch.dataset import ValidSplit
from torch import nn

from sklearn_thresh import CSCut, ThresNet, ThresNetCSS
from sklearn_thresh._torch.optimizer import NAdam
from sklearn_thresh.metrics import precision_at_k

from .._common import best_time, load_split
from .._tables import table

DIM, BATCH, HELD_OUT = 128, 256, 0.15
clock = time.perf_counter
CUT = CSCut(metric="f1_macro", scaling="max", shrinkage=0)
SAME_NET = {
    "cut": CUT,
    "residual_gain": 1,
    "threshold": 0.5,
    "alpha": 0,
    "input_dropout": 0,
}


class PlainNet(nn.Module):
    def __init__(self, thresholds):
        super().__init__()
        self.register_buffer("thresholds", torch.tensor(thresholds).float())
        self.layers = nn.Sequential(
            nn.Linear(len(thresholds), DIM, bias=False),
            nn.Linear(DIM, DIM),
            nn.ReLU(),
            nn.Linear(DIM, DIM),
            nn.ReLU(),
            nn.Dropout(0.2),
            nn.Linear(DIM, len(thresholds)),
        )

    def forward(self, scores):
        return self.layers(scores) + scores - self.thresholds


class Stopwatch(Callback):
    def __init__(self, epochs):
        self.epochs = epochs

    def on_epoch_begin(self, net, **_):
        self.started = clock()

    def on_epoch_end(self, net, **_):
        self.epochs.append(clock() - self.started)


def scaled_dense(X):
    scores = X.toarray() if sp.issparse(X) else X.copy()
    scores /= np.maximum(scores.max(axis=1, keepdims=True), 1e-30)
    return scores


def fit_plain(X, y, epochs, callbacks):
    cut = clone(CUT).fit(X, y)
    NeuralNet(
        PlainNet(np.clip(cut.thresholds_, 0, 1)),
        criterion=nn.BCEWithLogitsLoss,
        optimizer=torch.optim.NAdam,
        lr=0.003,
        batch_size=BATCH,
        max_epochs=epochs,
        iterator_train__shuffle=True,
        train_split=ValidSplit(HELD_OUT),
        callbacks=callbacks,
        verbose=0,
    ).fit(scaled_dense(X), y.astype(np.float32).toarray())


def fit_plain_thresnet(X, y, epochs):
    torch.manual_seed(0)
    module = PlainNet(np.zeros(X.shape[1])).layers
    return NeuralNet(
        module,
        criterion=nn.BCEWithLogitsLoss,
        optimizer=torch.optim.NAdam,
        lr=0.003,
        batch_size=BATCH,
        max_epochs=epochs,
        iterator_train__shuffle=True,
        train_split=None,
        verbose=0,
    ).fit(scaled_dense(X), y.astype(np.float32).toarray())


def whole_fits(X, y, X_test, y_test, epochs=5):
    """Time short fits from start to end, in turns, and keep each one's median."""
    net = ThresNet(
        embedding_dim=DIM,
        max_iter=epochs,
        early_stopping=False,
        threshold=0.5,
        batch_size=BATCH,
        random_state=0,
    )
    nets = {
        "ThresNet": net,
        "in float32": clone(net).set_params(mixed_precision=False),
        "16 sampled negatives": clone(net).set_params(n_negatives=16),
    }
    fits = {"plain skorch": partial(fit_plain_thresnet, X, y, epochs)}
    fits |= {name: partial(each.fit, X, y) for name, each in nets.items()}
    times = np.median(
        [[best_time(fit, 1) for fit in fits.values()] for _ in range(3)], axis=0
    )
    header = (
        f"{torch.get_num_threads()} thread(s)",
        f"{epochs} epochs' fit (s)",
        "Ratio",
        "P@5",
    )
    with table("net fit", *header) as add:
        for name, seconds in zip(fits, times, strict=True):
            scores = (
                nets[name].predict_proba(X_test)
                if name in nets
                else fits[name]().forward(scaled_dense(X_test))
            )
            precision = precision_at_k(y_test, scores, k=5)
            add(name, f"{seconds:.2f}", f"{times[0] / seconds:.1f}", precision)


def our_fit(**params):
    def fit(X, y, epochs, callbacks):
        return ThresNetCSS(
            embedding_dim=DIM,
            batch_size=BATCH,
            validation_fraction=HELD_OUT,
            max_iter=epochs,
            n_iter_no_change=epochs,
            skorch_callbacks=callbacks,
            random_state=0,
            **params,
        ).fit(X, y)

    return fit


def products_alone(n_rows, n_labels):
    """Time the output layer's three float32 products over one epoch."""
    hidden, table = torch.rand(BATCH, DIM), torch.rand(n_labels, DIM)
    gradient = torch.rand(BATCH, n_labels)
    step = best_time(
        lambda: (hidden @ table.T, gradient @ table, gradient.T @ hidden), 20
    )
    return step * n_rows * (1 - HELD_OUT) / BATCH


def optimizer_steps(n_labels):
    """Time one step on the two tables of embeddings, with torch's NAdam and ours."""
    with table("net optimizer", "NAdam", "Step (ms)", "Ratio") as add:
        times = []
        for name, optimizer in ("torch's", torch.optim.NAdam), ("ours", NAdam):
            tables = [nn.Parameter(torch.rand(n_labels, DIM)) for _ in range(2)]
            for each in tables:
                each.grad = torch.rand_like(each)
            times.append(best_time(optimizer(tables, lr=0.003).step, 100))
            add(name, f"{times[-1] * 1000:.2f}", f"{times[0] / times[-1]:.1f}")


def peak_mib(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 2**20)


def main(folder, epochs=10):
    X, y, X_test, y_test = load_split(folder, "S")
    net = our_fit()(X, y, 1, None)
    whole_fits(X, y, X_test, y_test)
    optimizer_steps(y.shape[1])
    fits = {
        "plain skorch": fit_plain,
        "ThresNetCSS, the same network": our_fit(**SAME_NET),
        "the same, in float32": our_fit(**SAME_NET, mixed_precision=False),
        "ThresNetCSS, defaults": our_fit(),
    }
    threads, plain = torch.get_num_threads(), None
    header = (
        f"{threads} thread(s)",
        "Epoch (s)",
        "Ratio",
        f"{epochs} epochs' fit (s)",
        "Ratio",
    )
    with table("net epochs", *header, width=32) as add:
        for name, fit in fits.items():
            times, started = [], clock()
            fit(X, y, epochs, [Stopwatch(times)])
            epoch, whole = float(np.median(times)), clock() - started
            plain = plain or (epoch, whole)
            cells = plain[0] / epoch, whole, plain[1] / whole
            add(name, f"{epoch:.2f}", *(f"{cell:.1f}" for cell in cells))
        floor = products_alone(*y.shape)
        add("output products alone, float32", f"{floor:.2f}", f"{plain[0] / floor:.1f}")
    with table(
        "net memory", "Rows", "fit", "predict", "One dense float32 matrix"
    ) as add:
        for copies in 1, 2:
            rows = np.tile(np.arange(X.shape[0]), copies)
            scores, truth = X[rows], y[rows]
            fit = peak_mib(lambda a=scores, b=truth: our_fit()(a, b, 1, None))
            predict = peak_mib(lambda a=scores: net.predict(a))
            add(f"{len(rows):,}", fit, predict, len(rows) * y.shape[1] // 2**18)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
