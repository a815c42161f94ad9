"""Sparse matrices built one row at a time."""

from array import array
from collections.abc import Iterable

import numpy as np
import scipy.sparse as sp

from .._core.sparse import as_indicator, canonical_csr, make_csr


class SparseRows:
    """Collects rows in 16 bytes a value, far less than lists would take."""

    def __init__(self) -> None:
        self._columns = array("q")
        self._values = array("d")
        self._indptr = array("q", [0])

    def append(self, columns: Iterable[int], values: Iterable[float] = ()) -> None:
        """Add a row. The values are left out for an indicator matrix."""
        self._columns.extend(columns)
        self._values.extend(values)
        self._indptr.append(len(self._columns))

    def matrix(self, n_columns: int) -> sp.csr_array:
        """Return the rows' values."""
        return self._with(np.asarray(self._values), n_columns)

    def indicator(self, n_columns: int) -> sp.csr_array:
        """Return a one for each column that a row named, however often."""
        return as_indicator(self._with(np.ones(len(self._columns)), n_columns))

    def _with(self, values: np.ndarray, n_columns: int) -> sp.csr_array:
        columns, indptr = np.asarray(self._columns), np.asarray(self._indptr)
        return canonical_csr(make_csr(values, columns, indptr, n_columns))
