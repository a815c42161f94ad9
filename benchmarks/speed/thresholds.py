"""Contestants that find a threshold for each label, for macro-F1."""

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import TunedThresholdClassifierCV

from sklearn_thresh import CSCut
from sklearn_thresh.metrics import macro_f1_score

from .measure import Job

TUNED_LABELS = 40


def ours(data, cut):
    return Job(
        lambda: cut.fit(data.X, data.y),
        lambda model: [macro_f1_score(data.y_test, model.predict(data.X_test))],
    )


def loop(data):
    """The usual recipe, on dense columns."""
    X, y = _columns(data.X), _columns(data.y.astype(np.int8))

    def work():
        thresholds = np.full(X.shape[1], np.inf)
        for label in np.flatnonzero(y.any(axis=0)):
            precision, recall, cuts = precision_recall_curve(y[:, label], X[:, label])
            f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
            thresholds[label] = cuts[f1[:-1].argmax()]
        return thresholds

    return Job(work, lambda found: [_test_f1(data, found)])


def optimal_cutoffs(data):
    """Its fastest method, which takes scores from 0 to 1 only."""
    from optimal_cutoffs import get_optimal_threshold

    X, y = _columns(data.X), _columns(data.y.astype(np.int8))
    lowest, span = X.min(), np.ptp(X)
    X -= lowest
    X /= span

    def work():
        thresholds = np.full(X.shape[1], np.inf)
        for label in np.flatnonzero(y.any(axis=0)):
            found = get_optimal_threshold(y[:, label], X[:, label], method="sort_scan")
            thresholds[label] = found.thresholds[0]
        return thresholds

    return Job(work, lambda found: [_test_f1(data, lowest + span * found)])


class ScoreIsTheFeature(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def decision_function(self, X):
        return X[:, 0]


def tuned_classifier(data):
    """So slow that it runs on evenly spaced labels only."""
    present = np.flatnonzero(data.y.sum(axis=0))
    labels = present[:: -(-len(present) // TUNED_LABELS)]
    sample = data._make(matrix[:, labels] for matrix in data)
    X, y = _columns(sample.X), _columns(sample.y.astype(np.int8))
    tuner = TunedThresholdClassifierCV(
        ScoreIsTheFeature().fit(X, y), scoring="f1", cv="prefit", refit=False
    )

    def work():
        pairs = zip(X.T, y.T, strict=True)
        return [tuner.fit(x[:, None], truth).best_threshold_ for x, truth in pairs]

    def judge(found):
        exact = CSCut(metric="f1_macro", shrinkage=0).fit(sample.X, sample.y)
        f1 = _test_f1(sample, found), exact.score(sample.X_test, sample.y_test)
        return ["{:.3f} (exact cut: {:.3f})".format(*f1)]

    return Job(work, judge, scale=len(present) / len(labels))


def block_ascent(data):
    """It learns nothing, and decides the whole test batch at once."""
    from xcolumns.block_coordinate import predict_optimizing_macro_f1_score_using_bc

    _, probabilities = _calibrated(data)
    return Job(
        lambda: predict_optimizing_macro_f1_score_using_bc(
            probabilities, k=0, init_y_pred="top", seed=0
        ),
        lambda predicted: [macro_f1_score(data.y_test, predicted)],
    )


def frank_wolfe(data):
    from xcolumns.frank_wolfe import find_classifier_using_fw
    from xcolumns.metrics import macro_f1_score_on_conf_matrix as metric

    probabilities, test_probabilities = _calibrated(data)
    y = sp.csr_matrix(data.y, dtype=np.float32)
    return Job(
        lambda: find_classifier_using_fw(
            y, probabilities, metric, k=0, init_classifier="top", skip_tn=True, seed=0
        ),
        lambda model: [
            macro_f1_score(data.y_test, model.predict(test_probabilities, seed=0))
        ],
    )


def filled(data, contestant):
    """Enter a contestant on dense float32 scores, with no zeros to skip."""
    rng = np.random.default_rng(0)

    def fill(scores):
        noise = rng.random(scores.shape, dtype=np.float32)
        noise /= 100
        cells = sp.coo_array(scores)
        noise[cells.row, cells.col] += cells.data
        return noise

    return contestant(data._replace(X=fill(data.X), X_test=fill(data.X_test)))


def _columns(matrix):
    """Return a dense copy whose columns are ready to use."""
    return matrix.toarray(order="F") if sp.issparse(matrix) else matrix.copy(order="F")


def _test_f1(data, thresholds):
    """Apply thresholds as we do, so that no peer loses by selecting unscored labels."""
    cut = CSCut(thresholds, metric="f1_macro").fit(data.X, data.y)
    return cut.score(data.X_test, data.y_test)


def _calibrated(data):
    train, test = (
        sp.csr_matrix(data.X, copy=True),
        sp.csr_matrix(data.X_test, copy=True),
    )
    hits = data.y[train.tocoo().row, train.indices]
    isotonic = IsotonicRegression(out_of_bounds="clip").fit(train.data, hits)
    for matrix in train, test:
        matrix.data = isotonic.predict(matrix.data).astype(np.float32)
    return train, test
