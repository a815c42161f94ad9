"""From the arguments of `fit` to a training set."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from .names import check_row_ids, column_names, column_order, without_names
from .scorers import is_scorer_list, join_scorer_list
from .scores import check_scores
from .tags import tags_as_matrix
from .targets import (
    check_groups,
    check_sample_weight,
    check_truth,
    refuse_all_unknown,
)
from .training import TrainingSet
from .typing import MatrixLike


def check_training_set(
    X: MatrixLike,
    y: MatrixLike,
    sample_weight: MatrixLike = None,
    groups: MatrixLike = None,
    *,
    is_single: bool = False,
) -> TrainingSet:
    """Check scores and labels against each other. Rows of zero weight stay in.

    `X` may hold several scorers' scores side by side; whether a strategy can use those
    is for it to say.
    """
    check_row_ids(X=X[0] if is_scorer_list(X) else X, y=y)
    score_names = column_names(X)
    given, y = (
        y,
        tags_as_matrix(y, column_names(X[0]) if is_scorer_list(X) else score_names),
    )
    is_sparse = sp.issparse(without_names(y if y is given else X))
    label_names = column_names(y)
    if is_scorer_list(X):
        X, label_names = join_scorer_list(
            X, label_names, check_truth(y).n_labels, is_single
        )
    scores = check_scores(X)
    truth = check_truth(y, labels=score_names)
    (n_samples, n_scores), (n_rows, n_labels) = scores.shape, truth.y.shape
    if n_samples != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has shape "
            f"{scores.shape} and y has shape {truth.y.shape}."
        )
    if n_scores % n_labels:
        raise ValueError(describe_width_mismatch(scores.shape, truth.y.shape))
    reordered = column_order(label_names, score_names, input_name="y")
    if label_names is not None and reordered is not None:
        label_names = label_names[reordered]
    if label_names is None and n_scores == n_labels:
        label_names = score_names
    return TrainingSet(
        scores,
        truth.y,
        check_sample_weight(sample_weight, n_samples),
        check_groups(groups, n_samples),
        score_names,
        label_names,
        is_sparse,
        unknown=truth.unknown,
    )


def without_truth(X: MatrixLike) -> TrainingSet:
    """Return one scorer's scores as a training set in which no label is true."""
    scores, names = check_scores(X), column_names(X)
    blank = sp.csr_array(scores.shape, dtype=np.int32)
    return TrainingSet(
        scores, blank, None, None, names, names, sp.issparse(without_names(X))
    )


def drop_unweighted(data: TrainingSet) -> TrainingSet:
    """Leave out the rows of zero weight, and those of which no label is known."""
    if data.weight is None and data.unknown is None:
        return data
    refuse_all_unknown(data)
    if (kept := data.judged_weight > 0).all():
        return data
    data = replace(data.take(np.flatnonzero(kept)), kept=kept)
    is_complete = data.unknown is None or data.unknown.nnz == 0
    return replace(data, unknown=None) if is_complete else data


def describe_width_mismatch(X_shape: tuple[int, int], y_shape: tuple[int, int]) -> str:
    """Explain that scores and labels need the same columns."""
    message = (
        f"X has shape {X_shape} and y has shape {y_shape}, but X must hold one score "
        "for each label. If X holds features, put a scorer first or use "
        "MultiLabelThresholdClassifier."
    )
    if X_shape[1] % y_shape[1] == 0:
        message += " For several scorers, use ContextCut or AutoThresholder."
    return message
