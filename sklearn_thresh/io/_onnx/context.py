"""The calibrators, without neighbours. Column names are those of their blocks."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ...calibration import ContextCalibrator, ScoreCalibrator
from .graph import Cells, Scores, Tensor, any_of, refuse, stack

Columns = dict[str, Tensor]
# With more labels, a square table is too large, and pairs take a binary search.
_DENSE_LABELS = 1024


def calibrate(calibrator: Any, scores: Scores) -> tuple[Scores, int]:
    """Return a calibrator's probabilities, and the most that a row has."""
    n_labels = len(calibrator.classes_)
    if type(calibrator) is ContextCalibrator:
        return _in_context(calibrator, scores)
    if type(calibrator) is not ScoreCalibrator:
        refuse(f"its {type(calibrator).__name__} has no graph")
    combination = calibrator.combination_
    parts = scores.split(combination["signed"]) if combination else [scores]
    found = curve_log_odds(calibrator, parts).expit().at_least(1.2e-38)
    return Scores(found, any_of([part.cells for part in parts])), n_labels


def curve_log_odds(calibrator: Any, parts: list[Scores]) -> Tensor:
    """Return a `ScoreCalibrator`'s log-odds."""
    values: Any = parts[0].values
    if (combination := calibrator.combination_) is not None:
        values, weights = 0, combination["weights"].reshape(-1, 2)
        for part, curve, (slope, gap) in zip(
            parts, combination["curves"], weights, strict=True
        ):
            log_odds = part.values.where(part.cells.mask, curve[0][0]).interp(*curve)
            values = (
                values + slope * log_odds + gap * (~part.cells.mask).astype(np.float32)
            )
    common = values.interp(calibrator.knots_, calibrator.log_odds_)
    return calibrator.offsets_ + calibrator.slopes_ * common


def _in_context(calibrator: ContextCalibrator, scores: Scores) -> tuple[Scores, int]:
    if "neighbors" in calibrator.blocks_:
        refuse("its neighbour index searches training rows. Fit with n_neighbors=0")
    first, *later = calibrator.blocks_.items()
    labels, cells, columns = _first_stage(first[1], scores)
    for name, state in later:
        columns |= _BLOCKS[name](state, labels, cells, columns)
    if calibrator.learner_ is not None:
        correction = _network(calibrator.learner_, columns)
        columns["context log-odds"] = columns["label log-odds"] + correction
    log_odds: Any = sum(w * columns[name] for name, w in calibrator.blend_.items())
    n_labels = len(calibrator.classes_)
    found = _probabilities(log_odds).where(cells.mask, 0).scatter(labels, n_labels)
    return Scores.of(found, n_labels, signed=False), cells.width


def _probabilities(log_odds: Tensor) -> Tensor:
    return log_odds.at_least(-16).at_most(16).expit()


def _arcsinh(values: Tensor) -> Tensor:
    return values.op("Asinh")


def _network(state: dict[str, Any], columns: Columns) -> Tensor:
    inputs = stack([columns[name] for name in state["inputs"]], columns["level"])
    inputs = (inputs - state["mean"]) / state["deviation"]
    inputs = inputs.at_least(-state["limit"]).at_most(state["limit"])
    total = inputs @ state["linear"][:, None]
    if len(state["output"]):
        hidden = (inputs @ state["first"] + state["first_bias"]).op("Relu")
        hidden = (hidden @ state["second"] + state["second_bias"]).op("Relu")
        total = total + hidden @ state["output"][:, None]
    return total.reduce("Sum", 2, keepdims=0) + state["bias"]


def _first_stage(
    state: dict[str, Any], scores: Scores
) -> tuple[Tensor, Cells, Columns]:
    """Narrow each row to its candidates, which stay in the order of the labels."""
    parts = scores.split(state["signed"])
    read = [parts[place] for place in state["scales"]]
    tops = any_of([c.only(c.ranks(values) < state["top_k"]) for values, c in read])
    width = min(tops.width, state["top_k"] * len(read))
    labels = tops.mask.astype(np.float32).top(width)
    cells = Cells(tops.mask.astype(np.float32).take(labels) > 0, width)
    columns: Columns = {}
    for (place, scale), part in zip(state["scales"].items(), read, strict=True):
        values = part.values.where(part.cells.mask, scale["knots"][0]).take(labels)
        own = _describe_scores(scale, values, cells)
        own["is scored"] = part.cells.mask.astype(np.float32).take(labels)
        suffix = f" of scorer {place}" if columns else ""
        columns |= {name + suffix: column for name, column in own.items()}
    correction = _network(state["network"], columns)
    columns["shared log-odds"] = columns["level"] + state["start"] + correction
    return labels, cells, columns


