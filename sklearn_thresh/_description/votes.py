"""Readers that ask whole models: for their votes, or for their own rows or labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.decision import Decision
from .._core.examples import row_blocks
from .._core.ordering import top_k, top_positive
from .._core.output import stack_rows
from .._core.reference import Estimate
from .._core.scorers import union
from .._core.scores import Scores
from .._core.sparse import (
    canonical_csr,
    keep_entries,
    make_csr,
    stored_in,
    values_at,
    with_data,
)
from .._core.typing import Array
from .description import Description
from .readers import Reader, Reading
from .rules import Thresholds


@dataclass(eq=False)
class Votes(Reader):
    """How many models select each cell, plus a fraction that grows with its score.

    Each label is voted on by the one of `panels` that `assignments` names.
    """

    panels: list[list[Description]]
    assignments: Array

    @property
    def members(self) -> Sequence[Description]:
        return [voter for panel in self.panels for voter in panel]

    @property
    def has_probabilities(self) -> bool:
        return all(voter.reader.has_probabilities for voter in self.members)

    def read(self, scores: Scores) -> Scores:
        counts = [_total([v.select(scores) for v in panel]) for panel in self.panels]
        votes = mix(counts, self.assignments)
        tie_breaks = squashed(label_scores(scores, votes.shape[1]))
        return Scores.of_entries(canonical_csr(votes + tie_breaks))

    def estimate(self, scores: Scores) -> Estimate | None:
        if not self.has_probabilities:
            return None
        listed, backgrounds = zip(*(_mean(p, scores) for p in self.panels), strict=True)
        by_label = self.assignments, np.arange(len(self.assignments))
        return Estimate(mix(listed, self.assignments), np.array(backgrounds)[by_label])


@dataclass(eq=False)
class MeanProbability(Reader):
    """The mean probability, where each model gives its `n_voted` likeliest cells."""

    voters: list[Description]
    n_voted: int

    @property
    def what(self) -> str:
        return "probability"

    @property
    def members(self) -> Sequence[Description]:
        return self.voters

    @property
    def has_probabilities(self) -> bool:
        return True

    def read(self, scores: Scores) -> Scores:
        total = _total([self._vote(voter, scores) for voter in self.voters])
        return Scores.of_entries(with_data(total, total.data / len(self.voters)))

    def estimate(self, scores: Scores) -> Estimate:
        listed = self.read(scores).entries
        return Estimate(listed, np.zeros(listed.shape[1]))

    def _vote(self, voter: Description, scores: Scores) -> sp.csr_array:
        blocks = []
        for rows in row_blocks(*scores.shape):
            found = voter.probabilities(scores.take(rows))
            if sp.issparse(found):
                blocks.append(top_k(canonical_csr(found), self.n_voted))
            else:
                blocks.append(top_positive(found, self.n_voted))
        return stack_rows(blocks)


@dataclass(eq=False)
class ByLabel(Reader):
    """A vote for what `main` selects, or for the `marked` labels what `other` does."""

    main: Description
    other: Description
    marked: Array

    @property
    def what(self) -> str:
        return self.main.reader.what

    @property
    def members(self) -> Sequence[Description]:
        return self.main, self.other

    @property
    def has_probabilities(self) -> bool:
        return self.main.reader.has_probabilities

    def read(self, scores: Scores) -> Scores:
        selections = [member.select(scores) for member in self.members]
        return Scores.of_entries(mix(selections, self.marked).astype(np.float32))

    def weigh(
        self, scores: Scores, decision: Decision, by_label: Array | None
    ) -> Reading:
        readings = [member.weigh(scores) for member in self.members]
        values = mix([each.values for each in readings], self.marked)
        chosen = Decision(values, stored_in(values, decision.indicator()))
        ours, theirs = (each.by_label for each in readings)
        if ours is None or theirs is None:
            return Reading.of(chosen, None)
        return Reading.of(chosen, np.where(self.marked, theirs, ours))

    def estimate(self, scores: Scores) -> Estimate | None:
        return self.main.reader.estimate(scores)

    def route(self, row: Scores, label: int) -> Description:
        return self.other if self.marked[label] else self.main


@dataclass(eq=False)
class BySegment(Reader):
    """A vote for what each row's own segment's model selects."""

    models: list[Description]

    @property
    def members(self) -> Sequence[Description]:
        return self.models

    @property
    def has_probabilities(self) -> bool:
        return all(model.reader.has_probabilities for model in self.models)

    def read(self, scores: Scores) -> Scores:
        selection = self._gathered(scores, Description.select)
        return Scores.of_entries(selection.astype(np.float32))

    def estimate(self, scores: Scores) -> Estimate:
        backgrounds = []

        def listed(model: Description, rows: Scores) -> sp.csr_array:
            found = model.estimate(rows)
            backgrounds.append(found.background * rows.shape[0] / scores.shape[0])
            return found.probabilities

        return Estimate(self._gathered(scores, listed), np.sum(backgrounds, axis=0))

    def probabilities(self, scores: Scores, sparse: bool) -> Array | sp.csr_array:
        found = self._gathered(scores, lambda m, s: sp.csr_array(m.probabilities(s)))
        return found if sparse else found.toarray()

    def route(self, row: Scores, label: int) -> Description:
        assert row.segments is not None
        return self.models[row.segments[0]]

    def _gathered(
        self, scores: Scores, ask: Callable[[Description, Scores], sp.csr_array]
    ) -> sp.csr_array:
        assert scores.segments is not None
        blocks = [
            ask(self.models[place], scores.take(scores.segments == place))
            for place in np.unique(scores.segments)
        ]
        return stack_rows(blocks)[scores.segments.argsort(kind="stable").argsort()]


def mix(parts: Sequence[sp.csr_array], assignments: Array) -> sp.csr_array:
    """Take each label's column from the matrix that `assignments` names."""
    kept = [
        keep_entries(part, assignments[part.indices] == index)
        for index, part in enumerate(parts)
    ]
    return _total(kept)


def _total(matrices: list[sp.csr_array]) -> sp.csr_array:
    return canonical_csr(sum(matrices[1:], matrices[0]))


def _mean(voters: list[Description], scores: Scores) -> Estimate:
    found = [voter.estimate(scores) for voter in voters]
    cells = union([each.probabilities for each in found])
    values = [values_at(listed, cells, rest[cells.indices]) for listed, rest in found]
    background = np.mean([each.background for each in found], axis=0)
    return Estimate(with_data(cells, np.array(values).mean(0, np.float32)), background)


def label_scores(scores: Scores, n_labels: int) -> sp.csr_array:
    """Return the scored entries; of several scorers side by side, their mean."""
    entries, n_scorers = scores.entries, scores.shape[1] // n_labels
    if n_scorers == 1:
        return entries
    parts = entries.data / n_scorers, entries.indices % n_labels, entries.indptr
    return canonical_csr(make_csr(*parts, n_labels))


def squashed(entries: sp.csr_array) -> sp.csr_array:
    """Map any values into the open interval from 0 to 1, keeping their order."""
    # Unlike a sigmoid, this still tells 50 votes from 60.
    logs = np.arcsinh(entries.data.astype(np.float64))
    return with_data(entries, 0.5 + 0.5 * logs / (1 + np.abs(logs)))


def with_certified_labels(main: Description, wrapper: Any) -> Description:
    """Hand the labels that a wrapper has certified apart to its model of those."""
    if not hasattr(wrapper, "certified_"):
        return main
    reader = ByLabel(main, wrapper.certified_._description, wrapper.is_certified_)
    return main._replace(reader=reader, rule=Thresholds(1))
