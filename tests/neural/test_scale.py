"""Training on candidates, and memory that follows the stored scores."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone

from sklearn_thresh import SCut, ThresNet, ThresNetCSS
from sklearn_thresh._torch import PairProducts, SparseProduct
from sklearn_thresh.neural._rows import draw_pairs


def wide(n_rows, n_labels, per_row=5):
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(n_rows), per_row)
    cells = rows, rng.integers(n_labels, size=len(rows))
    X = sp.csr_array((rng.random(len(rows)), cells), shape=(n_rows, n_labels))
    return X, X > 0.6


def test_candidates_get_the_full_nets_probabilities(data, network_part):
    X, y = data
    net = ThresNet(8, n_negatives=4, max_iter=2, random_state=0).fit(X, y)
    expected = expit(network_part(net, X / X.max(axis=1, keepdims=True)))
    assert_allclose(net.predict_proba(X).toarray(), expected * (X > 0), atol=1e-5)
    assert not net.predict(X)[X == 0].any()


def test_candidates_learn_as_well_where_true_labels_are_scored(plain, data):
    X, y = data
    X = X + 0.01 * y
    full, candidates = (
        clone(plain).set_params(n_negatives=n, max_iter=8).fit(X[:300], y[:300])
        for n in (None, 4)
    )
    assert candidates.score(X[300:], y[300:]) > full.score(X[300:], y[300:]) - 0.02


def test_drawn_negatives_weigh_every_label_equally_on_average():
    known = sp.csr_array(np.tile([1, 0, 0, 1, 0, 0, 0, 0], (20_000, 1)))
    weights = draw_pairs(known, 3, np.random.default_rng(0)).toarray()
    assert_array_equal(weights[:, [0, 3]], 1)
    assert_allclose(weights.mean(axis=0), 1, atol=0.05)


def test_hand_written_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    matrix = sp.csr_array(rng.random((4, 6)) * (rng.random((4, 6)) < 0.4))
    centre = torch.tensor(rng.random(6))
    rows, table = (torch.tensor(rng.random((n, 3)), requires_grad=True) for n in (4, 6))
    expected = (torch.tensor(matrix.toarray()) - centre) @ table
    torch.testing.assert_close(SparseProduct.apply(matrix, centre, table), expected)
    assert torch.autograd.gradcheck(partial(SparseProduct.apply, matrix, centre), table)
    assert torch.autograd.gradcheck(partial(PairProducts.apply, matrix), (rows, table))


def test_many_labels_train_on_candidates_with_sparse_updates():
    X, y = wide(200, 30_000)
    start = np.ones((30_000, 4), dtype=np.float32)
    net = ThresNet(embeddings=start, max_iter=1, batch_size=64, early_stopping=False)
    net.set_params(random_state=0).fit(X, y)
    assert net.n_negatives_ == 16
    moved = np.flatnonzero((net.embeddings_ != start).any(axis=1))
    assert len(moved) > 0
    assert set(moved) <= set(X.indices)
    assert sp.issparse(net.predict_proba(X))


@pytest.mark.slow
def test_no_array_of_rows_by_labels_is_made():
    net = ThresNetCSS(
        SCut(), embedding_dim=2, max_iter=1, threshold=0.5, random_state=0
    )
    clone(net).fit(*wide(10, 10))
    peaks = []
    for n_rows in 1000, 4000:
        X, y = wide(n_rows, 4000, per_row=1)
        tracemalloc.start()
        net.fit(X, y).predict(X)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # Less than half a byte for each added cell.
    assert peaks[1] - peaks[0] < 3000 * 4000 / 2


@pytest.mark.parametrize(
    ("params", "advice"),
    [
        ({"embedding_dim": 10**5}, "Lower embedding_dim"),
        ({"n_negatives": None, "batch_size": 5000}, "Lower batch_size"),
    ],
)
def test_what_would_not_fit_is_refused(params, advice):
    with pytest.raises(ValueError, match=advice):
        ThresNet(**{"embedding_dim": 1} | params).fit(*wide(5000, 500_000, 1))
