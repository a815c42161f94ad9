"""Every search against enumeration, measured by formulas written out here."""

from functools import partial
from itertools import product

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from sklearn_thresh import CSCut, DSCut, PCut, RCut, SCut
from sklearn_thresh._core.fitting import inner_fits
from sklearn_thresh.metrics import Cost, FBeta, PrecisionAtRecall, RecallAtPrecision

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn_thresh.metrics.UnmetTargetWarning"
)

FP_COST, FN_COST = np.array([1, 3, 0.5]), np.array([4, 1, 2])


@pytest.fixture(autouse=True)
def always_narrow(monkeypatch):
    """Send tiny problems down the path of large ones, which ends in their own."""
    monkeypatch.setattr("sklearn_thresh._search.sweep.NARROW_FROM", 12)


@pytest.fixture(autouse=True, params=[0, 0.35], ids=["complete", "holes"])
def share_unknown(request, monkeypatch):
    monkeypatch.setattr(Problem, "share_unknown", request.param, raising=False)


def divide(a, b):
    return np.divide(a, b, out=np.zeros(np.broadcast(a, b).shape), where=b > 0)


def f_beta(beta):
    return lambda tp, fp, fn: divide(
        (1 + beta**2) * tp, (1 + beta**2) * tp + beta**2 * fn + fp
    )


def jaccard(tp, fp, fn):
    return divide(tp, tp + fp + fn)


def recall_at_precision(tp, fp, fn):
    precision = np.where(tp + fp > 0, divide(tp, tp + fp), 1)
    return np.where(precision >= 0.7 - 1e-9, divide(tp, tp + fn), precision - 0.7)


def precision_at_recall(tp, fp, fn, target=0.6):
    recall = divide(tp, tp + fn)
    return np.where(recall >= target - 1e-9, divide(tp, tp + fp), recall - target)


def averaged(formula, average):
    """Return a measure of a stack of predictions, shape (..., rows, labels)."""

    def measure(y, guess, w, known):
        cells = [1.0 * (y & guess), 1.0 * (~y & guess), 1.0 * (y & ~guess)]
        if average == "samples":
            return formula(*(cell.sum(-1) for cell in cells)) @ w / w.sum()
        counts = [w @ cell for cell in cells]
        if average == "macro":
            return formula(*counts).mean(-1)
        micro, each = formula(*(c.sum(-1) for c in counts)), formula(*counts)
        return {
            "micro": micro,
            "micro_macro": (micro + each.mean(-1)) / 2,
            "weighted": each @ divide(w @ y, (w @ y).sum()),
        }[average]

    return measure


def mean_of_known(values, w, known):
    return (values * known).sum(-1) @ w / (known.sum(-1) @ w)


def cost(y, guess, w, known):
    return -mean_of_known((~y & guess) * FP_COST + (y & ~guess) * FN_COST, w, known)


def balanced_accuracy(y, guess, w, known):
    classes = y, ~y & known
    rates = sum(divide(w @ (c & (guess == y)), w @ c) for c in classes)
    return (rates / sum(1 * c.any(axis=0) for c in classes)).mean(-1)


METRICS = {
    f"{name}_{average}": (f"{name}_{average}", averaged(formula, average))
    for name, formula in [("f1", f_beta(1)), ("jaccard", jaccard)]
    for average in ["micro", "macro", "weighted", "samples", "micro_macro"]
} | {
    "hamming": ("hamming", lambda y, g, w, known: mean_of_known(y == g, w, known)),
    "subset": ("subset_accuracy", lambda y, g, w, _: (y == g).all(-1) @ w / w.sum()),
    "balanced": ("balanced_accuracy", balanced_accuracy),
    "f2_micro": (FBeta(2, average="micro"), averaged(f_beta(2), "micro")),
    "cost": (Cost(FP_COST, FN_COST), cost),
    "recall_pooled": (RecallAtPrecision(0.7), averaged(recall_at_precision, "micro")),
    "recall_macro": (
        RecallAtPrecision(0.7, average="macro"),
        averaged(recall_at_precision, "macro"),
    ),
    "precision_pooled": (
        PrecisionAtRecall(0.6),
        averaged(precision_at_recall, "micro"),
    ),
    "precision_macro": (
        PrecisionAtRecall(0.6, average="macro"),
        averaged(precision_at_recall, "macro"),
    ),
    "empty_is_right_samples": (
        FBeta(average="samples", zero_division=1),
        averaged(
            lambda tp, fp, fn: f_beta(1)(tp, fp, fn) + (tp + fp + fn == 0), "samples"
        ),
    ),
    "own_targets_macro": (
        PrecisionAtRecall([0.3, 0.6, 0.9], average="macro"),
        averaged(
            partial(precision_at_recall, target=np.array([0.3, 0.6, 0.9])), "macro"
        ),
    ),
}
INEXACT_PER_LABEL = ("samples", "micro_macro", "subset", "pooled")
every_metric = pytest.mark.parametrize("name", METRICS)


