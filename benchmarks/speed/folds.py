"""Contestants that make stratified folds."""

import numpy as np

from sklearn_thresh.model_selection import MultiLabelStratifiedKFold

from .measure import Job

N_FOLDS, MOST_LABELS = 10, 2000
SEEDED = {"shuffle": True, "random_state": 0}


def ours(data):
    return _split(MultiLabelStratifiedKFold(N_FOLDS, **SEEDED), data.y, lambda y: y)


def peer(data):
    from iterstrat.ml_stratifiers import MultilabelStratifiedKFold

    splitter = MultilabelStratifiedKFold(N_FOLDS, **SEEDED)
    return _split(splitter, data.y, lambda y: y.astype(bool).toarray())


def _split(splitter, y, convert):
    """The peer's time grows with the square of the labels, so both get a sample."""
    y = y[:, :: -(-y.shape[1] // MOST_LABELS)]
    arguments = np.empty((y.shape[0], 1)), convert(y)

    def mean_error(tests):
        """Return how far a label's count in a fold is from its even share."""
        counts = np.array([y[test].sum(axis=0) for test in tests])
        counts = counts[:, counts.any(axis=0)]
        return [np.abs(counts - counts.mean(axis=0)).mean()]

    return Job(lambda: [test for _, test in splitter.split(*arguments)], mean_error)
