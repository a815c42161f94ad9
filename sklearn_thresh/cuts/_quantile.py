"""Thresholds from unlabelled scores and a rough idea of how common the labels are."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from .._core.decision import settled_by_limits
from .._core.names import name_some
from .._core.ordering import grouped_order
from .._core.params import check_by_label, check_number, check_option
from .._core.scores import SCALINGS, Scores
from .._core.sparse import keep_entries, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from .._search import place_between
from ..metrics import Metric, Objective, ratio
from ._base import BaseCut


class QuantileCut(BaseCut):
    """Cut where the labels come out as often as you expect. It needs no true label.

    The thresholds are quantiles of unlabelled scores. Once they are fitted, each row is
    decided by itself. Give exactly one of `frequencies` and `labels_per_row`.

    Parameters
    ----------
    frequencies : float, dict or array-like of shape (n_labels,), default=None
        The share of rows, from 0 to 1, that have each label. A dict or a Series goes by
        the labels' names, and must have them all.
    labels_per_row : float, default=None
        The mean number of labels in a row, row limits included.
    scaling : {"auto", "center", "max", "sigmoid"} or None, default="auto"
        Applied to the scores first. "center" subtracts each row's mean, and divides by
        the square root of its standard deviation. "auto" does that to ratings, and to
        scores such as cosines, where some rows are close to every label. It leaves
        probabilities and sparse scores as they are.
    metric : str, objective or callable, default="f1_micro_macro"
        What `score` reports; see :ref:`metrics`. It does not move the thresholds.
    min_labels : int, default=0
        A row with fewer labels is filled up with its best-scored other ones.
    max_labels : int, default=None
        A row with more labels keeps its best-scored ones.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows `y`, or without it `X`.

    Attributes
    ----------
    thresholds_ : ndarray of shape (n_labels,)
        The thresholds on the scaled scores. Among tied scores, they give the count that
        is nearest to the one expected.

    See Also
    --------
    PCut : Keeps the frequencies of true labels within each batch.

    Examples
    --------
    >>> from sklearn_thresh import QuantileCut
    >>> unlabelled = [[0.9, 0.2], [0.7, 0.1], [0.3, 0.4], [0.1, 0.3]]
    >>> cut = QuantileCut(frequencies=[0.5, 0.25]).fit(unlabelled)
    >>> cut.thresholds_
    array([0.5 , 0.35])
    >>> cut.predict([[0.4, 0.4]]).tolist()
    [[0, 1]]
    """

    def __init__(
        self,
        *,
        frequencies: Any = None,
        labels_per_row: float | None = None,
        scaling: str | None = "auto",
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
    ) -> None:
        self.frequencies = frequencies
        self.labels_per_row = labels_per_row
        self.scaling = scaling
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def _needs_truth(self, labels: Array) -> bool:
        return False

    def _choose_scaling(self, scores: Scores) -> str | None:
        check_option("scaling", self.scaling, ("auto", "center", *SCALINGS))
        if self.scaling != "auto":
            return self.scaling
        return "center" if _rows_need_centering(scores) else None

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        if (self.frequencies is None) == (self.labels_per_row is None):
            raise ValueError(
                "QuantileCut needs either frequencies or labels_per_row, and not both; "
                f"got frequencies={self.frequencies!r} and "
                f"labels_per_row={self.labels_per_row!r}."
            )
        entries = data.scores.entries
        weights: Any = data.with_unit_weights().row_weights(entries)
        if self.frequencies is None:
            self.thresholds_ = self._common_cut(data, weights)
            return
        quotas = _check_frequencies(self.frequencies, data.labels) * data.n_samples
        order = grouped_order(entries.indices, entries.data)
        ends = np.bincount(entries.indices, minlength=data.n_labels).cumsum()[:-1]
        by_label = (np.split(each[order], ends) for each in (entries.data, weights))
        inside, outside = np.array(list(map(_around_quota, *by_label, quotas))).T
        self.thresholds_ = place_between(inside, outside, data.scores)
        self.thresholds_[quotas == 0] = np.inf

    def _common_cut(self, data: TrainingSet, weights: Array) -> Array:
        """Return thresholds that share one level, above an offset for each label."""
        count: Any = self.labels_per_row
        most = min(self.max_labels or data.n_labels, data.n_labels)
        closed = "both" if self.min_labels else "right"
        check_number(
            "labels_per_row", count, low=self.min_labels, high=most, closed=closed
        )
        entries, offsets = data.scores.entries, np.zeros(data.n_labels)
        if self.scaling_ == "center":
            # A high mean shows a common label, or a name that is close to every text.
            # Without truth the two look alike, so half of it is taken off.
            labels = entries.indices
            sums = (
                np.bincount(labels, each, data.n_labels)
                for each in (weights * entries.data, weights)
            )
            offsets = ratio(*sums) / 2
            entries = with_data(entries, entries.data - offsets[labels])
        quota = count * data.n_samples
        forced, free = settled_by_limits(entries, self.min_labels, self.max_labels)
        if free is not None:
            quota -= weights[forced].sum()
            entries, weights = keep_entries(entries, free), weights[free]
        order = np.argsort(-entries.data)
        inside, outside = _around_quota(entries.data[order], weights[order], quota)
        return place_between(inside + offsets, outside + offsets, data.scores)


def _around_quota(values: Array, weights: Array, quota: float) -> tuple[float, float]:
    """Return the last of some descending values within a quota, and the next one."""
    totals = np.cumsum(weights)
    if len(values) == 0 or quota >= totals[-1] * (1 - 1e-9):
        return -np.inf, -np.inf
    if quota < totals[0] / 2:
        return np.inf, values[0]
    # Tied values go together. Twice too many is as bad as half too few.
    ends = np.flatnonzero(np.diff(values, append=-np.inf))
    last = ends[np.abs(np.log(totals[ends] / quota)).argmin()]
    return values[last], values[last + 1] if last + 1 < len(values) else -np.inf


def _check_frequencies(frequencies: Any, labels: Array) -> Array:
    if hasattr(frequencies, "index") and hasattr(frequencies, "items"):
        # A Series may be sorted by count, so it goes by its index wherever it can.
        by_index = labels.dtype == object or frequencies.index.dtype.kind in "iu"
        frequencies = frequencies.to_dict() if by_index else frequencies
    found = check_by_label("frequencies", frequencies, labels)
    if (is_missing := np.isnan(found)).any():
        raise ValueError(
            f"frequencies lacks the labels {name_some(labels[is_missing])}. Give each "
            "label one; a rough guess will do, and 0 means never."
        )
    if (is_outside := (found < 0) | (found > 1)).any():
        raise ValueError(
            f"frequencies must lie from 0 to 1; got {name_some(found[is_outside])} for "
            f"the labels {name_some(labels[is_outside])}. Divide counts by the number "
            "of rows, and percentages by 100."
        )
    return found


def _rows_need_centering(scores: Scores) -> bool:
    """Tell whether a score says more against the rest of its row than by itself."""
    (n_rows, n_labels), entries = scores.shape, scores.entries
    # With fewer labels, a row's mean is mostly its true labels' doing.
    if n_labels < 4 or entries.nnz < 0.9 * n_rows * n_labels:
        return False
    cells = entries[:: n_rows // 5000 + 1].toarray().astype(np.float64)
    levels, counts = np.unique(cells, return_counts=True)
    if len(levels) <= 10:
        return True  # Ratings tie, and the rest of the row tells them apart.
    # Probabilities crowd towards 0, and stand-ins for missing scores at the bottom.
    median, high = np.quantile(cells, [0.5, 0.99])
    if (not scores.signed and median < high / 5) or counts[0] > 1 + cells.size / 100:
        return False
    # The share of the variance that a row's labels have in common.
    cells -= cells.mean(axis=0)
    common = (n_labels * cells.mean(axis=1).var() - cells.var()) / (n_labels - 1)
    return bool(common > 0.05 * cells.var())
