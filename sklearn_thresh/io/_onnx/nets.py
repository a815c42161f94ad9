"""The networks' forward pass."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ..._core.output import check_dense_size
from ...neural import thresholds_of
from .context import curve_log_odds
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
        residual = (
            curve_log_odds(new.calibrator, parts)
            .at_least(new.never)
            .at_most(-new.never)
            .where(is_new, residual)
        )
        unscored = np.where(new.mask, new.never, unscored)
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
    below = values.columns_at(links.row)
    places = values.ints(links.col).op("Expand", below.op("Shape", dtype=np.int64))
    highest = values.op("ScatterElements", places, below, axis=1, reduction="max")
    cells, depths = (
        Cells(highest > -np.inf, scores.cells.width),
        np.diff(ancestors.indptr),
    )
    highest = highest.where(cells.mask, 0)
    hair = (2.4e-7 * highest.op("Abs") + 1e-30) * (depths.max() - depths)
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
