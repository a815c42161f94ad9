"""Thresholds whose target holds on new rows, with a confidence.

Cuts are tested in an order that is fixed beforehand, and the first failure ends it. So
many tests spend the risk only once: Learn then Test (Angelopoulos et al., 2021).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._core.decision import cut_by_label
from .._core.ordering import descending_order, stable_order
from .._core.sparse import segment_ids
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics import Constrained
from .evidence import Tally, conformal_failures, mean_p_values, pooled_p_values
from .misses import Miss
from .placement import just_below

# The search for precision starts anew at up to so many sizes, each 4 times the last.
_MAX_STARTS = 4


class Certificate(NamedTuple):
    """A threshold for each label, the most labels for a row if any, and what failed."""

    thresholds: Array
    caps: list[tuple[Array | None, int]]
    misses: list[Miss]


class _Trials(NamedTuple):
    """The entries of one label, or of all, by descending value."""

    values: Array
    tally: Tally
    test: Callable[..., Array]
    rate: str
    risk: float

    def cut(self, target: float, copies: float = 1) -> int | None:
        """Return how many entries the best certified cut selects, if there is one."""
        ends = np.flatnonzero(np.diff(self.values, append=-np.inf))
        if len(ends) == 0 or target == 1:
            return None
        p_values = self.test(self.tally, target, copies)[ends]
        if self.rate == "recall":
            # Recall only grows as the cut falls, so test from the bottom up.
            n_passed = _n_leading(p_values[::-1] <= self.risk)
            return int(ends[-n_passed]) + 1 if n_passed else None
        starts, risk = [0], self.risk
        if self.rate == "precision":
            starts, risk = self._starts(target, copies, ends)
        passed = p_values <= risk
        reach = [start + n for start in starts if (n := _n_leading(passed[start:]))]
        return int(ends[max(reach) - 1]) + 1 if reach else None

    def _starts(self, target: float, copies: float, ends: Array) -> tuple[list, float]:
        """Place the starts by the scores alone, and share the risk among them.

        Restarts keep one early mistake among few rows from ending the search.
        """
        at_best = self.test(self.tally.flawless(), target, copies)[ends]
        sizes = self.tally.total_trials()[ends]

        def from_first(risk: float) -> list[int]:
            # Before the first start, not even flawless rows would pass.
            is_enough = np.minimum.accumulate(at_best) <= risk
            wanted = sizes[is_enough][:1, None] * 4.0 ** np.arange(_MAX_STARTS)
            return sizes.searchsorted(wanted[wanted <= sizes[-1]]).tolist()

        n_starts = max(len(from_first(self.risk)), 1)
        return from_first(self.risk / n_starts)[:n_starts], self.risk / n_starts


def certified_thresholds(data: TrainingSet, objective: Constrained) -> Certificate:
    """Certify one threshold for all labels, or under "macro" one for each."""
    if objective._by_row and data.weight is not None and np.ptp(data.weight):
        raise ValueError(
            "A guarantee for each row cannot take sample_weight, as it counts every "
            "row alike. Leave the weights out, or use average='micro'."
        )
    data = data.with_known_scores()
    parts = _trials(data, objective)
    targets = np.broadcast_to(objective._level, len(parts))
    sizes = [part.cut(float(t)) for part, t in zip(parts, targets, strict=True)]
    is_unmet = np.array([size is None for size in sizes])
    # The safe side: for recall every label, and otherwise none.
    safe = -np.inf if objective._rate == "recall" else np.inf
    pairs = [
        (safe, -np.inf) if n is None else np.append(part.values, -np.inf)[n - 1 : n + 1]
        for part, n in zip(parts, sizes, strict=True)
    ]
    lowest_in, highest_out = np.array(pairs, dtype=np.float64).T
    thresholds = np.resize(
        just_below(lowest_in, highest_out, data.scores), data.n_labels
    )
    caps: list[tuple[Array | None, int]] = []
    if objective._rate == "precision" and objective.average == "micro":
        # The test saw no row with more labels, and one such row could outweigh many.
        selection = cut_by_label(data.scores, thresholds).indicator()
        most = int(np.diff(selection.indptr).max())
        caps = [(None, most)] if 0 < most < data.n_labels else []
    advice = ""
    if is_unmet.any():
        first = int(is_unmet.argmax())
        advice = _advice(data, objective, parts, first, float(targets[first]))
    return Certificate(
        thresholds, caps, Miss.of(objective, data.labels, is_unmet, advice)
    )


def _trials(data: TrainingSet, objective: Constrained) -> list[_Trials]:
    entries, hits, rate = data.scores.entries, data.hits, objective._rate
    rows, everyone = segment_ids(entries.indptr), np.arange(data.n_samples)
    groups = (
        everyone
        if data.groups is None
        else np.unique(data.groups, return_inverse=True)[1]
    )
    units = everyone if objective._by_row else groups
    weight = np.ones(data.n_samples) if data.weight is None else data.weight
    weight = weight / weight.max()
    # Only these entries change the rate.
    counted = {"precision": hits | True, "recall": hits, "specificity": ~hits}[rate]
    order = np.flatnonzero(counted)[descending_order(entries.data[counted])]
    truth: Any = [data.y, data.unknown]
    if objective._is_pooled:
        parts, n_labels = [order], data.n_labels
        holders: list[Any] = [
            [each if each is None else segment_ids(each.indptr) for each in truth]
        ]
    else:
        order, n_labels = order[stable_order(entries.indices[order])], 1
        sizes = np.bincount(entries.indices[order], minlength=data.n_labels)
        parts = np.split(order, np.cumsum(sizes)[:-1])
        columns = [each if each is None else each.tocsc() for each in truth]
        holders = [
            [
                c if c is None else c.indices[slice(*c.indptr[i : i + 2])]
                for c in columns
            ]
            for i in range(data.n_labels)
        ]

    def of(part: Array, true_rows: Array, unknown_rows: Array | None) -> _Trials:
        def by_unit(listed: Array | None) -> Any:
            if listed is None:
                return 0
            return np.bincount(units[listed], weight[listed], units.max() + 1)

        own, amounts, true = units[rows[part]], weight[rows[part]], by_unit(true_rows)
        if rate == "precision":
            tally = Tally(own, amounts * hits[part], amounts, 0 * true, 0 * true)
        elif rate == "recall":
            tally = Tally(own, amounts, 0 * amounts, 0 * true, true)
        else:
            false = n_labels * by_unit(everyone) - true - by_unit(unknown_rows)
            tally = Tally(own, -amounts, 0 * amounts, false, false)
        test: Any = pooled_p_values
        if objective._by_row:
            # A group's rows are averaged first, and then every group counts alike.
            n_groups, test = groups.max() + 1, mean_p_values
            tally = tally.of_rates(groups, n_groups).of_rates(
                np.arange(n_groups), n_groups
            )
        confidence: Any = objective.confidence
        if confidence == "expected":
            test, confidence = conformal_failures, 0.5
        return _Trials(entries.data[part], tally, test, rate, 1 - confidence)

    return [of(part, *each) for part, each in zip(parts, holders, strict=True)]


def _n_leading(passed: Array) -> int:
    return int(np.append(passed, False).argmin())


def _advice(
    data: TrainingSet,
    objective: Constrained,
    parts: list[_Trials],
    place: int,
    target: float,
) -> str:
    """Say what the rows can certify, and how many more the target would take."""
    trials, low, high = parts[place], 0.0, target
    # Bisection, to the two digits that are shown.
    for _ in range(8):
        middle = (low + high) / 2
        low, high = (low, middle) if trials.cut(middle) is None else (middle, high)
    n_units, unit = data.n_samples, "rows"
    if data.groups is not None and len(np.unique(data.groups)) < n_units:
        alone = _trials(replace(data, groups=None), objective)[place]
        # The groups are to blame if the rows alone would pass, or if they are very few.
        if alone.cut(target) is not None or len(np.unique(data.groups)) < 10:
            n_units, unit = len(np.unique(data.groups)), "groups"
    whose = "" if objective._is_pooled else f" for {data.labels.tolist()[place]!r}"
    level = np.floor(low * 100) / 100
    text = f"The {n_units:,} {unit} that test it can certify about {level:g}{whose}."
    if unit == "groups":
        text += " The rows of one group count as one trial, however many they are."
    # Pretend to have up to some thousand copies of the rows.
    factors = (
        k for k in 2 ** np.arange(0.5, 12, 0.5) if trials.cut(target, k) is not None
    )
    if (factor := next(factors, None)) is None:
        return f"{text} More {unit} like these would not help, so lower the target."
    return (
        f"{text} The target would take roughly {round(factor, 1):g} times as many, or "
        f"{int(np.ceil(n_units * (factor - 1))):,} more {unit}. Add those, or lower "
        "the target or the confidence."
    )
