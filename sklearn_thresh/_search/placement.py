"""Where to put a threshold between two scores."""

import numpy as np

from .._core.scores import Scores
from .._core.typing import Array


def place_between(
    lowest_in: Array | float, highest_out: Array | float, scores: Scores
) -> Array:
    """Return thresholds that separate the two in the precision of `scores`.

    `lowest_in` is inf where nothing is selected, and `highest_out` is -inf where
    everything is.
    """
    upper = np.asarray(lowest_in, dtype=np.float64)
    lower = np.asarray(highest_out, dtype=np.float64)
    if not scores.signed:
        lower = np.maximum(lower, 0)
    with np.errstate(invalid="ignore", over="ignore"):
        middle = scores.rounded(upper / 2 + lower / 2)
        just_above = np.nextafter(scores.rounded(lower), scores.rounded(np.inf))
    thresholds = np.where(middle > lower, middle, upper)
    rejects_all = np.isinf(upper) & np.isfinite(highest_out)
    return np.where(rejects_all, just_above, thresholds)
