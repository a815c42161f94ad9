"""What the training loop needs to know, as plain values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import scipy.sparse as sp


class Settings(NamedTuple):
    """An estimator's checked parameters, with "auto" resolved."""

    learning_rate: float
    alpha: float
    max_iter: int
    n_iter_no_change: int
    monitor: str | None
    optimizer: Any
    criterion: Any
    skorch_callbacks: Sequence[Any] | None
    skorch_params: dict[str, Any]
    device: Any
    mixed_precision: bool | str
    verbose: int
    dropout: float = 0.0
    input_dropout: float = 0.0
    n_negatives: int | None = None
    has_residual: bool = False
    train_gains: bool = False
    train_embeddings: bool = True
    may_keep_start: bool = True
    hierarchy_cost: float = 0.0
    ancestors: sp.csr_array | None = None
