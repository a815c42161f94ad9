"""Evidence: the labels of the training rows that resemble a row's scores."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from .._core.clustering import balanced_parts
from .._core.ordering import row_ranks, top_k
from .._core.output import stack_rows
from .._core.scores import Scores
from .._core.sparse import (
    keep_entries,
    make_csr,
    with_data,
)
from .._core.training import TrainingSet
from .._core.typing import Array
from ._candidates import (
    Candidates,
    Sample,
    products_at,
    to_probabilities,
    top_in_rows,
    unit_rows,
)


def as_ints(values: Any) -> Array:
    """Return indices as the kernels take them."""
    return np.ascontiguousarray(values, np.int32)


def as_parts(matrix: sp.csr_array) -> tuple[Array, Array, Array]:
    """Return a matrix as the kernels take it."""
    data = np.ascontiguousarray(matrix.data, np.float32)
    return as_ints(matrix.indptr), as_ints(matrix.indices), data


# A query is compared with the rows of its nearest clusters, a few thousand at most.
_CLUSTER_ROWS, _N_PROBES = 512, 6
_EACH_LIST = np.eye(2).reshape(2, 1, 2, 1)
_NONE, _TINY = as_ints([]), np.float32(1e-30)


class Neighbors(NamedTuple):
    """An index of training rows, to be found by their scores and by their label sets.

    The neighbours' labels vote, and a model shared by all labels weighs the votes, as
    in IBLR (Cheng and Hüllermeier, 2009). Their errors would be more telling, but a
    training row's scores were made from the other rows' labels, and would hand those
    back.

    The rows are stored in clusters of equal size, and a query searches only the nearest
    few, as in an inverted file (Jégou et al., 2011). So more rows cost it no more time.

    Attributes
    ----------
    index : csr_array of shape (n_labels, 2 * n_rows)
        Unit vectors in columns: each row's profile, and beside it its label set.
    centres : csr_array of shape (n_labels, 2 * n_clusters)
    bounds : ndarray of shape (n_clusters + 1,)
        Where each cluster's rows start.
    n_probes : int
        How many clusters a query searches.
    y : csr_array of shape (n_rows, n_labels)
    weight, groups : ndarray of shape (n_rows,)
        `groups` is None once training is over.
    inverse_frequency : ndarray of shape (n_labels,)
    n_neighbors : int
        The length of each of a row's two lists of neighbours.
    profile_size : int
        How many of a row's probabilities its profile holds.
    grid : int
        Vectors are rounded to multiples of one over this, so that their products are
        exact, and equally near rows tie on any processor.
    powers : dict of int
        A vote weighs its similarity over the best one, to each of these powers.
    floors : dict of float
        The least relative similarity; what is added to a share before its logarithm;
        and the least share that proposes a label.
    n_proposals, proposal_factors
        How many unscored labels may become candidates. They are picked by their votes
        times their factor.
    proposal_ceiling, proposal_penalty : float
        A proposed label has the log-odds of its row's lowest score, at most the
        ceiling, less the penalty.
    positions : ndarray of shape (n_rows,) or None
        Where each row stood in the user's `X`, if the model kept that.
    """

    index: sp.csr_array
    centres: sp.csr_array
    bounds: Array
    n_probes: int
    y: sp.csr_array
    weight: Array
    groups: Array | None
    inverse_frequency: Array
    n_neighbors: int
    profile_size: int
    grid: int
    powers: dict[str, int]
    floors: dict[str, float]
    n_proposals: int
    proposal_factors: Array
    proposal_ceiling: float
    proposal_penalty: float
    positions: Array | None = None

    @classmethod
    def prepare(cls, sample: Sample) -> Callable[[Sequence[int]], Self] | None:
        """One index serves all folds, as a search passes over the row's own group."""
        settings = sample.settings
        if not settings["n_neighbors"]:
            return None
        rows, log_odds, _, y, weight, groups, *_ = map(
            list, zip(*sample.parts, strict=True)
        )
        indexed = TrainingSet(
            Scores.of_entries(stack_rows(log_odds), signed=True),
            stack_rows(y),
            np.concatenate(weight),
            np.concatenate(groups),
            positions=settings["positions"][np.concatenate(rows)],
        )
        sizes = int(settings["n_neighbors"]), int(settings["n_proposals"])
        index = cls.fit(indexed, sample.inverse_frequency, *sizes, sample.rng)
        return lambda _: index

    @classmethod
    def fit(
        cls,
        data: TrainingSet,
        inverse_frequency: Array,
        n_neighbors: int,
        n_proposals: int,
        rng: np.random.Generator,
    ) -> Self:
        """Index rows whose scores are the first stage's log-odds."""
        y, entries = data.y.astype(np.float32), data.scores.entries
        assert data.weight is not None
        assert data.groups is not None
        # The constants come first, as they say how to make the vectors.
        self = cls(
            y,
            y,
            np.zeros(1),
            _N_PROBES,
            y,
            data.weight,
            data.groups,
            inverse_frequency,
            n_neighbors,
            profile_size=64,
            grid=2048,
            powers={"broad": 4, "sharp": 16},
            floors={"similarity": 0.02, "share": 0.005, "proposal": 0.02},
            n_proposals=n_proposals,
            # A rare label is worth predicting at a lower probability.
            proposal_factors=inverse_frequency**2,
            proposal_ceiling=-3.0,
            proposal_penalty=1.0,
        )
        profiles = self._profiles(entries, entries.data)
        n_clusters = -(-data.n_samples // _CLUSTER_ROWS)
        n_clusters = n_clusters if n_clusters > _N_PROBES else 1
        # A row's strongest labels are enough to place it.
        clusters = balanced_parts(
            keep_entries(profiles, row_ranks(profiles) < 16),
            n_clusters,
            rng,
            max_iter=4,
        )
        order = np.concatenate(clusters)
        bounds = np.cumsum([0, *map(len, clusters)])
        ones = np.ones(len(order), dtype=np.float32)
        # A centre keeps only its strongest labels, which bounds its size.
        sums = top_k(make_csr(ones, order, bounds, len(order)) @ profiles, 1000)
        # Laid out as the index is, with every other column empty.
        unit = unit_rows(sums.data, sums.indptr)
        centres = make_csr(unit, sums.indices, sums.indptr.repeat(2)[1:], y.shape[1])

        label_sets = with_data(
            y, self._unit(y.data * inverse_frequency[y.indices], y.indptr)
        )
        in_pairs = np.column_stack([order, order + len(order)]).ravel()
        return self._replace(
            index=sp.vstack([profiles, label_sets], "csr")[in_pairs].T.tocsr(),
            centres=centres.T.tocsr(),
            bounds=bounds,
            y=y[order],
            weight=data.weight[order],
            groups=data.groups[order],
            positions=None if data.positions is None else data.positions[order],
        )

    def describe(self, candidates: Candidates) -> Candidates:
        """Add the labels that neighbours propose, and every candidate's votes."""
        cells, columns, groups = candidates
        queries = self._profiles(cells, columns["shared log-odds"])
        # Their shape is (n_queries, 2, n_neighbors): a list by scores, one by labels.
        rows, cosines = self._search(queries, groups)
        best = cosines[..., :1]
        relative = np.maximum(cosines / (best + _TINY), self.floors["similarity"])
        weight = self.weight[rows] * (cosines > 0)
        votes = np.array([relative**power * weight for power in self.powers.values()])
        totals = votes.sum(axis=-1, keepdims=True)
        votes /= totals + _TINY
        sharp = [*self.powers].index("sharp")
        neighbors = np.arange(len(rows) + 1) * 2 * self.n_neighbors, rows.ravel()

        cells, columns, _ = candidates = self._propose(
            candidates, neighbors, votes[sharp]
        )
        # One factor for each weighting and list, with zeros for the other list.
        factors = (votes[:, None] * _EACH_LIST).reshape(2 * len(votes), -1)
        shares = products_at(cells, neighbors, factors, self.y).astype(np.float32)
        of_list = best[..., 0], cosines.mean(axis=-1), np.log1p(totals[sharp, ..., 0])
        of_row = np.concatenate(of_list, axis=1, dtype=np.float32).T
        names = [f"{name} vote" for name in self.powers]
        names += [f"log {name}" for name in names]
        names += ["best similarity", "mean similarity", "log close rows"]
        values = (
            *shares,
            *np.log(shares + self.floors["share"]),
            *of_row.repeat(cells.indptr[1:] - cells.indptr[:-1], axis=1),
        )
        both = (f"{name} by {way}" for name in names for way in ("scores", "labels"))
        columns.update(zip(both, values, strict=True))
        return candidates

    def _profiles(self, cells: sp.csr_array, log_odds: Array) -> sp.csr_array:
        values = (
            np.cbrt(to_probabilities(log_odds)) * self.inverse_frequency[cells.indices]
        )
        kept, indptr = top_in_rows(values, cells.indptr, self.profile_size)
        vectors = self._unit(values[kept], indptr)
        return make_csr(vectors, cells.indices[kept], indptr, cells.shape[1])

    def _unit(self, values: Array, indptr: Array) -> Array:
        return np.rint(unit_rows(values, indptr) * self.grid) / self.grid

    def _search(
        self, queries: sp.csr_array, groups: Array | None
    ) -> tuple[Array, Array]:
        """Return the nearest rows and their cosines, which are 0 in unused places."""
        from ._kernels.neighbors import search_clusters

        parts, n_queries = as_parts(queries), queries.shape[0]

        def nearest(
            index: Any, probes: Array, bounds: Any, k: int, *barred: Array
        ) -> Any:
            rows = np.zeros((2 * n_queries, k), dtype=np.int32)
            cosines = np.zeros(rows.shape, dtype=np.float32)
            where = as_ints(probes), as_ints(bounds), *(barred or (_NONE, _NONE))
            search_clusters(*parts, *as_parts(index), *where, rows, cosines)
            return rows.reshape(-1, 2, k), cosines.reshape(-1, 2, k)

        probes = np.zeros((n_queries, 1), dtype=np.int32)
        if (n_clusters := len(self.bounds) - 1) > 1:
            # The centres are an index too, of one cluster.
            probes = nearest(self.centres, probes, [0, n_clusters], self.n_probes)[0][
                :, 0
            ]
            probes.sort(axis=1)
        barred = [as_ints(g) for g in (groups, self.groups) if groups is not None]
        return nearest(self.index, probes, self.bounds, self.n_neighbors, *barred)

    def _propose(
        self, candidates: Candidates, neighbors: tuple[Array, Array], votes: Array
    ) -> Candidates:
        """Add the unscored labels that have most votes."""
        from ._kernels.neighbors import propose_labels

        cells, columns, groups = candidates
        n_rows, n_labels = cells.shape
        if self.n_proposals == 0 or cells.nnz == n_rows * n_labels:
            columns["is proposed"] = np.zeros(cells.nnz, dtype=bool)
            return candidates
        most = min(self.n_proposals, n_labels)
        labels, sources = np.empty((2, cells.nnz + n_rows * most), dtype=np.int32)
        indptr = np.zeros(n_rows + 1, dtype=np.int32)
        propose_labels(
            *map(as_ints, neighbors),
            votes.astype(np.float32).ravel(),
            *as_parts(self.y),
            *map(as_ints, (cells.indptr, cells.indices)),
            np.ascontiguousarray(cells.data, np.float64),
            self.proposal_factors,
            self.floors["proposal"],
            most,
            indptr,
            labels,
            sources,
        )
        # Each new label is described as if it were tied with its row's lowest score.
        labels, sources = labels[: indptr[-1]], sources[: indptr[-1]]
        table = np.array([*columns.values()]).take(sources, axis=1)
        columns = dict(zip(columns, table, strict=True))
        is_proposed = labels != cells.indices.take(sources)
        for name, log_odds in columns.items():
            if "log-odds" in name:
                capped = np.minimum(log_odds, self.proposal_ceiling)
                np.subtract(capped, self.proposal_penalty, log_odds, where=is_proposed)
        columns["is proposed"] = is_proposed
        return Candidates(
            make_csr(is_proposed, labels, indptr, n_labels), columns, groups
        )
