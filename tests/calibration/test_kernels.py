"""The inner loops, against the dense arithmetic that they stand for."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_thresh._core.inputs import check_training_set
from sklearn_thresh._core.ordering import segment_ranks
from sklearn_thresh.calibration import _neighbors
from sklearn_thresh.calibration._candidates import products_at
from sklearn_thresh.calibration._network import Network

pytestmark = pytest.mark.parametrize("seed", range(3))


def random_csr(rng, *shape, density=0.3):
    """Return eighths, which tie often and multiply exactly."""
    values = rng.integers(1, 9, shape) / 8 * (rng.random(shape) < density)
    return sp.csr_array(values.astype(np.float32))


def test_ranks_are_those_of_a_stable_sort(seed):
    matrix = random_csr(np.random.default_rng(seed), 30, 12)
    rows = np.split(matrix.data, matrix.indptr[1:-1])
    expected = [np.argsort(-row, kind="stable").argsort() for row in rows]
    assert_array_equal(segment_ranks(matrix.data, matrix.indptr), np.hstack(expected))


def test_products_at_cells_are_those_of_the_whole_product(seed):
    rng = np.random.default_rng(seed)
    cells, left, right = (random_csr(rng, *s) for s in ((20, 9), (20, 14), (14, 9)))
    structure = left.indptr, left.indices
    found = products_at(cells, structure, [left.data] * 2, right, n_squared=1)
    for power, values in enumerate(found, start=1):
        whole = left.toarray() @ right.toarray() ** power
        assert_allclose(values, whole[cells.nonzero()])


def test_the_network_is_two_relu_layers_and_a_linear_part(seed):
    rng = np.random.default_rng(seed)
    shapes = 7, 7, (7, 6), 6, (6, 5), 5, 5, 7, 1
    mean, deviation, *weights = (rng.normal(size=s).astype(np.float32) for s in shapes)
    network = Network(list("abcdefg"), 2.0, mean, np.abs(deviation) + 0.5, *weights)
    features = rng.normal(size=(300, 7)).astype(np.float32)
    inputs = ((features - mean) / network.deviation).clip(-2, 2)
    first = np.maximum(inputs @ network.first + network.first_bias, 0)
    second = np.maximum(first @ network.second + network.second_bias, 0)
    expected = second @ network.output + inputs @ network.linear + network.bias
    # Columns are read by name, in whatever order they come.
    columns = dict(zip("gfedcba", features.T[::-1], strict=True))
    assert_allclose(network.correction(columns), expected, atol=1e-4)


@pytest.mark.parametrize("cluster_rows", [512, 10])
def test_neighbours_are_the_nearest_of_other_groups(seed, cluster_rows, monkeypatch):
    monkeypatch.setattr(_neighbors, "_CLUSTER_ROWS", cluster_rows)
    rng = np.random.default_rng(seed)
    scores, y = random_csr(rng, 120, 15), random_csr(rng, 120, 15) > 0.5
    data = check_training_set(scores, y, np.ones(120), np.arange(120) // 4)
    index = _neighbors.Neighbors.fit(data, np.ones(15, np.float32), 5, 0, rng)
    index = index._replace(n_probes=len(index.bounds) - 1)
    queries = index._profiles(data.scores.entries, data.scores.entries.data)
    rows, cosines = index._search(queries, data.groups)

    products = (queries @ index.index).toarray()
    # A centre that shares no label with the query is not searched, nor need it be.
    for side in [0, 1] if cluster_rows == 512 else [0]:
        every = products[:, side::2] * (data.groups[:, None] != index.groups)
        nearest = np.argsort(-every, axis=1, kind="stable")[:, :5]
        assert_array_equal(cosines[:, side], np.take_along_axis(every, nearest, 1))
        is_used = cosines[:, side] > 0
        assert_array_equal(rows[:, side][is_used], nearest[is_used])
