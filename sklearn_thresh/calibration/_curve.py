"""One calibration curve, which each label shifts and tilts."""

from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import expit
from sklearn.base import clone

from .._core.output import stack_rows
from .._core.params import check_number
from .._core.scores import Scores
from .._core.sparse import with_data
from .._core.training import TrainingSet
from .._core.typing import Array, Seed
from .._search import Calibration, Pool, bin_log_odds, choose_shrinkage, common_curve
from ..model_selection import make_folds, map_folds, with_inferred_groups
from ._base import BaseCalibrator, OutOfFold
from ._combination import Combination


class ScoreCalibrator(BaseCalibrator):
    """Turn each score into a probability, by one curve that labels adjust a little.

    One smooth, increasing curve maps a score to log-odds for all labels. Each label
    then has its own offset and slope on those log-odds, as in Platt scaling [1]_, drawn
    towards what is usual for labels as frequent as it is. So a label with three true
    rows gets nearly the common curve, and one with thousands gets its own.

    A label's probabilities keep the order of its scores. :class:`~sklearn_thresh.CSCut`
    uses the same model to place its thresholds. See :ref:`stages`.

    `X` may hold the scores of several scorers, side by side or as a list of matrices. A
    logistic regression then weighs them into one score first.

    Parameters
    ----------
    shrinkage : float or "auto", default="auto"
        About how many true rows a label borrows from the others. "auto" chooses by the
        cross-validated log loss.
    random_state : int, RandomState or None, default=None
        Seed of the five folds of `fit_transform`.

    Attributes
    ----------
    knots_, log_odds_ : ndarray of shape (n_knots,)
        The common curve: ascending scores, and the log-odds at each. It is straight
        between them, and flat beyond them.
    offsets_, slopes_ : ndarray of shape (n_labels,)
        A label's log-odds are its offset plus its slope times the common ones.
    shrinkage_ : float
        The shrinkage in use, in units of `sample_weight`.
    combination_ : dict or None
        For several scorers, each one's own curve and its weight.

    See Also
    --------
    ContextCalibrator : Also reads the rest of the row, and similar rows.
    sklearn_thresh.BayesCut : Turns the probabilities into label sets.

    References
    ----------
    .. [1] J. Platt, "Probabilistic Outputs for Support Vector Machines and Comparisons
       to Regularized Likelihood Methods", 1999.

    Examples
    --------
    A score of 5 was right in three rows of four, and a score of 1 in one:

    >>> from sklearn_thresh.calibration import ScoreCalibrator
    >>> scores, y = [[5, 1]] * 400, [[1, 0], [1, 0], [1, 1], [0, 0]] * 100
    >>> ScoreCalibrator().fit(scores, y).transform([[5, 1]]).round(2)
    array([[0.75, 0.25]], dtype=float32)
    """

    def __init__(
        self, *, shrinkage: float | str = "auto", random_state: Seed = None
    ) -> None:
        self.shrinkage = shrinkage
        self.random_state = random_state

    def _fit_checked(self, data: TrainingSet) -> Self:
        check_number("shrinkage", self.shrinkage, low=0, closed="right", also=["auto"])
        self._remember_input(data)
        if self.shrinkage == "auto":
            data = with_inferred_groups(data)
        self.combination_ = None
        if self.n_features_in_ > data.n_labels:
            self.combination_ = Combination.fit(data)._asdict()
            data = data.with_scores(self._combined(data.scores))
        pool, given = Pool.of(data), self.shrinkage
        self.shrinkage_ = np.inf if given == "auto" else float(given)
        self.offsets_, self.slopes_ = np.zeros(data.n_labels), np.ones(data.n_labels)
        self.knots_, self.log_odds_ = common_curve(pool)
        if not pool.hits.any():
            return self
        shared = Calibration.shared(pool.by_label, bin_log_odds(pool))
        if given == "auto":
            self.shrinkage_ = choose_shrinkage(pool, shared)
        fitted = shared.fitted(pool.by_label, self.shrinkage_)
        self.offsets_, self.slopes_ = fitted.relative_to(shared)
        return self

    def _cross_fit(
        self, data: TrainingSet, n_folds: int | None = None, *, all_rows: bool = False
    ) -> OutOfFold:
        self._fit_checked(data := with_inferred_groups(data))
        everything = np.arange(data.n_samples)
        folds = make_folds(n_folds or 5, data.y, data.groups, self.random_state)
        if not folds:
            return OutOfFold(everything, self._probabilities(data.scores), [everything])
        blank = clone(self).set_params(shrinkage=self.shrinkage_)

        def predict(train: Any, test: Any) -> sp.csr_array:
            model = clone(blank)._fit_checked(data.take(train))
            return model._probabilities(data.scores.take(test))

        tested = [test for _, test in folds]
        found = stack_rows(map_folds(predict, folds))[np.concatenate(tested).argsort()]
        return OutOfFold(everything, found, tested)

    def _contributions(self, scores: Scores) -> tuple[sp.csr_array, dict[str, Array]]:
        entries = self._combined(scores).entries
        common = np.interp(entries.data, self.knots_, self.log_odds_)
        own = self.offsets_[entries.indices] + self.slopes_[entries.indices] * common
        return entries, {"score": common, "label statistics": own - common}

    def _probabilities(self, scores: Scores) -> sp.csr_array:
        blocks = []
        for block in map(self._combined, scores.blocks()):
            entries, labels = block.entries, block.entries.indices
            common = np.interp(entries.data, self.knots_, self.log_odds_)
            log_odds = self.offsets_[labels] + self.slopes_[labels] * common
            # A probability that rounded to 0 would read as "not scored".
            rounded = expit(log_odds).astype(np.float32).clip(np.finfo(np.float32).tiny)
            blocks.append(with_data(entries, rounded))
        return stack_rows(blocks)

    def _combined(self, scores: Scores) -> Scores:
        if self.combination_ is None:
            return scores
        return Combination(**self.combination_).combine(scores)
