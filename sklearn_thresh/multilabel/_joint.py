"""The classifiers that give a probability to every label set."""

import math
from abc import abstractmethod
from collections.abc import Iterable

import numpy as np
import scipy.sparse as sp

from .._core.examples import row_blocks
from .._core.names import check_row_ids
from .._core.output import check_dense_size, stack_rows
from .._core.params import check_number, make_rng
from .._core.typing import Array, MatrixLike, Seed
from ._base import BaseLabelSetClassifier
from ._label_sets import Distribution, mark
from ._losses import best_f1_sets


class BaseJointClassifier(BaseLabelSetClassifier):
    """Base class of the models of the joint distribution, which decide by `loss`."""

    def predict_set_proba(self, X: MatrixLike, y: MatrixLike) -> Array:
        """Give the probability that a row's labels are exactly those in `y`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.
        y : {array-like, sparse matrix} of length n_samples
            One label set for each row, such as the answer of `predict`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The probabilities; 0 for a set with a tag that `fit` never saw.
        """
        check_row_ids(X=X, y=y)
        X = self._new_features(X)
        truth = self._read_truth(y, X)
        sets = truth[:, : self._n_labels]
        parts = [self._set_proba(X[rows], sets[rows]) for rows in self._blocks(X)]
        return np.concatenate(parts) * (np.diff(sets.indptr) == np.diff(truth.indptr))

    def sample(
        self, X: MatrixLike, n_draws: int = 1, *, random_state: Seed = None
    ) -> Array:
        """Draw label sets from each row's distribution, independently.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.
        n_draws : int, default=1
            Number of sets for each row.
        random_state : int, RandomState or None, default=None
            Seed of the draws.

        Returns
        -------
        ndarray of bool of shape (n_samples, n_draws, n_labels)
            Which labels each draw holds.
        """
        X = self._new_features(X)
        draws = empty_draws(X.shape[0], n_draws, self._n_labels)
        rng = make_rng(random_state)
        for rows in row_blocks(X.shape[0], self._row_cost + math.prod(draws.shape[1:])):
            draws[rows] = self._draw(X[rows], n_draws, rng)
        return draws

    @abstractmethod
    def _mode(self, X: MatrixLike) -> sp.csr_array:
        """Return each row's most probable set."""

    @abstractmethod
    def _distributions(self, X: MatrixLike) -> Iterable[Distribution]:
        """Return the rows' distributions, or stand-ins for them, in runs of rows."""

    @abstractmethod
    def _set_proba(self, X: MatrixLike, sets: sp.csr_array) -> Array:
        """Return the probability of one set for each row."""

    @abstractmethod
    def _draw(self, X: MatrixLike, n_draws: int, rng: np.random.Generator) -> Array:
        """Return independent draws, as `sample` does."""

    def _select(self, X: MatrixLike) -> sp.csr_array:
        if self.loss == "subset":
            return self._mode(X)
        if self.loss == "hamming":
            return mark(self._marginals(X) > 0.5)
        return stack_rows([best_f1_sets(each) for each in self._distributions(X)])


def empty_draws(n_rows: int, n_draws: int, n_labels: int) -> Array:
    """Check the number of draws, and return room for them."""
    check_number("n_draws", n_draws, low=1, integer=True)
    shape = n_rows, n_draws, n_labels
    check_dense_size(shape, 1, "Lower n_draws, or pass fewer rows at a time.")
    return np.zeros(shape, dtype=bool)
