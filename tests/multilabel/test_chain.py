import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import accuracy_score, f1_score, hamming_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from sklearn_thresh._core.compat import logistic_regression
from sklearn_thresh.multilabel import (
    ChainEnsembleClassifier,
    LabelPowersetClassifier,
    _inference,
)
from sklearn_thresh.multilabel import ProbabilisticClassifierChain as Chain
from sklearn_thresh.multilabel._label_sets import Distribution, mark
from sklearn_thresh.multilabel._losses import best_f1_sets

LOSSES = "subset", "hamming", "f1"
MEMBERS = [
    LogisticRegression(),
    DecisionTreeClassifier(max_depth=3, random_state=0),
    make_pipeline(StandardScaler(), LogisticRegression()),
    make_pipeline(StandardScaler(with_mean=False), LogisticRegression()),
    make_pipeline(MaxAbsScaler(), LogisticRegression()),
    make_pipeline(MinMaxScaler(clip=True), LogisticRegression()),
    SGDClassifier(loss="log_loss", alpha=0.1, random_state=0),
    SGDClassifier(loss="modified_huber", alpha=0.1, random_state=0),
]


@pytest.mark.parametrize("model", [Chain, LabelPowersetClassifier])
def test_lectures_two_labels(model):
    """Exactly one of two labels is true, each half of the time."""
    X, y = np.zeros((200, 1)), np.tile([[0, 1], [1, 0]], (100, 1))
    joint = model(DecisionTreeClassifier()).fit(X, y)
    assert 1 - accuracy_score(y, joint.predict(X)) == 0.5
    assert 1 - joint.predict_set_proba(X, joint.predict(X)).mean() == 0.5
    assert_allclose(joint.predict_proba(X), 0.5)
    # With the same marginals and no dependence, any of four sets is as good a guess.
    apart = Chain(DecisionTreeClassifier(), max_parents=0).fit(X, y)
    assert_allclose(apart.predict_proba(X), 0.5)
    assert 1 - apart.predict_set_proba(X, apart.predict(X)).mean() == 0.75
    draws = apart.sample(X, 50, random_state=0)
    assert (draws != y[:, None]).any(axis=2).mean() == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize("second", [[0, 1, 1, 1], [0, 0, 0, 1]], ids=["or", "and"])
def test_lectures_xor(second):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    y = np.column_stack([X[:, 0] ^ X[:, 1], np.tile(second, 25)])
    linear = logistic_regression(C=100)
    assert OneVsRestClassifier(linear).fit(X, y).score(X, y) <= 0.75
    for inference in "greedy", "beam", "exact", "sampling":
        chain = Chain(linear, order=[1, 0], inference=inference, random_state=0)
        assert chain.fit(X, y).score(X, y) == 1
    found = Chain(linear, order="score", inference="greedy", random_state=0).fit(X, y)
    assert found.order_.tolist() == [1, 0]


