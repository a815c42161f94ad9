"""The checked rows that a thresholder learns from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from .expectation import in_label_order
from .origin import Origin
from .scorers import find_signed, split_scorers
from .scores import Scores
from .shift import ScoreSummary
from .sparse import canonical_csr, keep_entries, stored_in
from .truth import Labelled, Truth
from .typing import Array


@dataclass(frozen=True, eq=False)
class TrainingSet(Labelled):
    """Scores with their true labels.

    Attributes
    ----------
    scores : Scores
    y : csr_array of shape (n_samples, n_labels)
        It stores a 1 for each true label, and nothing else.
    hits : ndarray of bool
        For each value in ``scores.entries.data``, whether its label is true.
    weight : ndarray of shape (n_samples,) or None
        Positive: rows of zero weight are left out beforehand.
    groups : ndarray of shape (n_samples,) or None
        Integer codes of rows that an inner split must keep together.
    score_names, label_names : ndarray or None
        Names of the columns of `scores` and `y`.
    sparse_y : bool
        Whether the user's `y` was sparse.
    kept : ndarray of bool or None
        Mask over the user's rows of those that are here, if some had zero weight
        or no known label.
    unknown : csr_array of shape (n_samples, n_labels) or None
        It stores a 1 for each cell whose truth is unknown, if there are any.
    positions : ndarray of shape (n_samples,) or None
        Where each row stood among the user's, if this is only some of them.
    scorer_names : tuple or None
        The scorers' names, if `X` was a dict.
    origin : Origin
        What an earlier step of a pipeline says of the scores.
    aimed : str or None
        The rate whose target an outer fit already makes hold on new rows.
    is_searched : bool
        Whether `groups` is the result of a search for related rows.
    """

    scores: Scores
    y: sp.csr_array
    weight: Array | None = None
    groups: Array | None = None
    score_names: Array | None = None
    label_names: Array | None = None
    sparse_y: bool = True
    kept: Array | None = None
    unknown: sp.csr_array | None = None
    positions: Array | None = None
    scorer_names: tuple[str, ...] | None = None
    origin: Origin = field(default_factory=Origin)
    aimed: str | None = None
    is_searched: bool = False

    @property
    def labels(self) -> Array:
        """The labels' names, or else their indices."""
        return (
            np.arange(self.n_labels) if self.label_names is None else self.label_names
        )

    @cached_property
    def hits(self) -> Array:
        """Mask over `scores.entries.data` of the true labels."""
        return stored_in(self.scores.entries, self.y)

    @cached_property
    def summaries(self) -> list[dict[str, Any]]:
        """What each scorer's scores look like, for every model fitted on these rows."""
        parts = split_scorers(self.scores, find_signed(self.scores, self.n_labels))
        several = len(parts) > 1
        return [ScoreSummary.of(p, among_several=several)._asdict() for p in parts]

    def take(self, rows: Array) -> "TrainingSet":
        """Return the rows at the given indices."""
        rows = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else rows
        return replace(
            self,
            scores=self.scores.take(rows),
            groups=None if self.groups is None else self.groups[rows],
            kept=None,
            positions=rows if self.positions is None else self.positions[rows],
            **vars(self.truth_at(rows)),
        )

    def of_labels(self, labels: Array) -> "TrainingSet":
        """Return one scorer's rows with some of the columns, in ascending order."""
        return replace(
            self,
            scores=self.scores.of_columns(labels),
            score_names=None,
            label_names=self.labels[labels].astype(object),
            **vars(Truth(self.y, self.unknown, self.weight).of_labels(labels)),
        )

    def in_order(self, order: Array) -> "TrainingSet":
        """Return the same rows with their labels in another order."""
        y, unknown = (
            each if each is None else canonical_csr(each[:, order])
            for each in (self.y, self.unknown)
        )
        scores, names = in_label_order(self.scores, order), self.label_names
        names = None if names is None else names[order]
        return replace(self, scores=scores, y=y, unknown=unknown, label_names=names)

    def with_known_scores(self) -> "TrainingSet":
        """Return the same rows, as if the unknown cells had not been scored."""
        if self.unknown is None:
            return self
        entries = self.scores.entries
        copies = [self.unknown] * (entries.shape[1] // self.n_labels)
        is_unknown = stored_in(entries, sp.hstack(copies, format="csr"))
        known = keep_entries(entries, ~is_unknown)
        return self.with_scores(replace(self.scores, matrix=known))

    def with_unit_weights(self) -> "TrainingSet":
        """Return the same rows with weights whose mean is 1."""
        weight = np.ones(self.n_samples) if self.weight is None else self.weight
        return replace(self, weight=weight / weight.mean())

    def with_probabilities(self, probabilities: sp.csr_array) -> "TrainingSet":
        """Return the same rows, as the step after a calibrator reads them."""
        return replace(
            self,
            scores=Scores.of_entries(probabilities),
            score_names=None,
            scorer_names=None,
            origin=Origin(are_probabilities=True),
        )

    def with_scores(self, scores: Scores) -> "TrainingSet":
        """Return the same rows with other scores."""
        return self if scores is self.scores else replace(self, scores=scores)
