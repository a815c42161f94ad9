"""What the scorers that torch trains have in common."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.examples import Examples, row_blocks
from .._core.ordering import top_positive
from .._core.output import check_dense_size
from .._core.params import check_number, check_option, make_rng
from .._core.skorch_params import SkorchParams
from .._core.typing import Array, MatrixLike, Seed
from ._base import BaseScorer, stack_scores
from ._features import Features

if TYPE_CHECKING:
    from ._torch import Network


class BaseNeuralScorer(BaseScorer, SkorchParams):
    """A scorer whose fitted state is the named arrays of a network."""

    hidden_dim: int
    activation: str
    dropout: float
    input_dropout: float
    learning_rate: float
    batch_size: int | str
    max_iter: int
    top_k: int | None
    device: Any
    verbose: int
    random_state: Seed

    @abstractmethod
    def _network_class(self) -> type["Network"]:
        """Import the network, and with it torch."""

    @abstractmethod
    def _learn(self, data: Examples, rng: np.random.Generator) -> None:
        """Call `_train` on rows whose features are scaled."""

    def _check_params(self, n_labels: int) -> None:
        for name in "hidden_dim", "max_iter":
            check_number(name, getattr(self, name), low=1, integer=True)
        for name in "dropout", "input_dropout":
            check_number(name, getattr(self, name), low=0, high=1, closed="left")
        check_option("activation", self.activation, ("relu", "identity"))
        rate = self.learning_rate
        check_number("learning_rate", rate, low=0, high=math.inf, closed="neither")
        check_number("batch_size", self.batch_size, low=1, integer=True, also=["auto"])
        check_number("top_k", self.top_k, low=1, integer=True, also=[None])
        check_number("verbose", self.verbose, low=0, integer=True, also=[False, True])

    def _fit(self, data: Examples) -> None:
        from .._torch import own_defaults

        self._check_params(data.n_labels)
        data = data.weighted()
        features = self._fit_features(data.X)
        # Each weight has a gradient and two running means beside it.
        shape = len(features.columns) + data.n_labels, self.hidden_dim
        check_dense_size(shape, 16, "Lower hidden_dim.")
        self._features = features._asdict()
        weight = None if data.weight is None else data.weight / data.weight.mean()
        data = replace(data, X=features.transform(data.X), weight=weight)
        with own_defaults():
            self._learn(data, make_rng(self.random_state))

    def _fit_features(self, X: MatrixLike) -> Features:
        return Features.fit(X)

    def _train(
        self,
        data: Examples,
        rng: np.random.Generator,
        callbacks: tuple[Any, ...] = (),
        **options: Any,
    ) -> None:
        """Train a new network; `options` go to its `start`."""
        from ._torch import Noise, train

        kind = self._network_class()
        weights = kind.start(data, self.hidden_dim, rng, **options)
        weights["rectifies"] = np.array(self.activation == "relu")
        network = kind(weights, Noise(rng, self.dropout, self.input_dropout))
        # Few rows need small batches, or the training would have few steps.
        automatic = min(max(data.n_samples // 32, 16), 256)
        size = automatic if self.batch_size == "auto" else int(self.batch_size)
        if not network.samples_labels:
            shape = min(size, data.n_samples), network.width
            check_dense_size(shape, 32, "Lower batch_size, or use TwoTowerScorer.")
        self.loss_curve_ = train(
            network,
            data,
            callbacks,
            batch_size=size,
            learning_rate=self.learning_rate,
            max_iter=self.max_iter,
            device=self.device,
            verbose=self.verbose,
            **self._check_skorch_params(),
        )
        self._weights, self.n_iter_ = network.export(), len(self.loss_curve_)

    def _probabilities(self, network: "Network", X: MatrixLike) -> Array:
        return network.predict(Features(**self._features).transform(X))

    def _score(self, X: MatrixLike) -> MatrixLike:
        from .._torch import own_defaults

        n_labels = len(self.classes_)
        shape = X.shape[0], min(self.top_k or n_labels, n_labels)
        check_dense_size(shape, 8, "Set a lower top_k, or pass fewer rows at a time.")
        with own_defaults():
            network, blocks = self._network_class()(self._weights), []
            for rows in row_blocks(X.shape[0], network.width):
                found = self._probabilities(network, X[rows])
                blocks.append(top_positive(found, self.top_k) if self.top_k else found)
        return stack_scores(blocks)