@pytest.mark.parametrize("seed", range(16))
def test_exact_equals_brute_force(seed, problem, brute_force):
    n_labels = 2 + seed % 7
    X, y = problem(seed, n_labels=n_labels, signal=seed % 3 / 2)
    member = MEMBERS[seed % len(MEMBERS)]
    chain = Chain(member, inference="exact", order="random", random_state=seed)
    chain.set_params(max_parents=[None, 2][seed // 8]).fit(X, y)
    X, brute = 1.5 * X[:30], brute_force(n_labels)
    table = brute.chain_table(chain, X)
    assert_allclose(brute.table(chain, X), table, atol=1e-12)
    assert_allclose(chain.predict_proba(X), table @ brute.sets, atol=1e-12)
    for loss in LOSSES:
        guess = chain.set_params(loss=loss).predict(X)
        assert brute.regret(table, loss, guess).max() < 1e-12


def test_best_first_search_goes_deep_where_greedy_fails(
    problem, brute_force, monkeypatch
):
    monkeypatch.setattr(_inference, "_NODES_AT_ONCE", 512)
    X, y = problem(n_rows=80, n_labels=10, signal=0.2)
    chain = Chain(logistic_regression(C=0.05), inference="exact").fit(X, y)
    brute = brute_force(10)
    table = brute.chain_table(chain, X)
    assert table.max(axis=1).min() < 1 / 64
    assert_array_equal(brute.codes(chain.predict(X)), table.argmax(axis=1))
    greedy = chain.set_params(inference="greedy").predict(X)
    assert (brute.codes(greedy) != table.argmax(axis=1)).any()


@pytest.mark.parametrize("seed", range(12))
def test_f1_decision_on_any_distribution(seed, brute_force):
    rng, brute = np.random.default_rng(seed), brute_force(1 + seed % 6)
    table = rng.dirichlet(np.full(len(brute.sets), [0.05, 1][seed // 6]), size=200)
    guess = best_f1_sets(Distribution(sp.csr_array(table), mark(brute.sets)))
    assert brute.regret(table, "f1", guess.toarray()).max() < 1e-12


@pytest.mark.parametrize("member", MEMBERS[:3], ids=str)
def test_greedy_is_scikit_learns_chain(member, problem):
    X, y = problem()
    order = [3, 0, 4, 2, 1]
    ours = Chain(member, inference="greedy", order=order).fit(X, y)
    theirs = ClassifierChain(member, order=order).fit(X, y)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize("width", [1, 2, 5, 64])
def test_beam_equals_a_plain_loop(width, problem, brute_force):
    X, y = problem(1, n_labels=6, signal=0.3)
    chain = Chain(inference="beam", beam_width=width).fit(X, y)
    X, brute = X[:40], brute_force(6)
    for row, guess in zip(brute.chain_table(chain, X), chain.predict(X), strict=True):
        cube, beam = row.reshape([2] * 6), [()]
        for _ in range(6):
            longer = [(*path, bit) for path in beam for bit in (0, 1)]
            beam = sorted(longer, key=lambda path: -cube[path].sum())[:width]
        assert tuple(guess) == beam[0]


def test_sampling_approaches_exact(problem, brute_force):
    X, y = problem(2, n_labels=7)
    chain = Chain(inference="sampling", n_draws=2000, random_state=0).fit(X, y)
    X, brute = X[:30], brute_force(7)
    table = brute.chain_table(chain, X)
    assert_allclose(chain.predict_proba(X), table @ brute.sets, atol=0.005)
    for loss in LOSSES:
        guess = chain.set_params(loss=loss).predict(X)
        assert brute.regret(table, loss, guess).max() < 0.002


def test_few_draws_have_no_bias(problem):
    X, y = problem(3, n_labels=4)
    chain = Chain(inference="exact").fit(X, y)
    bound = chain._bind(X[:10])
    runs = [_inference.stratified_leaves(bound, 3, seed) for seed in range(300)]
    mean = np.mean([run.marginals for run in runs], axis=0)
    assert_allclose(mean, chain.predict_proba(X[:10]), atol=0.02)


@pytest.mark.parametrize(
    "model",
    [Chain(), LabelPowersetClassifier(), ChainEnsembleClassifier(n_estimators=3)],
    ids=repr,
)
def test_samples_follow_the_set_probabilities(model, problem, brute_force):
    X, y = problem(n_labels=3)
    if hasattr(model, "random_state"):
        model.set_params(random_state=0)
    model.fit(X, y)
    X, brute = X[[0, 0, 1, 2]], brute_force(3)
    draws, table = model.sample(X, 8000, random_state=0), brute.table(model, X)
    assert draws.shape == (4, 8000, 3)
    assert_allclose(table.sum(axis=1), 1)
    # Any part of the draws is as good as the whole, and like rows draw apart.
    assert_allclose(brute.frequencies(draws[:, :4000]), table, atol=0.03)
    agreement = (draws[0] == draws[1]).all(axis=1).mean()
    assert agreement == pytest.approx(table[0] @ table[0], abs=0.03)
    assert_array_equal(model.sample(X, 8000, random_state=0), draws)


@pytest.mark.parametrize(
    ("inference", "to_format"),
    [
        ("greedy", np.asarray),
        ("beam", sp.csr_array),
        ("exact", np.asarray),
        ("sampling", sp.csr_array),
    ],
)
def test_linear_shortcut_changes_nothing(inference, to_format, problem, opaque):
    X, y = problem(4)
    X = to_format(X)
    fast, slow = (
        Chain(member(), inference=inference, random_state=0).fit(X, y)
        for member in (LogisticRegression, opaque)
    )
    assert_allclose(fast.predict_proba(X), slow.predict_proba(X))
    assert_array_equal(fast.predict(X), slow.predict(X))


def test_rows_are_searched_together(problem, opaque):
    calls = []

    class Counting(opaque):
        def predict_proba(self, X):
            calls.append(len(X))
            return super().predict_proba(X)

    X, y = problem()
    for inference in "greedy", "beam", "sampling":
        calls.clear()
        Chain(Counting(), inference=inference).fit(X, y).predict(X)
        assert len(calls) == y.shape[1]


def test_score_follows_the_loss(problem):
    X, y = problem()
    chain, weight = Chain().fit(X, y), np.arange(len(y))
    metrics = {
        "subset": accuracy_score,
        "hamming": lambda *a, **k: 1 - hamming_loss(*a, **k),
        "f1": lambda *a, **k: f1_score(*a, **k, average="samples", zero_division=1),
    }
    for loss, metric in metrics.items():
        expected = metric(
            y, chain.set_params(loss=loss).predict(X), sample_weight=weight
        )
        assert chain.score(X, y, weight) == pytest.approx(expected)


def test_searches_stop_at_their_limits():
    rng = np.random.default_rng(0)
    X, y = np.zeros((200, 1)), rng.integers(2, size=(200, 70))
    chain = Chain(inference="exact", max_parents=0, max_nodes=5000).fit(X, y)
    with pytest.raises(ValueError, match=r"max_nodes=5,000.*inference='beam'"):
        chain.predict(X)
    too_many = r"2\*\*70 label sets.*inference='sampling'"
    with pytest.raises(ValueError, match=too_many):
        chain.predict_proba(X)
    with pytest.raises(ValueError, match=too_many):
        Chain(inference="exact", loss="f1").fit(X, y)
    with pytest.raises(ValueError, match=too_many):
        ChainEnsembleClassifier(inference="exact").fit(X, y)
    with pytest.raises(ValueError, match="Lower n_draws"):
        chain.sample(X, 10**9)
    likelier = y.mean(axis=0) > 0.5
    assert_array_equal(chain.set_params(inference="auto").predict(X[:1]), [likelier])


@pytest.mark.parametrize("seed", range(3))
def test_ensemble_decides_on_the_mean_distribution(seed, problem, brute_force):
    X, y = problem(seed)
    member = DecisionTreeClassifier(max_depth=2, random_state=0)
    ensemble = ChainEnsembleClassifier(
        member, n_estimators=3, subsample=0.7, inference="exact", random_state=seed
    ).fit(X, y)
    assert len({tuple(chain.order_) for chain in ensemble.estimators_}) == 3
    assert ensemble.estimators_[0].estimators_[0].tree_.n_node_samples[0] == 105
    X, brute = X[:30], brute_force(5)
    table = np.mean([brute.chain_table(each, X) for each in ensemble.estimators_], 0)
    assert_allclose(brute.table(ensemble, X), table, atol=1e-12)
    assert_allclose(ensemble.predict_proba(X), table @ brute.sets)
    for loss in LOSSES:
        guess = ensemble.set_params(loss=loss).predict(X)
        assert brute.regret(table, loss, guess).max() < 1e-12


def test_greedy_ensemble(problem):
    X, y = problem()
    ensemble = ChainEnsembleClassifier(n_estimators=3, random_state=0).fit(X, y)
    ensemble.set_params(inference="greedy")
    chains = [
        ClassifierChain(LogisticRegression(), order=each.order_).fit(X, y)
        for each in ensemble.estimators_
    ]
    mean = np.mean([chain.predict_proba(X) for chain in chains], axis=0)
    assert_allclose(ensemble.predict_proba(X), mean)
    offers = [ensemble.predict_set_proba(X, chain.predict(X)) for chain in chains]
    chosen = ensemble.predict_set_proba(X, ensemble.predict(X))
    assert_allclose(chosen, np.max(offers, axis=0))
