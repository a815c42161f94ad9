"""Checks of the labelled rows that a display is drawn from."""

import scipy.sparse as sp

from .._core.names import check_row_ids
from .._core.scorers import named_scorers
from .._core.scores import Scores
from .._core.tags import encode_tags, tag_rows
from .._core.targets import check_sample_weight, check_truth
from .._core.training import TrainingSet
from .._core.truth import Truth
from .._core.typing import MatrixLike
from .._description import Description


def labelled_rows(
    model: Description, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike
) -> TrainingSet:
    """Check new scores and their labels against what `model` saw in `fit`."""
    check_row_ids(**named_scorers(X), y=y, sample_weight=sample_weight)
    scores, tags = model.check(X), tag_rows(y)
    if tags is None:
        truth = check_truth(y, labels=model.input.label_names)
    else:
        truth = Truth(encode_tags(tags, model.labels))
    expected = scores.shape[0], len(model.labels)
    if truth.y.shape != expected:
        raise ValueError(f"y has shape {truth.y.shape}; expected {expected}.")
    weight = check_sample_weight(sample_weight, expected[0])
    return TrainingSet(scores, truth.y, weight, unknown=truth.unknown)


def check_same_shape(scores: Scores, y: sp.csr_array) -> None:
    """Refuse scores that are not one for each row and label."""
    if scores.shape != y.shape:
        raise ValueError(
            f"The scores have shape {scores.shape} and the labels {y.shape}; this plot "
            "needs one score for each label."
        )
