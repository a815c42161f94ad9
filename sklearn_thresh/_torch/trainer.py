"""The loop over epochs, on batches that the caller makes."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from skorch import NeuralNet
from skorch.callbacks import EarlyStopping

from .callbacks import copy_callback, watch_checkpoints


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
        callbacks=[*own_callbacks, *map(copy_callback, user_callbacks or ())],
        callbacks__print_log=None,
        verbose=0,
        **params,
    )
    _initialize(net, [name for name in params if "__" in name])
    net.notify("on_train_begin", X=batches, y=None)
    try:
        net.fit_loop(batches)
    except StopTraining:
        pass
    except KeyboardInterrupt:
        # skorch's own early stopping ends training by pretending to be Ctrl-C.
        stoppers = (c for _, c in net.callbacks_ if isinstance(c, EarlyStopping))
        if not any(each.misses_ >= each.patience for each in stoppers):
            raise
    net.notify("on_train_end", X=batches, y=None)
    return net


def _initialize(net: NeuralNet, nested: list[str]) -> None:
    """Build the optimizer and the rest, and refuse nested names that reach nothing."""
    try:
        net.initialize()
    except TypeError as error:
        if not nested:
            raise
        raise ValueError(
            f"One of the parameters {nested} cannot be used: {error}. Leave it out, or "
            "choose a class that takes it."
        ) from error
    callbacks = dict(net.callbacks_)
    for name in nested:
        part, callback, *rest = name.split("__")
        if (
            part == "callbacks"
            and rest
            and not hasattr(callbacks.get(callback), rest[0])
        ):
            raise ValueError(
                f"{name} is no parameter of a callback in skorch_callbacks. A callback "
                "goes by the name of its class, or is given as (name, callback)."
            )
    net.callbacks_ = list(watch_checkpoints(net.callbacks_))


def check_device(device: Any) -> torch.device:
    """Return `device` as torch names it, if it can hold a tensor."""
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, RuntimeError, TypeError) as error:
        raise ValueError(
            f"device={device!r} cannot be used: {str(error).splitlines()[0]} "
            "device='cpu' always works."
        ) from error
