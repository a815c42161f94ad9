"""Label scores as the votes of similar rows."""

import math

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.parallel import Parallel, delayed

from .._core.examples import Examples, row_blocks
from .._core.ordering import top_positive
from .._core.output import stack_rows
from .._core.params import check_number
from .._core.seen import note_rows
from .._core.sparse import canonical_csr, locate, row_sums, spread, with_data
from .._core.typing import Array, MatrixLike
from ._base import BaseScorer, refuse_single_group


class KNeighborsScorer(BaseScorer):
    """Score labels by the votes of the most similar training rows.

    Each neighbour adds its cosine similarity, raised to `power`, to each of its labels.
    Rows of zero or negative similarity never vote. `fit_transform` leaves each row, or
    its whole group, out of its own neighbours.

    Parameters
    ----------
    n_neighbors : int, default=30
        Number of rows that vote. Among equally similar rows the earlier one wins.
    power : float, default=2.0
        Exponent of the similarity; 0 gives all neighbours the same vote.
    sparse_output : bool, default=True
        Whether the scores are a sparse matrix. Under `set_output` they are a frame.
    n_jobs : int, default=None
        Number of threads, each comparing a block of about 4 million pairs at a time.

    Attributes
    ----------
    classes_ : ndarray of shape (n_labels,)
        The labels' names if `y` was a frame, or else their indices.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    Examples
    --------
    The last row alone has the second label, so no other row can vouch for it:

    >>> from sklearn_thresh.scorers import KNeighborsScorer
    >>> X, y = [[1, 0], [1, 0], [1, 1]], [[1, 0], [1, 0], [0, 1]]
    >>> KNeighborsScorer(sparse_output=False).fit_transform(X, y)
    array([[1. , 0.5],
           [1. , 0.5],
           [1. , 0. ]], dtype=float32)
    """

    # The voters' unknown cells, if they have any.
    _unknown: sp.csr_array | None = None

    def __init__(
        self,
        n_neighbors: int = 30,
        *,
        power: float = 2.0,
        sparse_output: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.power = power
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs

    def _fit(self, data: Examples) -> None:
        check_number("n_neighbors", self.n_neighbors, low=1, integer=True)
        check_number("power", self.power, low=0, high=math.inf, closed="left")
        check_number("n_jobs", self.n_jobs, integer=True, also=[None])
        data = data.weighted()
        directions = _directions(data.X).T
        if sp.issparse(directions):
            directions = directions.tocsr().astype(np.float32)
        self._directions = directions
        self._votes = data.y.astype(np.float64)
        self._unknown, self._weight = data.unknown, data.weight
        if data.weight is not None:
            self._votes = sp.diags_array(data.weight).tocsr() @ self._votes

    def _upgrade(self, version: int) -> None:
        self._seen_rows = note_rows(self._directions.T)

    def _as_seen(self, X: MatrixLike) -> MatrixLike:
        return _directions(X)

    def _score(self, X: MatrixLike) -> sp.csr_array:
        return self._poll(X)

    def _held_out_scores(self, data: Examples) -> tuple[Array, sp.csr_array]:
        refuse_single_group(data)
        rows = np.arange(data.y.shape[0])
        groups = rows if data.groups is None else data.groups
        members = sp.csr_array((np.ones(len(rows), dtype=bool), (groups, rows)))
        members = members[:, np.flatnonzero(data.judged_weight)]
        return rows, self._poll(data.X, groups, members)

    def _poll(
        self,
        X: MatrixLike,
        groups: Array | None = None,
        members: sp.csr_array | None = None,
    ) -> sp.csr_array:
        """Add up the neighbours' votes, barring the `members` of each row's group."""

        def poll_block(rows: slice) -> sp.csr_array:
            queries = _directions(X[rows]).astype(self._directions.dtype, copy=False)
            similarity = safe_sparse_dot(queries, self._directions, dense_output=True)
            if groups is not None and members is not None:
                similarity[members[groups[rows]].nonzero()] = 0
            nearest = top_positive(similarity, self.n_neighbors)
            strength = nearest.data.astype(np.float64) ** self.power
            nearest = with_data(nearest, strength)
            votes = canonical_csr(nearest @ self._votes)
            if self._unknown is not None:
                votes.data /= self._known_shares(nearest, votes)
            return votes.astype(np.float32)

        blocks = row_blocks(X.shape[0], self._directions.shape[1])
        threads = Parallel(n_jobs=self.n_jobs, require="sharedmem")
        return stack_rows(threads(map(delayed(poll_block), blocks)))

    def _known_shares(self, nearest: sp.csr_array, votes: sp.csr_array) -> Array:
        """Return for each vote the share of the neighbours that know its label."""
        if self._weight is not None:
            nearest = with_data(nearest, nearest.data * self._weight[nearest.indices])
        abstentions = canonical_csr(nearest @ self._unknown)
        abstained = np.append(abstentions.data, 0)[locate(abstentions, votes)]
        totals = spread(row_sums(nearest.data, nearest.indptr), votes.indptr)
        return np.maximum(totals - abstained, votes.data) / totals


def _directions(X: MatrixLike) -> MatrixLike:
    return normalize(canonical_csr(X) if sp.issparse(X) else X)
