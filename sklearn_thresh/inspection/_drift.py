"""Whether new scores are still like those of `fit`."""

from typing import Any

import numpy as np
from scipy.special import ndtr
from scipy.stats import binom
from sklearn.utils import Bunch

from .._core.params import check_number
from .._core.reference import Reference, binned, histogram, reaching
from .._core.scores import Scores
from .._core.typing import Array, MatrixLike
from .._description import Calibrated, find_description

# The edges that are compared, by the multiple of the true labels that reach them:
# below, at and above where a cut would usually fall.
_LEVELS = {"low": 2, "middle": 1, "high": 0.25}
# Smaller ratios are not drift, however sure. A model that is fitted again on all rows,
# or a batch from a few sources, moves the counts about this far.
_OVERALL_RATIO, _LABEL_RATIO = 1.25, 2.0


def drift_report(model: Any, X: MatrixLike, *, alpha: float = 0.01) -> Bunch:
    """Compare a batch of scores with those that the model was fitted on.

    It counts the scores that reach a low, a middle and a high level. The middle one is
    reached by as many training scores as there were true labels. There is drift if a
    row's count has surely changed by a factor of 1.25, or a label's count at the middle
    level by a factor of 2. It sees scores only, and so cannot notice that the same
    scores have become less right. See :ref:`monitoring`.

    Parameters
    ----------
    model : fitted estimator
        A thresholder, or a classifier, pipeline or search that ends in one.
    X : {array-like, sparse matrix} of length n_samples
        What `model` takes.
    alpha : float, default=0.01
        The most false alarms, on batches of independent rows from the same source.

    Returns
    -------
    :class:`~sklearn.utils.Bunch`
        drifted : bool
            Whether anything below has drifted.
        overall : dict of ndarray
            For each "scorer" and "level": the "score" at that level, how many of a
            row's scores reached it "before" and do "now", a "p_value", and "drifted".
        labels : dict of ndarray
            For each "scorer" and "label": the share of rows that reached the middle
            level "before" and do "now", a "p_value", and "drifted".

    Examples
    --------
    >>> from sklearn_thresh import SCut
    >>> from sklearn_thresh.datasets import make_label_scores
    >>> from sklearn_thresh.inspection import drift_report
    >>> X, y = make_label_scores(1000, n_labels=20, random_state=0)
    >>> cut = SCut().fit(X[:700], y[:700])
    >>> drift_report(cut, X[700:]).drifted, drift_report(cut, X[700:] / 2).drifted
    (False, True)
    """
    check_number("alpha", alpha, low=0, high=1, closed="neither")
    found = find_description(model, X)
    if found[0].input.references is None and isinstance(found[0].reader, Calibrated):
        # A calibrator of format version 2 kept no summary, but the cut after it did.
        found = find_description(model, X, calibrators=False)
    known = found[0].input
    parts = known.by_scorer(known.align(found[1]))
    tables = [_compare(*pair) for pair in zip(known.histograms(), parts, strict=True)]
    overall, labels = (_joined(tables) for tables in zip(*tables, strict=True))
    labels["label"] = known.labels[labels["label"]]
    for table in overall, labels:
        # Bonferroni's correction, with half of the risk for each table.
        table["drifted"] = table["p_value"] * len(table["p_value"]) < alpha / 2
    drifted = bool(overall["drifted"].any() or labels["drifted"].any())
    return Bunch(drifted=drifted, overall=overall, labels=labels)


def _compare(reference: Reference, scores: Scores) -> tuple[dict, dict]:
    (high, bins), n_bins = binned(scores, reference.edges), len(reference.edges)
    levels = [reference.multiples.index(each) for each in _LEVELS.values()]
    n_old, n_new = reference.n_rows, scores.shape[0]
    by_row = reaching(high, bins, n_bins)[:, levels]
    before = reference.counts.sum(axis=0)[::-1].cumsum()[::-1][levels] / n_old
    now = by_row.mean(axis=0)
    # A few rows show too little of their own variance.
    old = reference.variances[levels]
    new = np.maximum(by_row.var(axis=0), old) + (1 + now) / n_new
    rise, fall = (
        ndtr((before * r - now) * sign / np.sqrt(r**2 * old / n_old + new / n_new))
        for sign, r in ((1, _OVERALL_RATIO), (-1, 1 / _OVERALL_RATIO))
    )
    overall = {
        "level": np.array(list(_LEVELS)),
        "score": reference.edges[levels],
        "before": before,
        "now": now,
        "p_value": (2 * np.minimum(rise, fall)).clip(max=1),
    }

    # Given a label's count in both samples, the new one's part is binomial.
    old, new = (
        each[:, levels[1] :].sum(axis=1).round().astype(np.int64)
        for each in (reference.counts, histogram(high, bins, n_bins))
    )
    rise = binom.sf(new - 1, old + new, n_new / (n_new + n_old / _LABEL_RATIO))
    fall = binom.cdf(new, old + new, n_new / (n_new + n_old * _LABEL_RATIO))
    return overall, {
        "label": np.arange(len(old)),
        "before": old / n_old,
        "now": new / n_new,
        "p_value": (2 * np.minimum(rise, fall)).clip(max=1),
    }


def _joined(tables: tuple[dict[str, Array], ...]) -> dict[str, Array]:
    columns = {name: np.concatenate([t[name] for t in tables]) for name in tables[0]}
    scorers = np.arange(len(tables)).repeat(len(tables[0]["now"]))
    return {"scorer": scorers} | columns
