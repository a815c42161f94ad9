import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_thresh.datasets._synthetic import make_label_scores


def test_rows_repeat_a_few_patterns_of_the_given_sparsity():
    _, y = make_label_scores(400, 200, n_patterns=10, sparsity=0.9, random_state=0)
    patterns = np.unique(y, axis=0)
    assert patterns.shape == (10, 200)
    assert patterns.sum() == 200


def test_flips_have_the_given_rates():
    scores, y = make_label_scores(500, fpr=0.1, fnr=0.3, noise=0, random_state=0)
    assert scores[y == 0].mean() == pytest.approx(0.1, abs=0.003)
    assert scores[y == 1].mean() == pytest.approx(0.7, abs=0.01)


def test_noise_is_a_standard_deviation_and_is_clipped_at_zero():
    scores, y = make_label_scores(500, noise=0.2, random_state=0)
    assert scores[y == 1].std() == pytest.approx(0.2, rel=0.02)
    assert (scores[y == 0] == 0).mean() == pytest.approx(0.5, abs=0.01)


def test_seed_fixes_the_labels_whatever_the_corruption():
    scores, y = make_label_scores(20, random_state=3)
    assert_array_equal(make_label_scores(20, random_state=3)[0], scores)
    assert_array_equal(make_label_scores(20, fpr=0.5, noise=1, random_state=3)[1], y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_samples": 0}, "n_samples must be"),
        ({"fpr": 1.5}, "fpr must be"),
        ({"noise": -1}, "noise must be"),
        ({"n_samples": 10**6, "n_labels": 10**6}, "fewer rows"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        make_label_scores(**{"n_samples": 5, **options})
