import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from sklearn_thresh import BatchCut, ContextCut, CSCut, SCut
from sklearn_thresh.datasets import make_label_scores
from sklearn_thresh.metrics import (
    Cost,
    PrecisionAtRecall,
    RecallAtPrecision,
    UnmetTargetWarning,
    micro_f1_score,
)


def draw(n_rows, seed, offsets=(-3, -2, -1, -1, 0, -2)):
    """Return margins, labels, and the probabilities that they were drawn from."""
    rng = np.random.default_rng(seed)
    margins = rng.normal(size=(n_rows, len(offsets)))
    chances = expit(2 * margins + offsets)
    return margins, (rng.random(chances.shape) < chances).astype(int), chances


@pytest.mark.parametrize(
    "form", [lambda m: m, expit, lambda m: sp.csr_array(40 * np.exp(m))]
)
@pytest.mark.usefixtures("brief_training")
def test_margins_probabilities_and_votes_give_the_true_probabilities(form):
    (X, y, _), (new, _, chances) = draw(1500, 0), draw(500, 1)
    model = ContextCut(random_state=0).fit(form(X), y)
    assert np.abs(model.predict_proba(form(new)) - chances).mean() < 0.03


def test_noise_teaches_nothing_even_with_rare_labels():
    rng = np.random.default_rng(0)
    X, y = rng.random((900, 60)), rng.random((900, 60)) < 0.02
    chances = ContextCut(random_state=0).fit(X[:600], y[:600]).predict_proba(X[600:])
    assert chances.mean() == pytest.approx(0.02, abs=0.004)
    assert chances.std() < 0.012


@pytest.mark.parametrize("is_told", [True, False])
def test_copies_do_not_vouch_for_each_other(is_told):
    (X, y, _), (new, _, chances) = draw(300, 0), draw(300, 1)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(300), 3))
    # A group for each row says that they are all independent.
    models = (
        ContextCut(random_state=0).fit(X[rows], y[rows], groups=groups)
        for groups in (rows if is_told else None, np.arange(900))
    )
    grouped, fooled = (np.abs(m.predict_proba(new) - chances).mean() for m in models)
    assert grouped < 0.7 * fooled


def test_weights_shift_the_probabilities():
    X, y = np.ones((400, 1)), np.arange(400) % 2
    model = ContextCut(random_state=0).fit(X, y, sample_weight=1 + 2 * y)
    assert model.predict_proba(X[:1]).item() == pytest.approx(0.75, abs=0.05)


def test_unscored_labels_are_proposed_on_request():
    X, y = make_label_scores(700, n_labels=100, n_patterns=10, noise=0, random_state=0)
    y = sp.csr_array(y).toarray()
    X = y * (np.random.default_rng(0).random(y.shape) < 0.7)
    proposing = ContextCut(n_neighbors=64, random_state=0).fit(X[:500], y[:500])
    assert micro_f1_score(y[500:], proposing.predict(X[500:])) > 0.95
    strict = ContextCut(n_neighbors=64, n_proposals=0, random_state=0).fit(
        X[:500], y[:500]
    )
    assert (strict.predict(X) <= X).all()


@pytest.mark.usefixtures("brief_training")
def test_sparse_probabilities_hold_the_candidates():
    X, y, _ = draw(200, 0)
    model = ContextCut(top_k=2, n_proposals=1, random_state=0)
    sparse = model.fit(X, sp.csr_array(y)).predict_proba(X).toarray()
    dense = model.fit(X, y).predict_proba(X)
    assert set((sparse > 0).sum(axis=1)) <= {2, 3}
    assert (np.take_along_axis(sparse, X.argsort()[:, -2:], axis=1) > 0).all()
    assert_allclose(dense, np.where(sparse > 0, sparse, model.background_), rtol=1e-6)