def _describe_scores(scale: dict[str, Any], values: Tensor, cells: Cells) -> Columns:
    level = values.interp(scale["knots"], scale["levels"])
    relative = (values - scale["centre"]) / scale["unit"]
    if scale["signed"]:
        size = scale["tail"] * _arcsinh(relative / scale["tail"])
    else:
        size = (relative + scale["floor"]).log()
    size = size.at_least(-scale["max_size"]).at_most(scale["max_size"])
    rank, lowest = cells.ranks(values), scale["levels"][0]
    top_size, top_level = cells.max(size), cells.max(level)
    share = (size - top_size).exp()
    total = cells.sum(share).at_least(1)
    return {
        "level": level,
        "size": size,
        "size below top": size - top_size,
        "share of top": share,
        "level below top": level - top_level,
        "log rank": (rank + 1).log(),
        "is top": rank < 1,
        "plain log-odds": values.interp(*scale["curve"]),
        "top size": top_size,
        "top level": top_level,
        **{
            name: lowest + cells.only(rank.equals(place)).sum(level - lowest)
            for name, place in scale["ranks"].items()
        },
        "log total share": total.log(),
        "concentration": (cells.sum(share * share).at_least(1) / (total * total)).log(),
        "log count": (cells.n_entries() + 1).log(),
    }


def _label_statistics(
    state: dict[str, Any], labels: Tensor, cells: Cells, columns: Columns
) -> Columns:
    found = dict(
        zip(state["names"], map(labels.look_up, state["table"].T), strict=True)
    )
    shared = columns["shared log-odds"]
    own = shared + found["label offset"] + found["label slope"] * shared
    others = cells.sum(own.expit()) - own.expit()
    found |= {
        "label log-odds": own,
        "size for label": (columns["size"] - found["mean size"])
        / found["size deviation"],
        "log label rank": (cells.ranks(own) + 1).log(),
        "log other labels": (others + state["floor"]).log(),
        "log-odds below top": own - cells.max(own),
    }
    for place, name in enumerate(state["scorers"]):
        excess = columns[name] - columns["plain log-odds"] - found[f"usual gap {place}"]
        found[f"gap {place}"] = excess
        found[f"gap effect {place}"] = excess * found[f"gap slope {place}"]
    return found


def _cooccurrence(
    state: dict[str, Any], labels: Tensor, cells: Cells, columns: Columns
) -> Columns:
    probabilities = _probabilities(columns["label log-odds"]).where(cells.mask, 0)
    floor, n_likely = state["floors"], min(state["n_likely"], cells.width)
    size, prior, length, needed, n_usual = map(labels.look_up, state["table"].T)
    kept = probabilities.top(n_likely)
    likely, belief = labels.take(kept), probabilities.take(kept)
    share, scale = belief / size.take(kept), likely.look_up(state["inverse_frequency"])
    vector = belief * scale
    direction = vector / (vector * vector).reduce("Sum").sqrt() * scale

    counts = _pair_counts(state["counts"], likely, labels)

    def summed(factor: Tensor, table: Tensor) -> Tensor:
        return (factor.expand(2) * table).reduce("Sum", keepdims=0)

    others = belief.reduce("Sum") - belief.scatter(kept, cells.width)
    implied = summed(share, counts) / (others + floor["divisor"])
    cosine = summed(direction, counts) / length
    strongest = summed(share * share, counts * counts)
    present = summed(belief, counts * counts) / (size * size)
    return {
        "log implied": (implied + floor["implied"]).log(),
        "log lift": (implied / prior + floor["lift"]).log(),
        "log strongest link": (strongest + floor["strongest"]).log(),
        "cosine": cosine,
        "log cosine": (cosine + floor["cosine"]).log(),
        "cosine below top": cosine - cells.max(cosine),
        "usual labels present": present / (needed + floor["divisor"]),
        "usual labels absent": (needed - present).at_least(0).sqrt(),
        "log usual labels needed": (needed + floor["needed"]).log(),
        "log usual labels": (n_usual + 1).log(),
    }


