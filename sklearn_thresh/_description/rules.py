"""Rules: which of a reader's values are selected, before any row limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from .._core.decision import Decision, cut_by_label
from .._core.ordering import row_ranks
from .._core.scores import Scores
from .._core.sparse import keep_entries, spread
from .._core.typing import Array
from .._decision import best_row_selection, unlisted_by_row
from ..metrics import Objective

if TYPE_CHECKING:
    from .description import Description
# Fewer rows are no sample of the labels' frequencies.
MIN_BATCH = 50
# A model that was stored without a rule for small batches refuses fewer than these.
MIN_STORED_BATCH = 10


class Rule:
    """What every kind of rule offers."""

    # Whether a row's labels depend on the rows that are predicted with it.
    needs_whole_batch = False
    # Smaller batches would get poor labels.
    fewest_rows = 0

    def decide(self, values: Scores) -> Decision:
        raise NotImplementedError

    def by_label(self, n_labels: int) -> Array | None:
        """Return each label's threshold, if the rule has such."""
        return None


@dataclass(eq=False)
class Thresholds(Rule):
    """One threshold, or one for each label.

    `caps` lists sets of labels, or None for all, with the most of them that a row gets.
    A certificate of precision holds only with these.
    """

    thresholds: Array | float
    caps: Sequence[tuple[Array | None, int]] = ()

    def decide(self, values: Scores) -> Decision:
        entries = values.entries
        if isinstance(self.thresholds, np.ndarray):
            selected = cut_by_label(values, self.thresholds).selected
        else:
            selected = entries.data >= values.rounded(self.thresholds)
        for labels, most in self.caps:
            among = selected.copy()
            if labels is not None:
                among &= np.isin(entries.indices, labels)
            selected[among] = row_ranks(keep_entries(entries, among)) < most
        return Decision(entries, selected)

    def by_label(self, n_labels: int) -> Array:
        return np.broadcast_to(self.thresholds, n_labels)


@dataclass(eq=False)
class TopK(Rule):
    """Each row's `k` highest values, or as many as another model gives it labels."""

    k: "int | Description"

    def decide(self, values: Scores) -> Decision:
        entries = values.entries
        if isinstance(self.k, tuple):
            counts = np.diff(self.k.select(values).indptr)
            return Decision(
                entries, row_ranks(entries) < spread(counts, entries.indptr)
            )
        return Decision(entries, row_ranks(entries) < self.k)


@dataclass(eq=False)
class ByRank(Rule):
    """A threshold for each rank, or for each rank and label."""

    thresholds: Array

    @property
    def table(self) -> Array:
        """The thresholds, and after them one that no lower rank reaches."""
        return np.insert(self.thresholds, len(self.thresholds), np.inf, axis=0)

    def decide(self, values: Scores) -> Decision:
        entries, table = values.entries, values.rounded(self.table)
        ranks = row_ranks(entries).clip(max=len(table) - 1)
        thresholds = table[ranks] if table.ndim == 1 else table[ranks, entries.indices]
        return Decision(entries, entries.data >= thresholds)


@dataclass(eq=False)
class BestSet(Rule):
    """For each row of probabilities, the set with the best expected objective."""

    objective: Objective
    background: Array
    empty_odds: float
    max_labels: int | None

    def decide(self, values: Scores) -> Decision:
        entries = values.entries
        unlisted = unlisted_by_row(entries, self.background)
        settings = self.objective, self.empty_odds, self.max_labels
        return Decision(entries, best_row_selection(entries, unlisted, *settings))


@dataclass(eq=False)
class Batch(Rule):
    """A choice among the rows of a batch, and for a smaller one the rule `alone`."""

    select: Callable[[sp.csr_array], Array]
    min_rows: int
    alone: Rule | None

    needs_whole_batch = True

    def __post_init__(self) -> None:
        self.fewest_rows = self.min_rows if self.alone is None else 0

    def decide(self, values: Scores) -> Decision:
        if self.alone is not None and values.shape[0] < self.min_rows:
            return self.alone.decide(values)
        return Decision(values.entries, self.select(values.entries))


@dataclass(eq=False)
class OwnRule(Rule):
    """A user's `_decide`."""

    function: Callable[[Scores], Decision]
    needs_whole_batch: bool = False

    def decide(self, values: Scores) -> Decision:
        return self.function(values)
