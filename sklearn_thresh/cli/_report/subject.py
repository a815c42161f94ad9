"""What a report is about."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..._core.scorers import find_signed, split_scorers
from ..._core.scores import Scores
from ..._core.training import TrainingSet
from ..._core.typing import Array
from ...datasets._tables import Dataset
from ...metrics import Metric, Objective, check_metric
from ...model_selection import untuned_cut, untuned_threshold
from .._contest import Outcome
from .._data import row_names
from .._findings import Target


@dataclass
class Subject:
    """Predictions for rows with true labels, and the contest that they stand in.

    Attributes
    ----------
    dataset : Dataset
        The files' rows, of which `data` has those that count.
    segments : list of str
        The names of the segments, by their numbers in `data`.
    outcome : Outcome or None
        None for predictions that came without scores.
    place : int
        That of the predictions in `outcome`.
    thresholds : dict of ndarray
        Each label's threshold, under the heading of its column.
    are_medians : bool
        Whether those are the medians of the folds' models.
    to_review : csr_array or None
        What a triage neither accepts nor rejects.
    """

    dataset: Dataset
    data: TrainingSet
    segments: list[str]
    metric: Metric
    selection: sp.csr_array
    targets: list[Target]
    outcome: Outcome | None = None
    place: int = 0
    thresholds: dict[str, Array] = field(default_factory=dict)
    are_medians: bool = False
    to_review: sp.csr_array | None = None

    @cached_property
    def objective(self) -> Objective:
        return check_metric(self.metric, self.data.labels)

    @cached_property
    def score(self) -> float:
        """The objective. A near miss of a target costs little, so that it is steady."""
        return self.objective._lenient()._score(self.data, self.selection)

    @property
    def name(self) -> str:
        return self.outcome.names[self.place] if self.outcome else "the predictions"

    @cached_property
    def first_scores(self) -> Scores:
        """The scores that the untuned cut reads, and that the plots show."""
        scores = self.data.scores
        return split_scorers(scores, find_signed(scores, self.data.n_labels))[0]

    @cached_property
    def untuned(self) -> sp.csr_array | None:
        return untuned_cut(self.data) if self.outcome else None

    @cached_property
    def untuned_threshold(self) -> float:
        return untuned_threshold(self.data)

    @cached_property
    def row_names(self) -> list[Any]:
        return row_names(self.dataset, self.data.kept)

    def row_text(self, row: int) -> str:
        kept, texts = self.data.kept, self.dataset.texts
        row = row if kept is None else int(np.flatnonzero(kept)[row])
        text = " ".join(texts[row].split()) if texts else ""
        return text if len(text) <= 160 else text[:159] + "\u2026"
