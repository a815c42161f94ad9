"""What rules say of probabilities: if it is surely night, then it is hardly day."""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from .._core.reference import Estimate
from .._core.sparse import keep_entries, stored_in, values_at, with_data
from .._core.truth import Labelled
from .._core.typing import Array
from .rules import Rules

# The precision of the normal priors, at 0, on the weights and the offsets.
_PRIOR = 2.0


class RuleEvidence(NamedTuple):
    """One round of belief propagation (Pearl, 1988), trusted as far as rows confirm it.

    A model that has read the whole row knows these messages already, and the truth may
    not keep the rules. Either way their weights come out near 0.

    Attributes
    ----------
    weights : ndarray of shape (4,)
        Of the messages from exact groups, other groups, children and parents.
    offsets : ndarray of shape (n_labels,)
    """

    weights: Array
    offsets: Array

    @classmethod
    def fit(cls, estimate: Estimate, truth: Labelled, rules: Rules) -> Self:
        """Learn by a logistic regression on the cells that get a message."""
        cells, log_odds, messages = _messages(estimate, rules)
        used = messages.any(axis=0) & truth.is_known(cells)
        hits, labels = stored_in(cells, truth.y)[used], cells.indices[used]
        log_odds, messages = log_odds[used], messages[:, used]
        weight: Any = truth.row_weights(cells)
        scale = truth.n_samples / truth.total_weight
        weight = 1 if weight is None else scale * weight[used]

        def loss(flat: Array) -> tuple[float, Array]:
            z = log_odds + flat[:4] @ messages + flat[4:][labels]
            errors = weight * (expit(z) - hits)
            slopes = np.r_[
                messages @ errors, np.bincount(labels, errors, cells.shape[1])
            ]
            value = np.sum(weight * (np.logaddexp(0, z) - hits * z))
            return value + _PRIOR * flat @ flat / 2, slopes + _PRIOR * flat

        # A weight for each kind of message, and an offset for each label.
        start = np.zeros(4 + cells.shape[1])
        found = minimize(loss, start, jac=True, method="L-BFGS-B").x
        return cls(found[:4], found[4:])

    def applied(self, estimate: Estimate, rules: Rules) -> Estimate:
        cells, log_odds, messages = _messages(estimate, rules)
        change = (
            np.sum(self.weights[:, None] * messages, 0) + self.offsets[cells.indices]
        )
        values = np.where(messages.any(axis=0), expit(log_odds + change), cells.data)
        dtype = estimate.probabilities.dtype
        return estimate._replace(probabilities=with_data(cells, values.astype(dtype)))


def _messages(estimate: Estimate, rules: Rules) -> tuple[sp.csr_array, Array, Array]:
    """Return the cells that rules need, their log-odds, and four kinds of message."""
    listed, background = estimate
    cells = rules.closed(listed, np.flatnonzero(rules.groups @ rules.is_exact))
    cells = with_data(cells, values_at(listed, cells, background[cells.indices]))
    log_odds = logit(cells.data.astype(np.float64).clip(1e-6, 1 - 1e-6))
    members, groups, is_exact = rules.memberships(cells)
    odds, is_exact = np.exp(log_odds[members]), is_exact[groups]
    # A member is weighed against the other members, and against none if that is
    # allowed.
    rivals = -np.log((np.bincount(groups, odds)[groups] - odds + ~is_exact).clip(1e-6))
    children, parents = rules.links(cells)
    sent = [
        (members, rivals * is_exact),
        (members, rivals * ~is_exact),
        (parents, np.logaddexp(0, log_odds[children])),
        (children, log_expit(log_odds[parents])),
    ]
    return cells, log_odds, np.array([np.bincount(*m, cells.nnz) for m in sent], float)


def made_consistent(listed: sp.csr_array, rules: Rules) -> sp.csr_array:
    """Return nearby probabilities that label sets which keep the rules could have."""
    is_needed = (rules.groups @ rules.is_exact > 0) | rules.forced
    cells = rules.closed(listed, np.flatnonzero(is_needed))
    values = values_at(listed, cells).astype(np.float64)
    values[is_needed[cells.indices]] += 1e-12
    (members, groups, is_exact), (children, parents) = (
        rules.memberships(cells),
        rules.links(cells),
    )
    # Each step may undo a little of another, where the rules overlap.
    for _ in range(100):
        before = values.copy()
        values[rules.banned[cells.indices]] = 0
        np.maximum.at(values, parents, values[children])
        sums = np.bincount(groups, values[members], len(is_exact))
        divisors = np.where(is_exact, sums.clip(1e-300), sums.clip(1))
        n_groups = np.bincount(members, None, len(values)).clip(1)
        values *= np.exp(
            -np.bincount(members, np.log(divisors)[groups], len(values)) / n_groups
        )
        values = np.where(rules.forced[cells.indices], 1, values.clip(max=1))
        if np.abs(values - before).max(initial=0) < 1e-9:
            break
    while (values[children] > values[parents]).any():
        np.minimum.at(values, children, values[parents])
    return keep_entries(with_data(cells, values), values > 0)
