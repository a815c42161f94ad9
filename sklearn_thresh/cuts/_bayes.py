"""Label sets with the best expected metric, from probabilities."""

from functools import partial

import numpy as np

from .._core.scorers import union
from .._core.sparse import keep_entries, stored_in
from .._core.training import TrainingSet
from .._core.typing import Array
from .._decision import (
    bayes_thresholds,
    probability_of_none,
    unlisted_by_row,
)
from .._description import BestSet, Description
from .._search import (
    best_label_thresholds,
    best_threshold,
    grid_thresholds,
    unlisted_rates,
)
from ..metrics import (
    Cost,
    Counts,
    FBeta,
    Jaccard,
    Metric,
    Objective,
    Part,
    PerLabel,
    SubsetAccuracy,
    check_metric,
    needs_certificate,
)
from ._base import BaseCut
from ._cscut import CSCut

_PRIOR_POSITIVES = 0.15
# The best threshold of a rare label depends on how many rows it is measured on. Assume
# what the default split of scikit-learn gives, but no fewer than a served model sees.
_TEST_SHARE, _MIN_TEST_ROWS = 1 / 3, 1000


class BayesCut(BaseCut):
    """Select the labels with the best expected metric, given their probabilities.

    The probabilities may come from a calibrator or from any model, and are taken at
    their word. So no threshold is searched for on the true labels, and none overfits
    them. If they are not calibrated, put a calibrator first. See :ref:`stages`.

    A metric averaged over rows gets the label set that is best in expectation for each
    row [1]_. Any other gets a threshold on each label's probability [2]_. Precision and
    recall targets, and metrics that are functions, are searched on the true labels.

    Parameters
    ----------
    metric : str, objective or callable, default="f1_micro_macro"
        What the decision maximises and `score` reports; see :ref:`metrics`.
    min_labels : int, default=0
        A row with fewer labels is filled up with its likeliest other ones.
    max_labels : int, default=None
        A row with more labels keeps its likeliest ones.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` given to `fit`.

    Attributes
    ----------
    thresholds_ : ndarray of shape (n_labels,)
        The probability from which each label is predicted. Absent where each row gets
        its own best set.
    background_ : ndarray of shape (n_labels,)
        How often each label is true where its probability is 0 or not stored.

    See Also
    --------
    sklearn_thresh.calibration.ContextCalibrator : Probabilities from any scores.
    ContextCut : That calibrator and this decision in one estimator.

    References
    ----------
    .. [1] N. Ye, K. Chai, W. Lee and H. Chieu, "Optimizing F-measures: A Tale of Two
       Approaches", 2012.
    .. [2] Z. Lipton, C. Elkan and B. Narayanaswamy, "Thresholding Classifiers to
       Maximize F1 Score", 2014.

    Examples
    --------
    A row without a hit has an F1 of 0, so the best guess pays however unlikely it is:

    >>> from sklearn_thresh import BayesCut
    >>> probabilities, y = [[0.9, 0.6, 0.1], [0.01, 0.2, 0.05]], [[1, 1, 0], [0, 1, 0]]
    >>> BayesCut(metric="f1_samples").fit_transform(probabilities, y).tolist()
    [[1, 1, 0], [0, 1, 0]]
    >>> BayesCut(metric="hamming").fit_transform(probabilities, y).tolist()
    [[1, 1, 0], [0, 0, 0]]
    """

    def __init__(
        self,
        *,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
    ) -> None:
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output

    _needs_probabilities = _takes_parts = True

    @property
    def _honours_confidence(self) -> bool:
        return True

    def _will_offer(self, method: str) -> bool:
        return method == "predict_proba"

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        # Expected counts must be in rows, whatever the scale of the weights.
        scaled = data.with_unit_weights()
        unlisted = self._fit_background(scaled)
        limits = self.min_labels, self.max_labels
        if isinstance(objective, PerLabel):
            self.thresholds_ = self._fit_parts(data, objective)
        elif needs_certificate(objective):
            self.thresholds_ = self._certify(data, objective)
        elif objective._is_opaque and not objective._targets():
            search = partial(_expected_thresholds, scaled, unlisted)
            overall = best_threshold(data, objective, *limits)
            self.thresholds_ = grid_thresholds(data, objective, limits, search, overall)
        elif objective._by_row and has_expectation(objective):
            self._fit_empty_odds(scaled)
        elif objective._is_smooth and not objective._by_row:
            self.thresholds_ = _expected_thresholds(scaled, unlisted, objective)
        elif objective.average not in ("micro", "samples"):
            # A target should hold even if the probabilities are off: use the labels.
            self.thresholds_ = best_label_thresholds(data, objective, *limits)
        else:
            threshold = best_threshold(data, objective, *limits)
            self.thresholds_ = np.full(data.n_labels, threshold)

    def _fit_background(self, data: TrainingSet) -> Array:
        """Learn how often a label without a probability is true; return the counts."""
        self.background_, missed = unlisted_rates(data)
        if data.unknown is None:
            return missed
        unseen = keep_entries(
            data.unknown, ~stored_in(data.unknown, data.scores.entries)
        )
        return missed + self.background_ * (data.weight @ unseen)

    def _fit_empty_odds(self, data: TrainingSet) -> None:
        """Compare the rows without labels with what independent labels would give."""
        entries = data.scores.entries
        listed = entries if data.unknown is None else union([entries, data.unknown])
        unlisted = unlisted_by_row(listed, self.background_)
        expected = probability_of_none(data.known_only(entries), unlisted)
        is_empty = np.diff(data.y.indptr) == 0
        seen, due = (data.weight @ each + 0.5 for each in (is_empty, expected))
        self.empty_odds_ = float(seen / due)

    def _cut_for(self, part: Part) -> BaseCut:
        # The parts are joined as thresholds, which a best set for each row has not.
        by_set = part.objective._by_row and has_expectation(part.objective)
        return CSCut(metric=part.metric) if by_set else super()._cut_for(part)

    def _describe(self) -> Description:
        if hasattr(self, "thresholds_"):
            return super()._describe()
        objective = check_metric(self.metric, self.classes_)
        rule = BestSet(objective, self.background_, self.empty_odds_, self.max_labels)
        return self._made_of(None, rule)


