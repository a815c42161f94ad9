"""How much of the paper's protocol a run follows."""

from typing import NamedTuple

from scipy.stats import loguniform, randint, uniform
from sklearn.model_selection import RandomizedSearchCV, ShuffleSplit


class Protocol(NamedTuple):
    n_folds: int
    n_folds_if_large: int
    n_trials: int
    max_iter: int
    patience: int
    synthetic_max_iter: int
    error_rates: tuple[float, ...]
    synthetic_shape: tuple[int, int] = 11_000, 1000
    is_in_manual: bool = True

    def block(self, name):
        """Name a table's place in the manual, which shows the shorter run alone."""
        return name if self.is_in_manual else None

    def count_folds(self, y):
        """An epoch costs rows times labels, so large sets may get fewer folds."""
        is_large = y.shape[0] * y.shape[1] > 2e7
        return self.n_folds_if_large if is_large else self.n_folds


DEFAULT = Protocol(
    n_folds=5,
    n_folds_if_large=3,
    n_trials=0,
    max_iter=40,
    patience=10,
    synthetic_max_iter=10,
    error_rates=(0.0, 0.1, 0.3),
)
FULL = Protocol(
    n_folds=10,
    n_folds_if_large=10,
    n_trials=10,
    max_iter=300,
    patience=20,
    synthetic_max_iter=300,
    error_rates=(0.0, 0.1, 0.2, 0.3, 0.4, 0.5),
    is_in_manual=False,
)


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
