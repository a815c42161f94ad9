"""One threshold for each label, learned from a stream."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .._core.admission import admit
from .._core.fitting import atomic_fit
from .._core.inputs import drop_unweighted
from .._core.names import check_row_ids, column_names, column_order, name_some
from .._core.params import check_number
from .._core.scores import check_scores
from .._core.shift import ScoreSummary
from .._core.targets import check_truth
from .._core.training import TrainingSet
from .._core.typing import Array, MatrixLike
from .._search import Miss, Sketch, StandIn, is_unmet
from ..metrics import Constrained, Metric, Objective, check_counted, check_metric
from ._base import BaseCut
from ._cscut import CSCut

# A row whose weight has faded to this share is forgotten altogether.
_NEGLIGIBLE = 2.0**-20


class OnlineCut(BaseCut):
    """Learn one threshold for each label from chunks of rows, in fixed memory.

    This is :class:`CSCut` for rows that do not fit in memory, keep arriving, or lie on
    several machines. It searches a histogram of each label's scores, which is the same
    however the rows are ordered and divided. See :ref:`streams`.

    Parameters
    ----------
    shrinkage : float or "auto", default="auto"
        How far rare labels borrow from the others, as in :class:`CSCut`.
    half_life : float, default=None
        The number of later rows after which a row counts half. None forgets nothing.
    n_bins : int or "auto", default="auto"
        Bins for each label, settled by the first chunk. "auto" is 1,024 for up to 512
        labels, and then fewer, down to 16.
    scaling : {"max", "sigmoid"}, default=None
        Applied to the scores first. "max" divides each row by its highest score.
    metric : str or objective, default="f1_micro_macro"
        What the thresholds maximise and `score` reports; see :ref:`metrics`.
    min_labels : int, default=0
        A row with fewer labels is filled up with its best-scored other ones.
    max_labels : int, default=None
        A row with more labels keeps its best-scored ones. Both limits apply to the
        predictions, and play no part in learning.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the first `y`.

    Attributes
    ----------
    n_bins_ : int
        The number of bins for each label.
    n_samples_seen_ : int
        The number of rows so far, without those of zero weight.

    See Also
    --------
    CSCut : The same from all rows at once.
    sklearn_thresh.distributed.fit_partitioned : Fits this class on a Dask cluster.

    Examples
    --------
    >>> from sklearn_thresh import OnlineCut
    >>> cut = OnlineCut(shrinkage=0)
    >>> cut = cut.partial_fit([[9, 1], [7, 3]], [[1, 0], [0, 1]])
    >>> cut.partial_fit([[8, 2]], [[0, 0]]).thresholds_
    array([8.5, 2.5])
    """

    _sees_to_targets = True

    def __init__(
        self,
        *,
        shrinkage: float | str = "auto",
        half_life: float | None = None,
        n_bins: int | str = "auto",
        scaling: str | None = None,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
    ) -> None:
        self.shrinkage = shrinkage
        self.half_life = half_life
        self.n_bins = n_bins
        self.scaling = scaling
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output

    def partial_fit(
        self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None
    ) -> Self:
        """Learn from more rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores, the newest row last. Frames are aligned by column name.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels, as 0 and 1.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.

        Returns
        -------
        self : object
            The updated thresholder. If the update fails, it is left as it was.
        """
        with atomic_fit(self, reset=False):
            data = self._check_chunk(X, y, sample_weight)
            if self.__sklearn_is_fitted__() and not data.judged_weight.any():
                return self
            self._absorb(self._summary_of(data), is_newer=True)
            self._check_target()
            self._report_misses(refuses=False)
        return self

    def merge(self, other: "OnlineCut") -> Self:
        """Learn from the rows that another `OnlineCut` has seen.

        Under `half_life` the two count as having run side by side: neither fades.

        Parameters
        ----------
        other : OnlineCut
            Fitted on other rows, with the same labels and scaling. It is not changed.

        Returns
        -------
        self : object
            The updated thresholder. If the update fails, it is left as it was.
        """
        if not isinstance(other, OnlineCut):
            raise ValueError(f"Only an OnlineCut can be merged; got {other!r}.")
        check_is_fitted(other)
        with atomic_fit(self, reset=False):
            self._absorb(other, is_newer=False)
            self._check_target()
            self._report_misses(refuses=False)
        return self

    @cached_property
    def thresholds_(self) -> Array:  # type: ignore[override]
        """The thresholds, of shape (n_labels,); searched for when first needed."""
        check_is_fitted(self)
        return self._search()

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        self._summarise(data, objective)
        self.thresholds_ = self._search()
        self._check_target()

    def _check_common_params(self, labels: Array) -> Objective:
        check_number("shrinkage", self.shrinkage, low=0, also=["auto"])
        check_number("half_life", self.half_life, low=0, closed="right", also=[None])
        check_number("n_bins", self.n_bins, low=2, integer=True, also=["auto"])
        check_counted(self.metric, labels, "OnlineCut")
        return super()._check_common_params(labels)

    def _check_chunk(self, X: MatrixLike, y: MatrixLike, weight: Any) -> TrainingSet:
        if not self.__sklearn_is_fitted__():
            return self._check_training_set(X, y, weight)
        self.signed_ = self.signed_ or check_scores(X).signed
        check_row_ids(X=X, y=y, sample_weight=weight)
        scores = self._input.align(X)
        if column_names(y) is not None:
            y = check_truth(y, labels=self._input.label_names).y_with_nan()
        return self._check_training_set(scores.matrix, y, weight).with_scores(scores)

    def _summary_of(self, data: TrainingSet) -> Self:
        """Return a clone that has seen these rows, without searching for thresholds."""
        summary, data = clone(self), admit(data)
        objective = summary._check_common_params(data.labels)
        summary._summarise(summary._start_fit(data), objective)
        return summary

    def _summarise(self, data: TrainingSet, objective: Objective) -> None:
        automatic = min(max(2**19 // data.n_labels, 16), 1024)
        self.n_bins_ = automatic if self.n_bins == "auto" else int(self.n_bins)
        self.n_samples_seen_ = data.n_samples
        if self.half_life is not None:
            shares = 0.5 ** (np.arange(data.n_samples)[::-1] / self.half_life)
            shares[shares < _NEGLIGIBLE] = 0
            weight = shares if data.weight is None else shares * data.weight
            data = drop_unweighted(replace(data, weight=weight))
        self._keep(Sketch.of(data, objective, self.n_bins_), data.scores.precision)

    def _keep(self, sketch: Sketch, precision: np.dtype) -> None:
        # A search that runs later must not see parameters that were set in between.
        self._state = {
            "sketch": tuple(sketch),
            "precision": precision.name,
            "metric": clone(self.metric, safe=False),
            "shrinkage": self.shrinkage,
            "counting": self._counting(),
        }
        self.__dict__.pop("thresholds_", None)

    def _counting(self) -> dict[str, Any]:
        """Return the parameters that decide what goes into the sketch."""
        by_row = check_metric(self.metric, len(self.classes_))._by_row
        metric = str(self.metric) if by_row else "averaged over labels"
        return {"scaling": self.scaling, "metric": metric}

    def _absorb(self, other: "OnlineCut", *, is_newer: bool) -> None:
        self._check_common_params(other.classes_)
        sketch = Sketch(*other._state["sketch"])
        precision = np.dtype(other._state["precision"])
        if not self.__sklearn_is_fitted__():
            learned = {k: v for k, v in vars(other).items() if k.endswith("_")}
            self.__dict__.update(learned)
            if self.sparse_output != "auto":
                self.sparse_output_ = bool(self.sparse_output)
            self._check_counting(other)
            self._keep(sketch, precision)
            return
        self._check_counting(self, other)
        order = self._label_order(other)
        own = Sketch(*self._state["sketch"])
        if is_newer and self.half_life is not None:
            row_weight = np.max(sketch.total) / other.n_samples_seen_
            share = 0.5 ** (other.n_samples_seen_ / self.half_life)
            own = own.faded(share, _NEGLIGIBLE * row_weight)
        merged = own.merged(sketch if order is None else sketch.reordered(order))
        self.n_samples_seen_ += other.n_samples_seen_
        self.signed_ = self.signed_ or other.signed_
        # A model of format version 1 has no summary, and then the whole has none.
        summaries = (getattr(each, "score_summaries_", ()) for each in (self, other))
        self.score_summaries_ = [
            ScoreSummary(**mine).merged(ScoreSummary(**theirs))._asdict()
            for mine, theirs in zip(*summaries, strict=False)
        ]
        self._keep(merged, np.result_type(precision, self._state["precision"]))

    def _check_counting(self, *models: "OnlineCut") -> None:
        for model in models:
            for name, wanted in self._counting().items():
                if (found := model._state["counting"][name]) != wanted:
                    raise ValueError(
                        f"Rows counted with {name} {found!r} cannot join rows "
                        f"counted with {name} {wanted!r}. Use the same {name} "
                        "throughout, or start again with fit."
                    )

    def _label_order(self, other: "OnlineCut") -> Array | None:
        mine, theirs = (each._input.label_names for each in (self, other))
        order = column_order(theirs, mine, input_name="the other rows")
        are_named = mine is not None and theirs is not None
        if len(other.classes_) != len(self.classes_) or (
            are_named and str(other.classes_[0]) not in map(str, self.classes_)
        ):
            raise ValueError(
                f"The other rows have the labels {name_some(other.classes_)}, not "
                f"{name_some(self.classes_)}. Give both the same columns."
            )
        return order

    def _search(self) -> Array:
        rows = self._stand_in()
        cut = CSCut(shrinkage=self._state["shrinkage"], metric=rows.objective)
        cut._fit_checked(rows.data)
        # Only an exact search counts on the bins; shrinkage interpolates within them.
        return cut.thresholds_ if cut.shrinkage_ else rows.between_bins(cut.thresholds_)

    def _stand_in(self) -> StandIn:
        return StandIn(
            Sketch(*self._state["sketch"]),
            check_metric(self._state["metric"], len(self.classes_)),
            signed=self.signed_ and self.scaling_ != "sigmoid",
            precision=np.dtype(self._state["precision"]),
        )

    def _without_sketch(self) -> Self:
        """Return a small copy that can only predict."""
        light = copy(self)
        light.thresholds_ = self.thresholds_
        del light._state
        return light

    def _check_target(self) -> None:
        if not isinstance(target := self.metric, Constrained):
            return
        counts = self._stand_in().counts(self.thresholds_)
        counts = counts.pooled() if target._is_pooled else counts
        unmet, reached = is_unmet(target, target._fractions(counts))
        best = (
            f"These rows reach {reached:.3g}. "
            if np.ndim(reached) == 0 and counts.tp
            else ""
        )
        advice = f"{best}Lower the target, or improve the scores."
        self._note(Miss.of(target, self.classes_, unmet, advice))
