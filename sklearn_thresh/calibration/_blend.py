"""How far to trust each step, judged on rows that nothing was fitted on."""

import numpy as np
from scipy.special import expit

from .._core.typing import Array

# A step's weight leaves its prior only when it is so many standard errors away.
_CAUTION = 2.5
# These steps have few parameters, and help a little on nearly any data, once there are
# some hundreds of rows. Every other step's prior is 0.
_PRIORS, _PRIOR_ROWS = {"shared log-odds": 0.5, "label log-odds": 0.25}, 200


def fit_blend(
    steps: dict[str, Array], truth: Array, weight: Array, groups: Array, n_rows: int
) -> dict[str, float]:
    """Return weights that sum to 1 for the steps' log-odds.

    This is stacking (Wolpert, 1992), one step at a time from the simplest. The blend
    moves towards the next step as far as lowers the log loss, shrunk as by James and
    Stein (1961). The error counts groups and not cells, by the sandwich estimator
    (Liang and Zeger, 1986), since the cells of a group err together.
    """
    (first, blended), *others = steps.items()
    weights = {first: 1.0}
    for name, log_odds in others:
        change, share = log_odds - blended.astype(np.float64), 0.5
        for _ in range(6):  # Newton's method.
            probabilities = expit(blended + share * change)
            slopes = weight * (truth - probabilities) * change
            curvature = (
                weight * probabilities * (1 - probabilities)
            ) @ change**2 + 1e-9
            share = np.clip(share + np.clip(slopes.sum() / curvature, -0.4, 0.4), 0, 1)
        by_group = np.bincount(groups, slopes, 1)
        error = np.sqrt(max(by_group @ by_group, curvature)) / curvature
        prior = _PRIORS.get(name, 0) * n_rows / (n_rows + _PRIOR_ROWS)
        excess, margin = float(share - prior), _CAUTION * float(error)
        share = prior + (excess - margin**2 / excess if abs(excess) > margin else 0)
        blended = blended + share * change
        weights = {k: w * (1 - share) for k, w in weights.items()} | {name: share}
    return {name: float(weight) for name, weight in weights.items()}
