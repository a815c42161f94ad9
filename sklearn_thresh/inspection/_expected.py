"""What probabilities say of unlabelled rows: the likely score, and what to ask."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtri
from sklearn.utils import Bunch

from .._core.params import check_number, make_rng
from .._core.reference import Estimate
from .._core.scorers import union
from .._core.sparse import (
    as_indicator,
    canonical_csr,
    keep_entries,
    segment_ids,
    stored_in,
    values_at,
)
from .._core.truth import Truth
from .._core.typing import Array, MatrixLike, Seed
from .._decision import gains_and_losses
from .._description import find_description
from ..metrics import Counts, FBeta, Metric, check_metric

# The probabilities of a whole batch are allowed to be off together, by about this much
# in log-odds, and by more after few training rows.
_SHARED_ERROR = 0.2
_DRAWN_CELLS = 20_000_000


def estimate_score(
    model: Any,
    X: MatrixLike,
    *,
    metric: Metric | None = None,
    segments: MatrixLike = None,
    random_state: Seed = 0,
) -> Bunch:
    """Estimate a model's score on rows that have no labels.

    True labels are drawn many times from the model's probabilities, and its predictions
    are measured against each draw. This assumes that **a score still means what it
    meant in** `fit`. The rows may be easier or harder. But after the scoring model or
    the meaning of a label has changed, the estimate is wrong, and does not show it. See
    :ref:`monitoring`.

    Parameters
    ----------
    model : fitted estimator
        A thresholder, or a classifier, pipeline or search that ends in one.
    X : {array-like, sparse matrix} of length n_samples
        What `model` takes.
    metric : str, objective or callable, default=None
        By default the model's own.
    segments : array-like of shape (n_samples,), default=None
        Each row's segment, for a `SegmentThresholder`.
    random_state : int, RandomState or None, default=0
        Seed of the draws.

    Returns
    -------
    :class:`~sklearn.utils.Bunch`
        score : float
            The expected value of the metric.
        low, high : float
            An interval of about 95%. It covers the luck of the labels, and a small
            error that all probabilities share.

    Examples
    --------
    >>> from sklearn_thresh import SCut
    >>> from sklearn_thresh.datasets import make_label_scores
    >>> from sklearn_thresh.inspection import estimate_score
    >>> X, y = make_label_scores(2000, n_labels=20, fnr=0.3, random_state=0)
    >>> cut = SCut(metric="f1_micro").fit(X[:1500], y[:1500])
    >>> found = estimate_score(cut, X[1500:])
    >>> found.low < cut.score(X[1500:], y[1500:]) < found.high
    True
    """
    model, X = find_description(model, X)
    scores = model.check(X, segments)
    objective = check_metric(metric or model.metric, model.labels)
    selection, believed = model.select(scores), model.estimate(scores)
    references = model.input.references
    n_true = references[0]["positives"].sum() if references else np.inf
    error = np.hypot(_SHARED_ERROR, np.sqrt(2 / max(n_true, 1)))
    rng = make_rng(random_state)
    n_draws = np.clip(_DRAWN_CELLS // max(believed.probabilities.nnz, 1), 20, 200)
    # Evenly spread shifts give a steadier result than drawn ones.
    shifts = error * ndtri((np.arange(n_draws) + 0.5) / n_draws)
    values = [objective._score(_draw(believed, s, rng), selection) for s in shifts]
    score, margin = float(np.mean(values)), 1.96 * float(np.std(values, ddof=1))
    return Bunch(score=score, low=score - margin, high=score + margin)


def _draw(believed: Estimate, shift: float, rng: np.random.Generator) -> Truth:
    """Draw the truth, with all log-odds moved by `shift`."""
    listed, background = believed
    odds = listed.data.clip(max=1) * np.float32(np.exp(shift))
    probabilities = odds / (odds + 1 - listed.data.clip(max=1))
    true = keep_entries(listed, rng.random(listed.nnz, np.float32) < probabilities)
    # The other cells are too many to visit, so draw the places of the true ones.
    counts = rng.poisson(-np.log1p(-background.clip(max=0.99)) * listed.shape[0])
    labels = np.repeat(np.arange(len(counts)), counts)
    cells = rng.integers(listed.shape[0], size=len(labels)), labels
    others = canonical_csr(sp.coo_array((np.ones(len(labels)), cells), listed.shape))
    others = keep_entries(others, ~stored_in(others, listed))
    return Truth(as_indicator(union([true, others])))


def review_queue(
    model: Any, X: MatrixLike, budget: int, *, segments: MatrixLike = None
) -> dict[str, Array]:
    """List the cells that it pays most to ask a person about.

    The gain of asking is the probability that the model's decision is wrong, times what
    correcting it adds to the model's metric on these rows. Micro-F1 stands in for a
    metric that is a function, a target, or an average over rows. See :ref:`review`.

    Parameters
    ----------
    model : fitted estimator
        A thresholder, or a classifier, pipeline or search that ends in one.
    X : {array-like, sparse matrix} of length n_samples
        What `model` takes.
    budget : int
        The most cells to list. None is listed that a rule has settled for every row.
    segments : array-like of shape (n_samples,), default=None
        Each row's segment, for a `SegmentThresholder`.

    Returns
    -------
    dict of ndarray of shape (budget,)
        Columns ready for ``pandas.DataFrame``, from the highest gain: "row" and "label"
        (positions), "probability" that the label is true, and "gain".

    Examples
    --------
    >>> from sklearn_thresh import BayesCut
    >>> from sklearn_thresh.inspection import review_queue
    >>> probabilities = [[0.99, 0.45], [0.02, 0.9]]
    >>> cut = BayesCut(metric="hamming").fit(probabilities, [[1, 0], [0, 1]])
    >>> queue = review_queue(cut, probabilities, budget=2)
    >>> queue["row"], queue["label"], queue["gain"].round(2)
    (array([0, 1]), array([1, 1]), array([0.11, 0.0...]))
    """
    check_number("budget", budget, low=0, integer=True)
    model, X = find_description(model, X)
    scores, n_labels, objective = (
        model.check(X, segments),
        len(model.labels),
        model.objective,
    )
    if objective._by_row or not objective._is_smooth:
        objective = FBeta(average="micro")
    selection, (listed, background) = model.select(scores), model.estimate(scores)
    cells = union([listed, selection])
    labels, is_selected = cells.indices, stored_in(cells, selection)
    probabilities = values_at(listed, cells, background[labels]).astype(np.float64)

    n_rows = cells.shape[0]
    tp, predicted, positives, n_listed = (
        np.bincount(labels, each, n_labels)
        for each in (probabilities * is_selected, is_selected, probabilities, None)
    )
    counts = Counts(tp, predicted, positives + background * (n_rows - n_listed), n_rows)
    gain, loss = gains_and_losses(counts, objective, finite_sample=True)[:, labels]
    gains = np.where(is_selected, (1 - probabilities) * loss, probabilities * gain)
    listing = np.argsort(-gains, kind="stable")
    listing = listing[~model.settled_labels[labels[listing]]][:budget]
    return {
        "row": segment_ids(cells.indptr)[listing].astype(np.intp),
        "label": labels[listing].astype(np.intp),
        "probability": probabilities[listing],
        "gain": gains[listing],
    }
