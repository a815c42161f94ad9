"""Measures of predicted label sets, overall and for each label."""

import numpy as np

from .._core.names import column_names
from .._core.typing import Array, MatrixLike
from ._counts import check_predictions, label_counts, ratio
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
) -> dict[str, Array]:
    """Tabulate counts, precision, recall and F1 for each label.

    Parameters
    ----------
    y_true, y_pred : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Indicator matrices.
    label_names : array-like of shape (n_labels,), default=None
        By default a frame's column names, or else the column indices.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.

    Returns
    -------
    dict of ndarray of shape (n_labels,)
        The columns "label", "support", "predicted", "tp", "fp", "fn", "precision",
        "recall" and "f1", ready for ``pandas.DataFrame``. An undefined rate is 0.

    Examples
    --------
    >>> from sklearn_thresh.metrics import label_report
    >>> label_report([[1, 0], [1, 1]], [[1, 0], [0, 0]])["recall"]
    array([0.5, 0. ])
    """
    truth, guess = check_predictions(y_true, y_pred, sample_weight)
    n_labels = truth.n_labels
    known = (label_names, column_names(y_true), column_names(y_pred), range(n_labels))
    names = np.asarray(next(names for names in known if names is not None))
    if names.shape != (n_labels,):
        raise ValueError(
            f"label_names has shape {names.shape}; expected one name for each label, "
            f"({n_labels},)."
        )
    counts = label_counts(truth, guess)
    count_type = np.int64 if truth.weight is None else np.float64
    return {
        "label": names,
        "support": counts.positives.astype(count_type),
        "predicted": counts.predicted.astype(count_type),
        "tp": counts.tp.astype(count_type),
        "fp": counts.fp.astype(count_type),
        "fn": counts.fn.astype(count_type),
        "precision": ratio(counts.tp, counts.predicted),
        "recall": ratio(counts.tp, counts.positives),
        "f1": FBeta()._value(counts),
    }
