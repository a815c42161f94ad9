"""A model's choice under rules on which labels go together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.decision import Decision
from .._core.names import name_some
from .._core.output import stack_rows
from .._core.reference import Estimate
from .._core.scorers import union
from .._core.scores import Scores
from .._core.sparse import (
    as_indicator,
    dense_entries,
    keep_entries,
    row_sums,
    with_data,
)
from .._core.typing import Array
from .._decision import RuleEvidence, Rules, best_allowed, made_consistent
from ..metrics import with_ancestors
from .description import Description, Limits
from .readers import Reader, Reading
from .rules import Thresholds


class LabelRules(NamedTuple):
    """Gives each row the allowed set with the highest total gain.

    Attributes
    ----------
    member : Description
        The model that knows nothing of the rules.
    rules : Rules
    limits : tuple
        The fewest and most labels for a row. They fill by gain.
    unscored : ndarray of shape (n_labels,)
        The gain, below 0, of a label that a rule needs although it has no value.
    reach, max_gain : float
        What stands in for an infinite gain, and the most that a finite one counts.
    by_label : bool
        Whether gains count from the member's thresholds, or else from each row's own.
    n_limits : int
        How many of the member's row limits are applied before gains are read.
    keeps_valid_rows : bool
        Whether a row that breaks no rule under all of those limits stays as it is.
    evidence : dict or None
        A `RuleEvidence`.
    """

    member: Description
    rules: Rules
    limits: Limits
    unscored: Array
    reach: float
    max_gain: float
    by_label: bool
    n_limits: int
    keeps_valid_rows: bool
    evidence: dict[str, Any] | None

    def decide(self, scores: Scores) -> Decision:
        member = self.member
        if self.by_label:
            reading = member.weigh(scores, self.n_limits)
        else:
            reading = Reading.of(member.decide(scores, self.n_limits), None)
        values, selected, thresholds, _ = reading
        # The sign is the member's own, even at a tie or beside its threshold.
        sizes = np.nan_to_num(np.abs(values.data - thresholds), posinf=self.reach)
        sizes = sizes.clip(1e-6 * self.reach, self.max_gain)
        gains = with_data(values, np.where(selected, sizes, -sizes))
        if not self.keeps_valid_rows:
            chosen = self._best(gains)
        else:
            is_limited = any(each != (0, None) for each in member.limits)
            own = member.decide(scores) if is_limited else Decision(values, selected)
            chosen = self._mended(own.indicator(), gains)
        return Decision(chosen, np.ones(chosen.nnz, dtype=bool))

    def informed(self, estimate: Estimate) -> Estimate:
        """Let labels that the rules tie together speak for and against each other."""
        if self.evidence is None:
            return estimate
        return RuleEvidence(**self.evidence).applied(estimate, self.rules)

    def consistent(self, probabilities: Array | sp.csr_array) -> Array | sp.csr_array:
        """Return a model's probabilities as a world that keeps the rules has them."""
        is_sparse, rest = sp.issparse(probabilities), np.zeros(probabilities.shape[1])
        listed = probabilities if is_sparse else dense_entries(probabilities)
        listed = self.informed(Estimate(listed, rest)).probabilities
        found = made_consistent(listed, self.rules).astype(probabilities.dtype)
        return found if is_sparse else found.toarray()

    def reason(self, label: int, after: Array) -> str:
        """Name what changed a label, given a row's labels after the rules."""
        rules, names = self.rules, self.member.labels
        above = rules.ancestors[[label]].indices
        below = rules.ancestors[:, [label]].nonzero()[0]
        if rules.banned[label] or rules.forced[label]:
            return (
                f"the rule that {'no' if rules.banned[label] else 'every'} row has it"
            )
        if after[label] and len(children := below[after[below]]):
            return f"the hierarchy: {name_some(names[children])} must have it"
        if not after[label] and len(parents := above[~after[above]]):
            return f"the hierarchy: it needs {name_some(names[parents])}"
        for group in rules.groups[[label]].indices:
            members = rules.groups[:, [group]].nonzero()[0]
            is_exact = rules.is_exact[group]
            if is_exact if after[label] else after[members].any():
                kind = "exactly_one" if is_exact else "exclusive"
                return f"the rule {kind} {name_some(names[members])}"
        return "a row limit"

    def _mended(self, own: sp.csr_array, gains: sp.csr_array) -> sp.csr_array:
        rules, (fewest, most), counts = self.rules, self.limits, np.diff(own.indptr)
        is_broken = (
            rules.are_broken(own)
            | (row_sums(rules.banned[own.indices], own.indptr) > 0)
            | (row_sums(rules.forced[own.indices], own.indptr) < rules.forced.sum())
            | (counts != counts.clip(fewest, most))
        )
        if not is_broken.any():
            return own
        mended = as_indicator(self._best(gains[np.flatnonzero(is_broken)]))
        places = is_broken.argsort(kind="stable").argsort()
        return stack_rows([own[np.flatnonzero(~is_broken)], mended])[places]

    def _best(self, gains: sp.csr_array) -> sp.csr_array:
        decision = best_allowed(gains, self.unscored, self.rules, *self.limits)
        assert decision is not None, "fit found a set that every row can have"
        return keep_entries(*decision)


@dataclass(eq=False)
class Kept(Reader):
    """A vote for what either side of a triage keeps, unless the rules forbid it.

    A group's rivals all stay, as the review is there to choose among them.
    """

    sides: list[Description]
    rules: Rules

    @property
    def members(self) -> Sequence[Description]:
        return self.sides

    def read(self, scores: Scores) -> Scores:
        kept = union([side.select(scores) for side in self.sides])
        kept = as_indicator(keep_entries(kept, ~self.rules.banned[kept.indices]))
        closed = with_ancestors(kept, self.rules.ancestors)
        return Scores.of_entries(closed.astype(np.float32))


def under_rules(rules: LabelRules) -> Description:
    """Return the description of a model under rules, on both sides of any triage."""
    member, review = rules.member, None
    if member.review is not None:
        kept = Kept([member, member.review], rules.rules)
        review = Description(member.input, kept, Thresholds(1))
    return member._replace(rules=rules, limits=(), review=review)
