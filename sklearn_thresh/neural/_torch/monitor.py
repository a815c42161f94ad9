"""Watching the training: curves, early stopping, divergence and progress."""

import math
from itertools import islice
from typing import Any

import numpy as np
import scipy.sparse as sp
from skorch import NeuralNet
from skorch.callbacks import Callback
from torch import Tensor
from tqdm import tqdm

from ..._core.output import stack_rows
from ..._core.sparse import with_data
from ..._core.typing import Array
from ..._torch import StopTraining
from .._output import Tuner, contenders
from .._rows import Batch, Batches
from .._settings import Settings

CURVES = "train_loss", "valid_loss", "valid_score"
# An epoch counts as progress if it lowers the loss by this share.
_TOLERANCE = 1e-3


class Monitor(Callback):
    """Scores each epoch on the validation rows and keeps the best weights."""

    def __init__(self, tuner: Tuner, settings: Settings) -> None:
        self.tuner = tuner
        self.settings = settings
        self.records: list[tuple[float, float, float]] = []
        self.logits: list[sp.csr_array] = []
        self.best_state: dict[str, Tensor] = {}
        self.best_epoch = self.last_progress = 0
        self.mark = math.inf
        self.least = math.inf, math.inf
        self.bar: tqdm | None = None

    def curves(self) -> dict[str, Array]:
        """Return each curve, with the state before training at index 0."""
        return dict(zip(CURVES, np.array(self.records).T.copy(), strict=True))

    def close(self) -> None:
        """Finish the progress bar."""
        if self.bar is not None:
            self.bar.close()

    def on_train_begin(
        self, net: NeuralNet, X: tuple[Batches, Batches], **_: Any
    ) -> None:
        if self.settings.verbose:
            self.bar = tqdm(total=self.settings.max_iter, unit="epoch")
        train, valid = X
        losses = []
        for batches, training in (islice(train, 4), True), (valid, False):
            steps = []
            for batch in batches:
                step = net.validation_step(batch)
                steps.append((step["loss"].item(), len(batch)))
                if not training:
                    self._keep_logits(batch, step["y_pred"])
            loss, size = np.array(steps).T
            losses.append(np.average(loss, weights=size))
        self._record(net, *losses)

    def on_epoch_begin(self, net: NeuralNet, **_: Any) -> None:
        stalled = len(self.records) - 1 - self.last_progress
        if self.settings.monitor and stalled >= self.settings.n_iter_no_change:
            net.history.pop()
            raise StopTraining

    def on_batch_end(
        self,
        net: NeuralNet,
        batch: Batch,
        training: bool,
        loss: Tensor,
        y_pred: Tensor,
        **_: Any,
    ) -> None:
        # NAdam's bounded steps can leave a hopeless loss finite.
        if not abs(loss.item()) < 1000 * max(abs(self.records[0][0]), 1):
            raise ValueError(
                f"Training diverged in epoch {len(self.records)}: the loss is "
                f"{loss.item():g}. Use a learning_rate below "
                f"{self.settings.learning_rate:g}."
            )
        if not training:
            self._keep_logits(batch, y_pred)

    def on_epoch_end(self, net: NeuralNet, **_: Any) -> None:
        self._record(net, *net.history[-1, CURVES[:2]])
        *earlier, score = (float(record[2]) for record in self.records[1:])
        net.history.record("valid_score", score)
        net.history.record("valid_score_best", score > max(earlier, default=-math.inf))
        if self.bar is not None:
            # The score comes first, since a narrow terminal cuts the line short.
            latest = zip(CURVES[::-1], self.records[-1][::-1], strict=True)
            self.bar.set_postfix(dict(latest), refresh=False)
            self.bar.update()

    def _keep_logits(self, batch: Batch, y_pred: Tensor) -> None:
        logits = y_pred.cpu().numpy()
        if batch.pairs is not None:
            scored = batch.rows.residual.scored
            logits = with_data(scored, logits[batch.find(scored)])
        self.logits.append(contenders(logits, self.tuner.per_row, self.tuner.limits[0]))

    def _record(self, net: NeuralNet, train_loss: float, valid_loss: float) -> None:
        epoch = len(self.records)
        score = self.tuner.tune(stack_rows(self.logits)).value
        self.logits = []
        self.records.append((train_loss, valid_loss, score))
        watched = {"valid_loss": valid_loss, "valid_score": -score, None: -epoch}
        value = watched[self.settings.monitor]
        by_loss = self.settings.monitor == "valid_loss"
        margin = _TOLERANCE * abs(self.mark) if by_loss else self.tuner.noise / 4
        is_first = epoch <= (0 if self.settings.may_keep_start else 1)
        if is_first or value < self.mark - margin:
            self.mark, self.last_progress = value, epoch
        if is_first or (value, valid_loss) < self.least:
            self.least, self.best_epoch = (value, valid_loss), epoch
            self.best_state.clear()
            for name, values in net.module_.state_dict().items():
                self.best_state[name] = values.clone()
