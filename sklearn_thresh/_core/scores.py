"""A checked score matrix, and what its zeros mean."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.special import expit
from sklearn.utils import check_array

from .containers import as_matrix, positive_class
from .names import without_names
from .sparse import (
    canonical_csr,
    dense_entries,
    keep_entries,
    segment_blocks,
    segment_reduce,
    spread,
    with_data,
)
from .typing import Array, MatrixLike

SCALINGS = (None, "max", "sigmoid")
_FLOATS = (np.float64, np.float32, np.float16)


@dataclass(frozen=True, eq=False)
class Scores:
    """Checked, finite scores of shape (n_samples, n_labels), never to be written to.

    Attributes
    ----------
    entries : csr_array
        Exactly the scored cells, which are all that a strategy may select. A strategy
        that reads only these serves dense and sparse input alike.
    matrix : ndarray or csr_array
        The scores in the form that they came in, as float32 or float64.
    signed : bool
        Whether 0 is a value. If not, a dense cell is scored only when positive.
    precision : dtype
        The type that the scores came in, to which thresholds are rounded.
    segments : ndarray of shape (n_samples,) or None
        For a `SegmentThresholder`, the place of each row's segment among its own.

    Examples
    --------
    >>> import scipy.sparse as sp
    >>> from sklearn_thresh.base import Scores
    >>> scores = Scores.of_entries(sp.csr_array([[8.0, 0.0, 2.0]]))
    >>> scores.scaled("max").entries.data.tolist()
    [1.0, 0.25]
    """

    matrix: Array | sp.csr_array
    signed: bool
    precision: np.dtype
    segments: Array | None = None

    @classmethod
    def of_entries(cls, entries: sp.csr_array, *, signed: bool = False) -> "Scores":
        """Wrap a canonical CSR array, all of whose stored entries count as scored."""
        return cls(entries, signed, entries.dtype)

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], self.matrix.shape[1]

    @cached_property
    def entries(self) -> sp.csr_array:
        """The scored entries, which are all that a cut may select."""
        if isinstance(self.matrix, np.ndarray):
            return dense_entries(self.matrix, None if self.signed else self.matrix > 0)
        return self.matrix

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest stored value."""
        matrix = self.matrix
        return _bounds(matrix if isinstance(matrix, np.ndarray) else matrix.data)

    def take(self, rows: Array | slice) -> "Scores":
        """Return some of the rows."""
        segments = None if self.segments is None else self.segments[rows]
        return Scores(self.matrix[rows], self.signed, self.precision, segments)

    def of_columns(self, columns: Array) -> "Scores":
        """Return some of the columns, in the order given."""
        matrix = self.matrix[:, columns]
        matrix = canonical_csr(matrix) if sp.issparse(matrix) else matrix
        return replace(self, matrix=matrix)

    def blocks(self, size: int = 2**21) -> Iterator["Scores"]:
        """Yield runs of rows that hold about `size` values each."""
        if self.matrix.size <= size:
            yield self
            return
        if isinstance(self.matrix, np.ndarray):
            indptr = np.arange(self.shape[0] + 1) * self.shape[1]
        else:
            indptr = self.matrix.indptr
        for rows, _, _ in segment_blocks(indptr, size):
            yield self.take(rows)

    def scaled(self, scaling: str | None) -> "Scores":
        """Scale the scored entries by "max", "sigmoid" or "center", if not None."""
        if scaling is None:
            return self
        entries = self.entries
        if scaling == "sigmoid":
            return Scores.of_entries(with_data(entries, expit(entries.data)))
        highest = segment_reduce(np.maximum, entries.data, entries.indptr)
        if scaling == "center":
            return Scores.of_entries(_centered(entries, highest), signed=True)
        # Dividing by a negative maximum would reverse the row's order.
        highest[highest <= 0] = 1
        with np.errstate(over="ignore"):
            data = entries.data / spread(highest, entries.indptr)
        np.maximum(data, np.finfo(data.dtype).min, out=data)
        return Scores.of_entries(with_data(entries, data), signed=self.signed)

    def rounded(self, thresholds: Array | float) -> Array:
        """Round thresholds as the scores were, so that 0.7 reaches 0.7 in any type."""
        with np.errstate(over="ignore"):
            return np.asarray(thresholds).astype(self.precision)