class Problem:
    """A tiny random problem with ties, in one of the forms that input takes."""

    def __init__(self, seed, name, n_labels=3):
        rng = np.random.default_rng([seed, list(METRICS).index(name)])
        self.metric, self._measure = METRICS[name]
        shape = rng.integers(1, 10), n_labels
        self.y = rng.random(shape) < 0.4
        self.y[rng.integers(shape[0], size=n_labels), np.arange(n_labels)] = True
        scores = (rng.integers(0, 6, shape) + self.y * rng.integers(0, 3, shape)) / 7
        if seed % 2:
            scores -= 3 / 7
            scores[0, 0] = -1
        self.scores = scores.astype(rng.choice(["float32", "float64"]))
        self.scored = (self.scores != 0) | bool(seed % 2)
        self.X = self.scores
        if seed % 3 == 0:
            self.X, self.scored = sp.csr_array(self.scores), self.scores != 0
        self.weight = rng.uniform(0.1, 3, shape[0]) if seed % 5 < 2 else None
        self.masked = np.where(self.scored, self.scores, -np.inf)
        self.ranks = np.argsort(np.argsort(-self.masked, axis=1, kind="stable"), axis=1)
        self.cuts = np.append(np.unique(self.scores), np.inf)
        # Each row keeps a known cell, and each label a true one.
        self.known = rng.random(shape) >= self.share_unknown
        self.known[np.arange(shape[0]), rng.integers(n_labels, size=shape[0])] = True
        self.known[self.y.argmax(axis=0), np.arange(n_labels)] = True
        self.y &= self.known
        self.given = np.where(self.known, self.y, np.nan)

    def measure(self, guess):
        weight = np.ones(len(self.y)) if self.weight is None else self.weight
        return self._measure(
            self.y, guess & self.scored & self.known, weight, self.known
        )

    def fit(self, cut):
        cut.set_params(metric=self.metric, sparse_output=False)
        # The search must also come as near as it can to a target that is refused.
        with inner_fits():
            cut.fit(self.X, self.given, self.weight)
        value = self.measure(cut.predict(self.X) == 1)
        assert cut.score(self.X, self.given, self.weight) == pytest.approx(value)
        return value

    def limited(self, guess, low, high):
        return (guess | (self.ranks < low)) & (self.ranks < (high or np.inf))

    def best_global(self, low=0, high=None):
        guesses = self.scores >= self.cuts[:, None, None]
        return self.measure(self.limited(guesses, low, high)).max()


LIMITS = [(0, None), (1, None), (0, 2), (1, 2)]


