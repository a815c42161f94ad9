"""What the networks gain, and that ThresNetCSS never undoes a good scorer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.metrics import precision_score, recall_score

from sklearn_thresh import CSCut, SCut, ThresNet, ThresNetCSS
from sklearn_thresh._core.inputs import check_training_set
from sklearn_thresh.datasets import make_label_scores
from sklearn_thresh.metrics import Cost, PrecisionAtRecall, RecallAtPrecision
from sklearn_thresh.neural._calibration import calibrate, fit_calibration


def calibrated(n_rows, n_labels, seed=0, mean=-2.5):
    """Return true probabilities, from which no model can learn more."""
    rng = np.random.default_rng(seed)
    X = expit(rng.normal(mean, 1.5, (n_rows, n_labels)))
    return X, (rng.random(X.shape) < X).astype(int)


def test_nets_beat_a_cut_and_recover_unscored_labels(net, data):
    X, y = data
    net.set_params(max_iter=12, embedding_dim=16).fit(X[:300], y[:300])
    cut = CSCut().fit(X[:300], y[:300])
    X, y = X[300:], y[300:]
    assert net.score(X, y) > cut.score(X, y) + 0.1
    assert net.predict(X)[(X == 0) & (y == 1)].mean() > 0.5


@pytest.mark.parametrize("metric", ["f1_micro", "f1_macro"])
def test_predictions_are_the_probabilities_cut_at_the_threshold(plain, data, metric):
    X, y = data
    plain.set_params(metric=metric).fit(X, y)
    bar = expit(logit(plain.threshold_) + plain.logit_offsets_)
    gaps = plain.predict_proba(X) - bar
    clear = np.abs(gaps) > 1e-6
    assert_array_equal(plain.predict(X)[clear], gaps[clear] > 0)


def test_a_rows_probabilities_do_not_depend_on_its_batch(net, data):
    X, y = data
    together = net.fit(X, y).predict_proba(X)
    alone = [net.predict_proba(X[[row]]) for row in range(0, len(X), 20)]
    assert_allclose(np.vstack(alone), together[::20], atol=1e-5)


def test_the_tuned_threshold_follows_the_metric():
    X, y = calibrated(1500, 12)
    net = ThresNetCSS(embedding_dim=4, max_iter=1, early_stopping=False, random_state=0)
    net.set_params(validation_fraction=0.5)
    net.set_params(metric="f1_micro").fit(X, y)
    at_half = clone(net).set_params(threshold=0.5).fit(X, y)
    assert net.threshold_ < 0.4
    assert net.score(X, y) > at_half.score(X, y) + 0.05
    cautious = clone(net).set_params(metric=Cost(3, 1)).fit(X, y)
    assert cautious.threshold_ > 0.6


@pytest.mark.filterwarnings("ignore::sklearn_thresh.metrics.UnmetTargetWarning")
@pytest.mark.parametrize(
    ("net", "objective", "measure"),
    [
        (ThresNetCSS, RecallAtPrecision, precision_score),
        (ThresNet, PrecisionAtRecall, recall_score),
    ],
    indirect=["net"],
)
def test_targets_are_met_on_new_rows(net, objective, measure):
    X, y = make_label_scores(900, 24, 30, 0.75, 0.1, 0.3, noise=0.3, random_state=0)
    net.set_params(metric=objective(0.7, average="micro"), validation_fraction=0.4)
    predicted = (
        net.set_params(learning_rate=0.04).fit(X[:600], y[:600]).predict(X[600:])
    )
    # A margin for the few validation rows keeps it on the safe side.
    assert 0.66 < measure(y[600:], predicted, average="micro") < 0.95


@pytest.mark.parametrize("cut", [None, SCut(scaling="max")], ids=repr)
def test_untrained_it_is_its_cut(data, cut):
    X, y = data
    net = ThresNetCSS(cut, max_iter=0, random_state=0).fit(X, y)
    assert net.follows_cut_
    assert_array_equal(net.predict(X), clone(net.cut_).fit(X, y).predict(X))


def test_a_perfect_scorer_is_left_alone():
    X, y = make_label_scores(400, 20, 400, 0.8, random_state=0)
    net = ThresNetCSS(embedding_dim=8, random_state=0).fit(X[:300], y[:300])
    assert net.follows_cut_
    assert net.cut_score_ == 1
    assert_array_equal(net.predict(X), y)
    assert_array_equal(net.predict_proba(X) >= net.threshold_, y)


def test_true_probabilities_are_not_undone():
    X, y = calibrated(5000, 30)
    net = ThresNetCSS(embedding_dim=16, metric="f1_micro", batch_size=128)
    net.set_params(random_state=0).fit(X[:1000], y[:1000])
    cut = SCut(metric="f1_micro").fit(X[:1000], y[:1000])
    assert net.score(X[1000:], y[1000:]) > cut.score(X[1000:], y[1000:]) - 0.01


def test_with_a_fixed_gain_only_trained_epochs_compete():
    X, y = calibrated(300, 10)
    net = ThresNetCSS(residual_gain=1, threshold=0.5, embedding_dim=4, max_iter=2)
    net.set_params(learning_rate=0.1, random_state=0).fit(X, y)
    assert net.history_["valid_score"].argmax() == 0
    assert net.best_epoch_ > 0
    assert not net.follows_cut_


def test_the_calibration_is_unbiased_though_it_thins_out_negatives():
    X, y = calibrated(2000, 40, mean=-4)
    data = check_training_set(X, y)
    state = fit_calibration([data.scores], data, np.random.default_rng(0))
    found = expit(calibrate(state, [data.scores], data).scored.toarray())
    for part in X < 0.02, (X > 0.02) & (X < 0.2), X > 0.2:
        assert found[part].mean() == pytest.approx(y[part].mean(), rel=0.15)


def test_a_training_row_is_calibrated_as_if_it_had_been_left_out():
    X, y = calibrated(60, 5)
    weight = np.linspace(0.5, 2, 60)
    data = check_training_set(X, y, weight)
    state = fit_calibration([data.scores], data, np.random.default_rng(0))
    found = calibrate(state, [data.scores], data).scored.toarray()
    row = y.sum(axis=1).argmax()
    # A vanishing weight takes the row out of the counts, and keeps the score levels.
    weight[row] = 1e-12
    rest = check_training_set(X, y, weight)
    counts = fit_calibration([rest.scores], rest, np.random.default_rng(0))
    without = state | {name: counts[name] for name in ("positives", "totals")}
    expected = calibrate(without, [data.scores]).scored.toarray()
    assert_allclose(found[row], expected[row], atol=1e-4)


def test_rows_of_a_warm_start_are_not_taken_out_of_counts_that_lack_them():
    old, new = (check_training_set(*calibrated(60, 5, seed)) for seed in (0, 1))
    state = fit_calibration([old.scores], old, np.random.default_rng(0))
    found, expected = (calibrate(state, [new.scores], seen) for seen in (new, None))
    assert_array_equal(found.scored.data, expected.scored.data)


def test_a_blank_row_is_not_flooded_with_labels():
    X, y = calibrated(300, 200, mean=-6)
    data = check_training_set(X, y)
    state = fit_calibration([data.scores], data, np.random.default_rng(0))
    blank = check_training_set(np.full((1, 200), np.median(X)), y[:1])
    assert expit(calibrate(state, [blank.scores]).scored.data).sum() < 2


def test_validation_rows_hold_their_share_of_the_rarest_labels():
    # Half of the rows have a label of their own, which their scores miss.
    y = np.hstack([np.ones((400, 1)), np.eye(400, 200)])
    y = np.random.default_rng(0).permutation(y)
    X = y * (np.arange(201) == 0)
    net = ThresNetCSS(metric="f1_micro", embedding_dim=2, max_iter=0, random_state=0)
    assert net.fit(X, y).cut_score_ == pytest.approx(0.8, abs=0.05)
