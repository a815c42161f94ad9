"""Thresholds that a recurrent meta-learner sets during training (Wu et al., 2019)."""

from typing import Any

import numpy as np
import torch
from skorch import NeuralNet
from skorch.callbacks import Callback
from torch import Tensor, nn

from ..._core.examples import Examples
from ..._core.typing import Array
from ..._torch import NAdam
from .network import zeros
from .recurrent import gru_step, start_gru
from .training import Batch

_STATE_DIM, _BATCH_SIZE, _LEARNING_RATE = 16, 64, 0.01
# The width, in log-odds, over which a cell goes from rejected to selected.
_SOFTNESS = 0.25
# It keeps a label with few held-out rows near the threshold that all share.
_PENALTY = 0.1


class ThresholdLearner(Callback):
    """After each training step, a GRU reads its last thresholds and gives new ones.

    Wu et al. reward it on the training batch, by policy gradient. A network fits those
    rows too well, so this one follows the gradient of a smooth micro-F1 on `held_out`.
    """

    def __init__(self, held_out: Examples, rng: np.random.Generator) -> None:
        self.held_out, self.rng = held_out, rng
        arrays = start_gru(held_out.n_labels, _STATE_DIM, rng)
        arrays |= {"offsets": zeros(_STATE_DIM, held_out.n_labels), "shared": zeros(1)}
        self.weights = nn.ParameterDict(
            {name: torch.from_numpy(values) for name, values in arrays.items()}
        )
        self.optimizer = NAdam(self.weights.parameters(), _LEARNING_RATE)
        self.state = torch.from_numpy(zeros(_STATE_DIM))
        self.cuts = torch.from_numpy(zeros(held_out.n_labels))

    def thresholds(self) -> Array:
        """Return the latest thresholds, as probabilities."""
        return self.cuts.sigmoid().numpy()

    def on_batch_end(self, net: NeuralNet, **_: Any) -> None:
        n_rows = self.held_out.n_samples
        rows = self.rng.choice(n_rows, min(n_rows, _BATCH_SIZE), replace=False)
        batch = Batch(self.held_out, rows).data
        logits = torch.from_numpy(net.module_.predict(batch.X)).logit(1e-7)
        state = gru_step(self.weights, self.cuts.sigmoid(), self.state)
        offsets = state @ self.weights["offsets"] / _STATE_DIM
        cuts = self.weights["shared"] + offsets
        reward = _smooth_f1(((logits - cuts) / _SOFTNESS).sigmoid(), batch)
        self.optimizer.zero_grad()
        (_PENALTY * offsets.square().mean() - reward).backward()
        self.optimizer.step()
        self.state, self.cuts = state.detach(), cuts.detach()


def _smooth_f1(selected: Tensor, batch: Examples) -> Tensor:
    true, weight = batch.y.toarray(), batch.judged_weight[:, None]
    if batch.unknown is not None:
        weight = weight * (batch.unknown.toarray() == 0)
    hits = (selected * torch.from_numpy(true * weight)).sum()
    n_selected = (selected * torch.from_numpy(weight)).sum()
    return 2 * hits / (n_selected + batch.positives.sum() + 1e-9)
