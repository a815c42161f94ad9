"""Label proportions kept within a batch."""

import numpy as np
import scipy.sparse as sp

from .._core.decision import settled_by_limits
from .._core.ordering import column_ranks
from .._core.params import check_number
from .._core.sparse import BLOCK_ENTRIES, keep_entries
from .._core.training import TrainingSet
from .._core.typing import Array
from .._description import (
    MIN_BATCH,
    MIN_STORED_BATCH,
    Batch,
    Description,
    Thresholds,
)
from .._search import Pool, best_cut, near_column_top, place_between
from ..metrics import Metric, Objective, ratio
from ._base import BaseCut


class PCut(BaseCut):
    """Give each label to its best-scored rows, as often as it occurred in training.

    Of n rows, a label with training frequency p goes to the top
    ``floor(multiplier * p * n)``; ties go to the earlier row. A row's labels thus
    **depend on the other rows** passed to `predict`. A batch that is too small for such
    quotas is cut at the scores where the quotas fell in training.

    Parameters
    ----------
    multiplier : float or "auto", default=1.0
        Factor on the training frequencies, or "auto" to fit it. Without row limits,
        that search is exact for every metric.
    scaling : {"max", "sigmoid"}, default=None
        Applied to the scores first. "max" divides each row by its highest score,
        which gives the PS-cut.
    metric : str, objective or callable, default="f1_micro_macro"
        What `fit` maximises and `score` reports; see :ref:`metrics`.
    min_labels : int, default=0
        A row with fewer labels is filled up with its best-scored other ones.
    max_labels : int, default=None
        A row with more labels keeps its best-scored ones.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` given to `fit`.

    Attributes
    ----------
    multiplier_ : float
        The factor in use.
    proportions_ : ndarray of shape (n_labels,)
        The labels' training frequencies.
    min_batch_ : int
        The fewest rows that are decided by quotas.
    thresholds_ : ndarray of shape (n_labels,)
        What decides a smaller batch.

    See Also
    --------
    BatchCut : Shares out labels within a batch by their expected gain.

    References
    ----------
    D. Lewis, "An Evaluation of Phrasal and Clustered Representations on a Text
    Categorization Task", 1992.

    Examples
    --------
    >>> from sklearn_thresh import PCut
    >>> cut = PCut().fit([[0.9, 0.8], [0.1, 0.7]], [[1, 1], [0, 1]])
    >>> cut.predict([[0.2, 0.1], [0.3, 0.1]]).tolist()
    [[0, 1], [1, 1]]
    """

    def __init__(
        self,
        multiplier: float | str = 1.0,
        *,
        scaling: str | None = None,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
    ) -> None:
        self.multiplier = multiplier
        self.scaling = scaling
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        check_number("multiplier", self.multiplier, low=0, closed="left", also=["auto"])
        self.proportions_ = ratio(data.positives, data.label_totals)
        if data.is_new.any():
            self.proportions_[data.is_new] = _shares_above_common_cut(data)[data.is_new]
        if self.multiplier == "auto":
            self.multiplier_ = self._search(data, objective)
        else:
            self.multiplier_ = float(self.multiplier)
        # Rounding down takes half a row off each label's quota: a quarter of all at
        # most.
        quotas = self.multiplier_ * self.proportions_
        needed = 2 * np.count_nonzero(quotas) / (quotas.sum() or 1)
        self.min_batch_ = int(min(max(needed, MIN_BATCH), data.n_samples))
        entries = data.scores.entries
        is_in = self._within_quotas(entries)
        lowest_in, highest_out = np.full((2, data.n_labels), [[np.inf], [-np.inf]])
        np.minimum.at(lowest_in, entries.indices[is_in], entries.data[is_in])
        np.maximum.at(highest_out, entries.indices[~is_in], entries.data[~is_in])
        self.thresholds_ = place_between(lowest_in, highest_out, data.scores)

    def _describe(self) -> Description:
        alone = Thresholds(self.thresholds_) if hasattr(self, "thresholds_") else None
        return self._made_of(None, Batch(self._within_quotas, self.min_batch_, alone))

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        self.min_batch_ = MIN_STORED_BATCH

    def _search(self, data: TrainingSet, objective: Objective) -> float:
        entries = data.scores.entries
        needed = self._multipliers_needed(entries)
        forced, free = settled_by_limits(entries, self.min_labels, self.max_labels)
        free = np.isfinite(needed) if free is None else np.isfinite(needed) & free
        cut = best_cut(Pool.of(data, forced, free, -needed), objective)
        enough, too_much = max(-cut.lowest_in, 0), -cut.highest_out
        middle = np.float32((enough + too_much) / 2)
        return float(middle if middle < too_much else enough)

    def _multipliers_needed(self, entries: sp.csr_array) -> Array:
        """Return the lowest multiplier that selects each entry."""
        quotas = self.proportions_[entries.indices]
        quotas *= entries.shape[0]
        # In float32, a quota that rounding left at 2.999... still admits three rows.
        with np.errstate(divide="ignore", over="ignore"):
            np.divide(column_ranks(entries) + 1, quotas, out=quotas)
            return quotas.astype(np.float32)

    def _within_quotas(self, entries: sp.csr_array) -> Array:
        multiplier = np.float32(self.multiplier_)
        if entries.nnz < BLOCK_ENTRIES:
            return self._multipliers_needed(entries) <= multiplier
        # Sorting values is far cheaper than ranking entries, so rank only the top.
        quotas = self.multiplier_ * self.proportions_ * entries.shape[0]
        selected = near_column_top(entries, 1.001 * quotas)
        top = keep_entries(entries, selected)
        selected[selected] = self._multipliers_needed(top) <= multiplier
        return selected


def _shares_above_common_cut(data: TrainingSet) -> Array:
    """Return how often each label reaches the cut that keeps the known cells' count."""
    entries = data.scores.entries
    known = np.sort(data.known_only(entries).data)[::-1]
    lowest = known[: data.y.nnz].min(initial=np.inf)
    selected = keep_entries(entries, entries.data >= lowest)
    counts = np.bincount(selected.indices, data.row_weights(selected), data.n_labels)
    return counts / data.total_weight
