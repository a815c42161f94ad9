"""A fitted model as its parts, and everything that follows from them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp

from .._core.decision import Decision
from .._core.expectation import Input
from .._core.names import check_row_ids
from .._core.output import format_output, stack_rows
from .._core.reference import Estimate
from .._core.scorers import named_scorers
from .._core.scores import Scores
from .._core.sparse import keep_entries, stored_in
from .._core.tags import tags_as_matrix
from .._core.targets import check_truth
from .._core.truth import Truth
from .._core.typing import Array, MatrixLike
from ..metrics import Objective, check_metric, paired_truth, truth_with_ancestors
from .readers import Calibrated, Reader, Reading, Scaling, spread_terms
from .rules import Rule
from .segments import with_segments

if TYPE_CHECKING:
    from .label_rules import LabelRules

Limits: TypeAlias = tuple[int, int | None]


class Description(NamedTuple):
    """How a fitted model turns scores into label sets.

    Attributes
    ----------
    input : Input
    reader : Reader
    rule : Rule
    limits : tuple
        The fewest and most labels for a row, of each model from the innermost. They are
        applied in this order, and fill by the reader's values.
    metric : str, objective or callable
        What `score` reports.
    is_sparse : bool
        Whether results are sparse.
    model : estimator
        The one that made the reader and the rule, inside any wrappers. For its name.
    rules : LabelRules or None
        Rules on which labels go together. They take the place of `limits`.
    review : Description or None
        In a triage, the model that keeps labels from being rejected.
    ancestors : csr_array or None
        Each label's ancestors, if a true label implies them.
    segments : tuple or None
        The segments that rows must be assigned to, and whether others are allowed.
    comparison : dict or None
        The table of the candidates that it was chosen from.
    """

    input: Input
    reader: Reader
    rule: Rule
    limits: tuple[Limits, ...] = ()
    metric: Any = "f1_micro_macro"
    is_sparse: bool = False
    model: Any = None
    rules: "LabelRules | None" = None
    review: "Description | None" = None
    ancestors: sp.csr_array | None = None
    segments: tuple[Array, bool] | None = None
    comparison: dict[str, Any] | None = None

    # What it is.

    @property
    def labels(self) -> Array:
        return self.input.labels

    @property
    def objective(self) -> Objective:
        return check_metric(self.metric, self.labels)

    @property
    def needs_whole_batch(self) -> bool:
        return any(part.rule.needs_whole_batch for part in self._tree())

    @property
    def thresholds(self) -> Array | None:
        """The threshold on each label's scaled score, if it is such a cut."""
        is_cut = type(self.reader) is Scaling
        return self.rule.by_label(len(self.labels)) if is_cut else None

    @property
    def settled_labels(self) -> Array:
        """Mask of the labels that rules give to every row, or to none."""
        models = self.reader.members if self.segments else [self]
        rules = [model.rules.rules for model in models if model.rules]
        return np.any(
            [np.zeros(len(self.labels)), *(r.banned | r.forced for r in rules)], 0
        )

    def _tree(self) -> Iterator["Description"]:
        yield self
        for member in self.reader.members:
            yield from member._tree()

    def without_rules(self) -> "Description":
        return self if self.rules is None else self.rules.member.without_rules()

    def after(self, calibrator: Any) -> "Description":
        """Return the model that calibrates the scores, and then does as this one."""
        rules = self.rules
        return self._replace(
            input=calibrator._input,
            reader=Calibrated(calibrator, self.reader),
            rules=rules and rules._replace(member=rules.member.after(calibrator)),
            review=self.review and self.review.after(calibrator),
        )

    # Input.

    def check(self, X: MatrixLike, segments: MatrixLike = None) -> Scores:
        """Check new scores against those of `fit`."""

        def is_misled(scores: Scores, most: int) -> bool:
            counts = np.diff(self.select(assigned(scores)).indptr)
            n_scored = np.diff(scores.entries.indptr)
            if n_scored.mean() > most:
                return bool((counts - most).clip(min=0).sum() > 0.1 * counts.sum())
            # Thresholds that take every score of most rows would have taken more.
            cap = min(high or np.inf for _, high in self.limits)
            is_cut_short = (counts == n_scored) & (counts > 0) & (counts < cap)
            return self.thresholds is not None and is_cut_short.sum() > max(
                len(counts) / 2, 10
            )

        def assigned(scores: Scores) -> Scores:
            return with_segments(scores, X, segments, self.segments)

        return assigned(self.input.check(X, self.reader.depth, is_misled))

    def check_truth(self, y: MatrixLike, sample_weight: MatrixLike = None) -> Truth:
        """Check new labels against those of `fit`."""
        names = self.input.label_names
        truth = check_truth(tags_as_matrix(y, names), sample_weight, labels=names)
        if self.ancestors is None or truth.n_labels != len(self.labels):
            return truth
        return truth_with_ancestors(truth, self.ancestors)

    # Labels.

    def decide(self, scores: Scores, n_limits: int | None = None) -> Decision:
        """Choose among some rows' labels, under all row limits or the first few."""
        if self.rules is not None:
            return self.rules.decide(scores)
        decision = self.rule.decide(self.reader.read(scores))
        for limits in self.limits[:n_limits]:
            decision = decision.limited(*limits)
        return decision

    def select(self, scores: Scores) -> sp.csr_array:
        """Return the labels, as `check_indicator` would."""
        return stack_rows([self.decide(b).indicator() for b in self._blocks(scores)])

    def predict(self, scores: Scores) -> sp.csr_array:
        """Do as `select` for a user, whose batch may be too small."""
        fewest = max(part.rule.fewest_rows for part in self._tree())
        if scores.shape[0] < fewest:
            raise ValueError(
                f"This {self.input.owner} decides for a whole batch, and was stored "
                f"without a rule for fewer than {fewest} rows; got {scores.shape[0]}. "
                "Pass more rows at once, or fit it again."
            )
        return self.select(scores)

    def triage(self, scores: Scores) -> tuple[sp.csr_array, sp.csr_array]:
        """Return the accepted labels, and those to review."""
        assert self.review is not None
        found = [(self.predict(b), self.review.select(b)) for b in self._blocks(scores)]
        accepted, kept = (stack_rows(list(each)) for each in zip(*found, strict=True))
        return accepted, keep_entries(kept, ~stored_in(kept, accepted))

    def formatted(self, *selections: sp.csr_array) -> Any:
        return tuple(format_output(each, sparse=self.is_sparse) for each in selections)

    def score(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike,
        segments: MatrixLike = None,
    ) -> float:
        check_row_ids(**named_scorers(X), y=y, sample_weight=sample_weight)
        selection = self.predict(self.check(X, segments))
        truth = paired_truth(self.check_truth(y), selection, sample_weight)
        return self.objective._score(truth, selection)

    def weigh(self, scores: Scores, n_limits: int | None = 0) -> Reading:
        """Tell by how much each cell was in or out, before any label rules."""
        self = self.without_rules()
        by_label = self.rule.by_label(len(self.labels))
        if self.thresholds is not None:
            by_label = self.reader.read(scores.take(slice(1))).rounded(self.thresholds)
        return self.reader.weigh(scores, self.decide(scores, n_limits), by_label)

    def _blocks(self, scores: Scores) -> Iterator[Scores]:
        is_whole = scores.shape[0] == 1 or self.needs_whole_batch
        return iter([scores]) if is_whole else scores.blocks()

    # Probabilities.

    @property
    def can_estimate(self) -> bool:
        """Whether it has probabilities, or saw true labels that imply some."""
        if self.reader.has_probabilities:
            return True
        return bool(self.input.histograms()[0].positives.any())

    def estimate(self, scores: Scores) -> Estimate:
        """Return its own probabilities, or those that its training scores imply."""
        found = self.reader.estimate(scores)
        if found is None:
            if not self.can_estimate:
                raise ValueError(
                    f"This {self.input.owner} saw no true label, so it knows no "
                    "probabilities. Pass y to fit."
                )
            found = self.input.histograms()[0].estimate(self.input.by_scorer(scores)[0])
        return found if self.rules is None else self.rules.informed(found)

    def probabilities(self, scores: Scores) -> MatrixLike:
        """Return what `predict_proba` does."""
        found = self.reader.probabilities(scores, self.is_sparse)
        if self.rules is not None:
            found = self.rules.consistent(found)
        return format_output(found, sparse=True) if sp.issparse(found) else found

    def terms(self, row: Scores, log_odds: Array) -> dict[str, Array]:
        """Split the log-odds that one row has before any label rules."""
        if self.reader.estimate(row) is not None:
            return self.reader.terms(row, log_odds)
        first = self.input.by_scorer(row)[0]
        cells, offsets = self.input.histograms()[0].log_odds(first)
        found = {"score": cells.data, "label statistics": offsets[cells.indices]}
        return spread_terms(cells, found, log_odds)
