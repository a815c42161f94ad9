"""Measures of the scores themselves, before any threshold is fitted."""

import math

import numpy as np
import scipy.sparse as sp

from .._core.names import check_row_ids, column_names, column_order
from .._core.ordering import dense_top_k, descending_order, row_ranks, top_k
from .._core.params import check_number, check_option, check_vector
from .._core.scores import Scores, check_scores
from .._core.sparse import (
    dense_entries,
    segment_cumsum,
    segment_ids,
    segment_reduce,
    stored_in,
    with_data,
)
from .._core.targets import (
    check_truth,
    refuse_all_unknown,
)
from .._core.truth import Truth
from .._core.typing import Array, MatrixLike
from ._counts import ratio


def precision_at_k(
    y_true: MatrixLike,
    y_score: MatrixLike,
    *,
    k: int = 5,
    sample_weight: MatrixLike = None,
) -> float:
    """Compute the share of each row's top `k` labels that are true (P@k).

    Labels are ranked as :class:`~sklearn_thresh.RCut` does: ties go to the lower
    index, and a label that was not scored has no rank. An empty place is a miss.

    Parameters
    ----------
    y_true : {array-like, sparse matrix} of shape (n_samples, n_labels)
        The true labels, as 0 and 1.
    y_score : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Scores. Two frames are aligned by column name.
    k : int, default=5
        How many labels of each row count.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    float
        The mean over the rows.

    Examples
    --------
    >>> from sklearn_thresh.metrics import precision_at_k
    >>> precision_at_k([[1, 0, 1]], [[0.9, 0.5, 0.1]], k=2)
    0.5
    """
    truth, top, weight, places = _check_ranking(y_true, y_score, k, sample_weight)
    hits = _row_sums(top, stored_in(top, truth))
    return float(np.average(ratio(hits, places), weights=weight))


def ndcg_at_k(
    y_true: MatrixLike,
    y_score: MatrixLike,
    *,
    k: int = 5,
    sample_weight: MatrixLike = None,
) -> float:
    """Compute the normalised discounted cumulative gain of the top `k` (nDCG@k).

    Unlike :func:`sklearn.metrics.ndcg_score`, it takes sparse input, and ranks as
    :func:`precision_at_k` does.

    Parameters
    ----------
    y_true : {array-like, sparse matrix} of shape (n_samples, n_labels)
        The true labels, as 0 and 1.
    y_score : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Scores. Two frames are aligned by column name.
    k : int, default=5
        How many labels of each row count.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    float
        The mean over the rows; one without true labels counts as 0.

    Examples
    --------
    >>> from sklearn_thresh.metrics import ndcg_at_k
    >>> ndcg_at_k([[0, 0, 1]], [[0.9, 0.5, 0.1]], k=3)
    0.5
    """
    truth, top, weight, _ = _check_ranking(y_true, y_score, k, sample_weight)
    discounts = 1 / np.log2(np.arange(min(k, truth.shape[1])) + 2)
    gains = _row_sums(top, stored_in(top, truth) * discounts[row_ranks(top)])
    ideal = np.append(0, np.cumsum(discounts)).take(np.diff(truth.indptr), mode="clip")
    return float(np.average(ratio(gains, ideal), weights=weight))


def propensity_scored_precision_at_k(
    y_true: MatrixLike,
    y_score: MatrixLike,
    *,
    propensities: MatrixLike,
    k: int = 5,
    normalize: bool = True,
    sample_weight: MatrixLike = None,
) -> float:
    """Compute P@k with each hit divided by its label's propensity (PSP@k).

    Rare labels, which are the ones most often missing from the truth, thus count more.

    Parameters
    ----------
    y_true : {array-like, sparse matrix} of shape (n_samples, n_labels)
        The true labels, as 0 and 1.
    y_score : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Scores, ranked as in :func:`precision_at_k`.
    propensities : array-like of shape (n_labels,)
        For each column of `y_true`, the probability in (0, 1] that the label is
        recorded where it applies; see :func:`label_propensities`.
    k : int, default=5
        How many labels of each row count.
    normalize : bool, default=True
        Whether to divide by the value of the best possible ranking, as published
        results in extreme classification do.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    float
        The mean over the rows. Unless it is normalised, it can exceed 1.

    Examples
    --------
    >>> from sklearn_thresh.metrics import propensity_scored_precision_at_k as psp
    >>> psp([[1, 1]], [[0.9, 0.5]], propensities=[1, 0.25], k=1)
    0.25
    """
    check_option("normalize", normalize, (True, False))
    truth, top, weight, places = _check_ranking(y_true, y_score, k, sample_weight)
    rates = check_vector("propensities", propensities, truth.shape[1], "label")
    bad = rates[(rates <= 0) | (rates > 1)]
    if len(bad):
        raise ValueError(
            f"propensities must lie in (0, 1]; got {bad[0]:g}. If these are inverse "
            "propensities, pass their reciprocals."
        )
    gains = _row_sums(top, stored_in(top, truth) / rates[top.indices])
    if not normalize:
        return float(np.average(ratio(gains, places), weights=weight))
    value = np.average(gains, weights=weight)
    best = top_k(with_data(truth, 1 / rates[truth.indices]), k)
    return float(ratio(value, np.average(_row_sums(best, best.data), weights=weight)))


