"""Label sets from probabilities, by the metric that they lead one to expect."""

from .expected import (
    best_batch_selection,
    best_row_selection,
    probability_of_none,
    quadrature,
    unlisted_by_row,
)
from .rule_evidence import RuleEvidence, made_consistent
from .rules import Rules, best_allowed
from .thresholds import MARGIN, bayes_thresholds, break_even, gains_and_losses
