"""Strategies on the same folds, and whether a table of thresholds would do as well."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from .._core.scorers import find_signed, split_scorers
from .._core.scores import Scores
from .._core.training import TrainingSet
from .._core.typing import Array
from .._description import Description, describe
from ..cuts import CSCut
from ..meta import SegmentThresholder
from ..metrics import Metric, Objective, needs_certificate
from ..model_selection import Comparison, Fold, Trial, map_folds, run_trials
from ._findings import MISSED, Rate, check_targets
from ._model import segment_text

# A gap that could be noise is still worth having if it is larger than this.
_SLIGHT = 0.005


class Entry(NamedTuple):
    """A contestant: the rows as it reads them, and its trial on each fold."""

    name: str
    strategy: Any
    data: TrainingSet
    trials: list[Trial]

    @property
    def is_table(self) -> bool:
        return all(is_table(describe(trial.model)) for trial in self.trials)


class Rows(NamedTuple):
    """Checked rows, the names of their segments, and their folds."""

    data: TrainingSet
    segments: list[str]
    folds: list[Fold]

    def enter(
        self, name: str, strategy: Any, n_jobs: int | None, *, by_segment: bool
    ) -> Entry:
        """Cross-validate a strategy."""
        if by_segment:
            trials = map_folds(partial(self._by_segment, strategy), self.folds, n_jobs)
        else:
            trials = [
                t for (t,) in run_trials([strategy], self.data, self.folds, n_jobs)
            ]
        return Entry(name, strategy, self.data, trials)

    def tables(
        self, scorers: Sequence[str], metric: Metric, *, by_segment: bool, **limits: Any
    ) -> list[Entry]:
        """Cross-validate a table of thresholds on each scorer's scores."""
        scores, entries = self.data.scores, []
        parts = split_scorers(scores, find_signed(scores, self.data.n_labels))
        cut = CSCut(metric=metric, **{k: v for k, v in limits.items() if v})
        for scorer, part in zip(scorers, parts, strict=False):
            part = replace(part, segments=scores.segments)
            rows = self._replace(
                data=replace(self.data, scores=part, scorer_names=None)
            )
            name = f"CSCut on {scorer}" if parts[1:] else "CSCut"
            entries.append(rows.enter(name, cut, None, by_segment=by_segment))
        return entries

    def held_out(self, entry: Entry) -> Iterator[tuple[Description, Array, Scores]]:
        """Yield each fold's model, with the rows and the scores that tested it."""
        for trial, (_, test) in zip(entry.trials, self.folds, strict=True):
            model = describe(trial.model)
            yield model, test, self._numbered_for(model, entry.data.scores.take(test))

    def _numbered_for(self, model: Description, scores: Scores) -> Scores:
        """Number the rows' segments as a model does."""
        if model.segments is None:
            return scores
        known = {segment_text(name): i for i, name in enumerate(model.segments[0])}
        places = np.array([known.get(name, len(known)) for name in self.segments])
        return replace(scores, segments=places[scores.segments])

    def _by_segment(self, strategy: Any, train: Array, test: Array) -> Trial:
        # A fold may lack a small segment.
        model = SegmentThresholder(strategy, handle_unknown="pooled", random_state=0)
        data, started = self.data.take(train), perf_counter()
        used, codes = np.unique(np.asarray(data.scores.segments), return_inverse=True)
        model.segments_ = np.array(self.segments, dtype=object)[used]
        model._fit_checked(data.with_scores(replace(data.scores, segments=codes)))
        seconds, found = perf_counter() - started, describe(model)
        return Trial(
            model,
            found.select(self._numbered_for(found, self.data.scores.take(test))),
            seconds,
        )


class Tradeoff(NamedTuple):
    """What the best table of thresholds gives up against a rival, by their places."""

    table: int
    rival: int
    gap: Rate
    is_tie: bool
    misses_more: bool


class Outcome(NamedTuple):
    """A finished contest. Place 0 is the untuned cut, and the entries follow."""

    rows: Rows
    entries: list[Entry]
    comparison: Comparison

    @classmethod
    def of(
        cls, rows: Rows, entries: list[Entry], objective: Objective, seed: int
    ) -> Self:
        members = [entry.strategy for entry in entries]
        trials = list(zip(*(entry.trials for entry in entries), strict=True))
        found = Comparison.of(members, trials, rows.data, rows.folds, objective, seed)
        return cls(rows, entries, found)

    @property
    def names(self) -> list[str]:
        return ["untuned", *(entry.name for entry in self.entries)]

    def selections(self) -> list[sp.csr_array]:
        """Return each place's predictions, in the order of the rows."""
        contest = self.comparison.contest
        order = contest.tested.argsort()
        return [each[order] for each in contest.selections()]

    def recommend(self) -> int:
        """Return the default's choice, or a table of thresholds that ties with it."""
        found = self.tradeoff(winner := self.comparison.winner)
        return (
            found.table if found and found.is_tie and found.rival == winner else winner
        )

    def tradeoff(self, place: int) -> Tradeoff | None:
        """Compare a table with the best other entry, or another with the best table."""
        standings = self.comparison.standings
        standings = standings.lenient or standings
        tables = [i for i, entry in enumerate(self.entries, 1) if entry.is_table]
        others = [i for i in range(1, len(self.names)) if i not in tables]
        if not (tables and others):
            return None
        table, rival = place, max(others, key=lambda i: standings.scores[i])
        if place in others:
            # The untuned cut guarantees nothing, however well it did here.
            start = int(needs_certificate(self.comparison.contest.objective))
            best = self.comparison.among([0, *tables]).simplest_of_best(start=start)
            table, rival = [0, *tables][best], place
        gap = standings.scores[rival] - standings.scores[table]
        paired = standings.replicates[rival] - standings.replicates[table]
        error, margin = (
            standings.jackknife.error(paired),
            standings.jackknife.margin(paired),
        )
        # One label's target weighs little in the score, but it was asked for.
        misses_more = self._n_missed(table) > self._n_missed(rival)
        is_tie = bool(gap <= max(error, min(margin, _SLIGHT))) and not misses_more
        found = Rate(gap, gap - margin, gap + margin)
        return Tradeoff(table, rival, found, is_tie, misses_more)

    def _n_missed(self, place: int) -> int:
        objective = self.comparison.contest.objective
        targets = check_targets(self.rows.data, self.selections()[place], objective)
        return sum(
            list(t.by_label.values() or [t.verdict]).count(MISSED) for t in targets
        )


def is_table(model: Description) -> bool:
    """Tell whether a model compares each raw score with a threshold of its label."""
    if model.segments:
        return all(map(is_table, model.reader.members))
    is_cut = model.thresholds is not None and model.reader.what != "scaled score"
    return is_cut and model.rules is None and model.review is None
