"""A mixture of chains in random orders."""

import math
from collections.abc import Iterator
from copy import copy
from functools import reduce
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import logsumexp
from sklearn.utils.parallel import Parallel, delayed

from .._core.examples import Examples, row_blocks
from .._core.output import stack_rows
from .._core.params import check_number, make_rng
from .._core.sparse import segment_ids
from .._core.typing import Array, MatrixLike, Seed
from ..metrics import check_hierarchy
from ._chain import NODE_COST, ProbabilisticClassifierChain, check_n_sets
from ._inference import Paths, set_log_proba
from ._joint import BaseJointClassifier
from ._label_sets import Distribution
from ._links import varying_labels

_SEARCH_PARAMS = "loss", "inference", "beam_width", "n_draws", "max_nodes"


class ChainEnsembleClassifier(BaseJointClassifier):
    """Average the joint distributions of several chains in random orders.

    This spares the choice of an order. The decision is taken once, on the mean
    distribution, so a predicted set is not a patchwork of the chains' votes. See
    :ref:`multilabel`.

    Parameters
    ----------
    estimator : classifier, default=None
        Any binary classifier; by default a logistic regression.
    n_estimators : int, default=10
        Number of chains.
    loss : {"subset", "hamming", "f1"}, default="subset"
        What `predict` minimises. For "subset", every chain rates the sets that any
        chain's search found.
    inference : {"auto", "greedy", "beam", "exact", "sampling"}, default="auto"
        As in :class:`ProbabilisticClassifierChain`, except that "exact" always visits
        every set. "greedy" with ``loss="hamming"`` is the classic ensemble of chains.
    beam_width : int, default=10
        Number of paths in each chain's beam.
    n_draws : int, default=64
        Number of paths for each row and chain in "sampling".
    max_nodes : int, default=1_000_000
        "exact" raises a ValueError if there are more label sets than this.
    subsample : float, default=1.0
        Each chain is fitted on this share of the rows, drawn without replacement.
    hierarchy, max_parents : default=None
        Limit what each label reads, as in :class:`ProbabilisticClassifierChain`.
    n_jobs : int, default=None
        Number of chains fitted at once.
    random_state : int, RandomState or None, default=None
        Seed of the orders, the rows and "sampling". The estimator keeps its own.

    Attributes
    ----------
    estimators_ : list of ProbabilisticClassifierChain
        The chains.
    classes_ : ndarray
        The labels: sorted tags, a frame's column names, or column indices. For a 1-d
        `y`, its two classes.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    Examples
    --------
    >>> from sklearn_thresh.multilabel import ChainEnsembleClassifier
    >>> X, y = [[-2], [0], [2]] * 10, [["cold"], [], ["dry", "hot"]] * 10
    >>> ChainEnsembleClassifier(random_state=0).fit(X, y).predict([[-3], [3]])
    [['cold'], ['dry', 'hot']]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 10,
        loss: str = "subset",
        inference: str = "auto",
        beam_width: int = 10,
        n_draws: int = 64,
        max_nodes: int = 1_000_000,
        subsample: float = 1.0,
        hierarchy: Any = None,
        max_parents: int | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.loss = loss
        self.inference = inference
        self.beam_width = beam_width
        self.n_draws = n_draws
        self.max_nodes = max_nodes
        self.subsample = subsample
        self.hierarchy = hierarchy
        self.max_parents = max_parents
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_params(self) -> None:
        check_number("n_estimators", self.n_estimators, low=1, integer=True)
        check_number("subsample", self.subsample, low=0, high=1, closed="right")
        self._make_chain()._check_params()

    def _make_chain(self, **params: Any) -> ProbabilisticClassifierChain:
        names = "estimator", "max_parents", *_SEARCH_PARAMS
        shared = {name: getattr(self, name) for name in names}
        return ProbabilisticClassifierChain(order="random", **shared, **params)

    def _fit(self, data: Examples) -> None:
        data, rng, parents = data.weighted(), make_rng(self.random_state), None
        if self.hierarchy is not None:
            parents = check_hierarchy(self.hierarchy, self._labels).parents
        if self.inference == "exact":
            check_n_sets(int(varying_labels(data.y, data.weight).sum()), self.max_nodes)
        chains = [
            self._make_chain(hierarchy=parents, random_state=seed)
            for seed in rng.integers(2**31 - 1, size=self.n_estimators).tolist()
        ]
        self.estimators_ = Parallel(n_jobs=self.n_jobs)(
            delayed(chain._fit_as_member)(self._some_rows(data, rng))
            for chain in chains
        )

    def _some_rows(self, data: Examples, rng: np.random.Generator) -> Examples:
        if self.subsample == 1:
            return data
        n_rows = data.y.shape[0]
        rows = rng.permutation(n_rows)[: math.ceil(self.subsample * n_rows)]
        return data.take(np.sort(rows))

    def _chains(self) -> list[ProbabilisticClassifierChain]:
        """Return the chains with the search that is set now, which may be a new one."""
        search = {name: getattr(self, name) for name in _SEARCH_PARAMS}
        return [copy(chain).set_params(**search) for chain in self.estimators_]

    def _mixtures(
        self, X: MatrixLike, *, for_mode: bool
    ) -> Iterator[tuple[slice, Distribution]]:
        searches = [(each, each._method(for_mode=for_mode)) for each in self._chains()]
        n_paths = sum(chain._n_paths(method) for chain, method in searches)
        for rows in row_blocks(X.shape[0], NODE_COST * n_paths):
            parts = [chain._leaves(X[rows], method) for chain, method in searches]
            yield rows, Distribution.mixture([each.distribution() for each in parts])

    def _mode(self, X: MatrixLike) -> sp.csr_array:
        modes = []
        for block, mixture in self._mixtures(X, for_mode=True):
            weight, distinct = mixture.merged()
            rows, sets = segment_ids(weight.indptr), distinct[weight.indices]
            log_proba = self._log_proba(X[block], rows, sets)
            modes.append(Paths(rows, log_proba, sets).best().sets)
        return stack_rows(modes)

    def _marginals(self, X: MatrixLike) -> Array:
        chains = self._chains()
        return reduce(np.add, (chain._marginals(X) for chain in chains)) / len(chains)

    def _distributions(self, X: MatrixLike) -> Iterator[Distribution]:
        return (mixture for _, mixture in self._mixtures(X, for_mode=False))

    def _log_proba(self, X: MatrixLike, rows: Array, sets: sp.csr_array) -> Array:
        logs = [set_log_proba(chain._bind(X), rows, sets) for chain in self.estimators_]
        return logsumexp(logs, axis=0) - math.log(len(logs))

    def _set_proba(self, X: MatrixLike, sets: sp.csr_array) -> Array:
        return np.exp(self._log_proba(X, np.arange(X.shape[0]), sets))

    def _draw(self, X: MatrixLike, n_draws: int, rng: np.random.Generator) -> Array:
        sources = rng.integers(len(self.estimators_), size=(X.shape[0], n_draws))
        draws = np.empty((*sources.shape, self._n_labels), dtype=bool)
        for index in np.unique(sources):
            chosen = sources == index
            counts = chosen.sum(axis=1, keepdims=True)
            drawn = self.estimators_[index]._draw(X, counts.max(), rng)
            draws[chosen] = drawn[np.arange(counts.max()) < counts]
        return draws
