"""Readers: from checked scores to the values that a rule decides on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.decision import Decision
from .._core.output import check_dense_size, stack_rows
from .._core.reference import Estimate
from .._core.responses import read_scores
from .._core.scores import Scores, check_scores
from .._core.sparse import segment_ids, segment_reduce, spread
from .._core.targets import check_indicator
from .._core.typing import Array

if TYPE_CHECKING:
    from .description import Description


class Reading(NamedTuple):
    """A choice, as values against thresholds.

    Attributes
    ----------
    values : csr_array
    selected, thresholds : ndarray of shape (values.nnz,)
    by_label : ndarray of shape (n_labels,) or None
        Each label's threshold. Where a rule has none, a row's threshold lies halfway
        between its selected values and the others.
    """

    values: sp.csr_array
    selected: Array
    thresholds: Array
    by_label: Array | None

    @classmethod
    def of(cls, decision: Decision, by_label: Array | None) -> "Reading":
        values, selected = decision
        if by_label is not None:
            by_label = by_label.astype(np.float64)
            return cls(values, selected, by_label[values.indices], by_label)
        data, indptr = values.data.astype(np.float64), values.indptr
        lowest = segment_reduce(np.fmin, np.where(selected, data, np.nan), indptr)
        highest = segment_reduce(np.fmax, np.where(selected, np.nan, data), indptr)
        # With one side empty, half the other side's size stands in for the gap.
        low = np.where(np.isnan(highest), lowest - np.abs(lowest), highest)
        high = np.where(np.isnan(lowest), highest + np.abs(highest), lowest)
        return cls(values, selected, spread((low + high) / 2, indptr), None)


class Reader:
    """What every kind of reader offers. A kind overrides what it knows more of."""

    @property
    def what(self) -> str:
        """The word for the values that `weigh` gives."""
        return "votes"

    @property
    def members(self) -> Sequence["Description"]:
        """The whole models that it asks."""
        return ()

    @property
    def depth(self) -> float:
        """How many of a row's highest scores it reads in each other's light."""
        return max((member.reader.depth for member in self.members), default=0)

    @property
    def has_probabilities(self) -> bool:
        return False

    def read(self, scores: Scores) -> Scores:
        """Return the values to decide on."""
        raise NotImplementedError

    def weigh(
        self, scores: Scores, decision: Decision, by_label: Array | None
    ) -> Reading:
        """Restate a decision in the values by which labels can be compared."""
        return Reading.of(decision, by_label)

    def estimate(self, scores: Scores) -> Estimate | None:
        """Return its own probabilities, if it has any."""
        return None

    def probabilities(self, scores: Scores, sparse: bool) -> Array | sp.csr_array:
        """Return what `predict_proba` does."""
        found: Any = self.estimate(scores)
        return as_matrix(found, sparse)

    def terms(self, row: Scores, log_odds: Array) -> dict[str, Array]:
        """Split one row's log-odds by the kind of evidence."""
        return {"score": log_odds}

    def similar_rows(self, row: Scores) -> tuple[Array, sp.csr_array] | None:
        """Return the training rows most like one row, and their labels."""
        return None

    def route(self, row: Scores, label: int) -> "Description | None":
        """Return the member that alone decides this cell, if one does."""
        return None


def as_matrix(estimate: Estimate, sparse: bool) -> Array | sp.csr_array:
    """Return the listed probabilities, or every cell's."""
    listed, background = estimate
    if sparse:
        return listed
    advice = "Set sparse_output=True, or pass fewer rows at a time."
    check_dense_size(listed.shape, listed.dtype.itemsize, advice)
    result = np.tile(background.astype(listed.dtype), (listed.shape[0], 1))
    result[segment_ids(listed.indptr), listed.indices] = listed.data
    return result


