"""The networks' forward pass."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ..._core.output import check_dense_size
from ...neural import NEVER, thresholds_of
from .graph import Cells, Scores, Tensor, any_of, stack


def logits(net: Any, scores: Scores) -> Scores:
    """Return every label's logit, or the scored ones' if it was trained on those."""
    parts, weights = scores.split(net.signed_scorers_), net._weights
    first, *rest = (
        part.dense().at_least(-1e18).at_most(1e18) for part in _scaled(net, parts)
    )
    embeddings = weights.embeddings
    if sp.issparse(embeddings):
        check_dense_size(embeddings.shape, 32, "Use hidden_dim, or save_thresholder.")
        embeddings = embeddings.toarray()
    if weights.links is not None:
        embeddings = embeddings + weights.links @ embeddings
    hidden = first.op("Concat", *rest, axis=1) @ embeddings
    for coef, intercept in zip(weights.coefs[:-1], weights.intercepts, strict=False):
        hidden = (hidden @ coef.T + intercept).op("Relu")
    output = hidden @ weights.coefs[-1].T if weights.coefs else hidden
    scored = any_of([part.cells for part in parts])
    residual, unscored = _residual(net, parts, scored)
    if new := net._new_labels:
        is_new = residual.graph.constant(new.mask, bool)
        residual = _curve(new.calibrator, parts).where(is_new, residual)
        unscored = np.where(new.mask, NEVER, unscored)
    values = (
        output
        + weights.intercepts[-1]
        + (weights.gains * residual).where(scored.mask, unscored)
    )
    if net.n_negatives_ is None:
        scored = Cells(values > -np.inf, scored.width)
    return Scores(values, scored)


def merged(net: Any, scores: Scores) -> Scores:
    """Return the scores that the cut in a `ThresNetCSS` reads."""
    return _merged(net, scores.split(net.signed_scorers_))


def margins(cut: Any, scores: Scores) -> Tensor:
    """Return each scaled score minus its threshold."""
    return (
        (scores.scaled(cut.scaling_).values - thresholds_of(cut))
        .at_least(-1e18)
        .at_most(1e18)
    )


def lift_ancestors(scores: Scores, ancestors: sp.csr_array) -> Scores:
    """Raise each label to the highest value among its descendants, and a hair more."""
    values = scores.values.where(scores.cells.mask, -np.inf)
    links = ancestors.tocoo()
    below = values.op("Gather", values.ints(links.row), axis=1)
    places = values.ints(links.col).op("Expand", below.op("Shape", dtype=np.int64))
    highest = values.op("ScatterElements", places, below, axis=1, reduction="max")
    cells, highest = (
        Cells(highest > -np.inf, scores.cells.width),
        highest.astype(np.float64),
    )
    hair = (1e-9 * highest.op("Abs") + 1e-300) / (1 + np.diff(ancestors.indptr))
    return Scores(highest + hair, cells)


def _scaled(net: Any, parts: list[Scores]) -> list[Scores]:
    scalings = net.scaling_ if len(parts) > 1 else [net.scaling_]
    return [part.scaled(each) for part, each in zip(parts, scalings, strict=True)]


def _merged(net: Any, parts: list[Scores]) -> Scores:
    if net.cut_scorer_ is not None:
        return parts[net.cut_scorer_]
    mean: Any = sum(part.dense() / len(parts) for part in _scaled(net, parts))
    return Scores(mean, any_of([part.cells for part in parts]))


def _residual(net: Any, parts: list[Scores], scored: Cells) -> tuple[Tensor, Any]:
    state = getattr(net, "residual_", None)
    if hasattr(net, "hidden_"):
        return _scaled(net, parts)[0].dense(), 0
    if state is None:
        return scored.mask.astype(np.float32) * 0, 0
    if "gain" not in state:
        return _calibration(state, parts, scored), state["unscored"]
    read = _merged(net, parts)
    gaps = margins(net.cut_, read).at_least(-state["reach"]).at_most(state["reach"])
    # A label that only another scorer scored counts as unscored, and has no gain.
    unscored = state["unscored"] / net.gains_
    found = (state["gain"] * gaps + state["intercept"]).where(read.cells.mask, unscored)
    return found, state["unscored"]


def _calibration(state: dict[str, Any], parts: list[Scores], scored: Cells) -> Tensor:
    constant = scored.mask.graph.constant
    features = [constant(np.log1p(state["positives"]))]
    for index, (values, cells) in enumerate(parts):
        knots, levels, floor = state["knots"][index]
        level = values.interp(knots, levels)
        top = cells.max(level).at_least(floor)
        total = (cells.sum(level.exp() - 1) + 1).log().at_least(top)
        closeness = 1 / (cells.ranks(values) + 1).sqrt()
        columns = (level - top).exp(), level, top, total, closeness
        shares, true_shares, n_true, true_levels = state["totals"][index]
        usual = true_levels + state["prior_rows"] * state["true_levels"][index]
        of_label = (
            np.log1p(shares),
            np.log1p(true_shares),
            usual / (n_true + state["prior_rows"]),
        )
        features += [
            *(c.where(cells.mask, 0) for c in columns),
            *map(constant, of_label),
        ]
    inputs = (stack(features, scored.mask) - state["mean"].ravel()) / state[
        "scale"
    ].ravel()
    slopes = inputs @ state["quadratic"].T + state["linear"]
    return (slopes * inputs).reduce("Sum", 2, keepdims=0) + state["intercept"]


def _curve(calibrator: Any, parts: list[Scores]) -> Tensor:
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
    return (
        (calibrator.offsets_ + calibrator.slopes_ * common)
        .at_least(NEVER)
        .at_most(-NEVER)
    )
