"""Probability distributions over label sets, one for each row."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.ordering import top_k
from .._core.sparse import canonical_csr, make_csr
from .._core.typing import Array


class Distribution(NamedTuple):
    """Label sets, of shape (n_sets, n_labels), and each row's weights over them.

    `weight` has shape (n_rows, n_sets) and rows that sum to 1. A set may be listed
    more than once.
    """

    weight: sp.csr_array
    sets: sp.csr_array

    @classmethod
    def of_rows(cls, rows: Array, weight: Array, sets: sp.csr_array) -> "Distribution":
        """Give each set to one row. `rows` ascends and leaves none out."""
        totals = np.bincount(rows, weight)
        indptr = np.searchsorted(rows, np.arange(len(totals) + 1))
        columns = np.arange(len(rows))
        return cls(make_csr(weight / totals[rows], columns, indptr, len(rows)), sets)

    @classmethod
    def mixture(cls, parts: Sequence["Distribution"]) -> "Distribution":
        """Return the mean of several distributions for the same rows."""
        weight = sp.hstack([part.weight for part in parts], format="csr")
        sets = sp.vstack([part.sets for part in parts], format="csr")
        return cls(weight / len(parts), sets)

    def merged(self) -> "Distribution":
        """List each set once, with the sum of its weights."""
        sets, codes = distinct_sets(self.sets)
        parts = self.weight.data, codes[self.weight.indices], self.weight.indptr
        return Distribution(canonical_csr(make_csr(*parts, sets.shape[0])), sets)

    def heaviest(self) -> sp.csr_array:
        """Return each row's listed set of most weight; ties go to the earlier one."""
        return canonical_csr(self.sets[top_k(self.weight, 1).indices])


def set_keys(sets: sp.csr_array) -> list[tuple[int, ...]]:
    """Return each row's labels as a sorted tuple."""
    sets = canonical_csr(sets)
    labels = sets.indices.tolist()
    return [tuple(labels[start:stop]) for start, stop in pairwise(sets.indptr.tolist())]


def distinct_sets(sets: sp.csr_array) -> tuple[sp.csr_array, Array]:
    """Return the distinct rows, in a fixed order, and which of them each row is."""
    keys = set_keys(sets)
    row_of = {key: row for row, key in enumerate(keys)}
    code_of = {key: code for code, key in enumerate(sorted(row_of))}
    distinct = canonical_csr(sets[np.array([row_of[key] for key in code_of])])
    return distinct, np.array([code_of[key] for key in keys])


def no_labels(n_rows: int, n_labels: int) -> sp.csr_array:
    """Return an empty set for each row."""
    return sp.csr_array((n_rows, n_labels), dtype=np.int32)


def with_label(sets: sp.csr_array, label: int, where: Array) -> sp.csr_array:
    """Add a label to the sets that the mask `where` marks, leaving them unsorted."""
    indices = np.insert(sets.indices, sets.indptr[1:][where], label)
    indptr = sets.indptr.copy()
    indptr[1:] += np.cumsum(where, dtype=indptr.dtype)
    return make_csr(np.ones(len(indices), np.int32), indices, indptr, sets.shape[1])


def mark(present: Array) -> sp.csr_array:
    """Return a dense mask as an indicator."""
    return sp.csr_array(present).astype(np.int32)
