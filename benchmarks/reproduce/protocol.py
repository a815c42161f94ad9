"""The paper's methods, and how much of its protocol a run follows."""

from typing import NamedTuple

from scipy.stats import loguniform, randint, uniform
from sklearn.model_selection import RandomizedSearchCV, ShuffleSplit

from sklearn_thresh import CSCut, ThresNet, ThresNetCSS


class Protocol(NamedTuple):
    n_folds: int
    n_trials: int
    max_iter: int
    synthetic_max_iter: int
    error_rates: tuple[float, ...]
    synthetic_shape: tuple[int, int] = 11_000, 1000


DEFAULT = Protocol(5, 0, 60, 20, (0.0, 0.1, 0.3))
FULL = Protocol(10, 10, 300, 300, (0.0, 0.1, 0.2, 0.3, 0.4, 0.5))

# The paper forces a row's best label in, and its code stops on macro-F1.
AS_PUBLISHED = {"metric": "f1_macro", "min_labels": 1}


def css_cut():
    return CSCut(scaling="max", shrinkage=0, **AS_PUBLISHED)


def published_nets(max_iter):
    """Return Eq. 14 and 15, cut at 0.5, with settings inside the authors' ranges."""
    settings = {
        "embedding_dim": 150,
        "threshold": 0.5,
        "scaling": "max",
        "dropout": 0.2,
        "input_dropout": 0.0,
        "learning_rate": 0.005,
        "weight_decay": 0.0,
        "batch_size": 256,
        "n_negatives": None,
        "max_iter": max_iter,
        "early_stopping": "score",
        "validation_fraction": 0.1,
        "n_iter_no_change": 20,
        **AS_PUBLISHED,
    }
    return {
        "ThresNet": ThresNet(**settings),
        "ThresNetCSS": ThresNetCSS(css_cut(), residual_gain=1, **settings),
    }


def searched(net, n_trials):
    """Wrap a net in section 4.4's random search, unless there are no trials."""
    if not n_trials:
        return net
    ranges = {
        "embedding_dim": randint(100, 201),
        "dropout": uniform(0.1, 0.2),
        "learning_rate": loguniform(1e-3, 1e-2),
    }
    split = ShuffleSplit(1, test_size=0.1, random_state=0)
    return RandomizedSearchCV(net, ranges, n_iter=n_trials, cv=split)
