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


def test_a_lone_rater_is_believed_even_on_rare_labels():
    y = np.random.default_rng(0).random((500, 6)) < np.geomspace(0.004, 0.5, 6)
    assert_array_equal(merge_raters([y]).y, y)
    assert_array_equal(merge_raters([y, y]).y, y)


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
