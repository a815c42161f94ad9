"""Training a scorer's network, for a fixed number of epochs."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from skorch import NeuralNet
from skorch.callbacks import Callback, LRScheduler
from torch import nn
from torch.optim.lr_scheduler import LambdaLR
from tqdm import tqdm

from ..._core.examples import Examples
from ..._core.typing import Array
from ..._torch import NAdam, check_device, run_epochs
from .network import Network

_WARM_UP = 0.05


class Batch:
    """Some rows, with the length that skorch asks of a batch."""

    def __init__(self, data: Examples, rows: Array) -> None:
        self.data = Examples(data.X[rows], **vars(data.truth_at(rows)))

    def __len__(self) -> int:
        return self.data.n_samples


class Batches:
    """The rows in batches of nearly equal size, shuffled anew for each epoch."""

    def __init__(self, data: Examples, size: int, rng: np.random.Generator) -> None:
        self.data, self.size, self.rng = data, size, rng

    def __len__(self) -> int:
        return math.ceil(self.data.n_samples / self.size)

    def __iter__(self) -> Iterator[Batch]:
        order = self.rng.permutation(self.data.n_samples)
        return (Batch(self.data, rows) for rows in np.array_split(order, len(self)))


class OwnLossNet(NeuralNet):
    """Minimises the loss that its module defines, for each row."""

    def train_step_single(self, batch: Batch, **fit_params: Any) -> dict[str, Any]:
        loss = self.module_.train().loss(batch.data) / len(batch)
        # NAdam's bounded steps can leave a hopeless loss finite.
        first = self.history[0, "batches", 0].get("train_loss", math.inf)
        if not loss.item() < 1e6 * max(first, 1):
            raise ValueError(
                f"Training diverged in epoch {len(self.history)}. Use a learning_rate "
                f"below {self.lr:g}."
            )
        loss.backward()
        return {"loss": loss, "y_pred": None}


def train(
    network: Network,
    data: Examples,
    callbacks: Sequence[Any],
    *,
    batch_size: int,
    learning_rate: float,
    max_iter: int,
    device: Any,
    verbose: int,
    **nested: Any,
) -> list[float]:
    """Train `network` in place, and return each epoch's loss.

    The learning rate falls to zero, as in fastText, so no rows are spent on deciding
    when to stop, and a fold's network is trained just as the final one.
    """
    batches = Batches(data, batch_size, network.noise.rng)
    n_steps = max_iter * len(batches)

    def share_of_rate(step: int) -> float:
        return min((step + 1) / (_WARM_UP * n_steps), 1 - step / n_steps)

    schedule = LRScheduler(LambdaLR, step_every="batch", lr_lambda=share_of_rate)
    with tqdm(total=max_iter, unit="epoch", disable=not verbose) as bar:
        net = run_epochs(
            OwnLossNet,
            network,
            (batches, None),
            [schedule, _Progress(bar), *callbacks],
            None,
            criterion=nn.Identity,
            optimizer=NAdam,
            lr=learning_rate,
            max_epochs=max_iter,
            device=check_device(device),
            **nested,
        )
    return [float(loss) for loss in net.history[:, "train_loss"]]


class _Progress(Callback):
    def __init__(self, bar: tqdm) -> None:
        self.bar = bar

    def on_epoch_end(self, net: NeuralNet, **_: Any) -> None:
        self.bar.set_postfix(loss=net.history[-1, "train_loss"], refresh=False)
        self.bar.update()
