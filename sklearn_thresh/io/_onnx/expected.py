"""Each row's label set with the best expected metric, as in `_decision.expected`."""

import numpy as np

from ..._decision import quadrature
from ..._description import BestSet
from ...metrics import FBeta, Jaccard, SubsetAccuracy
from .graph import Scores, Tensor


def best_row_selection(rule: BestSet, probabilities: Scores, width: int) -> Tensor:
    """Select each row's best number of labels; at most `width` have a probability."""
    cells = probabilities.cells
    objective = rule.objective
    values = probabilities.dense()
    ranked = values.take(values.top(width)).at_most(1 - 1e-7)
    background = ranked.like(rule.background)
    unlisted = (rule.background.sum() - cells.sum(background)).at_least(0)
    log_none = (0 - ranked).log1p().reduce("Sum") - unlisted
    empty = rule.empty_odds * log_none.exp()
    if isinstance(objective, SubsetAccuracy):
        log_odds = (ranked.at_least(1e-37).log() - (0 - ranked).log1p()).cumsum()
        gains = (log_none + log_odds).exp() - empty
    else:
        assert isinstance(objective, FBeta | Jaccard)
        gains = _expected_ratios(ranked, unlisted, width, cells.width, objective)
        gains = gains - objective.zero_division * empty.at_most(1)
    is_allowed = np.arange(width) < (rule.max_labels or width)
    gains = gains.where((ranked > 0) & ranked.graph.constant(is_allowed, bool), -1)
    size = (gains.top(1).astype(np.float32) + 1).where(gains.reduce("Max") > 0, 0)
    return cells.ranks(values) < size


def _expected_ratios(
    ranked: Tensor, unlisted: Tensor, width: int, total: int, objective: FBeta | Jaccard
) -> Tensor:
    factor = float(objective.beta) ** 2 if isinstance(objective, FBeta) else 1.0
    nodes, weights = quadrature((1 + factor) * total)
    loss = -np.expm1(-factor * nodes)
    taken = 0 - ranked.expand(2) * loss
    left, log_left = 1 + taken, taken.log1p()
    exponents = log_left.reduce("Sum") - unlisted.expand(2) * loss
    exponents = exponents - np.outer(np.arange(1, width + 1), nodes)
    if isinstance(objective, Jaccard):
        integrand = (exponents - log_left.cumsum()).exp() * ranked.cumsum().expand(2)
    else:
        hits = (ranked.expand(2) * (1 - loss) / left).cumsum()
        integrand = (1 + factor) * exponents.exp() * hits
    return (integrand * weights).reduce("Sum", 2, keepdims=0)
