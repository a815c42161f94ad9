"""The skorch net that lives inside `fit`."""

import copy
from typing import Any

import numpy as np
import torch
from skorch import NeuralNet
from skorch.callbacks import EarlyStopping

from ..._core.typing import Array
from .._output import Tuner
from .._rows import Batches
from .._settings import Settings
from .._weights import Weights
from .module import Network
from .monitor import Monitor, StopTraining
from .optimizer import NAdam
from .products import has_fast_bfloat16
from .steps import BatchNet, CrossEntropy


def train(
    weights: Weights,
    batches: tuple[Batches, Batches],
    tuner: Tuner,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[Weights, dict[str, Array], int]:
    """Train a copy of `weights`; return the best, the curves and the best epoch."""
    device = check_device(settings.device)
    if settings.mixed_precision == "auto":
        settings = settings._replace(mixed_precision=has_fast_bfloat16(device))
    # A step's loss is a mean over rows, so the penalty is spread over them too.
    settings = settings._replace(alpha=settings.alpha / len(batches[0].rows))
    network = Network(weights, *_centre_and_scale(batches[0], settings), settings, rng)
    monitor = Monitor(tuner, settings)
    net = BatchNet(
        network,
        criterion=settings.criterion or CrossEntropy,
        optimizer=settings.optimizer or NAdam,
        lr=settings.learning_rate,
        max_epochs=settings.max_iter,
        dataset=lambda X, y: X,
        train_split=lambda both: both,
        iterator_train=lambda rows, batch_size: rows,
        iterator_valid=lambda rows, batch_size: rows,
        callbacks=[monitor, *map(_copy_callback, settings.skorch_callbacks or ())],
        callbacks__print_log=None,
        device=device,
        verbose=0,
    ).initialize()
    try:
        _run(net, batches)
    finally:
        monitor.close()
    state, epoch = monitor.best_state, monitor.best_epoch
    for stopper in _stoppers(net):
        if stopper.load_best and stopper.best_model_weights_ is not None:
            state, epoch = stopper.best_model_weights_, stopper.best_epoch_
    return network.export(state), monitor.curves(), epoch


def _run(net: NeuralNet, batches: tuple[Batches, Batches]) -> None:
    """Do what `NeuralNet.fit` does, except swallow Ctrl-C."""
    net.notify("on_train_begin", X=batches, y=None)
    try:
        net.fit_loop(batches)
    except StopTraining:
        pass
    except KeyboardInterrupt:
        # skorch's own early stopping ends training by pretending to be Ctrl-C.
        if not any(each.misses_ >= each.patience for each in _stoppers(net)):
            raise
    net.notify("on_train_end", X=batches, y=None)


def _stoppers(net: NeuralNet) -> list[EarlyStopping]:
    return [each for _, each in net.callbacks_ if isinstance(each, EarlyStopping)]


def _centre_and_scale(train: Batches, settings: Settings) -> tuple[Array | None, float]:
    inputs = train.rows.inputs
    n_rows, n_inputs = inputs.shape
    centre = np.bincount(inputs.indices, inputs.data, n_inputs) / n_rows
    square = np.einsum("i,i", inputs.data, inputs.data, dtype=np.float64) / n_rows
    # Centring would give every embedding a gradient, and so undo sparse updates.
    centred = settings.n_negatives is None
    variance = max(square - centred * centre @ centre, 1e-4 * square)
    scale = float(variance**-0.5) if variance > 1e-60 else 1.0
    return centre.astype(np.float32) if centred else None, scale


def _copy_callback(callback: Any) -> Any:
    """Keep the state of one fit out of the estimator's parameters."""
    if isinstance(callback, tuple | list):
        return callback[0], copy.copy(callback[1])
    return copy.copy(callback)


def check_device(device: Any) -> torch.device:
    """Return `device` as torch names it, if it can hold a tensor."""
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, RuntimeError, TypeError) as error:
        raise ValueError(
            f"device={device!r} cannot be used: {str(error).splitlines()[0]} "
            "device='cpu' always works."
        ) from error
