"""What skorch's own callbacks need in order to work on our networks."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

from skorch import NeuralNet
from skorch.callbacks import Callback, Checkpoint, EarlyStopping
from torch import Tensor


class BestCheckpoint(Callback):
    """Does a `Checkpoint`'s `load_best` from memory, as `EarlyStopping` does its own.

    The file may by then be another fit's, since the folds of a search share its name.
    """

    load_best = True

    def __init__(self, checkpoint: Checkpoint) -> None:
        checkpoint.load_best = False
        checkpoint.event_name = self.event_name = checkpoint.event_name or "event_cp"
        self.best_model_weights_: dict[str, Tensor] | None = None
        self.best_epoch_ = 0

    def on_epoch_end(self, net: NeuralNet, **_: Any) -> None:
        if net.history[-1, self.event_name]:
            self.best_model_weights_ = copy.deepcopy(net.module_.state_dict())
            self.best_epoch_ = net.history[-1, "epoch"]


def copy_callback(callback: Any) -> Any:
    """Keep the state of one fit out of the estimator's parameters."""
    if isinstance(callback, tuple | list):
        return callback[0], copy.copy(callback[1])
    return copy.copy(callback)


def watch_checkpoints(callbacks: list[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Yield the named callbacks, and a `BestCheckpoint` after each that needs one."""
    for name, callback in callbacks:
        yield name, callback
        if not isinstance(callback, Checkpoint):
            continue
        if callback.f_pickle:
            raise ValueError(
                "Checkpoint cannot pickle a network in training. Leave f_pickle=None, "
                "and save the fitted model with save_thresholder."
            )
        if callback.load_best and callback.monitor is not None:
            yield f"{name}_best", BestCheckpoint(callback)


def restored_state(net: NeuralNet) -> tuple[dict[str, Tensor], int] | None:
    """Return the weights and the epoch that a user's `load_best` goes back to."""
    for _, each in net.callbacks_[::-1]:
        restores = isinstance(each, EarlyStopping | BestCheckpoint) and each.load_best
        if restores and each.best_model_weights_ is not None:
            return each.best_model_weights_, each.best_epoch_
    return None


def with_dense_gradients(
    parameters: Iterable[tuple[str, Tensor]],
) -> Iterator[tuple[str, Tensor]]:
    """Put its used rows in place of a table whose gradient is sparse.

    Their gradient is a view of the table's, so clipping the one clips the other.
    """
    for name, table in parameters:
        if table.grad is None or not table.grad.is_sparse:
            yield name, table
            continue
        table.grad = table.grad.coalesce()
        rows = table.detach().index_select(0, table.grad.indices()[0])
        rows.grad = table.grad.values()
        yield name, rows
