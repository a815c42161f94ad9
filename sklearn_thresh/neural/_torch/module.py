"""The network as a torch module, which reads sparse batches."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..._core.sparse import make_csr, segment_ids, spread, with_data
from ..._core.typing import Array
from .._inputs import take_rows
from .._rows import Batch
from .._settings import Settings
from .._weights import Weights

# From this share of stored scores on, a dense product beats summing embeddings.
_DENSE_SHARE = 0.08


def to_tensor(values: Array, like: Tensor) -> Tensor:
    """Put an array on the device of `like`; on the CPU nothing is copied."""
    return torch.from_numpy(values).to(like.device)


def _sum_rows(matrix: Any, table: Tensor) -> Tensor:
    """Multiply the rows of a CSR matrix, or the columns of a CSC one, by `table`."""
    return functional.embedding_bag(
        to_tensor(matrix.indices, table),
        table,
        to_tensor(matrix.indptr, table),
        mode="sum",
        per_sample_weights=to_tensor(matrix.data, table),
        include_last_offset=True,
    )


class _SparseProduct(torch.autograd.Function):
    """An embedding bag whose backward pass is one too, and so needs no sort."""

    @staticmethod
    def forward(ctx: Any, matrix: sp.csr_array, table: Tensor) -> Tensor:
        ctx.matrix = matrix
        return _sum_rows(matrix, table.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, _sum_rows(ctx.matrix.tocsc(), gradient.contiguous())


class Network(nn.Module):
    """Trains `Weights`, on input that is centred and scaled to unit length.

    Both steps are linear, so `export` folds them into the next layer.
    """

    def __init__(
        self,
        weights: Weights,
        centre: Array | None,
        scale: float,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        self.settings, self.scale, self.rng = settings, scale, rng
        self.sparse = settings.n_negatives is not None
        self.link_pattern = weights.links
        self.register_buffer("centre", None if centre is None else torch.tensor(centre))
        self.embeddings = _parameter(weights.embeddings, settings.train_embeddings)
        self.coefs = nn.ParameterList(map(_parameter, weights.coefs))
        # Columns, so that a sparse update can look their rows up.
        self.intercepts = nn.ParameterList(
            _parameter(intercept[:, None]) for intercept in weights.intercepts
        )
        self.extra_gains = _parameter(weights.gains[:, None] - 1, settings.train_gains)
        if weights.links is not None:
            self.links = _parameter(weights.links.data)
        with torch.no_grad():
            self.intercepts[0] += self._shift()
            (self.coefs[0] if self.coefs else self.embeddings).div_(scale)

    def export(self, state: dict[str, Tensor]) -> Weights:
        """Take a copy of `state_dict` apart into the weights of the plain formula."""
        self.load_state_dict(state, assign=True)
        with torch.no_grad():
            (self.coefs[0] if self.coefs else self.embeddings).mul_(self.scale)
            self.intercepts[0] -= self._shift()
        links = self.link_pattern
        return Weights(
            _to_array(self.embeddings),
            [_to_array(coef) for coef in self.coefs],
            [_to_array(intercept).ravel() for intercept in self.intercepts],
            1 + _to_array(self.extra_gains).ravel(),
            None if links is None else with_data(links, _to_array(self.links)),
        )

    def forward(self, batch: Batch) -> Tensor:
        """Return logits of shape (n_samples, n_labels), or one for each pair."""
        hidden = self._embed(batch.rows.inputs)
        for layer in range(len(self.coefs) - 1):
            intercept = self.intercepts[layer].squeeze(1)
            hidden = functional.linear(hidden, self.coefs[layer], intercept).relu()
        if self.training and self.settings.dropout and self.coefs:
            mask = self._dropout_mask(hidden.shape, self.settings.dropout)
            hidden = hidden * to_tensor(mask, hidden)
        scored, unscored = batch.rows.residual
        logits = self._read_out(hidden, batch.pairs, unscored)
        if not self.settings.has_residual:
            return logits
        gains = 1 + self._look_up(self.extra_gains, scored.indices).squeeze(1)
        terms = gains * to_tensor(scored.data, gains)
        terms = terms - to_tensor(unscored[scored.indices], gains)
        return logits.put_(to_tensor(batch.find(scored), gains), terms, accumulate=True)

    def _shift(self) -> Tensor | float:
        """What centring takes from the first intercept."""
        if self.centre is None:
            return 0.0
        mean = (self.centre @ self.embeddings)[:, None]
        return self.coefs[0] @ mean if self.coefs else mean

    def _embed(self, inputs: sp.csr_array) -> Tensor:
        if self.training and self.settings.input_dropout:
            mask = self._dropout_mask(inputs.nnz, self.settings.input_dropout)
            inputs = with_data(inputs, inputs.data * mask)
        table = self.embeddings
        if self.sparse:
            used, places = np.unique(inputs.indices, return_inverse=True)
            narrow = make_csr(inputs.data, places, inputs.indptr, len(used))
            hidden = _SparseProduct.apply(narrow, self._look_up(table, used))
        elif inputs.nnz > _DENSE_SHARE * inputs.shape[0] * inputs.shape[1]:
            hidden = to_tensor(inputs.toarray(), table) @ table
        else:
            hidden = _SparseProduct.apply(inputs, table)
        if self.link_pattern is not None:
            hidden = hidden + self._embed_parents(inputs)
        if self.centre is not None:
            hidden = hidden - self.centre @ table
        return hidden * self.scale

    def _embed_parents(self, inputs: sp.csr_array) -> Tensor:
        parents, links = take_rows(self.link_pattern, inputs.indices)
        table = self.embeddings
        scores = to_tensor(spread(inputs.data, parents.indptr), table)
        return functional.embedding_bag(
            to_tensor(parents.indices, table),
            table,
            to_tensor(parents.indptr[inputs.indptr[:-1]], table),
            mode="sum",
            per_sample_weights=scores * self.links[to_tensor(links, table)],
            sparse=self.sparse,
        )

    def _read_out(
        self, hidden: Tensor, pairs: sp.csr_array | None, unscored: Array
    ) -> Tensor:
        if pairs is None:
            intercept = self.intercepts[-1].squeeze(1) + to_tensor(unscored, hidden)
            if not self.coefs:
                return hidden + intercept
            return functional.linear(hidden, self.coefs[-1], intercept)
        labels = pairs.indices
        hidden = hidden.index_select(0, to_tensor(segment_ids(pairs.indptr), hidden))
        logits = (hidden * self._look_up(self.coefs[-1], labels)).sum(dim=1)
        logits = logits + self._look_up(self.intercepts[-1], labels).squeeze(1)
        return logits + to_tensor(unscored[labels], hidden)

    def _look_up(self, table: Tensor, rows: Array) -> Tensor:
        indices = to_tensor(rows.astype(np.int64), table)
        if self.sparse:
            return functional.embedding(indices, table, sparse=True)
        return table.squeeze(1).gather(0, indices)[:, None]

    def _dropout_mask(self, shape: Any, rate: float) -> Array:
        # A private generator keeps a fit reproducible under threads, on any device.
        kept = self.rng.random(shape, dtype=np.float32) >= rate
        return kept * np.float32(1 / (1 - rate))


def _parameter(values: Array, trainable: bool = True) -> nn.Parameter:
    return nn.Parameter(torch.tensor(values), requires_grad=trainable)


def _to_array(values: Tensor) -> Array:
    return values.detach().cpu().numpy()
