"""The few highest values of wide dense rows."""

import numpy as np
import scipy.sparse as sp

from .._core.ordering import top_k
from .._core.sparse import dense_entries
from .._core.typing import Array


def top_positive(values: Array, k: int) -> sp.csr_array:
    """Keep each row's `k` highest positive values; ties go to the lower index."""
    n_rows, width = values.shape
    floor = np.full((n_rows, 1), np.finfo(values.dtype).tiny)
    n_bins = 16 * k
    if width >= k:
        # The k-th highest of some bins' maxima is at most the k-th highest value, and
        # takes one fast pass where selecting from the whole row takes several.
        maxima = values
        if width >= 2 * n_bins:
            binned = values[:, : width - width % n_bins].reshape(n_rows, -1, n_bins)
            maxima = binned.max(axis=1)
        floor = np.maximum(floor, np.partition(maxima, -k, axis=1)[:, [-k]])
    return top_k(dense_entries(values, values >= floor), k)
