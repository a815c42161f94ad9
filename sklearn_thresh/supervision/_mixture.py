"""A mixture of independent binary variables, fitted by EM on a table with gaps."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from .._core.typing import Array

# A component starts with this many rows that are like the whole table.
_PRIOR_ROWS = 1.0


class BernoulliMixture(NamedTuple):
    """Each row belongs to one component, in which its cells are independent.

    A table comes as two float masks, of its known ones and its known zeros.
    """

    log_shares: Array
    rates: Array

    @classmethod
    def fit(
        cls,
        ones: Array,
        zeros: Array,
        prior: Array,
        n_components: int,
        max_iter: int,
        rng: np.random.Generator,
    ) -> Self:
        """Run EM, starting each component near one row."""
        picked = rng.choice(len(ones), n_components, replace=n_components > len(ones))
        known = ones + zeros
        rates = (ones[picked] + prior) / (known[picked] + 1)
        self = cls(np.zeros(n_components, np.float32), rates)
        for _ in range(max_iter):
            members = self._memberships(ones, zeros).T
            rates = (members @ ones + _PRIOR_ROWS * prior) / (
                members @ known + _PRIOR_ROWS
            )
            self = cls(np.log(members.sum(axis=1) + 0.1), rates.clip(1e-6, 1 - 1e-6))
        return self

    def predict(self, ones: Array, zeros: Array) -> Array:
        """Return each cell's probability of a 1, given the row's other known cells."""
        members, rates = self._memberships(ones, zeros), self.rates
        # Dividing by a known cell's likelihood takes it out of the memberships.
        if_one = 1 / (members @ (1 / rates))
        if_zero = 1 - 1 / (members @ (1 / (1 - rates)))
        return np.where(ones, if_one, np.where(zeros, if_zero, members @ rates))

    def _memberships(self, ones: Array, zeros: Array) -> Array:
        log_likelihood = ones @ np.log(self.rates).T + zeros @ np.log1p(-self.rates).T
        # Subnormal numbers would slow the products down many times.
        return softmax(log_likelihood + self.log_shares, axis=1).clip(min=1e-20)
