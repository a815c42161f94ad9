"""One step of training or validation on a sparse batch."""

from typing import Any

import torch
from skorch import NeuralNet
from skorch.callbacks import GradientNormClipping
from torch import Tensor, nn
from torch.nn import functional

from ..._torch import add_at, to_tensor, with_dense_gradients
from .._rows import Batch

# Only its gradient trains, so a step takes its loss from about so many cells' rows.
_SAMPLED_CELLS = 2**15


class CrossEntropy(nn.Module):
    """Binary cross-entropy against the flat positions of the true cells."""

    def forward(self, logits: Tensor, true: Tensor, weight: Tensor | None) -> Tensor:
        """Return the loss of each cell."""
        losses = functional.softplus(logits)
        add_at(losses, true, -logits.take(true))
        return losses if weight is None else losses.mul_(weight)

    def gradient_(self, logits: Tensor, true: Tensor, weight: Tensor | None) -> Tensor:
        """Overwrite the logits with the gradient, which is sigmoid(z) - y."""
        gradient = logits.sigmoid_()
        add_at(gradient, true, gradient.new_full(true.shape, -1))
        return gradient if weight is None else gradient.mul_(weight)


class BatchNet(NeuralNet):
    """Takes whole sparse batches, and never makes their labels dense by default.

    It minimises the loss summed over labels, and reports the mean loss of a cell.
    """

    def notify(self, method_name: str, **given: Any) -> None:
        if method_name == "on_grad_computed" and any(
            isinstance(each, GradientNormClipping) for _, each in self.callbacks_
        ):
            parameters = with_dense_gradients(given["named_parameters"])
            given["named_parameters"] = list(parameters)
        super().notify(method_name, **given)

    def train_step_single(self, batch: Batch, **fit_params: Any) -> dict[str, Any]:
        self.module_.train()
        logits = self.module_(batch)
        true, weight = _targets(batch, logits)
        if isinstance(self.criterion_, CrossEntropy):
            values = logits.detach()
            loss = self._sampled_loss(batch, values, true, weight)
            gradient = self.criterion_.gradient_(values, true, weight)
            logits.backward(gradient.mul_(1 / len(batch)))
        else:
            loss = self._loss(batch, logits.float(), true, weight)
            (loss * batch.y.shape[1]).backward()
        self.module_.penalise()
        return {"loss": loss, "y_pred": None}

    @torch.no_grad()
    def validation_step(self, batch: Batch, **fit_params: Any) -> dict[str, Tensor]:
        self.module_.eval()
        logits = self.module_(batch)
        loss = self._loss(batch, logits, *_targets(batch, logits))
        return {"loss": loss, "y_pred": logits}

    def _sampled_loss(
        self, batch: Batch, logits: Tensor, true: Tensor, weight: Tensor | None
    ) -> Tensor:
        if batch.pairs is not None:
            return self._loss(batch, logits, true, weight)
        n_rows = min(_SAMPLED_CELLS // logits.shape[1] + 1, len(batch))
        losses = self.criterion_(
            logits[:n_rows].float(),
            true[: batch.y.indptr[n_rows]],
            None if weight is None else weight[:n_rows],
        )
        return losses.mean()

    def _loss(
        self, batch: Batch, logits: Tensor, true: Tensor, weight: Tensor | None
    ) -> Tensor:
        n_cells = len(batch) * batch.y.shape[1]
        if isinstance(self.criterion_, CrossEntropy):
            return self.criterion_(logits, true, weight).sum() / n_cells
        target = add_at(torch.zeros_like(logits), true, logits.new_ones(len(true)))
        scales = (getattr(self.criterion_, n, None) for n in ("weight", "pos_weight"))
        by_label = (isinstance(each, Tensor) and each.numel() > 1 for each in scales)
        if batch.pairs is not None and any(by_label):
            raise ValueError(
                f"criterion={self.criterion_!r} has a weight for each label, which "
                "cannot follow candidates. Give it one number, or set n_negatives=None."
            )
        loss = self.criterion_(logits, target)
        if loss.ndim:
            return (loss if weight is None else loss * weight).sum() / n_cells
        if weight is not None:
            raise ValueError(
                f"criterion={self.criterion_!r} returns one number, so it cannot "
                "honour sample_weight, hierarchy_cost or n_negatives, or skip NaN in "
                "y. Give it reduction='none'."
            )
        return loss


def _targets(batch: Batch, logits: Tensor) -> tuple[Tensor, Tensor | None]:
    """Return the flat positions of the true cells, and the cells' weights."""
    weight = None if batch.weight is None else to_tensor(batch.weight, logits)
    return to_tensor(batch.find(batch.y), logits), weight
