import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_thresh.supervision import merge_raters

MISSED, ADDED = np.array([[0.05, 0.2, 0.5, 0.3], [0.02, 0.1, 0.05, 0.35]])


@pytest.fixture(scope="module")
def rated():
    rng = np.random.default_rng(0)
    y = rng.random((3000, 5)) < 0.3
    said = y ^ (
        rng.random((4, *y.shape))
        < np.where(y, *np.c_[[MISSED, ADDED]][..., None, None])
    )
    return y, np.where(rng.random((4, len(y), 1)) < 0.8, said, np.nan)


def test_it_finds_the_rates_and_the_posterior_of_bayes_rule(rated):
    _, ratings = rated
    merged = merge_raters(ratings)
    assert_allclose(merged.raters["sensitivity"], 1 - MISSED, atol=0.04)
    assert_allclose(merged.raters["specificity"], 1 - ADDED, atol=0.03)
    assert_array_equal(merged.raters["n_cells"], np.isfinite(ratings).sum(axis=(1, 2)))
    miss, add = MISSED[:, None, None], ADDED[:, None, None]
    ratios = np.where(ratings == 1, (1 - miss) / add, miss / (1 - add))
    odds = 0.3 / 0.7 * np.where(np.isnan(ratings), 1, ratios).prod(axis=0)
    assert np.nanmean(np.abs(merged.probabilities - odds / (1 + odds))) < 0.02
    assert_array_equal(np.isnan(merged.y), np.isnan(ratings).all(axis=0))


def test_it_beats_the_majority(rated):
    y, ratings = rated
    majority = np.nansum(ratings - 0.5, axis=0) > 0
    assert (merge_raters(ratings).y != y).mean() < 0.7 * (majority != y).mean()


def test_frames_are_joined_by_id_and_name(rated):
    ratings = rated[1][:, :200].copy()
    ratings[1, :, 2] = np.nan
    ids, names = [f"r{i}" for i in range(200)], list("abcde")
    frames = [pd.DataFrame(each, ids, names) for each in ratings]
    own = {
        f"rater {i}": f.dropna(how="all").dropna(axis=1, how="all").iloc[::-1, ::-1]
        for i, f in enumerate(frames)
    }
    found = merge_raters(own)
    expected = merge_raters([sp.csr_array(each) for each in ratings])
    aligned = found.probabilities.reindex(index=ids, columns=names)
    assert_allclose(aligned, expected.probabilities, atol=1e-5)
    assert found.raters["rater"].tolist() == list(own)


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        ([], "empty"),
        (np.eye(2), "list or dict"),
        ([np.eye(2), np.eye(3)], r"ratings\[1\] has shape"),
        ({"a": [[0, -1]]}, r"ratings\['a'\] must be a binary"),
        ([pd.DataFrame([[0], [1]], ["x", "x"])], "repeats"),
    ],
)
def test_bad_ratings(ratings, message):
    with pytest.raises(ValueError, match=message):
        merge_raters(ratings)


@pytest.mark.parametrize("n_shared", [0, 3, 40])
@pytest.mark.parametrize("flip", [False, True])
def test_votes_stand_where_raters_seldom_meet(n_shared, flip):
    rng, rows = np.random.default_rng(0), np.arange(500)[:, None]
    y = (rng.random((500, 8)) < np.geomspace(0.002, 0.2, 8)) ^ flip
    # In the shared rows, each rater makes a slip.
    said = y ^ ((rows < n_shared) & (rng.random((5, *y.shape)) < 0.02))
    is_seen = (rows % 5 == np.arange(5)[:, None, None]) | (rows < n_shared)
    merged = merge_raters(np.where(is_seen, said, np.nan))
    assert_array_equal(merged.y, y)
    assert_array_equal(merged.probabilities > 0.5, y)
    assert_array_equal(merge_raters([y]).y, y)


def test_the_lone_votes_of_a_rater_shown_to_be_wrong_fall():
    rng, is_shared = np.random.default_rng(0), np.arange(300)[:, None] < 200
    y = rng.random((300, 4)) < 0.1
    careful, careless = np.where(is_shared, y, np.nan), y | (rng.random(y.shape) < 0.5)
    assert not merge_raters([careful, careful, careless]).y[200:].any()
    # Between two raters, nothing tells who is wrong.
    assert_array_equal(merge_raters([careful, careless]).y[200:], careless[200:])


def test_frames_beside_an_array_go_by_name_and_must_agree_on_ids():
    y = np.eye(3)[[0, 0, 1, 2]]
    frame = pd.DataFrame(y, list("wxyz"), list("abc"))
    merged = merge_raters([y, frame, frame.iloc[:, ::-1]])
    assert_allclose(merged.probabilities, merge_raters([y, y, y]).probabilities)
    with pytest.raises(ValueError, match="at different positions"):
        merge_raters([y, frame, frame[::-1]])
