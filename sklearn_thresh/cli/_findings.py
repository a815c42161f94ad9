"""What some predictions achieve, with intervals: overall, on targets and by segment."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import stdtrit

from .._core.training import TrainingSet
from .._core.truth import Truth
from .._core.typing import Array
from .._description import Description
from ..metrics import (
    SLACK,
    Constrained,
    Objective,
    check_metric,
    independent_units,
    label_columns,
    rate_interval,
    ratio,
    row_counts,
)

CONFIDENCE = 0.95
# From the worst. A near miss is one whose interval still holds the target.
VERDICTS = MISSED, NEARLY, UNTOLD, MET = (
    "missed",
    "nearly met",
    "no rows to tell",
    "met",
)


class Rate(NamedTuple):
    """A measured value, or NaN, with its interval."""

    value: float
    low: float
    high: float

    @classmethod
    def in_table(cls, table: dict[str, Array], name: str, label: int) -> "Rate":
        """Read one of the rates of `label_columns`."""
        value, low, high = (
            float(table[name + end][label]) for end in ("", "_low", "_high")
        )
        return cls(np.nan if (value, low, high) == (0, 0, 1) else value, low, high)

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


class Target(NamedTuple):
    """A target in words, and how it fared.

    `rate` is None for a target that several labels each have. Only a target for each
    label has `by_label`, the verdict on each by its position.
    """

    words: str
    level: float
    verdict: str
    rate: Rate | None
    by_label: dict[int, str]

    @property
    def grounds(self) -> str:
        """What the verdict rests on."""
        if self.rate is not None and np.isnan(self.rate.value):
            return "nothing was predicted" if self.verdict == MISSED else "no rate"
        if self.rate is not None:
            return f"measured {self.rate}"
        found = list(self.by_label.values())
        counts = [f"{v} for {found.count(v):,}" for v in VERDICTS[::-1] if v in found]
        return f"{', '.join(counts)} of {len(found):,} labels"

    def as_record(self, labels: Array) -> dict[str, Any]:
        short = [i for i, found in self.by_label.items() if found in (MISSED, NEARLY)]
        return {
            "target": self.words,
            "met": self.verdict == MET,
            "verdict": self.verdict,
            **(self.rate._asdict() if self.rate else {}),
            "short_labels": labels[short],
        }


class Segment(NamedTuple):
    """What predictions achieve on the rows of one segment."""

    name: str
    rows: Array
    score: float
    rates: dict[str, Rate]
    targets: list[Target]

    def as_record(self, labels: Array) -> dict[str, Any]:
        record = {"segment": self.name, "n_rows": len(self.rows), "score": self.score}
        for name, rate in self.rates.items():
            record |= zip((name, f"{name}_low", f"{name}_high"), rate, strict=True)
        return record | {"targets": [each.as_record(labels) for each in self.targets]}


def overall_rates(data: TrainingSet, selection: sp.csr_array) -> dict[str, Rate]:
    """Return precision, recall and the labels for each row, pooled over all labels."""
    units, parts = independent_units(data, data.groups), _fractions(data, selection)
    size = _mean(*_residuals(*parts.pop("labels_per_row"), units))
    rates = {name: _share(*pair, units) for name, pair in parts.items()}
    return rates | {"labels_per_row": size._replace(low=max(size.low, 0))}


def rate_changes(
    data: TrainingSet, before: sp.csr_array, after: sp.csr_array
) -> dict[str, Rate]:
    """Return the paired differences in `overall_rates`."""
    units, changes = independent_units(data, data.groups), {}
    old, new = _fractions(data, before), _fractions(data, after)
    for name in old:
        (a, ours), (b, theirs) = (_residuals(*each[name], units) for each in (new, old))
        changes[name] = _mean(a - b, ours - theirs)
    return changes


def check_targets(
    data: TrainingSet, selection: sp.csr_array, objective: Objective
) -> list[Target]:
    """Measure each of an objective's targets on its own labels."""
    targets = []
    for labels, target in objective._targets():
        places = np.arange(data.n_labels)[labels]
        truth = Truth(data.y, data.unknown, data.weight).of_labels(places)
        check = _check_pooled if target._is_pooled else _check_each
        rates = check(target, truth, selection[:, places], data.groups)
        levels = np.broadcast_to(target._level, len(rates))
        verdicts = [_verdict(target, *pair) for pair in zip(rates, levels, strict=True)]
        told = [each for each in verdicts if each != UNTOLD] or [UNTOLD]
        targets.append(
            Target(
                target_in_words(target, data.labels[places], data.n_labels),
                float(levels.min()),
                min(told, key=VERDICTS.index),
                rates[0] if len(rates) == 1 else None,
                {}
                if target._is_pooled
                else dict(zip(places.tolist(), verdicts, strict=True)),
            )
        )
    return targets


