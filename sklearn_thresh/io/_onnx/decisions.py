"""Which labels each kind of thresholder selects."""

from typing import Any, NamedTuple, NoReturn

import numpy as np
from onnx import ModelProto

from ..._decision import Rules
from ...base import BaseThresholder
from ...context import BatchCut, ContextCut
from ...cuts import BayesCut, CSCut, DSCut, OnlineCut, RCut, SCut
from ...meta import AutoThresholder, RuleThresholder, TriageThresholder, deciding_model
from ...neural import CSNet, ThresNet, ThresNetCSS
from . import context, expected, nets
from .graph import Cells, Graph, Scores, Tensor


class Decision(NamedTuple):
    """Candidates, those that are selected, and what else a strategy can tell."""

    candidates: Scores
    selected: Tensor
    probabilities: Tensor | None = None
    # How far each candidate lies above its label's threshold.
    gains: Tensor | None = None

    def limited(self, min_labels: int, max_labels: int | None) -> "Decision":
        values, cells = self.candidates
        selected = cells.mask & self.selected
        if max_labels is not None:
            selected = selected & (cells.only(selected).ranks(values) < max_labels)
        if min_labels:
            others, room = (
                cells.only(~selected),
                min_labels - cells.only(selected).n_entries(),
            )
            selected = selected | (others.mask & (others.ranks(values) < room))
        return self._replace(selected=selected)


def to_onnx(model: Any) -> ModelProto:
    """Return the graph of a fitted thresholder."""
    graph = Graph(model.n_features_in_)
    scores = Scores.of(graph.scores, model.n_features_in_, model.signed_)
    decision = _select(model, scores)
    outputs = {"labels": decision.selected.astype(np.int32)}
    if type(model) is TriageThresholder:
        read = decision.candidates if model.shares_calibrator_ else scores
        to_review = _select(model.keep_, read).selected & ~decision.selected
        outputs["review"] = to_review.astype(np.int32)
    if decision.probabilities is not None:
        outputs["probabilities"] = decision.probabilities
    return graph.finish(outputs, len(model.classes_))


def _select(model: Any, scores: Scores) -> Decision:
    return _decide(model, scores).limited(model.min_labels, model.max_labels)


def _decide(model: Any, scores: Scores) -> Decision:
    # A subclass may decide in its own way, so only the exact classes count.
    kind = type(model)
    if kind is AutoThresholder:
        return (
            _select(model.best_thresholder_, scores)
            if _is_ours(model)
            else _refuse(model.best_thresholder_)
        )
    if kind is TriageThresholder:
        return _select(model.accept_, scores)
    if kind is RuleThresholder:
        return _under_rules(model, scores)
    if kind in (SCut, CSCut, OnlineCut):
        scaled = scores.scaled(model.scaling_)
        return _cut(scaled, model.threshold_ if kind is SCut else model.thresholds_)
    if kind is RCut and hasattr(model, "n_labels_"):
        return Decision(scores, scores.cells.ranks(scores.values) < model.n_labels_)
    if kind is DSCut:
        values, cells = scaled = scores.scaled(model.scaling_)
        ranks = cells.ranks(values).at_most(len(model.thresholds_)).astype(np.int64)
        table = np.insert(model.thresholds_, len(model.thresholds_), np.inf, axis=0)
        places = (
            ranks if table.ndim == 1 else ranks * cells.width + np.arange(cells.width)
        )
        return Decision(scaled, values >= places.look_up(table.ravel()))
    if kind is BayesCut:
        return _on_probabilities(model, scores, scores.cells.width)
    if kind is ContextCut or (kind is BatchCut and not model.uses_batch_):
        return _in_context(model, scores)
    if kind in (CSNet, ThresNet, ThresNetCSS):
        return _by_network(model, scores)
    _refuse(model)


def _is_ours(model: AutoThresholder) -> bool:
    return isinstance(model.best_thresholder_, BaseThresholder)


def _refuse(model: Any, reason: str | None = None) -> NoReturn:
    if reason is None and getattr(model, "_needs_whole_batch", False):
        reason = (
            "it decides for a whole batch. Fit a CSCut or ContextCut(n_neighbors=0)"
        )
    reason = (
        reason or "it has no graph. Fit one cut, network or ContextCut(n_neighbors=0)"
    )
    raise ValueError(
        f"This {type(model).__name__} cannot be exported to ONNX: {reason}, or serve "
        "it in Python with save_thresholder."
    )


