"""Where to put a threshold between two scores."""

import numpy as np

from .._core.scores import Scores
from .._core.typing import Array

_FLOATS = np.float16, np.float32, np.float64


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
    thresholds = np.where(middle > lower, middle, upper)
    rejects_all = np.isinf(upper) & np.isfinite(highest_out)
    return np.where(rejects_all, just_above(lower), thresholds)


def just_above(values: Array) -> Array:
    """Return the lowest thresholds that these scores miss in every type of float."""
    with np.errstate(over="ignore"):
        steps = [np.nextafter(values.astype(t), t(np.inf)) for t in _FLOATS]
    # A score that overflows a type does not come in that type.
    finite = np.nan_to_num(np.array(steps, np.float64), posinf=-np.inf, neginf=-np.inf)
    return finite.max(axis=0)


def just_below(values: Array, highest_out: Array, scores: Scores) -> Array:
    """Return thresholds that these scores reach in every type, and no lower one."""
    coarsest = np.float16 if scores.precision == np.float16 else np.float32
    lowered = values * (1 - np.sign(values) * float(np.finfo(coarsest).eps) / 2)
    return np.where(scores.rounded(lowered) > highest_out, lowered, values)


def with_clear_never(thresholds: Array | float) -> Array:
    """Raise the thresholds that lie one rounding step above a round score.

    Up to format version 2, "never" was stored so, and a coarser type rounded it back.
    """
    found = np.array(thresholds, dtype=np.float64, ndmin=1)
    with np.errstate(over="ignore", invalid="ignore"):
        for kind in _FLOATS[1:]:
            below = np.nextafter(found.astype(kind), kind(-np.inf))
            # Ratings and rounded scores are short decimals, or exact in half precision.
            is_round = (below.round(3) == below) & (np.abs(below) < 1e3)
            is_round |= (below.astype(np.float16) == below) & np.isfinite(below)
            is_never = (found.astype(kind) == found) & is_round & (below != 0)
            found = np.where(is_never, just_above(below), found)
    return found.reshape(np.shape(thresholds))
