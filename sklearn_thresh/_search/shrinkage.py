"""Per-label thresholds that borrow strength from other labels."""

import numpy as np

from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics._objective import Objective
from .per_label import best_label_thresholds
from .sweep import best_threshold


def shrunk_thresholds(
    data: TrainingSet,
    objective: Objective,
    shrinkage: float | None,
    min_labels: int,
    max_labels: int | None,
) -> tuple[Array, float]:
    """Blend each label's threshold with the global one."""
    own = best_label_thresholds(data, objective, min_labels, max_labels)
    overall = best_threshold(data, objective, min_labels, max_labels)
    shrinkage = 20.0 if shrinkage is None else shrinkage
    share = data.positives / (data.positives + shrinkage)
    if not np.isfinite(overall):
        return own, shrinkage
    return overall + share * (own - overall), shrinkage