@every_metric
@pytest.mark.slow("holes")
def test_global_cut_is_exact(name):
    for seed in range(20):
        problem, (low, high) = Problem(seed, name), LIMITS[seed // 5]
        found = problem.fit(SCut(min_labels=low, max_labels=high))
        assert found == pytest.approx(problem.best_global(low, high)), seed


@every_metric
@pytest.mark.slow("holes")
def test_rank_count_is_exact(name):
    for seed in range(12):
        problem, (low, high) = Problem(seed, name), LIMITS[seed // 3]
        guesses = problem.ranks < np.arange(4)[:, None, None]
        best = problem.measure(problem.limited(guesses, low, high)).max()
        found = problem.fit(RCut(min_labels=low, max_labels=high))
        assert found == pytest.approx(best), seed


@pytest.mark.parametrize(
    "name", [name for name in METRICS if not name.endswith(INEXACT_PER_LABEL)]
)
def test_per_label_cuts_are_exact(name):
    for seed in range(20):
        problem = Problem(seed, name)
        grid = np.array(list(product(problem.cuts, repeat=3)))
        best = problem.measure(problem.scores >= grid[:, None, :]).max()
        assert problem.fit(CSCut(shrinkage=0)) == pytest.approx(best), seed


def single_moves(thresholds, cuts):
    moves = np.tile(thresholds, (len(thresholds), len(cuts), 1))
    for index in range(len(thresholds)):
        moves[index, :, index] = cuts
    return moves.reshape(-1, len(thresholds))


@pytest.mark.parametrize(
    "name", [name for name in METRICS if name.endswith(INEXACT_PER_LABEL)]
)
def test_per_label_ascent_ends_at_a_coordinate_optimum(name):
    for seed in range(20):
        problem, cut = Problem(seed, name), CSCut(shrinkage=0)
        found = problem.fit(cut)
        moves = single_moves(cut.thresholds_, problem.cuts)
        assert found >= problem.best_global() - 1e-9, seed
        assert found >= problem.measure(problem.scores >= moves[:, None]).max() - 1e-9


@every_metric
@pytest.mark.slow("holes")
def test_per_label_cuts_under_limits_never_lose_to_the_global_cut(name):
    for seed in range(6):
        problem, (low, high) = Problem(seed, name), LIMITS[1 + seed % 3]
        found = problem.fit(CSCut(shrinkage=0, min_labels=low, max_labels=high))
        assert found >= problem.best_global(low, high) - 1e-9, seed


@every_metric
@pytest.mark.slow("holes")
def test_rank_thresholds(name):
    for seed in range(8):
        problem, cut = Problem(seed, name), DSCut(3)
        found = problem.fit(cut)
        rivals = single_moves(cut.thresholds_, problem.cuts)
        if name.endswith("micro"):
            rivals = np.array(list(product(problem.cuts, repeat=3)))
        best_rival = problem.measure(problem.scores >= rivals[:, problem.ranks]).max()
        simpler = max(problem.best_global(), problem.fit(RCut()))
        assert found >= max(best_rival, simpler) - 1e-9, seed


@every_metric
@pytest.mark.slow("holes")
def test_rank_thresholds_under_limits_never_lose_to_the_global_cut(name):
    for seed in range(4):
        problem, (low, high) = Problem(seed, name), LIMITS[1 + seed % 3]
        found = problem.fit(DSCut(3, min_labels=low, max_labels=high))
        assert found >= problem.best_global(low, high) - 1e-9, seed


def proportional(problem, multipliers):
    """Eq. 10 of the paper."""
    true, known = (np.average(m, 0, problem.weight) for m in (problem.y, problem.known))
    quotas = true / known * len(problem.y)
    ranks = 1 + np.argsort(np.argsort(-problem.masked, axis=0, kind="stable"), axis=0)
    if multipliers is None:
        multipliers = np.append(ranks / quotas, 0)
    return ranks <= np.reshape(multipliers, (-1, 1, 1)) * quotas + 1e-9


@every_metric
@pytest.mark.slow("holes")
def test_multiplier_is_exact(name):
    for seed in range(10):
        problem = Problem(seed, name)
        best = problem.measure(proportional(problem, None)).max()
        assert problem.fit(PCut("auto")) == pytest.approx(best), seed


@pytest.mark.parametrize("multiplier", [0, 0.5, 1, 1.7])
def test_fixed_multiplier_follows_the_formula(multiplier):
    for seed in range(20):
        problem, cut = Problem(seed, "f1_micro"), PCut(multiplier)
        problem.fit(cut)
        expected = proportional(problem, multiplier)[0] & problem.scored
        assert_array_equal(cut.predict(problem.X), expected)
