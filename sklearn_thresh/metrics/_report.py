"""Measures of predicted label sets, overall and for each label."""

import numpy as np
import scipy.sparse as sp

from .._core.names import check_row_ids, column_names
from .._core.params import check_number
from .._core.targets import check_groups, check_segments
from .._core.truth import Labelled
from .._core.typing import Array, MatrixLike
from ._counts import check_predictions, label_counts, ratio
from ._intervals import label_intervals
from ._overlap import FBeta


def micro_f1_score(
    y_true: MatrixLike, y_pred: MatrixLike, *, sample_weight: MatrixLike = None
) -> float:
    """Compute the F1 score of all labels' pooled counts.

    Unlike :func:`sklearn.metrics.f1_score`, it reads a single column as one label and
    not as two classes.

    Parameters
    ----------
    y_true, y_pred : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Indicator matrices.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    float
        The score, 0 if it is undefined.
    """
    return FBeta(average="micro")(y_true, y_pred, sample_weight=sample_weight)


def macro_f1_score(
    y_true: MatrixLike, y_pred: MatrixLike, *, sample_weight: MatrixLike = None
) -> float:
    """Compute the mean of the labels' F1 scores.

    Parameters
    ----------
    y_true, y_pred : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Indicator matrices.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    float
        The mean over all labels; one that is never true counts as 0.
    """
    return FBeta(average="macro")(y_true, y_pred, sample_weight=sample_weight)


def micro_macro_f1_score(
    y_true: MatrixLike, y_pred: MatrixLike, *, sample_weight: MatrixLike = None
) -> float:
    """Compute the mean of micro-F1 and macro-F1.

    Parameters
    ----------
    y_true, y_pred : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Indicator matrices.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    float
        The score that thresholders maximise by default.

    Examples
    --------
    >>> from sklearn_thresh.metrics import micro_macro_f1_score
    >>> micro_macro_f1_score([[1, 0], [1, 1]], [[1, 0], [1, 0]])
    0.65
    """
    return FBeta(average="micro_macro")(y_true, y_pred, sample_weight=sample_weight)


def label_report(
    y_true: MatrixLike,
    y_pred: MatrixLike,
    *,
    label_names: MatrixLike = None,
    sample_weight: MatrixLike = None,
    confidence: float | None = None,
    groups: MatrixLike = None,
    segments: MatrixLike = None,
) -> dict[str, Array]:
    """Tabulate counts and rates for each label.

    Parameters
    ----------
    y_true, y_pred : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Indicator matrices.
    label_names : array-like of shape (n_labels,), default=None
        By default a frame's column names, or else the column indices.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.
    confidence : float, default=None
        If given, each rate gets a two-sided interval of this level, such as 0.95. For
        independent rows without weights, it is the exact one of Clopper and Pearson.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group are not independent, which widens the intervals.
    segments : array-like of shape (n_samples,), default=None
        Each row's site, language or the like. The table then starts with the column
        "segment", and has a line for each segment and label.

    Returns
    -------
    dict of ndarray
        Columns ready for ``pandas.DataFrame``: "label", "support", "predicted", "tp",
        "fp", "fn", and the rates "precision", "recall", "f1", "specificity" and "npv"
        (negative predictive value). With `confidence`, also "precision_low",
        "precision_high" and so on. An undefined rate is 0, and its interval 0 to 1.

    Examples
    --------
    >>> from sklearn_thresh.metrics import label_report
    >>> label_report([[1, 0], [1, 1]], [[1, 0], [0, 0]])["recall"]
    array([0.5, 0. ])
    >>> report = label_report([[1]] * 20, [[1]] * 20, confidence=0.95)
    >>> report["recall_low"].round(2)
    array([0.83])
    """
    check_number("confidence", confidence, low=0, high=1, closed="neither", also=[None])
    check_row_ids(y_true=y_true, y_pred=y_pred, groups=groups, segments=segments)
    truth, guess = check_predictions(y_true, y_pred, sample_weight)
    n_labels = truth.n_labels
    known = (label_names, column_names(y_true), column_names(y_pred), range(n_labels))
    names = np.asarray(next(names for names in known if names is not None))
    if names.shape != (n_labels,):
        raise ValueError(
            f"label_names has shape {names.shape}; expected one name for each label, "
            f"({n_labels},)."
        )
    groups = check_groups(groups, truth.n_samples)
    if segments is None:
        return {"label": names} | label_columns(truth, guess, groups, confidence)
    distinct, codes = check_segments(segments, truth.n_samples)
    tables = [
        label_columns(
            truth.truth_at(rows),
            guess[rows],
            None if groups is None else groups[rows],
            confidence,
        )
        for rows in np.split(codes.argsort(), np.bincount(codes).cumsum()[:-1])
    ]
    return {
        "segment": distinct.repeat(n_labels),
        "label": np.tile(names, len(distinct)),
        **{name: np.concatenate([t[name] for t in tables]) for name in tables[0]},
    }


def label_columns(
    truth: Labelled,
    y_pred: sp.csr_array,
    groups: Array | None = None,
    confidence: float | None = None,
) -> dict[str, Array]:
    """Return the counts and rates of `label_report`, for checked rows."""
    counts = label_counts(truth, y_pred)
    count_type = np.int64 if truth.weight is None else np.float64
    tn = counts.negatives - counts.fp
    # Rounding must not leave a trace of weight where there is no row.
    tn = tn * (tn > 1e-10 * counts.total)
    columns = {
        "support": counts.positives.astype(count_type),
        "predicted": counts.predicted.astype(count_type),
        "tp": counts.tp.astype(count_type),
        "fp": counts.fp.astype(count_type),
        "fn": counts.fn.astype(count_type),
        "precision": ratio(counts.tp, counts.predicted),
        "recall": ratio(counts.tp, counts.positives),
        "f1": FBeta()._value(counts),
        "specificity": ratio(tn, counts.negatives),
        "npv": ratio(tn, tn + counts.fn),
    }
    if confidence is None:
        return columns
    return columns | label_intervals(truth, y_pred, groups, confidence)
