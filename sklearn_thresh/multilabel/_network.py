"""The conditional dependency network."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.examples import Examples, row_blocks
from .._core.names import check_row_ids
from .._core.output import stack_rows
from .._core.params import check_number, check_option, make_rng
from .._core.typing import Array, MatrixLike, Seed
from ._base import BaseLabelSetClassifier
from ._chain import MAX_PATHS
from ._gibbs import gibbs_sweeps
from ._joint import empty_draws
from ._known import check_known, unknown_as_nan
from ._label_sets import Distribution, mark
from ._links import bind, fit_links, varying_labels
from ._losses import LOSSES, best_f1_sets


class DependencyNetworkClassifier(BaseLabelSetClassifier):
    """Model each label given all the others, and predict by Gibbs sampling.

    There is no order to choose, so any labels can be given and the rest filled in.
    Where labels nearly determine each other, the sampler moves slowly between label
    sets: raise `n_chains`, or prefer a chain. See :ref:`multilabel`.

    Parameters
    ----------
    estimator : classifier, default=None
        Any binary classifier; by default a logistic regression. Without
        `predict_proba`, the logistic of its margins stands in.
    loss : {"hamming", "subset", "f1"}, default="hamming"
        What `predict` minimises. "hamming" takes each label more likely than not,
        "subset" the set drawn most often, and "f1" the set of highest mean F1 against
        the draws.
    n_chains : int, default=8
        Number of samplers for each row. They start from the labels' frequencies.
    n_sweeps : int, default=24
        Draws kept from each sampler. A sweep redraws every unknown label once.
    burn_in : int, default=8
        Sweeps that are thrown away first.
    n_jobs : int, default=None
        Number of labels fitted at once.
    random_state : int, RandomState or None, default=None
        Seed of the sampler. The estimator keeps its own.

    Attributes
    ----------
    estimators_ : list of estimator or None
        For each label, a model of the features and then the other labels that vary;
        None for a constant label.
    classes_ : ndarray
        The labels: sorted tags, a frame's column names, or column indices. For a 1-d
        `y`, its two classes.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    Examples
    --------
    The features say nothing, but one label gives away the others:

    >>> from numpy import nan
    >>> from sklearn_thresh.multilabel import DependencyNetworkClassifier
    >>> X, y = [[0]] * 40, [[1, 1, 0], [0, 0, 1]] * 20
    >>> network = DependencyNetworkClassifier(random_state=0).fit(X, y)
    >>> network.predict([[0], [0]], known=[[1, nan, nan], [0, nan, nan]])
    array([[1, 1, 0],
           [0, 0, 1]])
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        loss: str = "hamming",
        n_chains: int = 8,
        n_sweeps: int = 24,
        burn_in: int = 8,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.loss = loss
        self.n_chains = n_chains
        self.n_sweeps = n_sweeps
        self.burn_in = burn_in
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict(self, X: MatrixLike, known: MatrixLike = None) -> MatrixLike:
        """Predict label sets, or fill in the labels that are not known.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.
        known : {array-like, sparse matrix} of shape (n_samples, n_labels), default=None
            1 or 0 for a label that is known to be present or absent, and NaN for the
            others. What a sparse matrix does not store is unknown. After a fit on
            tags, it may list the tags that each row is known to have.

        Returns
        -------
        {ndarray, sparse matrix, list of lists} of length n_samples
            The labels, known ones included, in the form that `y` had in `fit`.
        """
        check_row_ids(X=X, known=known)
        blocks = self._known_blocks(self._new_features(X), known)
        return self._as_targets(stack_rows([self._select(*each) for each in blocks]))

    def predict_proba(self, X: MatrixLike, known: MatrixLike = None) -> Array:
        """Give each label's probability, given the labels that are known.

        Parameters
        ----------
        X, known
            As in `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_labels), or (n_samples, 2) after a 1-d `y`
            The probabilities, in the order of `classes_`.
        """
        check_row_ids(X=X, known=known)
        X = self._new_features(X)
        self._check_dense_labels(X)
        blocks = self._known_blocks(X, known)
        return self._as_proba([self._marginals(*each) for each in blocks])

    def sample(
        self,
        X: MatrixLike,
        n_draws: int = 1,
        *,
        known: MatrixLike = None,
        random_state: Seed = None,
    ) -> Array:
        """Draw label sets, each from a sampler of its own after `burn_in` sweeps.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.
        n_draws : int, default=1
            Number of sets for each row.
        known : {array-like, sparse matrix} of shape (n_samples, n_labels), default=None
            As in `predict`.
        random_state : int, RandomState or None, default=None
            Seed of the draws.

        Returns
        -------
        ndarray of bool of shape (n_samples, n_draws, n_labels)
            Which labels each draw holds.
        """
        check_row_ids(X=X, known=known)
        X, rng = self._new_features(X), make_rng(random_state)
        draws = empty_draws(X.shape[0], n_draws, self._n_labels)
        given = self._check_known(known, X.shape[0])
        for rows in row_blocks(X.shape[0], n_draws * self._n_labels):
            uniform: Any = partial(rng.random, draws[rows].shape[:2])
            sweeps = self._sweeps(
                X[rows], unknown_as_nan(given[rows]), n_draws, uniform
            )
            draws[rows] = next(sweeps)[0]
        return draws

    def _check_params(self) -> None:
        check_option("loss", self.loss, LOSSES)
        for name, low in ("n_chains", 1), ("n_sweeps", 1), ("burn_in", 0):
            check_number(name, getattr(self, name), low=low, integer=True)
        if self.n_chains * (self.n_sweeps + self.burn_in) > MAX_PATHS:
            raise ValueError(
                "n_chains * (n_sweeps + burn_in) is the number of draws for each row, "
                f"and must be at most {MAX_PATHS:,}. Lower one of them."
            )

    def _fit(self, data: Examples) -> None:
        varying = np.flatnonzero(varying_labels(data.y, data.weight))
        inputs = [varying[varying != label] for label in range(self._n_labels)]
        self._links = fit_links(
            self._base_estimator(), data, inputs, n_jobs=self.n_jobs
        )
        self.estimators_ = [link.model for link in self._links]
        weight = np.ones(data.y.shape[0]) if data.weight is None else data.weight
        self._frequencies = weight @ data.y / weight.sum()
        self._seed = int(make_rng(self.random_state).integers(2**31 - 1))

    @property
    def _row_cost(self) -> int:
        # A sampler holds a dense set, and each of its draws a few labels.
        return self.n_chains * (self._n_labels + 8 * self.n_sweeps)

    def _check_known(self, known: MatrixLike, n_rows: int) -> sp.csr_array:
        return check_known(known, n_rows, self._labels, tags=self._form == "tags")

    def _known_blocks(
        self, X: MatrixLike, known: MatrixLike
    ) -> Iterator[tuple[MatrixLike, Array]]:
        given = self._check_known(known, X.shape[0])
        return ((X[rows], unknown_as_nan(given[rows])) for rows in self._blocks(X))

    def _sweeps(
        self, X: MatrixLike, known: Array, n_chains: int, uniform: Callable[[], Array]
    ) -> Iterator[tuple[Array, Array]]:
        conditionals = bind(self._links, X)
        sweeps = gibbs_sweeps(conditionals, self._frequencies, known, n_chains, uniform)
        return islice(sweeps, self.burn_in, self.burn_in + self.n_sweeps)

    def _seeded_sweeps(
        self, X: MatrixLike, known: Array | None
    ) -> Iterator[tuple[Array, Array]]:
        """All rows use the same random numbers, so none depends on the others."""
        if known is None:
            known = np.full((X.shape[0], self._n_labels), np.nan)
        rng, n_chains = np.random.default_rng(self._seed), self.n_chains

        def one_in_each_stratum() -> Array:
            return (rng.permutation(n_chains) + rng.random()) / n_chains

        return self._sweeps(X, known, n_chains, one_in_each_stratum)

    def _marginals(self, X: MatrixLike, known: Array | None = None) -> Array:
        total = np.zeros((X.shape[0], self._n_labels))
        for _, means in self._seeded_sweeps(X, known):
            total += means
        return total / self.n_sweeps

    def _select(self, X: MatrixLike, known: Array | None = None) -> sp.csr_array:
        # With one label, the losses agree.
        if self.loss == "hamming" or self._n_labels == 1:
            return mark(self._marginals(X, known) > 0.5)
        rows = np.repeat(np.arange(X.shape[0]), self.n_chains)
        draws = Distribution.mixture(
            [
                Distribution.of_rows(
                    rows, np.ones(len(rows)), mark(sets.reshape(len(rows), -1) > 0)
                )
                for sets, _ in self._seeded_sweeps(X, known)
            ]
        )
        if self.loss == "subset":
            return draws.merged().heaviest()
        return best_f1_sets(draws)
