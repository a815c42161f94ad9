import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.stats import rankdata

from sklearn_thresh._core.ordering import (
    column_ranks,
    dense_top_k,
    descending_codes,
    row_ranks,
    top_k,
    values_of_codes,
)
from sklearn_thresh._core.sparse import (
    dense_entries,
    locate,
    segment_blocks,
    segment_cumsum,
    segment_reduce,
    stored_in,
)


@pytest.fixture(params=[np.float32, np.float64])
def cells(request):
    """Tied values of both signs, and which of them are stored."""
    rng = np.random.default_rng(0)
    values = np.round(rng.normal(size=(30, 9))).astype(request.param)
    return values, rng.random(values.shape) < rng.random((30, 1)) - 0.1


def ranks_by_scipy(values, axis):
    return rankdata(-values, method="ordinal", axis=axis) - 1


@pytest.mark.parametrize("few", [0, 1000])
def test_ranks(cells, few, monkeypatch):
    monkeypatch.setattr("sklearn_thresh._core.ordering.FEW_ENTRIES", few)
    values, stored = cells
    matrix, masked = dense_entries(values, stored), np.where(stored, values, -np.inf)
    assert_array_equal(row_ranks(matrix), ranks_by_scipy(masked, 1)[stored])
    assert_array_equal(column_ranks(matrix), ranks_by_scipy(masked, 0)[stored])


@pytest.mark.parametrize("k", [0, 1, 4, 9, 20])
def test_top_k(cells, k):
    values, _ = cells
    expected = ranks_by_scipy(values, 1) < k
    assert_array_equal(dense_top_k(values, k), expected)
    assert_array_equal(top_k(dense_entries(values), k).indices, expected.nonzero()[1])


def test_codes_reverse_the_order_and_can_be_undone():
    values = np.array([np.inf, 3e38, 1, 1e-45, 0, -1e-45, -1, -np.inf], np.float32)
    codes = descending_codes(values)
    assert (codes[1:] > codes[:-1]).all()
    assert_array_equal(values_of_codes(codes), values)
    assert descending_codes(np.float32([-0.0])) == codes[4]


def test_entries_are_matched_even_where_they_store_zero(cells):
    values, stored = cells
    wanted = np.random.default_rng(1).random(stored.shape) < 0.5
    matrix, other = dense_entries(values, stored), sp.csr_array(wanted)
    assert_array_equal(stored_in(matrix, other), wanted[stored])
    positions = np.where(stored, stored.cumsum().reshape(stored.shape) - 1, -1)
    assert_array_equal(locate(matrix, other), positions[wanted])


def test_segments_may_be_empty_or_larger_than_a_block():
    values, indptr = np.arange(1, 7), np.array([0, 0, 4, 4, 5, 6, 6])
    assert segment_reduce(np.add, values, indptr).tolist() == [0, 10, 0, 5, 6, 0]
    assert segment_cumsum(values, indptr).tolist() == [1, 3, 6, 10, 5, 6]
    blocks = list(segment_blocks(indptr, size=2))
    assert [values[part].tolist() for _, part, _ in blocks] == [
        [],
        [1, 2, 3, 4],
        [5, 6],
    ]
    sizes = np.concatenate([np.diff(bounds) for *_, bounds in blocks])
    assert_array_equal(sizes, np.diff(indptr))
