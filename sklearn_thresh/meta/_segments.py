"""A thresholder for each site, language or device."""

from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from .._core.admission import admit
from .._core.fitting import atomic_fit
from .._core.names import check_row_ids, name_some
from .._core.params import check_option, is_option
from .._core.responses import final_estimator, steps_of
from .._core.scorers import named_scorers
from .._core.targets import check_segments
from .._core.training import TrainingSet
from .._core.typing import Array, MatrixLike, Seed
from .._description import BySegment, Description, Thresholds, describe
from .._search import Miss, find_misses
from ..base import BaseThresholder, has_probabilities, has_triage
from ..metrics import Metric, Objective, asks_confidence
from ..model_selection import fit_member, takes_several_scorers
from ._auto import AutoThresholder
from ._borrowing import ENOUGH_ROWS, Borrowing, aligned_rows
from ._voting import check_stages, draw_seed, inherit, member_aim

# With fewer true labels, a segment cannot place a cut for a target by itself.
_FEW_TRUE = 30
_REQUEST = {"segments": True}


class SegmentThresholder(BaseThresholder):
    """Meet the metric, or the target, within each segment of the rows.

    A *segment* is a site, a language or a device: something that is known of every new
    row, and may change what its scores mean. Unlike `groups`, which only keep related
    rows in one fold, segments are given to `predict` too. See :ref:`segments`.

    A segment is decided by the model of all rows, by one that also learns from the
    other segments' scores on this one's scale, or by one of its own rows alone,
    whichever its held-out rows favour. Under a target it borrows only if it is tiny,
    and under a confidence level it is certified on its own rows.

    Parameters
    ----------
    thresholder : thresholder or pipeline, default=None
        By default an `AutoThresholder`. Rules and triage go inside this estimator. It
        takes this one's metric (:ref:`member_metric`) and seed, unless it has its own.
    handle_unknown : {"error", "pooled"}, default="error"
        Whether a segment that `fit` did not see is refused, or decided by the model of
        all rows. No target or guarantee holds for it then.
    metric : str, objective or callable, default="f1_micro_macro"
        What `fit` maximises and `score` reports; see :ref:`metrics`. Left at its
        default, it is the thresholder's.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` given to `fit`.
    random_state : int, RandomState or None, default=None
        Seed of the folds and of the thresholder.

    Attributes
    ----------
    segments_ : ndarray of shape (n_segments,)
    thresholders_ : dict
        Each segment's fitted thresholder.
    borrowing_ : dict
        For each segment, "pooled", "aligned" or "own".
    pooled_ : thresholder
        The model of all rows.
    unmet_segments_ : ndarray
        The segments that miss a target, and so are on its safe side. If all miss a
        pooled target, `fit` refuses.

    Examples
    --------
    The second site's scores run lower:

    >>> from sklearn_thresh import SCut, SegmentThresholder
    >>> scores, y = [[0.9], [0.6], [0.4], [0.1]] * 20, [[1], [0], [1], [0]] * 20
    >>> sites = ["north", "north", "south", "south"] * 20
    >>> model = SegmentThresholder(SCut(), random_state=0)
    >>> model = model.fit(scores, y, segments=sites)
    >>> model.predict([[0.5], [0.5]], segments=["north", "south"]).tolist()
    [[0], [1]]
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = _REQUEST | {"groups": True}
    __metadata_request__predict = __metadata_request__predict_proba = _REQUEST
    __metadata_request__transform = __metadata_request__score = _REQUEST
    # Row limits are the thresholder's.
    min_labels, max_labels = 0, None
    _reads_unknown = _takes_parts = _keeps_confidence = _sees_to_targets = True

    def __init__(
        self,
        thresholder: Any = None,
        *,
        handle_unknown: str = "error",
        metric: Metric = "f1_micro_macro",
        sparse_output: bool | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.thresholder = thresholder
        self.handle_unknown = handle_unknown
        self.metric = metric
        self.sparse_output = sparse_output
        self.random_state = random_state

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike = None,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
        *,
        segments: MatrixLike = None,
    ) -> Self:
        """Learn a thresholder for each segment.

        Parameters
        ----------
        X, y, sample_weight, groups
            As for any thresholder.
        segments : array-like of shape (n_samples,)
            Each row's segment, as a name or a number.

        Returns
        -------
        self : object
            The fitted thresholder. If fitting fails, it is left as it was.
        """
        with atomic_fit(self):
            data = self._check_training_set(X, y, sample_weight, groups)
            check_row_ids(**named_scorers(X), y=y, segments=segments)
            names, codes = check_segments(segments, data.n_samples)
            data = admit(data.with_scores(replace(data.scores, segments=codes)))
            # A segment whose rows all lack weight was not seen.
            used, codes = np.unique(
                np.asarray(data.scores.segments), return_inverse=True
            )
            self.segments_ = names[used]
            data = data.with_scores(replace(data.scores, segments=codes))
            self._fit_checked(data)._finish_fit(data)
        return self

    def predict(self, X: MatrixLike, segments: MatrixLike = None) -> MatrixLike:
        """Turn scores into label sets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores.
        segments : array-like of shape (n_samples,)
            Each row's segment.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
        """
        model = self._description
        return model.formatted(model.predict(model.check(X, segments)))[0]

    def transform(self, X: MatrixLike, segments: MatrixLike = None) -> MatrixLike:
        """Do as `predict`, following `set_output`."""
        return self.predict(X, segments)

    def fit_transform(
        self, X: MatrixLike, y: MatrixLike = None, **params: Any
    ) -> MatrixLike:
        """Fit with `params`, and transform the same rows."""
        return self.fit(X, y, **params).transform(X, params.get("segments"))

    @available_if(has_probabilities)
    def predict_proba(self, X: MatrixLike, segments: MatrixLike = None) -> MatrixLike:
        """Estimate each label's probability, if every segment's thresholder can."""
        model = self._description
        return model.probabilities(model.check(X, segments))

    @available_if(has_triage)
    def triage(
        self, X: MatrixLike, segments: MatrixLike = None
    ) -> tuple[MatrixLike, MatrixLike]:
        """Return the accepted labels and those to review, around a triage."""
        model = self._description
        return model.formatted(*model.triage(model.check(X, segments)))

    def score(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike = None,
        segments: MatrixLike = None,
    ) -> float:
        """Measure the predictions of all segments together by `metric`."""
        return self._description.score(X, y, sample_weight, segments)

    @property
    def _member(self) -> Any:
        return AutoThresholder() if self.thresholder is None else self.thresholder

    @property
    def _takes_several_scorers(self) -> bool:
        return takes_several_scorers(self._member)

    @property
    def _honours_confidence(self) -> bool:
        return True

    def _will_offer(self, method: str) -> bool:
        return hasattr(self._member, method)

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        if not hasattr(self, "segments_"):
            raise ValueError(
                "A SegmentThresholder gets no segments inside another wrapper. Make it "
                "the outermost, as in SegmentThresholder(RuleThresholder(...))."
            )
        check_option("handle_unknown", self.handle_unknown, ("error", "pooled"))
        check_stages(self._member)
        seed = draw_seed(self)
        member = inherit(self._member, self, seed)
        aim = final_estimator(member, thaw=True)[1]._aim(data.labels)
        has_target = bool(aim._targets()) or hasattr(member, "triage")
        borrowing = cache(lambda: Borrowing(data, aim, seed))
        self.pooled_ = _fit_whole(member, data)
        self.thresholders_, self.borrowing_ = {}, {}
        for place, name in enumerate(self.segments_):
            own = data.take(np.asarray(data.scores.segments) == place)
            way, rows = "own", own
            may_borrow = (
                own.y.nnz < _FEW_TRUE if has_target else own.n_samples < ENOUGH_ROWS
            )
            if len(self.segments_) == 1:
                way = "pooled"
            elif may_borrow and not asks_confidence(member):
                rows = aligned_rows(data, place, np.random.default_rng(seed))
                way = "aligned" if has_target else borrowing().choose(place, rows)
            model = (
                self.pooled_
                if way == "pooled"
                else _fit_whole(member, rows if way == "aligned" else own)
            )
            if way == "aligned" and find_misses(
                describe(model), own, aim, was_tuned=False
            ):
                way, model = "own", _fit_whole(member, own)
            self.thresholders_[name], self.borrowing_[name] = model, way
        if has_target:
            self._note_segments()

    def _note_segments(self) -> None:
        found: dict[Any, list[Miss]] = {
            name: final_estimator(model)[1]._misses
            for name, model in self.thresholders_.items()
        }
        unmet = [name for name, misses in found.items() if misses]
        self.unmet_segments_ = np.array(unmet, dtype=object)
        is_fatal = all(any(m.is_fatal for m in misses) for misses in found.values())
        listed = f"The unmet_segments_ {name_some(unmet)} miss their target."
        self._note(
            [
                miss._replace(
                    is_fatal=is_fatal, reason=f"{listed} In {name!r}: {miss.reason}"
                )
                for name in unmet
                for miss in found[name]
            ]
        )

    def _aim(self, labels: Array) -> Objective:
        return member_aim(self, self._member, labels)

    def _describe(self) -> Description:
        takes_others = self.handle_unknown == "pooled"
        members = [*self.thresholders_.values(), *[self.pooled_] * takes_others]
        models = list(map(describe, members))
        found = self._made_of(BySegment(models), Thresholds(1))
        if reviews := [model.review for model in models if model.review]:
            found = found._replace(review=found._replace(reader=BySegment(reviews)))
        is_default = is_option(self.metric, ["f1_micro_macro"])
        return found._replace(
            metric=models[0].metric if is_default else self.metric,
            segments=(self.segments_, takes_others),
        )


def _fit_whole(member: Any, data: TrainingSet) -> Any:
    """Fit a member that can estimate probabilities by itself."""
    model = fit_member(member, data)
    steps_of(model)[0][1]._keep_references(data)
    return model