def triage_targets(
    data: TrainingSet, model: Description, accepted: sp.csr_array, queued: sp.csr_array
) -> list[Target]:
    """Measure the precision of what a triage accepts, and the recall with its queue."""
    sides = (
        (model, accepted, "accepted"),
        (model.review, accepted + queued, "accepted or reviewed"),
    )
    return [
        target._replace(words=f"{target.words}, among the labels {which}")
        for side, selection, which in sides
        if side and (metric := getattr(side.model, "metric", None))
        for target in check_targets(data, selection, check_metric(metric, data.labels))
    ]


def segment_findings(
    data: TrainingSet, names: list[str], selection: sp.csr_array, objective: Objective
) -> list[Segment]:
    """Measure each segment's rows by themselves, and list the worst first."""
    if (codes := data.scores.segments) is None:
        return []
    order, found = codes.argsort(kind="stable"), []
    for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        own, chosen = data.take(rows), selection[rows]
        score, targets = (
            objective._score(own, chosen),
            check_targets(own, chosen, objective),
        )
        rates = overall_rates(own, chosen)
        found.append(Segment(names[codes[rows[0]]], rows, score, rates, targets))
    return sorted(found, key=lambda s: (VERDICTS.index(worst(s.targets)), s.score))


def worst(targets: list[Target]) -> str:
    return min((each.verdict for each in targets), key=VERDICTS.index, default=MET)


def with_segment_codes(
    data: TrainingSet, segments: list[str] | None
) -> tuple[TrainingSet, list[str]]:
    """Number each row's segment, and return the segments' names too."""
    if segments is None:
        return data, []
    names, codes = np.unique(np.array(segments, dtype=object), return_inverse=True)
    return data.with_scores(replace(data.scores, segments=codes)), names.tolist()


def _fractions(
    data: TrainingSet, selection: sp.csr_array
) -> dict[str, tuple[Any, Any]]:
    counts = row_counts(data, selection)
    return {
        "precision": (counts.tp, counts.predicted),
        "recall": (counts.tp, counts.positives),
        "labels_per_row": (np.diff(selection.indptr), np.ones(data.n_samples)),
    }


def _share(good: Array, trials: Array, units: sp.csr_array) -> Rate:
    """Return the pooled share of each row's good trials."""
    hits, misses = (sp.csr_array(1.0 * each[:, None]) for each in (good, trials - good))
    low, high = rate_interval(hits, misses, units, CONFIDENCE)[:, 0]
    return Rate(_residuals(good, trials, units)[0], float(low), float(high))


def _residuals(good: Array, trials: Array, units: sp.csr_array) -> tuple[float, Array]:
    """Return a ratio of two sums, and what each unit adds to its error."""
    good, trials = units @ good, units @ trials
    total = trials.sum() or np.nan
    rate = float(good.sum() / total)
    return rate, (good - rate * trials) / total


def _mean(value: float, residuals: Array) -> Rate:
    free = len(residuals) - 1 or np.nan
    error = np.sqrt(residuals @ residuals * len(residuals) / free)
    margin = float(stdtrit(free, (1 + CONFIDENCE) / 2) * error)
    return Rate(value, value - margin, value + margin)


def _check_pooled(
    target: Constrained, truth: Truth, selection: sp.csr_array, groups: Array | None
) -> list[Rate]:
    good, trials = target._fractions(row_counts(truth, selection))[1]
    if target._by_row:
        good, trials = ratio(good, trials), 1.0 * (trials > 0)
    return [_share(good, trials, independent_units(truth, groups))]


def _check_each(
    target: Constrained, truth: Truth, selection: sp.csr_array, groups: Array | None
) -> list[Rate]:
    table = label_columns(truth, selection, groups, CONFIDENCE)
    return [Rate.in_table(table, target._rate, i) for i in range(truth.n_labels)]


def _verdict(target: Constrained, rate: Rate, level: float) -> str:
    if np.isnan(rate.value):
        # Predicting nothing is how a model gives up on a precision that it can't reach.
        return MISSED if target._rate == "precision" else UNTOLD
    if rate.value >= level - SLACK:
        return MET
    return NEARLY if rate.high >= level else MISSED


def target_in_words(target: Constrained, labels: Array, n_labels: int) -> str:
    """Say what a target asks of some of the labels."""
    level = "its own level" if np.ndim(target._level) else f"{target._level:g}"
    is_all, named = len(labels) == n_labels, ", ".join(map(str, labels[:5]))
    named += f" and {len(labels) - 5:,} more" if len(labels) > 5 else ""
    named = "all labels" if is_all else named
    if target._by_row:
        scope = "in the mean over rows" + ("" if is_all else f" for {named}")
    elif target._is_pooled:
        scope = f"pooled over {named}"
    elif len(labels) == 1:
        scope = f"for {labels[0]}"
    else:
        scope = "for each label" if is_all else f"for each of {named}"
    words = f"{target._rate.capitalize()} of at least {level} {scope}"
    if target.confidence is None:
        return words
    if isinstance(target.confidence, str):
        return f"{words}, in expectation"
    return f"{words}, with {100 * target.confidence:g}% confidence"
