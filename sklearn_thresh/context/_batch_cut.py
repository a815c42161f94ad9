"""The selection with the best expected metric over a whole batch."""

import numpy as np
import scipy.sparse as sp

from .._core.training import TrainingSet
from .._core.typing import Array
from .._decision import best_batch_selection
from .._description import MIN_BATCH, MIN_STORED_BATCH, Batch, Description
from ..cuts import has_expectation
from ..metrics import Objective, check_metric
from ._base import BaseContextCut


class BatchCut(BaseContextCut):
    """Select the labels that maximise the expected metric of the rows at hand.

    The probabilities are those of :class:`ContextCut`. Knowing the whole batch, it can
    give a rare label to its best row even at a low probability, or withhold it once
    the label has a sure hit. That pays most for macro averages.

    A row's labels depend on the other rows passed to `predict`, so pass all the rows
    that will be measured together. Fewer than 50 rows, metrics averaged over rows, and
    targets are decided as in :class:`ContextCut`.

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
    background_ : ndarray of shape (n_labels,)
        The probability of a label in a row where it is not a candidate.
    calibrator_ : ContextCalibrator
    decision_ : BayesCut

    See Also
    --------
    ContextCut : Decides each row by itself.

    References
    ----------
    E. Schultheis et al., "Generalized Test Utilities for Long-Tail Performance in
    Extreme Multi-Label Classification", 2023.

    Examples
    --------
    >>> from sklearn_thresh import BatchCut
    >>> from sklearn_thresh.datasets import make_label_scores
    >>> scores, y = make_label_scores(400, n_labels=40, fnr=0.1, random_state=0)
    >>> cut = BatchCut(metric="f1_macro", random_state=0).fit(scores[:300], y[:300])
    >>> cut.predict(scores[300:]).shape
    (100, 40)
    """

    min_batch_: int | None

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        super()._fit(data, objective)
        self.uses_batch_, self.min_batch_ = _uses_batch(objective), MIN_BATCH

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        if version < 2:
            self.uses_batch_ = _uses_batch(check_metric(self.metric, self.classes_))
        self.min_batch_ = None

    def _describe(self) -> Description:
        model = super()._describe()
        if not self.uses_batch_:
            return model
        if self.min_batch_ is None:
            return model._replace(rule=Batch(self._best, MIN_STORED_BATCH, None))
        return model._replace(rule=Batch(self._best, self.min_batch_, model.rule))

    def _best(self, entries: sp.csr_array) -> Array:
        n_rows, n_labels = entries.shape
        n_others = n_rows - np.bincount(entries.indices, minlength=n_labels)
        objective = check_metric(self.metric, self.classes_)
        return best_batch_selection(entries, self.background_ * n_others, objective)


def _uses_batch(objective: Objective) -> bool:
    return has_expectation(objective) and not objective._by_row
