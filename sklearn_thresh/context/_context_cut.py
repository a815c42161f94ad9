"""Calibrated probabilities from a row's context, cut to suit the metric."""

from typing import Any, Self

from .._core.training import TrainingSet
from ..metrics import split_certified
from ._base import BaseContextCut


class ContextCut(BaseContextCut):
    """Turn scores into calibrated probabilities, and let the metric cut those.

    This is a :class:`~sklearn_thresh.calibration.ContextCalibrator` and a
    :class:`BayesCut` in one estimator. It reads each score beside the rest of its row,
    the label's statistics, the labels that usually come with it, and the pattern of
    the whole row. By default it keeps no training row. `X` may hold several scorers'
    scores, side by side or as a list of matrices. See :ref:`context`.

    A metric averaged over rows gets the label count that is best in expectation for
    each row. Any other gets a threshold on each label's probability. Under a
    confidence level, 40% of the rows are set apart to certify those thresholds.

    Parameters
    ----------
    top_k : int or "auto", default="auto"
        How many of each row's highest scores are candidates, for each scorer. "auto" is
        100, or five times the mean number of true labels if that is more.
    n_proposals : int, default=20
        With neighbours, the most labels without a score that they may add as
        candidates.
    n_neighbors : int, default=0
        How many similar training rows vote. Above 0, **the model holds the top scores
        and the labels of up to 50,000 training rows**, and cannot be exported to ONNX.
    metric : str, objective or callable, default="f1_micro_macro"
        What the decision maximises and `score` reports; see :ref:`metrics`.
    min_labels : int, default=0
        A row with fewer labels is filled up with its likeliest other candidates.
    max_labels : int, default=None
        A row with more labels keeps its likeliest ones.
    sparse_output : bool or "auto", default="auto"
        Whether results are sparse; "auto" follows the `y` given to `fit`.
    verbose : int, default=0
        Above 0, print each step as it ends.
    random_state : int, RandomState or None, default=None
        Seed of the inner folds and of the training.

    Attributes
    ----------
    thresholds_ : ndarray of shape (n_labels,)
        The probability from which each label is predicted. Absent for a metric that
        is averaged over rows.
    background_ : ndarray of shape (n_labels,)
        The probability of a label in a row where it is not a candidate.
    calibrator_ : ContextCalibrator
    decision_ : BayesCut

    See Also
    --------
    BatchCut : The same probabilities, decided for a whole batch at once.
    AutoThresholder : Uses this unless a classic cut does clearly better.

    Examples
    --------
    The last label is never scored, but similar rows show that it comes with the first:

    >>> import numpy as np
    >>> from sklearn_thresh import ContextCut
    >>> y = np.tile([[1, 0, 1], [0, 1, 0]], (50, 1))
    >>> scores = np.tile([[0.4, 0.1, 0], [0.2, 0.3, 0]], (50, 1))
    >>> cut = ContextCut(n_neighbors=64, random_state=0)
    >>> cut.fit(scores, y).predict(scores[:2]).tolist()
    [[1, 0, 1], [0, 1, 0]]
    """

    # It leaves the plain score only on evidence, so a comparison need not ask for more.
    _is_cautious = True

    def _stages(self, data: TrainingSet) -> tuple[Any, Any] | None:
        """Return the unfitted calibrator and decision, if they are the whole fit."""
        objective = self._check_common_params(data.labels)
        cls = type(self)
        is_plain = cls._fit is ContextCut._fit and cls._decide is ContextCut._decide
        if not is_plain or split_certified(objective):
            return None
        return self._new_stages(data, objective)

    def _from_stages(self, calibrator: Any, decision: Any, data: TrainingSet) -> Self:
        self._start_fit(data)
        return self._keep(calibrator, decision)
