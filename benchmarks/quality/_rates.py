"""Pools of rows to draw from, and the rates that targets name, in plain NumPy."""

import numpy as np

from .._common import dense, load_split

MOST_ROWS = 8000


def load_pool(folder):
    """Return the scores and labels of a folder's test and training rows together."""
    X, y, X_test, y_test = load_split(folder, "S")
    scores, truth = (
        np.vstack([dense(test), dense(train[:MOST_ROWS])])[:MOST_ROWS]
        for train, test in ((X, X_test), (y, y_test))
    )
    return scores, truth > 0


def random_split(scores, y, n_rows, seed, most_new=3000):
    """Return `n_rows` rows to fit on, and other rows to measure on."""
    train, new = np.split(np.random.default_rng(seed).permutation(len(y)), [n_rows])
    return scores[train], y[train], scores[new[:most_new]], y[new[:most_new]]


def rate(name, y, predicted, average="micro"):
    """Return a rate of all cells, of each label ("macro"), or its mean over rows.

    It is NaN where nothing counts towards it, and such rows are left out of the mean.
    """
    predicted = dense(predicted) > 0
    good, trials = {
        "precision": (y & predicted, predicted),
        "recall": (y & predicted, y),
        "specificity": (~y & ~predicted, ~y),
    }[name]
    axis = {"micro": None, "macro": 0, "samples": 1}[average]
    with np.errstate(invalid="ignore"):
        rates = good.sum(axis) / trials.sum(axis)
        return np.nansum(rates) / np.isfinite(rates).sum() if axis == 1 else rates


def is_refused(model, *args, **params):
    """Fit a model, and tell whether it refused its target."""
    try:
        model.fit(*args, **params)
    except ValueError as error:
        if "cannot be reached" in str(error) or "cannot be certified" in str(error):
            return True
        raise
    return False
