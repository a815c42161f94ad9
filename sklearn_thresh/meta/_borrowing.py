"""How much a segment should learn from the other segments' rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import expit
from sklearn.pipeline import make_pipeline

from .._core.scorers import find_signed, side_by_side, split_scorers
from .._core.sparse import spread, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from ..calibration import ScoreCalibrator
from ..cuts import BayesCut, CSCut
from ..metrics import Objective
from ..model_selection import Contest, Trial, fit_member, make_folds, select

# From the one that learns least of the segment.
WAYS = "pooled", "aligned", "own"
# A segment with so many rows gains little from others, and borrows at most so many.
ENOUGH_ROWS = 3000
# Quantiles that are dense among the high scores, where thresholds lie.
_LEVELS = np.r_[0, expit(np.linspace(-5, 7, 25)), 1]


def aligned_rows(
    data: TrainingSet, place: int, rng: np.random.Generator
) -> TrainingSet:
    """Return a segment's rows, and after them others with their scores on its scale.

    Each other segment's quantiles are mapped onto its own, which needs no labels.
    """
    segments: Any = data.scores.segments
    others = np.sort(rng.permutation(np.flatnonzero(segments != place))[:ENOUGH_ROWS])
    data = data.take(np.r_[np.flatnonzero(segments == place), others])
    blocks = []
    for part in split_scorers(data.scores, find_signed(data.scores, data.n_labels)):
        entries = part.entries
        codes: Array = spread(np.asarray(data.scores.segments), entries.indptr)
        values, own = entries.data.copy(), entries.data[codes == place]
        for other in np.setdiff1d(codes, place) if len(own) else ():
            theirs = values[codes == other]
            knots, tied = np.unique(np.quantile(theirs, _LEVELS), return_inverse=True)
            wanted = np.bincount(tied, np.quantile(own, _LEVELS)) / np.bincount(tied)
            values[codes == other] = np.interp(theirs, knots, wanted)
        moved = with_data(entries, values)
        blocks.append(moved if sp.issparse(part.matrix) else moved.toarray())
    return data.with_scores(replace(data.scores, matrix=side_by_side(blocks)))


class Borrowing:
    """Tries each way on a segment's held-out rows, with a quick stand-in model."""

    def __init__(self, data: TrainingSet, objective: Objective, seed: int) -> None:
        self.data, self.objective, self.seed = data, objective, seed
        self.model: Any = CSCut(metric=objective)
        if data.scores.shape[1] > data.n_labels:
            stages = ScoreCalibrator(random_state=seed), BayesCut(metric=objective)
            self.model = make_pipeline(*stages)
        self.folds = make_folds(3, data.y, data.groups, seed)
        self.pooled = [
            fit_member(self.model, data.take(train)) for train, _ in self.folds
        ]

    def choose(self, place: int, aligned: TrainingSet) -> str:
        """Return the first of `WAYS` that trails the best by noise only."""
        is_own = np.asarray(self.data.scores.segments) == place
        own = self.data.take(is_own)
        contest = Contest(WAYS, own, self.objective)
        for (_, test), pooled in zip(self.folds, self.pooled, strict=True):
            is_tested = np.isin(np.flatnonzero(is_own), test)
            if is_tested.all() or not is_tested.any():
                continue
            is_known = np.r_[
                ~is_tested, np.ones(aligned.n_samples - len(is_tested), bool)
            ]
            if own.groups is not None:
                is_known &= ~np.isin(np.asarray(aligned.groups), own.groups[is_tested])
            rows = aligned.take(is_known), own.take(~is_tested)
            models = pooled, *(fit_member(self.model, each) for each in rows)
            scores = own.scores.take(is_tested)
            trials = [Trial(None, select(model, scores), 0) for model in models]
            contest.record(trials, np.flatnonzero(is_tested))
        if not contest.trials:
            return "pooled"
        standings = contest.standings(np.random.default_rng(self.seed))
        return WAYS[standings.simplest_of_best(start=1) - 1]
