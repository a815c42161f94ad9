"""One small translator for each kind of reader and of rule in a description."""

from functools import reduce
from operator import add, or_
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto

from ... import _description as parts
from ..._core.expectation import columns_in_order
from ..._description import Description
from ...neural import CutReader, NetReader
from . import context, expected, label_rules, nets
from .graph import Cells, Choice, Graph, Scores, Tensor, any_of, either, refuse


class Read(NamedTuple):
    """A reader's values, its probabilities if any, and the most values in a row."""

    values: Scores
    probabilities: Tensor | None = None
    width: int | None = None
    # For a network, what `weigh` compares: probabilities, and their thresholds.
    weighed: tuple[Scores, Any] | None = None


def to_onnx(model: Description) -> ModelProto:
    """Return the graph of a fitted model."""
    known = model.input
    graph = Graph(known.n_features)
    given = graph.scores
    if known.order is not None:
        given = given.columns_at(columns_in_order(known.order, known.n_features))
    scores = Scores.of(given, known.n_features, known.signed)
    selected = _select(model, scores)
    outputs = {"labels": selected.astype(np.int32)}
    if model.review is not None:
        outputs["review"] = (_select(model.review, scores) & ~selected).astype(np.int32)
    # Probabilities that are the input itself need no output.
    if type(model.reader) is not parts.Scaling and model.reader.has_probabilities:
        outputs["probabilities"] = _probabilities(model, scores)
    return graph.finish(outputs, len(known.labels))


def _probabilities(model: Description, scores: Scores) -> Tensor:
    found: Any = _read(model.reader, scores).probabilities
    return found if model.rules is None else label_rules.consistent(model.rules, found)


def _select(model: Description, scores: Scores) -> Tensor:
    rules = model.rules
    if rules is None:
        return _decide(model, scores).selected
    member = rules.member
    choice = _decide(member, scores, rules.n_limits)
    values, thresholds = choice.candidates, member.rule.by_label(len(member.labels))
    if member.rules is not None or type(member.reader) is parts.ByLabel:
        refuse(
            "its rules wrap other rules or labels that were certified apart. Export "
            "the model inside"
        )
    if rules.by_label and (weighed := _read(member.reader, scores).weighed):
        values, thresholds = weighed
    return label_rules.select(
        rules,
        Choice(values, choice.selected),
        thresholds if rules.by_label else None,
        _decide(member, scores).selected,
    )


def _decide(model: Description, scores: Scores, n_limits: int | None = None) -> Choice:
    rule, read = model.rule, _read(model.reader, scores)
    if type(rule) not in _RULES:
        refuse(
            "it decides for a whole batch. Fit a CSCut or a ContextCut"
            if type(rule) is parts.Batch
            else "it has no graph. Fit one of this package's thresholders"
        )
    choice = Choice.of(read.values, _RULES[type(rule)](rule, read))
    for limits in model.limits[:n_limits]:
        choice = choice.limited(*limits)
    return choice


def _read(reader: parts.Reader, scores: Scores) -> Read:
    if type(reader) not in _READERS:
        refuse("it has no graph. Fit one of this package's thresholders")
    return _READERS[type(reader)](reader, scores)


# Rules.


def _thresholds(rule: parts.Thresholds, read: Read) -> Tensor:
    values, cells = read.values
    selected = cells.mask & (values >= rule.thresholds)
    for labels, most in rule.caps:
        is_capped = np.isin(
            np.arange(cells.width), range(cells.width) if labels is None else labels
        )
        among = cells.only(selected & values.graph.constant(is_capped, bool))
        selected = selected & (~among.mask | (among.ranks(values) < most))
    return selected


def _top_k(rule: parts.TopK, read: Read) -> Tensor:
    k: Any = rule.k
    values, cells = read.values
    if isinstance(k, Description):
        k = cells.only(_select(k, read.values)).n_entries()
    return cells.ranks(values) < k


def _by_rank(rule: parts.ByRank, read: Read) -> Tensor:
    (values, cells), table = read.values, rule.table
    ranks = cells.ranks(values).at_most(len(table) - 1).astype(np.int64)
    places = ranks if table.ndim == 1 else ranks * cells.width + np.arange(cells.width)
    return values >= places.look_up(table.ravel())


def _best_set(rule: parts.BestSet, read: Read) -> Tensor:
    return expected.best_row_selection(
        rule, read.values, read.width or read.values.cells.width
    )


# Readers.


def _scaling(reader: parts.Scaling, scores: Scores) -> Read:
    rest = reader.background
    probabilities = (
        None if rest is None else scores.values.where(scores.cells.mask, rest)
    )
    return Read(scores.scaled(reader.scaling), probabilities)


def _calibrated(reader: parts.Calibrated, scores: Scores) -> Read:
    found, width = context.calibrate(reader.calibrator, scores)
    read = _read(reader.then, found)
    width = width if type(reader.then) is parts.Scaling else read.values.cells.width
    return read._replace(probabilities=read.probabilities or found.dense(), width=width)


