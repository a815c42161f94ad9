import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from sklearn_thresh._core.inputs import check_training_set, drop_unweighted
from sklearn_thresh._core.scores import check_scores

SCORES = np.array([[0.5, 0, 0.25], [0, 0, 0], [1, 2, 0]])


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_sparse_format_gives_the_same_entries(form):
    entries = check_scores(sp.coo_array(SCORES).asformat(form)).entries
    assert entries.nnz == 4
    assert entries.indices.dtype == np.int32
    assert_array_equal(entries.toarray(), SCORES)


def test_repeated_entries_add_up_as_in_scipy():
    repeated = sp.csr_array(([0.25, 0.5, 0.25], [1, 0, 1], [0, 3]), shape=(1, 2))
    assert check_scores(repeated).entries.data.tolist() == [0.5, 0.5]
    assert repeated.nnz == 3


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_blocks_cover_the_rows(form):
    blocks = [each.entries for each in check_scores(form(SCORES)).blocks(size=2)]
    assert len(blocks) > 1
    assert_array_equal(sp.vstack(blocks).toarray(), SCORES)


@pytest.mark.parametrize("form", [np.asarray, sp.csc_array])
def test_the_first_bad_score_is_located(form):
    with pytest.raises(ValueError, match="NaN, first in row 2, column 1"):
        check_scores(form(np.where(SCORES == 2, np.nan, SCORES)))


def test_dropped_rows_are_remembered():
    data = check_training_set(SCORES, np.eye(3), [1, 0, 2], ["b", "a", "b"])
    data = drop_unweighted(data)
    assert data.kept.tolist() == [True, False, True]
    assert data.positives.tolist() == [1, 0, 2]
    assert data.groups[0] == data.groups[1]
    assert data.take(np.array([0])).kept is None
