"""The loop over epochs, on batches that the caller makes."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from skorch import NeuralNet
from skorch.callbacks import EarlyStopping


class StopTraining(Exception):
    """A callback's way to end the training."""


def run_epochs(
    kind: type[NeuralNet],
    module: torch.nn.Module,
    batches: tuple[Iterable, Iterable | None],
    own_callbacks: Sequence[Any],
    user_callbacks: Sequence[Any] | None,
    **params: Any,
) -> NeuralNet:
    """Do what `NeuralNet.fit` does, except batch the rows and swallow Ctrl-C.

    `batches` are those for training and for validation. `params` go to `kind`.
    """
    net = kind(
        module,
        dataset=lambda X, y: X,
        train_split=lambda both: both,
        iterator_train=lambda rows, batch_size: rows,
        iterator_valid=lambda rows, batch_size: rows,
        callbacks=[*own_callbacks, *map(_copy_callback, user_callbacks or ())],
        callbacks__print_log=None,
        verbose=0,
        **params,
    ).initialize()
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
    return net


def restored_state(net: NeuralNet) -> tuple[dict[str, torch.Tensor], int] | None:
    """Return the weights and the epoch that a user's `EarlyStopping` went back to."""
    for stopper in _stoppers(net)[::-1]:
        if stopper.load_best and stopper.best_model_weights_ is not None:
            return stopper.best_model_weights_, stopper.best_epoch_
    return None


def _stoppers(net: NeuralNet) -> list[EarlyStopping]:
    return [each for _, each in net.callbacks_ if isinstance(each, EarlyStopping)]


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
