"""Each row's label set with the best expected metric, as in `_decision.expected`."""

from typing import Any

import numpy as np

from ..._decision import quadrature
from ...metrics import FBeta, Jaccard, SubsetAccuracy, check_metric
from .graph import Scores, Tensor


def best_row_selection(model: Any, probabilities: Scores, width: int) -> Tensor:
    """Select each row's best number of labels; at most `width` have a probability."""
    cells = probabilities.cells
    objective = check_metric(model.metric, cells.width)
    values = probabilities.dense()
    ranked = values.take(values.top(width)).astype(np.float64).at_most(1 - 1e-9)
    background = ranked.like(model.background_)
    unlisted = (model.background_.sum() - cells.sum(background)).at_least(0)
    log_none = (1 - ranked).log().reduce("Sum") - unlisted
    empty = model.empty_odds_ * log_none.exp()
    if isinstance(objective, SubsetAccuracy):
        log_odds = (ranked.at_least(1e-300).log() - (1 - ranked).log()).cumsum()
        gains = (log_none + log_odds).exp() - empty
    else:
        assert isinstance(objective, FBeta | Jaccard)
        gains = _expected_ratios(ranked, unlisted, width, cells.width, objective)
        gains = gains - objective.zero_division * empty.at_most(1)
    is_allowed = np.arange(width) < (model.max_labels or width)
    gains = gains.where((ranked > 0) & ranked.graph.constant(is_allowed, bool), -1)
    size = (gains.top(1).astype(np.float32) + 1).where(gains.reduce("Max") > 0, 0)
    return cells.ranks(values) < size


def _expected_ratios(
    ranked: Tensor, unlisted: Tensor, width: int, total: int, objective: FBeta | Jaccard
) -> Tensor:
    factor = float(objective.beta) ** 2 if isinstance(objective, FBeta) else 1.0
    nodes, weights = quadrature((1 + factor) * total)
    loss = -np.expm1(-factor * nodes)
    left = 1 - ranked.expand(2) * loss
    exponents = left.log().reduce("Sum") - unlisted.expand(2) * loss
    exponents = exponents - np.outer(np.arange(1, width + 1), nodes)
    if isinstance(objective, Jaccard):
        integrand = (exponents - left.log().cumsum()).exp() * ranked.cumsum().expand(2)
    else:
        hits = (ranked.expand(2) * (1 - loss) / left).cumsum()
        integrand = (1 + factor) * exponents.exp() * hits
    return (integrand * weights).reduce("Sum", 2, keepdims=0)