def _network(reader: NetReader, scores: Scores) -> Read:
    net = reader.net
    logits, ancestors = nets.logits(net, scores), net._ancestors_to_add
    values = logits._replace(values=logits.values - net.logit_offsets_)
    if type(reader) is CutReader:
        merged = nets.merged(net, scores)
        values = merged.scaled(net.cut_.scaling_)
        if ancestors is not None:
            values = merged._replace(values=nets.margins(net.cut_, merged))
    if ancestors is not None:
        values = nets.lift_ancestors(values, ancestors)
    found = logits._replace(values=logits.values.expit())
    listed = Scores(found.values, found.cells.only(logits.values >= reader.floor))
    listed = listed if net.n_negatives_ is None else found
    return Read(values, found.dense(), weighed=(listed, reader.thresholds))


def _as_votes(
    selected: Tensor, width: int, probabilities: Tensor | None = None
) -> Read:
    return Read(
        Scores(selected.astype(np.float32), Cells(selected, width)), probabilities
    )


def _votes(reader: parts.Votes, scores: Scores) -> Read:
    width = len(reader.assignments)

    def tally(ask: Any, *, is_mean: bool = False) -> Tensor:
        terms = (
            ask(voter)
            * ((reader.assignments == place) / (len(panel) if is_mean else 1))
            for place, panel in enumerate(reader.panels)
            for voter in panel
        )
        return reduce(add, terms)

    votes = tally(lambda voter: _select(voter, scores).astype(np.float32))
    blocks = [
        Scores(
            scores.dense().columns(i, i + width),
            Cells(scores.cells.mask.columns(i, i + width), width),
        )
        for i in range(0, scores.cells.width, width)
    ]
    scored = any_of([block.cells for block in blocks])
    logs = (reduce(add, (block.values for block in blocks)) / len(blocks)).op("Asinh")
    values = votes + (0.5 + 0.5 * logs / (1 + logs.op("Abs"))).where(scored.mask, 0)
    probabilities = None
    if reader.has_probabilities:
        probabilities = tally(lambda voter: _probabilities(voter, scores), is_mean=True)
    return Read(Scores.of(values, width, signed=False), probabilities)


def _mean_probability(reader: parts.MeanProbability, scores: Scores) -> Read:
    width, votes = len(reader.voters[0].labels), []
    for voter in reader.voters:
        found = _probabilities(voter, scores)
        cells = Cells(found > 0, width)
        if voter.is_sparse and type(voter.reader) is parts.Calibrated:
            cells = _read(voter.reader, scores).values.cells
        votes.append(found.where(cells.mask & (cells.ranks(found) < reader.n_voted), 0))
    mean = reduce(add, votes) / len(votes)
    return Read(Scores.of(mean, width, signed=False), mean)


def _by_label(reader: parts.ByLabel, scores: Scores) -> Read:
    marked = scores.values.graph.constant(reader.marked, bool)
    selected = either(
        marked, _select(reader.other, scores), _select(reader.main, scores)
    )
    probabilities = _read(reader.main.reader, scores).probabilities
    return _as_votes(selected, len(reader.marked), probabilities)


def _by_segment(reader: parts.BySegment, scores: Scores) -> Read:
    models = reader.models
    # Looking the places up makes a runtime refuse one that is out of range.
    places = scores.values.graph.segments.look_up(np.arange(len(models)))
    selected = reduce(
        or_, (places.equals(i) & _select(m, scores) for i, m in enumerate(models))
    )
    probabilities = None
    if reader.has_probabilities:
        each = (
            _probabilities(m, scores).where(places.equals(i), 0)
            for i, m in enumerate(models)
        )
        probabilities = reduce(add, each)
    return _as_votes(selected, len(models[0].labels), probabilities)


def _kept(reader: parts.Kept, scores: Scores) -> Read:
    rules, width = reader.rules, len(reader.rules.banned)
    kept = reduce(or_, (_select(side, scores) for side in reader.sides))
    kept = kept & kept.graph.constant(~rules.banned, bool)
    if rules.parents.nnz:
        kept = nets.lift_ancestors(
            _as_votes(kept, width).values, rules.ancestors
        ).cells.mask
    return _as_votes(kept, width)


_RULES: dict[type, Any] = {
    parts.Thresholds: _thresholds,
    parts.TopK: _top_k,
    parts.ByRank: _by_rank,
    parts.BestSet: _best_set,
}
_READERS: dict[type, Any] = {
    parts.Scaling: _scaling,
    parts.Calibrated: _calibrated,
    NetReader: _network,
    CutReader: _network,
    parts.Votes: _votes,
    parts.MeanProbability: _mean_probability,
    parts.ByLabel: _by_label,
    parts.BySegment: _by_segment,
    parts.Kept: _kept,
}