def check_scores(
    X: MatrixLike,
    *,
    signed: bool | None = None,
    columns: Array | None = None,
    input_name: str = "X",
) -> Scores:
    """Check scores, optionally reordering their `columns`.

    With `signed=None`, they count as signed if any is negative.
    """
    if not _is_float_matrix(X := without_names(X)):
        X = positive_class(as_matrix(X))
        if getattr(X, "ndim", None) == 1 or (
            type(X) in (list, tuple) and X and np.isscalar(X[0])
        ):
            raise ValueError(
                f"{input_name} is 1-d, but scores need a row for each sample. Reshape "
                "your data: pass [scores] or scores.reshape(1, -1) for one row, "
                "scores.to_frame().T for one Series, and scores.reshape(-1, 1) for one "
                "label."
            )
        X = check_array(
            # The values under a mask must not pass for scores.
            X.astype(np.float64).filled(np.nan) if np.ma.is_masked(X) else X,
            accept_sparse="csr",
            dtype=_FLOATS,
            ensure_all_finite=False,
            input_name=input_name,
        )
    precision = X.dtype
    if precision == np.float16:
        X = X.astype(np.float32)
    if columns is not None:
        X = X[:, columns]
    is_sparse = sp.issparse(X)
    matrix = canonical_csr(X) if is_sparse else X
    values = matrix.data if is_sparse else matrix
    lowest, highest = bounds = _bounds(values)
    if not (math.isfinite(lowest) and math.isfinite(highest)):
        raise ValueError(_describe_non_finite(matrix, input_name))
    if signed is None:
        signed = bool(lowest < 0)
    if is_sparse and not signed and lowest <= 0:
        matrix = keep_entries(matrix, values > 0)
    scores = Scores(matrix, signed, precision)
    vars(scores)["bounds"] = bounds  # Saves the property a pass over the values.
    return scores


def _centered(entries: sp.csr_array, highest: Array) -> sp.csr_array:
    """Subtract each row's mean, and divide by the root of its standard deviation."""
    values, indptr = entries.data.astype(np.float64), entries.indptr
    # A stand-in for a missing score, such as -1e9, must not lift the rest of its row.
    is_real = values > spread(-100 * (1 + np.abs(highest.astype(np.float64))), indptr)
    sizes = segment_reduce(np.add, is_real.astype(np.float64), indptr).clip(min=1)

    def row_means(cells: Array) -> Array:
        sums = segment_reduce(np.add, np.where(is_real, cells, 0), indptr)
        return spread(sums / sizes, indptr)

    with np.errstate(over="ignore"):
        values -= row_means(values)
        # A whole standard deviation would give a row without any label a high score.
        scales = row_means(values**2) ** 0.25
        # Single precision keeps rows tied that differ only in the order of their sums.
        values = (values / np.where(scales > 0, scales, 1)).astype(np.float32)
    return with_data(entries, np.nan_to_num(values))


def _bounds(values: Array) -> tuple[float, float]:
    return (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)


def _is_float_matrix(X: MatrixLike) -> bool:
    # check_array alone takes longer than the rest of a one-row prediction.
    return (
        type(X) in (np.ndarray, sp.csr_array, sp.csr_matrix)
        and X.ndim == 2
        and X.dtype in _FLOATS
        and min(X.shape) > 0
    )


def _describe_non_finite(matrix: Array | sp.csr_array, input_name: str) -> str:
    if isinstance(matrix, np.ndarray):
        bad = dense_entries(matrix, ~np.isfinite(matrix)).tocoo()
    else:
        bad = keep_entries(matrix, ~np.isfinite(matrix.data)).tocoo()
    what = "NaN" if np.isnan(bad.data[0]) else "infinity"
    return (
        f"{input_name} contains {what}, first in row {bad.row[0]}, column "
        f"{bad.col[0]}. Scores must be finite. For a label that was not scored, "
        "leave the entry out of a sparse matrix, or write 0 among scores that are "
        "never negative, and the lowest score among others."
    )