@dataclass(eq=False)
class Scaling(Reader):
    """The scores themselves, perhaps scaled.

    `background` is given if they are probabilities: that of each label without one.
    """

    scaling: str | None = None
    background: Array | None = None

    @property
    def what(self) -> str:
        if self.scaling:
            return "scaled score"
        return "probability" if self.has_probabilities else "score"

    @property
    def depth(self) -> float:
        return np.inf if self.scaling == "center" else 0

    @property
    def has_probabilities(self) -> bool:
        return self.background is not None

    def read(self, scores: Scores) -> Scores:
        return scores.scaled(self.scaling)

    def estimate(self, scores: Scores) -> Estimate | None:
        if self.background is None:
            return None
        return Estimate(scores.entries, self.background)


@dataclass(eq=False)
class Calibrated(Reader):
    """A calibrator's probabilities, and `then` another reader of those."""

    calibrator: Any
    then: Reader

    @property
    def what(self) -> str:
        return "probability" if self.then.what == "score" else self.then.what

    @property
    def members(self) -> Sequence["Description"]:
        return self.then.members

    @property
    def depth(self) -> float:
        return self.calibrator._depth or self.then.depth

    @property
    def has_probabilities(self) -> bool:
        return True

    def calibrate(self, scores: Scores) -> Scores:
        # Both sides of a triage, and an explanation, ask of the very same scores.
        maker, found = vars(scores).get("calibrated", (None, None))
        if maker is not self.calibrator:
            entries = self.calibrator._probabilities(scores)
            found = Scores(entries, False, entries.dtype, scores.segments)
            vars(scores)["calibrated"] = self.calibrator, found
        return found

    def read(self, scores: Scores) -> Scores:
        return self.then.read(self.calibrate(scores))

    def weigh(
        self, scores: Scores, decision: Decision, by_label: Array | None
    ) -> Reading:
        return self.then.weigh(self.calibrate(scores), decision, by_label)

    def estimate(self, scores: Scores) -> Estimate:
        found = self.calibrate(scores)
        own = Estimate(found.entries, np.zeros(found.shape[1]))
        return self.then.estimate(found) or own

    def terms(self, row: Scores, log_odds: Array) -> dict[str, Array]:
        if not isinstance(self.then, Scaling):
            return self.then.terms(self.calibrate(row), log_odds)
        cells, found = self.calibrator._contributions(row)
        return spread_terms(cells, found, log_odds)

    def similar_rows(self, row: Scores) -> tuple[Array, sp.csr_array] | None:
        return self.calibrator._similar_rows(row)


def spread_terms(
    cells: sp.csr_array, found: dict[str, Array], log_odds: Array
) -> dict[str, Array]:
    """Extend the terms of one row's cells to all of its labels."""
    # All that speaks of a label outside the cells is that it has no high score.
    terms = {name: log_odds * (name == "score") for name in found}
    for name, values in found.items():
        terms[name][cells.indices] = values
    return terms


@dataclass(eq=False)
class Opaque(Scaling):
    """The scaled scores for a user's own `_decide`, whose class may have a reader."""

    inherited: Reader | None = None

    @property
    def what(self) -> str:
        return self.inherited.what if self.inherited else super().what

    @property
    def depth(self) -> float:
        return np.inf

    @property
    def has_probabilities(self) -> bool:
        return self.inherited is not None and self.inherited.has_probabilities

    def estimate(self, scores: Scores) -> Estimate | None:
        return self.inherited.estimate(scores) if self.inherited else None


@dataclass(eq=False)
class Outside(Reader):
    """The labels that any other estimator predicts, as one vote each."""

    estimator: Any

    @property
    def depth(self) -> float:
        return np.inf

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def read(self, scores: Scores) -> Scores:
        name = f"The prediction of {type(self.estimator).__name__}"
        found = check_indicator(self.estimator.predict(scores.matrix), input_name=name)
        return Scores.of_entries(found.astype(np.float32))

    def estimate(self, scores: Scores) -> Estimate | None:
        if not self.has_probabilities:
            return None
        # One label's probabilities come as those of two classes.
        n_labels = 1 if scores.shape[1] == 1 else None
        blocks = (
            read_scores(self.estimator, block.matrix, "predict_proba", n_labels)
            for block in scores.blocks()
        )
        listed = stack_rows([check_scores(b, signed=False).entries for b in blocks])
        return Estimate(listed, np.zeros(listed.shape[1]))