def f_max(
    y_true: MatrixLike, y_score: MatrixLike, *, sample_weight: MatrixLike = None
) -> float:
    """Compute Fmax, the protein-centric measure of the CAFA challenges.

    At each threshold, precision is averaged over the rows that get any label, and
    recall over all rows. Fmax is the highest harmonic mean of the two. Every distinct
    score is tried, so round the scores down to two decimals for CAFA's own grid.

    The threshold is picked on these very rows. So Fmax compares scoring models, and is
    more than a fitted cut would reach on new rows.

    Parameters
    ----------
    y_true : {array-like, sparse matrix} of shape (n_samples, n_labels)
        The true labels, as 0, 1 and NaN for unknown. As in CAFA, a row without any true
        label is left out. In a hierarchy, give each label's ancestors too.
    y_score : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Scores. A label that was not scored is never predicted.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    float
        From 0 to 1.

    References
    ----------
    P. Radivojac et al., "A Large-Scale Evaluation of Computational Protein Function
    Prediction", 2013.

    Examples
    --------
    >>> from sklearn_thresh.metrics import f_max
    >>> round(f_max([[1, 0, 1], [0, 1, 0]], [[0.9, 0.5, 0.1], [0.3, 0.8, 0]]), 3)
    0.857
    """
    truth, scores = _check_pair(y_true, y_score, sample_weight)
    n_true = np.diff(truth.y.indptr)
    weight = truth.judged_weight * (n_true > 0)
    entries = truth.known_only(scores.entries)
    rows, ranks = segment_ids(entries.indptr), row_ranks(entries)
    hits, in_row_order = np.empty(entries.nnz), entries.indptr[rows] + ranks
    hits[in_row_order] = stored_in(entries, truth.y)
    found, hits = segment_cumsum(hits, entries.indptr)[in_row_order], hits[in_row_order]
    # What each entry adds to the rows' summed precision and recall, and to their count.
    steps = (
        found / (ranks + 1) - ratio(found - hits, ranks),
        ratio(hits, n_true[rows]),
        ranks == 0,
    )
    order = descending_order(entries.data)
    ends = np.flatnonzero(np.diff(entries.data[order], append=-np.inf))
    precisions, recalls, covered = (
        np.cumsum((weight[rows] * step)[order])[ends] for step in steps
    )
    precision, recall = ratio(precisions, covered), ratio(recalls, weight.sum())
    best = ratio(2 * precision * recall, precision + recall).max(initial=0)
    return float(min(best, 1))


def label_propensities(y: MatrixLike, *, a: float = 0.55, b: float = 1.5) -> Array:
    """Estimate how often each label is recorded where it applies, from its frequency.

    This is the model of Jain, Prabhu and Varma (2016). A label on ``m`` of ``n`` rows
    gets ``1 / (1 + (log(n) - 1) * ((b + 1) / (m + b)) ** a)``.

    Parameters
    ----------
    y : {array-like, sparse matrix} of shape (n_samples, n_labels)
        The training labels, as 0 and 1.
    a, b : float, default=0.55 and 1.5
        The model's two constants.

    Returns
    -------
    ndarray of shape (n_labels,)
        Values in (0, 1].

    Examples
    --------
    >>> from sklearn_thresh.metrics import label_propensities
    >>> label_propensities([[1, 1]] + 99 * [[1, 0]]).round(2)
    array([0.68, 0.22])
    """
    check_number("a", a, low=0, high=math.inf, closed="left")
    check_number("b", b, low=0, high=math.inf, closed="neither")
    truth = check_truth(y)
    counts = truth.positives * ratio(truth.n_samples, truth.label_totals)
    # With fewer than three rows the formula would leave (0, 1].
    odds = max(math.log(truth.n_samples) - 1, 0)
    return 1 / (1 + odds * ((b + 1) / (counts + b)) ** a)


def _check_pair(
    y_true: MatrixLike, y_score: MatrixLike, sample_weight: MatrixLike
) -> tuple[Truth, Scores]:
    check_row_ids(y_true=y_true, y_score=y_score, sample_weight=sample_weight)
    truth = check_truth(y_true, sample_weight, input_name="y_true")
    refuse_all_unknown(truth, "y_true")
    names = column_names(y_score), column_names(y_true)
    order = column_order(*names, input_name="y_score")
    scores = check_scores(y_score, columns=order, input_name="y_score")
    if truth.y.shape != scores.shape:
        raise ValueError(
            f"y_true has shape {truth.y.shape} and y_score has shape {scores.shape}; "
            "both must be (n_samples, n_labels)."
        )
    return truth, scores


def _check_ranking(
    y_true: MatrixLike, y_score: MatrixLike, k: int, sample_weight: MatrixLike
) -> tuple[sp.csr_array, sp.csr_array, Array, Array | int]:
    """Return the truth, and each row's top scored entries, weight and number of places.

    Unknown cells leave the ranking, as in the condensed lists of Sakai (2007).
    """
    check_number("k", k, low=1, integer=True)
    truth, scores = _check_pair(y_true, y_score, sample_weight)
    matrix = scores.matrix
    if isinstance(matrix, np.ndarray) and truth.unknown is None:
        keep = dense_top_k(matrix, k)
        top = dense_entries(matrix, keep if scores.signed else keep & (matrix > 0))
    else:
        top = top_k(truth.known_only(scores.entries), k)
    # A place that only an unknown cell could have filled is no miss.
    places = k - np.maximum(min(k, truth.n_labels) - truth.row_totals, 0)
    return truth.y, top, truth.judged_weight, places


def _row_sums(matrix: sp.csr_array, values: Array) -> Array:
    return segment_reduce(np.add, values, matrix.indptr)