def has_expectation(objective: Objective) -> bool:
    """Tell whether the objective's expected value is known for any selection."""
    kinds = FBeta | Jaccard | SubsetAccuracy | Cost
    return isinstance(objective, kinds) and not objective._is_opaque


def _expected_thresholds(
    data: TrainingSet, unlisted: Array, objective: Objective
) -> Array:
    """Return the thresholds for a test set that is like `data`."""
    entries, n_labels = data.scores.entries, data.n_labels
    labels, probabilities = entries.indices, entries.data
    # A probability needs no truth, so the unknown cells count too.
    weights = data.row_weights(entries)
    assert weights is not None
    amounts = weights * probabilities, weights
    positives = np.bincount(labels, amounts[0], n_labels) + unlisted

    # A label that these few rows do not show would seem impossible to find, and so
    # worth any guess. So each also gets a fraction of a true row of the average label.
    share = _PRIOR_POSITIVES / max(positives.sum(), 1e-12)
    roots, levels = np.sqrt(probabilities.clip(max=1)), np.linspace(0, 1, 257)[:-1] ** 2
    priors = [
        share * np.histogram(roots, 256, (0, 1), weights=each)[0][::-1].cumsum()[::-1]
        for each in amounts
    ]
    n_rows = max(data.n_samples * _TEST_SHARE, _MIN_TEST_ROWS)
    growth = n_rows / data.n_samples / (1 + share * n_labels)

    def counts_at(thresholds: Array) -> Counts:
        kept = np.flatnonzero(probabilities >= thresholds[labels])
        tp, predicted = (
            np.bincount(labels[kept], amount[kept], n_labels)
            + np.interp(thresholds, levels, prior)
            for amount, prior in zip(amounts, priors, strict=True)
        )
        true = positives + _PRIOR_POSITIVES
        return Counts(growth * tp, growth * predicted, growth * true, n_rows)

    return bayes_thresholds(counts_at, objective, n_labels, finite_sample=True)
