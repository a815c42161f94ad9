"""From the arguments of `fit` to a training set."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from .containers import is_mapping, with_label_columns
from .names import check_row_ids, column_names, column_order, without_names
from .origin import Origin, origin_of
from .scorers import is_scorer_list, join_scorer_list, named_scorers, split_scorers
from .scores import check_scores
from .tags import tag_rows, tags_as_matrix
from .targets import (
    check_groups,
    check_sample_weight,
    check_truth,
    refuse_all_unknown,
)
from .training import TrainingSet
from .typing import Array, MatrixLike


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
    is for it to say. The labels come in the order of the score columns.
    """
    check_row_ids(**named_scorers(X), y=y, sample_weight=sample_weight, groups=groups)
    y = with_label_columns(y, is_single=False)
    X = with_label_columns(X, _known_labels(y), is_single or None)
    given, named, score_names = y, named_scorers(X), column_names(X)
    if is_scorer_list(X):
        y = tags_as_matrix(y, column_names(next(iter(named.values()))))
        n_labels = check_truth(y).n_labels
        matrix, names = join_scorer_list(X, column_names(y), n_labels, is_single)
        scores = check_scores(matrix)
        origin = origin_of(scores.matrix)
    else:
        scores = check_scores(X)
        origin = origin_of(scores.matrix)
        names = origin.labels if score_names is None else score_names
        y = tags_as_matrix(y, names)
    own_names = column_names(y)
    if own_names is not None and names is not None and len(names) > len(own_names):
        names = _names_of_blocks(names, own_names)
    truth = check_truth(y, labels=names)
    (n_samples, n_scores), (n_rows, n_labels) = scores.shape, truth.y.shape
    if n_samples != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has shape "
            f"{scores.shape} and y has shape {truth.y.shape}."
        )
    if n_scores % n_labels:
        raise ValueError(describe_width_mismatch(scores.shape, truth.y.shape))
    if own_names is not None:
        order = column_order(own_names, names, input_name="y")
        names = own_names if order is None else own_names[order]
    if n_scores > n_labels:
        parts = split_scorers(scores, (True,) * (n_scores // n_labels))
        makers = (origin_of(part.matrix).refitted for part in parts)
        origin = Origin(refitted=next(filter(None, makers), None))
    return TrainingSet(
        scores,
        truth.y,
        check_sample_weight(sample_weight, n_samples),
        check_groups(groups, n_samples),
        score_names,
        names if names is not None and len(names) == n_labels else None,
        sp.issparse(without_names(y if y is given else X)),
        unknown=truth.unknown,
        scorer_names=tuple(map(str, X)) if is_mapping(X) else None,
        origin=origin,
    )


def _known_labels(y: MatrixLike) -> Array | None:
    """Return the names or positions of the columns of `y`, if it has columns."""
    shape: tuple[int, ...] = getattr(y, "shape", ())
    names = column_names(y)
    if isinstance(y, list) and y and tag_rows(y) is None:
        shape = len(y), np.size(y[0])
    return np.arange(shape[1]) if names is None and len(shape) == 2 else names


def _names_of_blocks(score_names: Array, labels: Array) -> Array:
    """Return the labels in the order that several scorers' columns give them."""
    if len(score_names) % len(labels):
        return score_names
    blocks = score_names.reshape(-1, len(labels))
    if all(str(name).isdigit() for name in score_names):
        return labels
    # A later block of "x0", "x1", ... does not start at 0.
    if all(str(name).endswith(str(i)) for i, name in enumerate(score_names)):
        blocks = blocks[:1]
    orders = [column_order(labels, block, input_name="y") for block in blocks]
    first, *rest = (labels if order is None else labels[order] for order in orders)
    if not all(np.array_equal(first, other) for other in rest):
        raise ValueError(
            "The scorers in X have their labels in different orders. Pass a list or "
            "dict with a frame for each scorer, and they are aligned by name."
        )
    return first


def without_truth(X: MatrixLike, sample_weight: MatrixLike = None) -> TrainingSet:
    """Return one scorer's scores as a training set in which no label is true."""
    check_row_ids(X=X, sample_weight=sample_weight)
    scores, names = check_scores(X := with_label_columns(X)), column_names(X)
    weight = check_sample_weight(sample_weight, scores.shape[0])
    blank = sp.csr_array(scores.shape, dtype=np.int32)
    return TrainingSet(
        scores, blank, weight, None, names, names, sp.issparse(without_names(X))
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
