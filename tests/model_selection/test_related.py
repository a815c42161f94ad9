"""Finding related rows, and what it saves the default from."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

from sklearn_thresh import AutoThresholder, ContextCut, SCut
from sklearn_thresh._core.inputs import check_training_set
from sklearn_thresh.model_selection import _related, with_inferred_groups


def draw(n_rows, rng, n_labels=20):
    margins = rng.normal(size=(n_rows, n_labels))
    return margins, rng.random(margins.shape) < expit(2 * margins - 2.5)


def by_source(n_sources, rng, size=15):
    """The rows of a source share their labels, and most of their scores."""
    margins, y = (each.repeat(size, axis=0) for each in draw(n_sources, rng))
    return margins + rng.normal(0, 0.5, margins.shape), y


def groups_of(X, y):
    return with_inferred_groups(check_training_set(X, y)).groups


@pytest.mark.parametrize("n_labels", [3, 6, 20])
def test_independent_rows_seldom_get_groups(n_labels):
    rng = np.random.default_rng(0)
    found = [groups_of(*draw(300, rng, n_labels)) for _ in range(20)]
    assert sum(groups is not None for groups in found) <= 3


@pytest.mark.parametrize("noise", [0, 0.05])
def test_shuffled_copies_are_grouped(noise):
    rng = np.random.default_rng(0)
    (X, y), rows = draw(200, rng), rng.permutation(600) % 200
    found = groups_of(X[rows] + rng.normal(0, noise, (600, 20)), y[rows])
    assert adjusted_rand_score(rows, found) > 0.99


def test_runs_of_related_rows_stay_together():
    found = groups_of(*by_source(101, np.random.default_rng(0))).reshape(101, 15)
    assert len(np.unique(found)) >= 15
    assert np.mean(np.ptp(found, axis=1) == 0) > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_a_shuffled_sample_of_sources_is_grouped(seed):
    rng = np.random.default_rng(seed)
    (X, y), rows = by_source(60, rng), rng.permutation(900)[:300]
    X = X + rng.normal(0, 2, X.shape)  # Too far apart to pass for copies.
    assert adjusted_rand_score(rows // 15, groups_of(X[rows], y[rows])) > 0.7


@pytest.mark.parametrize("n_sampled", range(200, 212))
def test_sources_are_found_wherever_the_sample_ends(n_sampled, monkeypatch):
    monkeypatch.setattr(_related, "_SAMPLED_ROWS", n_sampled)
    rng = np.random.default_rng(0)
    (X, y), rows = by_source(60, rng), rng.permutation(900)[:300]
    X = X + rng.normal(0, 2, X.shape)
    assert adjusted_rand_score(rows // 15, groups_of(X[rows], y[rows])) > 0.7


def test_a_row_that_is_common_is_no_copy():
    rng = np.random.default_rng(0)
    (X, y), rows = draw(4, rng), rng.integers(4, size=200)
    assert groups_of(X[rows], y[rows]) is None


@pytest.mark.parametrize(
    ("cls", "is_told"), [(AutoThresholder, False), (ContextCut, True)]
)
def test_related_rows_do_not_put_it_below_one_cut(cls, is_told):
    rng = np.random.default_rng(0)
    (X, y), test = by_source(100, rng), by_source(3000, rng, size=1)
    groups = np.arange(1500) // 15 if is_told else None
    model = cls(random_state=0).fit(X, y, groups=groups)
    assert model.score(*test) > SCut().fit(X, y).score(*test) - 0.02


def test_the_table_is_not_flattered_by_copies():
    rng = np.random.default_rng(0)
    (X, y), rows = draw(300, rng), rng.permutation(600) % 300
    model = AutoThresholder(random_state=0).fit(X[rows], y[rows])
    assert model.cv_results_["score"][-1] < model.score(*draw(3000, rng)) + 0.06
