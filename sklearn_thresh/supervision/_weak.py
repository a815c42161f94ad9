"""Learning where given labels are true, and absent ones may be too."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.stats import betabinom

from .._core.names import name_some
from .._core.params import check_by_label
from .._core.sparse import stored_in, with_data
from .._core.training import TrainingSet
from .._core.truth import Truth
from .._core.typing import Array, MatrixLike, Seed
from ..metrics import Metric
from ._relabelling import RelabellingClassifier


class WeakLabelClassifier(RelabellingClassifier):
    """Predict all true labels, from training rows that were given only some.

    A label's *propensity* is the probability that it is given where it is true. So its
    probability of being true is that of being given, over the propensity [1]_. The
    thresholder learns from the given labels, and from absent ones drawn by that
    probability. Which true labels are left out must not depend on the row. See
    :ref:`weak_labels`.

    Parameters
    ----------
    estimator : estimator or list of estimators, default=None
        The model. With None, `X` holds the held-out scores of your own.
    thresholder : estimator, default=None
        By default an `AutoThresholder`.
    propensity : float, dict or array-like of shape (n_labels,), default=None
        Above 0 and at most 1, for all labels or for each; a dict or a Series goes by
        name. With None it is estimated from the `y_checked` of `fit`. The given labels
        alone cannot tell it.
    cv, metric, response_method, top_k, n_jobs, random_state
        As in :class:`~sklearn_thresh.MultiLabelThresholdClassifier`, whose methods and
        attributes this class has too.

    Attributes
    ----------
    propensity_ : ndarray of shape (n_labels,)
        The propensities in use.

    See Also
    --------
    sklearn_thresh.metrics.label_propensities : A guess from the labels' frequencies.

    References
    ----------
    .. [1] C. Elkan and K. Noto, "Learning Classifiers from Only Positive and Unlabeled
       Data", 2008.

    Examples
    --------
    Only a third of the true labels are given, so none seems worth predicting:

    >>> import numpy as np
    >>> from sklearn_thresh import SCut
    >>> from sklearn_thresh.supervision import WeakLabelClassifier
    >>> rng = np.random.default_rng(0)
    >>> truth = rng.random((600, 4)) < 0.3
    >>> scores, y = rng.normal(5 * truth), truth & (rng.random(truth.shape) < 1 / 3)
    >>> cut = SCut(metric="hamming")
    >>> model = WeakLabelClassifier(None, cut, propensity=1 / 3, random_state=0)
    >>> round(cut.fit(scores, y).score(scores, truth), 1)
    0.7
    >>> round(model.fit(scores, y).score(scores, truth), 1)
    1.0
    """

    def __init__(
        self,
        estimator: Any = None,
        thresholder: Any = None,
        *,
        propensity: MatrixLike = None,
        cv: Any = 5,
        metric: Metric | None = None,
        response_method: str = "auto",
        top_k: int | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.thresholder = thresholder
        self.propensity = propensity
        self.cv = cv
        self.metric = metric
        self.response_method = response_method
        self.top_k = top_k
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_noise(self, labels: Array, has_checked_rows: bool) -> None:
        if self.propensity is None and not has_checked_rows:
            raise ValueError(
                "The given labels cannot tell how many are missing. Set propensity to "
                "the share of true labels that are given, or pass some fully checked "
                "rows to fit as y_checked."
            )
        if self.propensity is not None:
            values = check_by_label("propensity", self.propensity, labels)
            if len(lacking := labels[np.isnan(values)]):
                raise ValueError(f"propensity lacks {name_some(lacking)}. Add them.")
            if len(wrong := values[(values <= 0) | (values > 1)]):
                raise ValueError(f"propensity must be > 0 and <= 1; got {wrong[0]:g}.")

    def _posterior(
        self, data: TrainingSet, given: sp.csr_array, checked: Truth | None
    ) -> sp.csr_array:
        self.propensity_ = (
            _estimate_propensity(data, checked)
            if self.propensity is None and checked is not None
            else check_by_label("propensity", self.propensity, data.labels)
        )
        propensity = self.propensity_[given.indices]
        true = (given.data / propensity).clip(max=1 - 1e-6)
        if_absent = (1 - propensity) * true / (1 - propensity * true)
        return with_data(given, np.where(stored_in(given, data.y), 1, if_absent))


def _estimate_propensity(data: TrainingSet, checked: Truth) -> Array:
    """Return each label's share of true cells that are given, shrunk to the mean."""
    true = data.known_only(checked.y)
    n_true = np.bincount(true.indices, None, data.n_labels)
    n_given = np.bincount(true.indices[stored_in(true, data.y)], None, data.n_labels)
    usual = (n_given.sum() + 0.5) / (n_true.sum() + 1)
    # Labels differ only as far as the counts show: empirical Bayes.
    strength = max(
        2.0 ** np.arange(2, 11),
        key=lambda n: betabinom.logpmf(n_given, n_true, n * usual, n - n * usual).sum(),
    )
    return (n_given + strength * usual) / (n_true + strength)
