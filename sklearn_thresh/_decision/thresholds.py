"""The probability from which a label is worth predicting.

Predicting a cell gains something if it is true and loses something if it is not. The
two cancel at the probability loss / (gain + loss). For fixed costs that is the Bayes
threshold [1]. For an F-score the gain and the loss depend on the counts that the
thresholds lead to, and the solution for F1 is half the F1 that can be reached [2].

[1] C. Elkan, "The Foundations of Cost-Sensitive Learning", 2001.
[2] Z. Lipton, C. Elkan and B. Narayanaswamy, "Thresholding Classifiers to Maximize F1
    Score", 2014.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from .._core.typing import Array
from ..metrics import Counts, Objective, ratio

# Thresholds stay inside (0, 1), so that their log-odds are finite.
MARGIN = 1e-9


def bayes_thresholds(
    counts_at: Callable[[Array], Counts],
    objective: Objective,
    n_labels: int,
    *,
    finite_sample: bool = False,
) -> Array:
    """Return thresholds that break even at the counts that they lead one to expect.

    `counts_at` gives each label's expected counts under some thresholds.
    """
    thresholds, change = np.zeros((2, n_labels))
    pace = np.ones(n_labels)
    # The thresholds move the counts, and those the thresholds; a few rounds settle it.
    for _ in range(20):
        target = break_even(counts_at(thresholds), objective, finite_sample)
        before, change = change, target - thresholds
        # Between a pooled and an own term, full steps would swing for ever.
        pace[before * change < 0] /= 2
        thresholds += pace * change
        if pace @ np.abs(change) <= 0.003 * thresholds.sum():
            break
    return thresholds


def break_even(
    counts: Counts, objective: Objective, finite_sample: bool = False
) -> Array:
    """Return for each label the probability at which one more prediction pays.

    With `finite_sample`, the counts are means around which a test set's will vary. A
    rare label then gets a lower threshold, as a wrong guess often has no hit to spoil.
    Without it, the result does not depend on the scale of the counts.
    """
    gain, loss = gains_and_losses(counts, objective, finite_sample)
    thresholds = np.where(gain + loss > 0, ratio(loss, gain + loss), 0.5)
    return thresholds.clip(MARGIN, 1 - MARGIN)


def gains_and_losses(
    counts: Counts, objective: Objective, finite_sample: bool
) -> Array:
    """Return for each label what a hit gains, and what a false positive loses."""
    own = _poisson_slopes if finite_sample else _slopes
    shares = objective._label_shares(counts.positives, counts.total)
    slopes = shares * own(counts, objective)
    return (slopes + pooled_slopes(counts, objective)[:, None]).clip(min=0)


def pooled_slopes(counts: Counts, objective: Objective) -> Array:
    """Return what the pooled term gains from a hit, and loses by a false positive."""
    if not objective._pooled_share:
        return np.zeros(2)
    return objective._pooled_share * _slopes(counts.pooled(), objective)


def _slopes(counts: Counts, objective: Objective, step: float | None = None) -> Array:
    """Return the gain and the loss for each prediction, over a small `step`."""
    tp, predicted, positives, total = counts
    step = 1e-4 * (positives + predicted) if step is None else step

    def value(added_hits: Array | float, added: Array | float, true: bool) -> Array:
        return objective._value(
            Counts(tp + added_hits, predicted + added, positives + true * step, total)
        )

    gain = value(step, step, true=True) - value(0, 0, true=True)
    loss = value(0, 0, true=False) - value(0, step, true=False)
    return ratio(np.array([gain, loss]), step)


def _poisson_slopes(counts: Counts, objective: Objective) -> Array:
    """Average the slopes over Poisson counts, each either 0 or its mean above 0."""
    outcomes = []
    for mean in counts.tp, counts.fp, counts.fn:
        mean = mean.clip(min=1e-12)
        some = -np.expm1(-mean)
        outcomes.append([(1 - some, 0 * mean), (some, mean / some)])
    slopes = np.zeros((2, len(counts.tp)))
    for (a, tp), (b, fp), (c, fn) in product(*outcomes):
        drawn = Counts(tp, tp + fp, tp + fn, counts.total)
        slopes += a * b * c * _slopes(drawn, objective, step=1.0)
    return slopes