def _cut(scores: Scores, thresholds: Any) -> Decision:
    gains = scores.values.astype(np.float64) - scores.values.like(thresholds).astype(
        np.float64
    )
    return Decision(scores, scores.values >= thresholds, gains=gains)


def _in_context(model: Any, scores: Scores) -> Decision:
    if "neighbors" in model.calibrator_.blocks_:
        _refuse(model, "it searches its training rows. Fit ContextCut(n_neighbors=0)")
    first = model.calibrator_.blocks_["first stage"]
    found = context.calibrate(model.calibrator_, scores)
    width = min(found.cells.width, first["top_k"] * len(first["scales"]))
    probabilities = found.values.where(found.cells.mask, model.background_)
    return _on_probabilities(model, found, width)._replace(probabilities=probabilities)


def _on_probabilities(model: Any, found: Scores, width: int) -> Decision:
    if not hasattr(model, "thresholds_"):
        return Decision(found, expected.best_row_selection(model, found, width))
    exact = found._replace(values=found.values.astype(np.float64))
    return _cut(exact, model.thresholds_)._replace(candidates=found)


def _by_network(net: Any, scores: Scores) -> Decision:
    if not hasattr(net, "logit_threshold_"):
        return _select(net.cut_, scores)
    logits, ancestors = nets.logits(net, scores), net._ancestors_to_add
    probabilities = logits._replace(values=logits.values.expit()).dense()
    values, threshold = (
        logits._replace(values=logits.values - net.logit_offsets_),
        net.logit_threshold_,
    )
    if getattr(net, "follows_cut_", False):
        read = nets.merged(net, scores)
        if ancestors is None:
            return _select(net.cut_, read)._replace(
                probabilities=probabilities, gains=None
            )
        values, threshold = read._replace(values=nets.margins(net.cut_, read)), 0
    if ancestors is not None:
        values = nets.lift_ancestors(values, ancestors)
    return Decision(values, values.values >= threshold, probabilities)


def _under_rules(model: Any, scores: Scores) -> Decision:
    """Apply the rules that have a closed form."""
    rules = Rules(**model.rules_)
    lone = rules.lone_groups()
    if rules.parents.nnz or np.count_nonzero(lone >= 0) < rules.groups.nnz:
        _refuse(
            model,
            "a hierarchy, and groups that overlap, need a solver. Export its "
            "thresholder_ and apply the rules afterwards",
        )
    inner = deciding_model(model.thresholder_)
    if type(inner) not in (SCut, CSCut, OnlineCut, BayesCut, ContextCut) or (
        (decision := _decide(inner, scores)).gains is None
    ):
        _refuse(
            model,
            f"its {type(inner).__name__} has no threshold for each label. Put the "
            "rules around a CSCut or a ContextCut(n_neighbors=0)",
        )
    cells, constant = decision.candidates.cells, decision.gains.graph.constant
    sizes = decision.gains.op("Abs").at_least(1e-6 * model.reach_)
    sizes = sizes.where(sizes < np.inf, model.reach_)
    gains = sizes.where(decision.selected, 0 - sizes).where(
        cells.mask, model.unscored_gains_
    )
    is_stand_in = np.isin(np.arange(len(lone)), rules.stand_ins(model.unscored_gains_))
    allowed = (cells.mask & constant(~rules.banned, bool)) | constant(is_stand_in, bool)
    for group in np.unique(lone[lone >= 0]):
        members = Cells(allowed & constant(lone == group, bool), cells.width)
        best = gains.where(members.mask, -np.inf).top(1)
        allowed = allowed & (~members.mask | best.equals(np.arange(cells.width)))
    is_fixed = rules.forced | np.append(rules.is_exact, False)[lone]
    gains = gains.where(constant(~is_fixed, bool), np.inf)
    chosen = Decision(Scores(gains, Cells(allowed, cells.width)), gains > 0)
    selected = chosen.limited(*model.limits_).selected
    return Decision(
        Scores(gains, Cells(selected, cells.width)), selected, decision.probabilities
    )