def _pair_counts(counts: sp.csr_array, likely: Tensor, labels: Tensor) -> Tensor:
    """Look up how often each likely label was true with each candidate."""
    wanted = likely.expand(2) * counts.shape[1] + labels.expand(1)
    if counts.shape[1] <= _DENSE_LABELS:
        return wanted.look_up(counts.toarray().ravel())
    pairs = counts.sorted_indices().tocoo()
    keys = np.append(-1, pairs.row.astype(np.int64) * pairs.shape[1] + pairs.col)
    place = wanted.searchsorted(keys)
    found = place.look_up(np.append(0, pairs.data))
    return found.where(place.look_up(keys, np.int64).equals(wanted), 0)


def _centroids(
    state: dict[str, Any], labels: Tensor, cells: Cells, columns: Columns
) -> Columns:
    roots = (_probabilities(columns["shared log-odds"]).log() / 3).exp()
    vector = roots * labels.look_up(state["inverse_frequency"])
    profile = (vector / cells.sum(vector * vector).sqrt()).where(cells.mask, 0)
    # The labels outside the tables share one further place, whose weights are 0.
    weights = np.pad(state["weights"], [(0, 1), (0, 1), (0, 0)])
    places = labels.look_up(state["places"] % len(weights), np.int64)
    profile = profile.where(places < len(weights) - 1, 0).scatter(places, len(weights))
    cosine, error = (
        (profile @ table).take(places) for table in np.moveaxis(weights, 2, 0)
    )
    return {
        "centroid cosine": cosine,
        "log centroid cosine": _arcsinh(state["gain"] * cosine),
        "centroid cosine below top": cosine - cells.max(cosine),
        "expected error": error,
        "log expected error": _arcsinh(state["gain"] * error),
    }


def _whole_row(
    state: dict[str, Any], labels: Tensor, cells: Cells, columns: Columns
) -> Columns:
    levels, n_kept = columns["level"], len(state["factors"])
    start = (
        cells.sum(levels) / cells.n_entries().at_least(1)
        if state["by_mean"]
        else 0 - cells.max(0 - levels)
    )
    # The labels outside the tables share one further place, whose factor is 0.
    places = labels.look_up(state["places"] % (n_kept + 1), np.int64)

    def of_label(table: Any) -> Tensor:
        return places.look_up(np.append(table, 0))

    def small_integers(table: Any) -> Tensor:
        return labels.graph.constant(table, np.int8).astype(np.float32)

    values = (
        ((levels - start) * of_label(state["factors"])).op("Round").where(cells.mask, 0)
    )
    vectors = values.scatter(places, n_kept + 1).columns(0, n_kept)
    offsets = vectors - state["mean"]
    lengths = ((offsets * offsets).reduce("Sum") + state["floor"]).sqrt()
    angles = (vectors @ small_integers(state["projection"]) - state["shift"]) * (
        state["grids"][0] / lengths
    )
    features = ((angles + state["phases"]).op("Cos") * state["grids"][1]).op("Round")
    found: Columns = {}
    for i, name in enumerate(["row error", "row truth"]):
        sums = features @ small_integers(
            np.pad(state["weights"][:, i].T, [(0, 0), (0, 1)])
        )
        value = sums.take(places) * of_label(state["units"][:, i]) + of_label(
            state["biases"][:, i]
        )
        found[name], found[f"log {name}"] = value, _arcsinh(state["gains"][0] * value)
        found[f"relative {name}"] = _arcsinh(
            value * of_label(state["gains"][1] / state["spreads"])
        )
    return found | {"row truth below top": value - cells.max(value)}


_BLOCKS = {
    "whole row": _whole_row,
    "label statistics": _label_statistics,
    "co-occurrence": _cooccurrence,
    "centroids": _centroids,
}
