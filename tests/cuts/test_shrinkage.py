"""CSCut's borrowing between labels, judged on rows that it was not fitted on."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from sklearn_thresh import CSCut, SCut
from sklearn_thresh._decision import break_even
from sklearn_thresh.metrics import Cost, FBeta, Jaccard
from sklearn_thresh.metrics._counts import Counts


def draw(n_rows, n_labels, spread, seed=0):
    """Probabilities whose log-odds are off by an amount of each label's own."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(np.linspace(-7, -3, n_labels), 2, (n_rows, n_labels))
    y = rng.random(log_odds.shape) < expit(log_odds)
    return expit(log_odds + rng.normal(0, spread, n_labels)), y


def held_out(cut, scores, y, n_train):
    cut.fit(scores[:n_train], y[:n_train])
    return cut.score(scores[n_train:], y[n_train:])


@pytest.mark.parametrize("average", ["micro", "macro", "micro_macro", "samples"])
def test_beats_the_global_cut_and_each_labels_own(average):
    scores, y = draw(3000, 80, spread=0.8)
    metric = f"f1_{average}"
    rivals = SCut(metric=metric), CSCut(shrinkage=0, metric=metric)
    best_rival = max(held_out(rival, scores, y, 500) for rival in rivals)
    assert held_out(CSCut(metric=metric), scores, y, 500) > best_rival + 0.005


def test_beats_both_on_real_scores(shared):
    folder = shared / "scores" / "bibtex-svm"
    scores, y = (sp.load_npz(folder / f"{p}_train.npz").toarray() for p in "SY")
    shrunk, *rivals = (
        held_out(cut, scores, y, 1200) for cut in (CSCut(), SCut(), CSCut(shrinkage=0))
    )
    assert shrunk > max(rivals)


def test_labels_borrow_more_the_more_alike_they_are():
    alike, apart, foreign = (
        CSCut().fit(*draw(1500, 40, spread)).shrinkage_ for spread in (0, 0.5, 3)
    )
    assert alike > apart > foreign


@pytest.mark.parametrize("shrinkage", ["auto", 50, np.inf])
def test_calibrated_scores_are_cut_near_the_ratio_of_the_costs(shrinkage):
    cut = CSCut(shrinkage=shrinkage, metric=Cost(1, 4)).fit(*draw(4000, 30, spread=0))
    assert_allclose(logit(cut.thresholds_), logit(1 / 5), atol=0.4)


def test_each_label_has_its_own_price():
    costs = np.tile([1, 9], 15)
    cut = CSCut(metric=Cost(1, costs)).fit(*draw(4000, 30, spread=0))
    assert_allclose(logit(cut.thresholds_), -np.log(costs), atol=0.4)


def test_break_even_probabilities_follow_the_formulas():
    tp, predicted, positives = np.array([[3.0, 10], [5, 40], [6, 20]])
    counts = Counts(tp, predicted, positives, 100)
    jaccard = tp / (predicted + positives - tp)
    for objective, expected in [
        (FBeta(average="macro"), tp / (predicted + positives)),
        (FBeta(2, average="micro"), 13 / (45 + 4 * 26)),
        (Jaccard(average="weighted"), jaccard / (1 + jaccard)),
        (Cost(1, [3, 9]), [0.25, 0.1]),
    ]:
        assert_allclose(break_even(counts, objective), expected, rtol=1e-3)


def test_labels_with_nothing_in_common_keep_their_own_thresholds():
    scores, y = draw(2000, 12, spread=0)
    scores *= np.geomspace(1e-6, 1e6, 12)
    cut = CSCut().fit(scores, y)
    assert cut.shrinkage_ == 0
    assert_array_equal(cut.thresholds_, CSCut(shrinkage=0).fit(scores, y).thresholds_)


def test_one_label_on_another_scale_is_not_lost():
    scores, y = draw(3000, 30, spread=0)
    scores[:, -1] /= 1e6
    cut = CSCut(shrinkage=30, metric="f1_macro").fit(scores, y)
    assert 0.1 < 1e6 * cut.thresholds_[-1] < 0.5


def test_a_perfect_global_cut_is_kept():
    _, y = draw(300, 10, spread=0)
    scores = 0.1 + 0.6 * y + np.random.default_rng(0).uniform(0, 0.2, y.shape)
    assert set(CSCut().fit(scores, y).thresholds_) == {SCut().fit(scores, y).threshold_}


@pytest.mark.parametrize("limits", [{}, {"min_labels": 1}, {"max_labels": 1}])
@pytest.mark.parametrize("shrinkage", ["auto", 1e-300, 3, np.inf])
def test_never_loses_to_the_global_cut_on_its_own_rows(shrinkage, limits):
    for seed, metric in enumerate(["f1_micro", "f1_samples", "hamming", "f1_weighted"]):
        scores, y = draw(10 * 3**seed, 6, spread=1, seed=seed)
        scores = [scores, np.round(scores, 1), logit(scores), scores[::-1]][seed]
        cut = CSCut(shrinkage=shrinkage, metric=metric, **limits).fit(scores, y)
        overall = SCut(metric=metric, **limits).fit(scores, y)
        assert cut.score(scores, y) >= overall.score(scores, y)
        assert not np.isnan(cut.thresholds_).any()


def test_weights_count_as_repeats_in_any_unit_and_order():
    scores, y = draw(400, 20, spread=0.8)
    rng = np.random.default_rng(0)
    weight = rng.integers(0, 4, 400)
    rows = rng.permutation(np.repeat(np.arange(400), weight))
    expected = CSCut().fit(scores[rows], y[rows])
    assert len(set(expected.thresholds_)) > 10
    for unit in 1, 1e-4, 1e4:
        cut = CSCut().fit(scores, y, unit * weight)
        assert cut.shrinkage_ == pytest.approx(unit * expected.shrinkage_)
        assert_allclose(cut.thresholds_, expected.thresholds_, rtol=1e-6)


def test_groups_keep_near_copies_from_vouching_for_each_other():
    scores, y = draw(300, 40, spread=0)
    groups = np.repeat(np.arange(300), 6)
    jitter = np.random.default_rng(0).uniform(0.999, 1, (1800, 40))
    copies = scores[groups] * jitter, y[groups]
    grouped = CSCut().fit(*copies, groups=groups)
    apart = CSCut().fit(*copies, groups=np.arange(1800))
    assert grouped.shrinkage_ > 10 * apart.shrinkage_
    assert CSCut().fit(*copies).shrinkage_ > 10 * apart.shrinkage_
    one_group = CSCut().fit(*copies, groups=0 * groups)
    assert np.isfinite(one_group.thresholds_).all()
