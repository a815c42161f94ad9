"""Learning where the given labels are candidates, and some are wrong."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from .._core.ordering import row_ranks
from .._core.params import check_number
from .._core.sparse import keep_entries, stored_in, with_data
from .._core.training import TrainingSet
from .._core.truth import Truth
from .._core.typing import Array, Seed
from ..calibration import ScoreCalibrator
from ..metrics import Metric
from ._relabelling import RelabellingClassifier, is_checked

_RANK_EDGES = 1, 2, 3, 5, 8, 16, 32
_ENOUGH_CELLS = 300_000


class PartialLabelClassifier(RelabellingClassifier):
    """Predict the true labels, from training rows that were given wrong ones too.

    This is partial multi-label learning [1]_: absent labels are false, and each given
    one is a *candidate*. A candidate that its row and the similar rows support is more
    likely true. The odds of all are scaled until the right share of them is expected to
    be, and the thresholder learns from a draw by those odds. See :ref:`partial_labels`.

    Parameters
    ----------
    estimator : estimator or list of estimators, default=None
        The model. With None, `X` holds the held-out scores of your own.
    thresholder : estimator, default=None
        By default an `AutoThresholder`.
    precision : float, default=None
        The share of the candidates that are true. With None it is estimated from the
        `y_checked` of `fit`. Without those it is guessed from how often low scores are
        candidates, which can be off by 0.2 or more, even if all are true.
    cv, metric, response_method, top_k, n_jobs, random_state
        As in :class:`~sklearn_thresh.MultiLabelThresholdClassifier`, whose methods and
        attributes this class has too.

    Attributes
    ----------
    precision_ : float
        The share in use.

    References
    ----------
    .. [1] M.-K. Xie and S.-J. Huang, "Partial Multi-Label Learning", 2018.

    Examples
    --------
    Each row has its true label, and the one with the next score as a wrong candidate:

    >>> import numpy as np
    >>> from sklearn_thresh.supervision import PartialLabelClassifier
    >>> rng = np.random.default_rng(0)
    >>> truth = np.eye(8)[rng.integers(8, size=600)]
    >>> scores = rng.normal(4 * truth)
    >>> y = (-scores).argsort().argsort() < rng.integers(1, 4, size=(600, 1))
    >>> model = PartialLabelClassifier(precision=0.5, random_state=0).fit(scores, y)
    >>> [round(float(each.sum(axis=1).mean())) for each in (y, model.predict(scores))]
    [2, 1]
    """

    def __init__(
        self,
        estimator: Any = None,
        thresholder: Any = None,
        *,
        precision: float | None = None,
        cv: Any = 5,
        metric: Metric | None = None,
        response_method: str = "auto",
        top_k: int | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.thresholder = thresholder
        self.precision = precision
        self.cv = cv
        self.metric = metric
        self.response_method = response_method
        self.top_k = top_k
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_noise(self, labels: Array, has_checked_rows: bool) -> None:
        check_number(
            "precision", self.precision, low=0, high=1, closed="right", also=[None]
        )

    def _posterior(
        self, data: TrainingSet, given: sp.csr_array, checked: Truth | None
    ) -> sp.csr_array:
        if self.precision is not None:
            self.precision_ = float(self.precision)
        elif checked is not None:
            is_right = stored_in(data.y, checked.y)[is_checked(checked, data.y)]
            self.precision_ = float((is_right.sum() + 0.5) / (len(is_right) + 1))
        else:
            self.precision_ = _guess_precision(data)
        if self.precision_ == 1 or not data.y.nnz:
            return data.y
        candidates = keep_entries(given, stored_in(given, data.y))
        log_odds = logit(candidates.data.astype(np.float64).clip(1e-9, 1 - 1e-7))
        weights = data.with_unit_weights().row_weights(candidates)

        def excess(shift: float) -> float:
            share = np.average(expit(log_odds + shift), weights=weights)
            return share - np.clip(self.precision_, 1e-6, 1 - 1e-6)

        return with_data(candidates, expit(log_odds + brentq(excess, -50, 50)))


def _guess_precision(data: TrainingSet) -> float:
    """Tell true candidates, which follow the score, from wrong ones, which follow rank.

    A cell is true by a logistic curve of its score. If it is not, it is still a
    candidate at a rate that depends on its rank in the row. Both are fitted by maximum
    likelihood.
    """
    step = data.scores.matrix.size // _ENOUGH_CELLS + 1
    data = data.take(np.arange(0, data.n_samples, step))
    if not data.y.nnz:
        return 1.0
    calibrator = ScoreCalibrator(shrinkage=np.inf)._fit_checked(data)
    cells = calibrator._probabilities(data.scores)
    entries = calibrator._combined(data.scores).entries
    known = data.is_known(cells)
    ranks = np.digitize(row_ranks(entries), _RANK_EDGES)[known]
    scores = logit(cells.data[known].astype(np.float64).clip(1e-9, 1 - 1e-7))
    is_given = stored_in(cells, data.y)[known]

    def split(weights: Any) -> tuple[Any, Any, Any]:
        true, rate = expit(weights[0] * scores + weights[1]), expit(weights[2:])[ranks]
        return true, rate, (true + (1 - true) * rate).clip(1e-12, 1 - 1e-12)

    def loss(weights: Any) -> tuple[float, Any]:
        true, rate, given = split(weights)
        slope = (given - is_given) / given
        by_rank = np.bincount(ranks, slope * rate, len(weights) - 2)
        value = -np.log(np.where(is_given, given, 1 - given)).sum()
        return value, np.r_[slope * true @ scores, slope @ true, by_rank]

    start = np.r_[1.0, -1.0, np.full(len(_RANK_EDGES) + 1, -3.0)]
    true, _, given = split(minimize(loss, start, jac=True, method="L-BFGS-B").x)
    return float((true / given)[is_given].mean()) if is_given.any() else 1.0
