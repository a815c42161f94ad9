"""The network that thresholds through label embeddings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import logit

from .._core.training import TrainingSet
from .._core.typing import MatrixLike, Seed
from ..metrics._named import Metric
from ._embedding import EmbeddingNet
from ._output import Tuner
from ._settings import Settings
from ._weights import Weights


class ThresNet(EmbeddingNet):
    """Choose labels from the pattern of all of a row's scores."""

    def __init__(
        self,
        embedding_dim: int | str = "auto",
        *,
        threshold: float | str = "auto",
        scaling: str | None = "auto",
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
        embeddings: MatrixLike = None,
        freeze_embeddings: bool = False,
        hierarchy: Any = None,
        hierarchy_cost: float = 0.0,
        include_ancestors: bool = False,
        n_negatives: int | str | None = "auto",
        dropout: float = 0.2,
        input_dropout: float = 0.2,
        learning_rate: float = 0.003,
        weight_decay: float = 0.0,
        batch_size: int | str = "auto",
        max_iter: int = 100,
        early_stopping: bool | str = True,
        validation_fraction: float = 0.15,
        n_iter_no_change: int = 5,
        optimizer: Any = None,
        criterion: Any = None,
        skorch_callbacks: Sequence[Any] | None = None,
        device: Any = "cpu",
        warm_start: bool = False,
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.embedding_dim = embedding_dim
        self.threshold = threshold
        self.scaling = scaling
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output
        self.embeddings = embeddings
        self.freeze_embeddings = freeze_embeddings
        self.hierarchy = hierarchy
        self.hierarchy_cost = hierarchy_cost
        self.include_ancestors = include_ancestors
        self.n_negatives = n_negatives
        self.dropout = dropout
        self.input_dropout = input_dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.optimizer = optimizer
        self.criterion = criterion
        self.skorch_callbacks = skorch_callbacks
        self.device = device
        self.warm_start = warm_start
        self.verbose = verbose
        self.random_state = random_state

    def _fit_net(
        self,
        data: TrainingSet,
        train: TrainingSet,
        tuner: Tuner,
        start: Weights,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        if not self._resumes:
            priors = (train.positives + 0.5) / (train.total_weight + 1)
            start.intercepts[-1][:] = logit(priors)
        self._train(start, train, tuner, settings, rng)
