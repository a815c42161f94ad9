"""The path that takes a label's score straight to its logit, past the network."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.compat import logistic_regression
from .._core.typing import Array

# The logit of a label that is never to be selected.
NEVER = -30.0
# A few dozen shared coefficients need so many entries, and so many true ones.
_ENTRIES, _TRUE_ENTRIES, _MAX_ENTRIES = 150_000, 5000, 2_000_000


class Residual(NamedTuple):
    """What is added to a network's logits.

    Attributes
    ----------
    scored : csr_array of shape (n_samples, n_labels)
        The term of each scored entry.
    unscored : ndarray of shape (n_labels,)
        The term of a label wherever it was not scored.
    """

    scored: sp.csr_array
    unscored: Array


def fit_logistic(features: Array, hits: Array, weight: Array | None) -> Array:
    """Return the coefficients, then the intercept, of a ridge logistic regression."""
    # Half a row of each class keeps the result finite where one class is missing.
    weight = np.ones(len(hits)) if weight is None else weight
    model = logistic_regression(C=0.3, solver="newton-cholesky").fit(
        np.vstack([features, np.zeros((2, features.shape[1]))]),
        np.append(hits, [False, True]),
        np.append(weight, [0.5, 0.5]),
    )
    return np.append(model.coef_, model.intercept_)


def sample_rows(
    entries: sp.csr_array, y: sp.csr_array, rng: np.random.Generator
) -> Array:
    """Draw enough rows for a logistic model of the entries."""
    n_rows, n_entries = entries.shape[0], max(entries.nnz, 1)
    share = max(_ENTRIES / n_entries, _TRUE_ENTRIES / max(y.nnz, 1))
    size = int(np.ceil(n_rows * min(share, _MAX_ENTRIES / n_entries, 1)))
    return np.sort(rng.choice(n_rows, size, replace=False))