def test_a_row_has_the_same_probabilities_in_any_batch():
    X, y = make_label_scores(1300, n_labels=60, fnr=0.3, noise=0.3, random_state=0)
    model = ContextCut(top_k=9, sparse_output=False, random_state=0).fit(X, y)
    alone = [model.predict_proba(X[[row]]) for row in range(0, 1300, 50)]
    assert_array_equal(np.vstack(alone), model.predict_proba(X)[::50])


@pytest.mark.usefixtures("brief_training")
def test_many_labels_need_no_square_table():
    rng, n_labels = np.random.default_rng(0), 200_000  # Such a table would take 160 GB.
    cells = np.arange(300).repeat(5), rng.integers(n_labels, size=1500)
    X = sp.csr_array((rng.random(1500), cells), shape=(300, n_labels))
    model = ContextCut(metric="f1_samples", random_state=0).fit(X, X > 0.6)
    assert model.score(X, X > 0.6) > 0.8


def test_costs_give_the_bayes_thresholds():
    X, y, _ = draw(100, 0)
    costs = np.array([1, 2, 3, 4, 9, 0.5])
    model = ContextCut(metric=Cost(1, costs), random_state=0).fit(X, y)
    assert_allclose(model.thresholds_, 1 / (1 + costs))


@pytest.mark.usefixtures("brief_training")
def test_the_micro_threshold_is_half_the_f1():
    X, y, _ = draw(1000, 0)
    model = ContextCut(metric="f1_micro", random_state=0).fit(X, y)
    assert_allclose(model.thresholds_, model.score(X, y) / 2, atol=0.02)


def test_exact_match_learns_that_no_row_is_empty():
    rng = np.random.default_rng(0)
    y = np.eye(5, dtype=int)[rng.integers(5, size=400)]
    X = 0.7 * y + rng.normal(size=y.shape)
    model = ContextCut(metric="subset_accuracy", random_state=0).fit(X, y)
    counts = model.predict(X).sum(axis=1)
    assert counts.min() == 1
    assert counts.mean() < 1.02


@pytest.mark.parametrize("average", ["micro", "macro"])
def test_a_certified_precision_holds_on_new_rows(average):
    (X, y, _), (new, _, chances) = draw(2500, 0, (0, -1)), draw(5000, 1, (0, -1))
    metric = RecallAtPrecision(0.75, average=average, confidence=0.99)
    chosen = ContextCut(metric=metric, random_state=0).fit(X, y).predict(new)
    axis = 0 if average == "macro" else None
    assert np.all((chances * chosen).sum(axis) / chosen.sum(axis) > 0.75)
    assert (chances * chosen).sum() / chances.sum() > 0.4


def test_an_unmet_target_is_reported():
    X, y, _ = draw(600, 0, (0, -9))
    metric = PrecisionAtRecall(0.8, average="macro", confidence=0.9)
    with pytest.warns(UnmetTargetWarning):
        assert list(
            ContextCut(metric=metric, random_state=0).fit(X, y).unmet_labels_
        ) == [1]


@pytest.mark.usefixtures("brief_training")
def test_a_batch_spends_a_guess_on_each_rare_label():
    (X, y, _), (new, _, _) = draw(800, 0, (-6,) * 10), draw(100, 1, (-6,) * 10)
    new = new.clip(max=1)
    by_row, by_batch = (
        cls(metric="f1_macro", random_state=0).fit(X, y).predict(new).any(axis=0)
        for cls in (ContextCut, BatchCut)
    )
    assert by_batch.all()
    assert not by_row.all()


@pytest.mark.slow
def test_it_beats_the_cuts_on_real_scores(shared):
    folder = shared / "scores" / "bibtex-knn"
    X, y = (sp.load_npz(folder / f"{name}_train.npz") for name in "SY")
    *cuts, context = (
        model.fit(X[:3000], y[:3000]).score(X[3000:], y[3000:])
        for model in (SCut(), CSCut(scaling="max"), ContextCut(random_state=0))
    )
    assert context > max(cuts) + 0.02
