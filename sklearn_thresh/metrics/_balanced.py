"""The objective of diagnostic tests."""

from .._core.typing import Array
from ._counts import Counts, ratio
from ._objective import Objective


class BalancedAccuracy(Objective):
    """Each label's mean of sensitivity and specificity, averaged over the labels.

    It is half of one plus Youden's index (1950), so both have the same best cut. As in
    scikit-learn, a class that is absent from the truth is left out of the mean.
    """

    def _value(self, counts: Counts, labels: Array | slice = slice(None)) -> Array:
        negatives = counts.negatives
        rates = ratio(counts.tp, counts.positives) + ratio(
            negatives - counts.fp, negatives
        )
        return ratio(rates, 1 * (counts.positives > 0) + (negatives > 0))
