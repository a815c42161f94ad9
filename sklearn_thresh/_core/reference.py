"""What `fit` keeps of its rows: how many high scores each label had, and how right."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.optimize import isotonic_regression
from scipy.special import expit, logit

from .scores import Scores
from .sparse import dense_entries, keep_entries, segment_ids, stored_in, with_data
from .truth import Labelled
from .typing import Array

# The edges of the bins leave about these multiples of the true labels above them.
_MULTIPLES = 8, 4, 2, 1.4, 1, 0.7, 0.5, 0.25, 0.1
# Enough for rates, and so few that the quickest cut is hardly slowed.
_CELLS, _MIN_ROWS, _QUANTILE_CELLS = 2**18, 2000, 2**15
# A label's own rates start from so many true rows at the rates of all labels.
_PRIOR_TRUE = 5


class Estimate(NamedTuple):
    """The probabilities of some cells, and for each label that of all its others."""

    probabilities: sp.csr_array
    background: Array


class Reference(NamedTuple):
    """Histograms of one scorer's high scores, on a sample of the training rows.

    It holds no row. `drift_report` compares new scores with it, and it gives
    probabilities to a thresholder that has none of its own.

    Attributes
    ----------
    n_rows : int
    edges, centres : ndarray of shape (n_bins,)
        Each bin's lowest and mean score, ascending.
    counts, known, true : csr_array of shape (n_labels, n_bins)
        The number of scores; the weight of those with a known truth; and of true ones.
    variances : ndarray of shape (n_bins,)
        The variance of a row's number of scores that reach each edge.
    positives, totals : ndarray of shape (n_labels,)
        The weight of each label's true rows, and of its known rows.
    multiples : tuple of float
        How many scores reach each edge, as a multiple of the true labels.
    prior : float
        How many true rows at the common rates a label's own rates start from.
    """

    n_rows: int
    edges: Array
    centres: Array
    counts: sp.csr_array
    known: sp.csr_array
    true: sp.csr_array
    variances: Array
    positives: Array
    totals: Array
    multiples: tuple[float, ...]
    prior: float

    @classmethod
    def of(cls, scores: Scores, truth: Labelled) -> Self:
        """Summarise a sample of the rows."""
        step = max(min(scores.matrix.size // _CELLS, truth.n_samples // _MIN_ROWS), 1)
        if step > 1:
            rows = np.arange(0, truth.n_samples, step)
            scores, truth = scores.take(rows), truth.truth_at(rows)
        totals = np.full(truth.n_labels, truth.label_totals, dtype=np.float32)
        n_true = (truth.positives / totals.clip(min=1e-30)).sum() or 1
        edges = _find_edges(scores, n_true)
        high, bins = binned(scores, edges)
        weights = truth.entry_weights(high)
        weights = np.ones(high.nnz) if weights is None else weights
        unit = truth.total_weight / truth.n_samples
        counts, known, true = (
            histogram(high, bins, len(edges), each)
            for each in (
                None,
                weights / unit,
                weights / unit * stored_in(high, truth.y),
            )
        )
        sums, sizes = (np.bincount(bins, w, len(edges)) for w in (high.data, None))
        return cls(
            truth.n_samples,
            edges,
            np.where(sizes > 0, sums / sizes.clip(min=1), edges),
            counts,
            known,
            true,
            reaching(high, bins, len(edges)).var(axis=0),
            (truth.positives / unit).astype(np.float32),
            totals / np.float32(unit),
            _MULTIPLES,
            _PRIOR_TRUE,
        )

    def log_odds(self, scores: Scores) -> tuple[sp.csr_array, Array]:
        """Return the high scores' log-odds by one curve, and each label's offset."""
        known, true = self.known.sum(axis=0), self.true.sum(axis=0)
        rates = (true + 0.25) / (known + 0.5)
        rates = isotonic_regression(rates, weights=known + 0.5).x
        # One Newton step from the common curve, held back by the prior.
        excess = self.true.sum(axis=1) - self.known @ rates
        offsets = excess / (self.known @ (rates * (1 - rates)) + self.prior)
        high = binned(scores, self.edges)[0]
        values = np.interp(high.data, self.centres, logit(rates))
        return with_data(high, values), offsets.clip(-3, 3)

    def estimate(self, scores: Scores) -> Estimate:
        """Return the probabilities of new scores."""
        common, offsets = self.log_odds(scores)
        values = expit(common.data + offsets[common.indices])
        missed = (self.positives - self.true.sum(axis=1)).clip(min=0)
        others = (self.totals - self.known.sum(axis=1)).clip(min=0)
        usual = (missed.sum() + 0.5) / (others.sum() + 50)
        return Estimate(
            with_data(common, values), (missed + 0.5) / (others + 0.5 / usual)
        )


def binned(scores: Scores, edges: Array) -> tuple[sp.csr_array, Array]:
    """Return the scores that reach the lowest edge, and the bin of each."""
    # An edge is a training score, which must reach it in any type of float.
    coarsest = np.float16 if scores.precision == np.float16 else np.float32
    edges = edges - np.abs(edges) * float(np.finfo(coarsest).eps) / 2
    matrix = scores.matrix
    if isinstance(matrix, np.ndarray):
        high = dense_entries(matrix, matrix >= edges[0])
    else:
        high = keep_entries(matrix, matrix.data >= edges[0])
    bins = np.zeros(high.nnz, dtype=np.int8)
    for edge in edges[1:]:
        bins += high.data >= edge
    return high, bins


def histogram(
    high: sp.csr_array, bins: Array, n_bins: int, weights: Array | None = None
) -> sp.csr_array:
    """Add up the entries by label and bin."""
    keys = high.indices.astype(np.intp) * n_bins + bins
    sums = np.bincount(keys, weights, high.shape[1] * n_bins).reshape(-1, n_bins)
    return dense_entries(sums.astype(np.float32), sums > 0)


def reaching(high: sp.csr_array, bins: Array, n_bins: int) -> Array:
    """Count for each row and edge the scores that reach it."""
    keys = segment_ids(high.indptr).astype(np.intp) * n_bins + bins
    counts = np.bincount(keys, None, high.shape[0] * n_bins).reshape(-1, n_bins)
    return counts[:, ::-1].cumsum(axis=1)[:, ::-1]


def _find_edges(scores: Scores, n_true: float) -> Array:
    """Return an edge for each of `_MULTIPLES`. Tied scores may give equal ones."""
    step = min(scores.matrix.size // _QUANTILE_CELLS, scores.shape[0] // 200) + 1
    sample = scores.take(slice(None, None, step))
    values = np.sort(sample.entries.data)
    if len(values) == 0:
        return np.ones(len(_MULTIPLES))
    n_above = np.ceil(np.multiply(_MULTIPLES, n_true * sample.shape[0])).astype(int)
    return values[(len(values) - n_above).clip(min=0)].astype(np.float64)
