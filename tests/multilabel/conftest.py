from itertools import product

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression


def dependent_labels(seed=0, n_rows=150, n_labels=5, signal=1.0):
    """Features, and labels that also share noise which the features do not hold."""
    rng = np.random.default_rng(seed)
    X, hidden = rng.normal(size=(n_rows, 3)), rng.normal(size=(n_rows, 2))
    margins = signal * X @ rng.normal(size=(3, n_labels))
    margins += 1.5 * hidden @ rng.normal(size=(2, n_labels))
    return X, (margins > rng.logistic(0.5, size=margins.shape)).astype(int)


class BruteForce:
    """Every label set, and what each loss makes of a table of their probabilities."""

    def __init__(self, n_labels):
        self.sets = np.array(list(product([0, 1], repeat=n_labels)))
        sizes = self.sets.sum(axis=1)
        both = sizes[:, None] + sizes
        differences = both - 2 * self.sets @ self.sets.T
        self.losses = {
            "subset": differences > 0,
            "hamming": differences / n_labels,
            "f1": differences / np.maximum(both, 1),
        }

    def codes(self, y):
        return np.asarray(y) @ 2 ** np.arange(self.sets.shape[1])[::-1]

    def chain_table(self, chain, X):
        """Multiply the members' own answers."""
        table = np.ones((len(X), len(self.sets)))
        features = np.repeat(X, len(self.sets), axis=0)
        sets = np.tile(self.sets, (len(X), 1))
        for label, model in enumerate(chain.estimators_):
            inputs = np.hstack([features, sets[:, chain.parents_[label]]])
            proba = model.predict_proba(inputs)[np.arange(len(sets)), sets[:, label]]
            table *= proba.reshape(table.shape)
        return table

    def table(self, model, X):
        sets = np.tile(self.sets, (len(X), 1))
        proba = model.predict_set_proba(np.repeat(X, len(self.sets), axis=0), sets)
        return proba.reshape(len(X), -1)

    def regret(self, table, loss, guess):
        risks = table @ self.losses[loss]
        return risks[np.arange(len(risks)), self.codes(guess)] - risks.min(axis=1)

    def frequencies(self, draws):
        counts = [np.bincount(self.codes(d), minlength=len(self.sets)) for d in draws]
        return np.array(counts) / draws.shape[1]


class Opaque(LogisticRegression):
    """The same model, but not recognised as linear."""


@pytest.fixture
def problem():
    return dependent_labels


@pytest.fixture
def brute_force():
    return BruteForce


@pytest.fixture
def opaque():
    return Opaque
