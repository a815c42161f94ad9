"""The network with label embeddings, which ThresNet and ThresNetCSS both are."""

from abc import abstractmethod
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array

from .._core.names import column_order, name_some
from .._core.params import check_number, check_option, is_option, make_rng
from .._core.scores import Scores
from .._core.sparse import with_data
from .._core.training import TrainingSet
from .._core.typing import Array, MatrixLike
from ..metrics import Objective, check_hierarchy, truth_with_ancestors
from ._base import BaseNet
from ._inputs import differ
from ._output import Tuner
from ._settings import Settings
from ._weights import (
    Weights,
    check_trainable,
    cooccurrence_embeddings,
    glorot_layers,
    random_layers,
)

# Above this many labels, "auto" trains on candidates with narrow embeddings.
MANY_LABELS = 20_000


class EmbeddingNet(BaseNet):
    """Embeddings, two hidden layers and an output layer."""

    embedding_dim: int | str
    embeddings: MatrixLike
    init: str
    freeze_embeddings: bool
    dropout: float
    input_dropout: float
    n_negatives: int | str | None
    hierarchy: Any
    hierarchy_cost: float
    include_ancestors: bool
    warm_start: bool

    @abstractmethod
    def _fit_net(
        self,
        data: TrainingSet,
        train: TrainingSet,
        tuner: Tuner,
        start: Weights,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        """Learn from `train`, which is `data` without the validation rows."""

    @property
    def _takes_several_scorers(self) -> bool:
        return True

    @property
    def _ancestors_to_add(self) -> sp.csr_array | None:
        return self.ancestors_

    @property
    def _resumes(self) -> bool:
        """Whether this fit goes on from an earlier one."""
        return bool(self.warm_start) and hasattr(self, "embeddings_")

    @property
    def _weights(self) -> Weights:
        layers = self.coefs_, self.intercepts_
        return Weights(self.embeddings_, *layers, self.gains_, self.hierarchy_weights_)

    def _keep_weights(self, weights: Weights) -> None:
        self.embeddings_, self.coefs_, self.intercepts_ = weights[:3]
        self.gains_, self.hierarchy_weights_ = weights[3:]

    def _remember_input(self, data: TrainingSet) -> None:
        if not self._resumes:
            super()._remember_input(data)
            return
        known = self.n_features_in_, len(self.classes_)
        if (
            (data.scores.shape[1], data.n_labels) != known
            or differ(self._input.label_names, data.label_names)
            or differ(self._input.score_names, data.score_names)
        ):
            raise ValueError(
                f"warm_start needs the {known[0]} score columns and the labels of the "
                f"last fit, {name_some(self.classes_)}, in that order; got "
                f"{data.scores.shape[1]} columns and {data.n_labels} labels. Reorder "
                "them, or set warm_start=False."
            )
        if data.scores.signed and not self.signed_:
            raise ValueError(
                "X has negative scores, and that of the last fit had none. Use the "
                "same scorer, or set warm_start=False."
            )

    def _choose_scaling(self, scores: Scores) -> Any:
        return self.scaling_ if self._resumes else super()._choose_scaling(scores)

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        settings = self._check_settings()
        rng = make_rng(self.random_state)
        parents = ancestors = None
        if self.hierarchy is not None:
            parents, ancestors = check_hierarchy(self.hierarchy, self.classes_)
        self.ancestors_ = ancestors if self.include_ancestors else None
        if self.include_ancestors:
            data = truth_with_ancestors(data, ancestors)
        # On the same rows, a warm start must not validate on what it has trained on.
        if not self._resumes:
            self.split_seed_ = int(rng.integers(2**31))
        train, tuner = self._hold_out(data, objective, self.split_seed_)
        start = (
            self._resumed_weights()
            if self._resumes
            else self._new_weights(train.y, rng)
        )
        start = start._replace(links=self._start_links(parents, start.links))
        self._fit_net(
            data, train, tuner, start, settings._replace(ancestors=ancestors), rng
        )

    def _check_settings(self) -> Settings:
        for name in "dropout", "input_dropout":
            check_number(name, getattr(self, name), low=0, high=1, closed="left")
        for name in "freeze_embeddings", "include_ancestors", "warm_start":
            check_option(name, getattr(self, name), (True, False))
        check_option("init", self.init, ("cooccurrence", "random"))
        check_number("hierarchy_cost", self.hierarchy_cost, low=0, closed="left")
        check_number(
            "embedding_dim", self.embedding_dim, low=1, integer=True, also=["auto"]
        )
        n_negatives: Any = self.n_negatives
        check_number(
            "n_negatives", n_negatives, low=0, integer=True, also=["auto", None]
        )
        for name in "hierarchy_cost", "include_ancestors":
            if getattr(self, name) and self.hierarchy is None:
                raise ValueError(f"{name}={getattr(self, name)!r} needs a hierarchy.")
        if is_option(n_negatives, ["auto"]):
            n_negatives = 16 if len(self.classes_) > MANY_LABELS else None
        return (
            super()
            ._check_settings()
            ._replace(
                dropout=self.dropout,
                input_dropout=self.input_dropout,
                n_negatives=n_negatives,
                train_embeddings=not self.freeze_embeddings,
                hierarchy_cost=self.hierarchy_cost,
            )
        )

    def _resumed_weights(self) -> Weights:
        dim = self.embeddings_.shape[1]
        if self.embedding_dim not in ("auto", dim):
            raise ValueError(
                f"warm_start cannot change embedding_dim from {dim} to "
                f"{self.embedding_dim}. Set warm_start=False."
            )
        return self._weights

    def _new_weights(self, y: sp.csr_array, rng: np.random.Generator) -> Weights:
        n_labels = len(self.classes_)
        given = None if self.embeddings is None else self._check_embeddings()
        if given is not None:
            dim = given.shape[1]
        elif self.embedding_dim == "auto":
            dim = 32 if n_labels > MANY_LABELS else 128
        else:
            dim = int(self.embedding_dim)
        n_rows = self.n_features_in_ + n_labels + 2 * dim
        check_trainable((n_rows, dim), "Lower embedding_dim.")
        if self.init == "random":
            table, coefs, intercepts = glorot_layers(n_labels, dim, n_labels, rng)
            table = table if given is None else given
        else:
            coefs, intercepts = random_layers(dim, n_labels, rng)
            table = cooccurrence_embeddings(y, dim, rng) if given is None else given
        table = np.tile(table, (self.n_features_in_ // len(table), 1))
        return Weights(table, coefs, intercepts, np.ones(n_labels, np.float32), None)

    def _check_embeddings(self) -> Array:
        given = check_array(self.embeddings, dtype=np.float32, input_name="embeddings")
        given = given[_rows_by_name(self.embeddings, self.classes_)]
        n_labels, dim = len(self.classes_), self.embedding_dim
        if len(given) not in (n_labels, self.n_features_in_) or dim not in (
            "auto",
            given.shape[1],
        ):
            raise ValueError(
                f"embeddings has shape {given.shape}; expected one row for each of the "
                f"{n_labels} labels, and embedding_dim={dim!r} columns."
            )
        return given

    def _start_links(
        self, parents: sp.csr_array | None, learned: sp.csr_array | None
    ) -> sp.csr_array | None:
        """Link each scorer's labels to their parents; a resumed fit keeps its links."""
        if parents is None or not parents.nnz:
            return None
        links = sp.csr_array(
            sp.block_diag([parents] * len(self.signed_scorers_), "csr")
        )
        values = np.full(links.nnz, 0.0 if self._resumes else 0.5, dtype=np.float32)
        if learned is not None:
            values[:] = learned[links.nonzero()]
        return with_data(links, values)


def _rows_by_name(embeddings: MatrixLike, labels: Array) -> list[int] | slice:
    """Find the labels in a frame's index; if it is only numbered, keep the order."""
    is_named = labels.dtype == object and hasattr(embeddings, "loc")
    rows = {name: row for row, name in enumerate(embeddings.index)} if is_named else {}
    missing = [label for label in labels if label not in rows] if rows else labels
    if len(missing) == len(labels):
        names = embeddings.index if rows else None
        order = column_order(names, labels, input_name="embeddings.T")
        return slice(None) if order is None else order.tolist()
    if len(missing):
        raise ValueError(
            f"embeddings has no row for {name_some(missing)}. Add them, or pass an "
            "array in the order of the labels."
        )
    return [rows[label] for label in labels]
