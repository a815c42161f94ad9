"""Each neural scorer beside scikit-learn's MLPClassifier, all at their defaults.

usage: python -m benchmarks.quality.neural_scorers FOLDER...

A model is fitted on four fifths of the training rows, and its thresholder on the rest.
"""

import time
import warnings

import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from sklearn_thresh import AutoThresholder
from sklearn_thresh.model_selection import multilabel_train_test_split
from sklearn_thresh.scorers import LabelScorer, NeuralScorer, TwoTowerScorer
from sklearn_thresh.scorers._neural import HEADS

from .._common import folder_parser, load_split
from .._f1 import f1_scores
from .._tables import table

SCORERS = {
    "MLPClassifier": LabelScorer(MLPClassifier(random_state=0)),
    **{head: NeuralScorer(head, random_state=0) for head in HEADS},
    "two towers": TwoTowerScorer(random_state=0),
    "learned thresholds": NeuralScorer(learn_thresholds=True, random_state=0),
}


def load(folder):
    """Return the features and labels to train on, to tune on, and to test on."""
    X, y, X_test, y_test = load_split(folder, "X")
    scaler = TfidfTransformer() if sp.issparse(X) else StandardScaler()
    X, X_valid, y, y_valid = multilabel_train_test_split(
        scaler.fit_transform(X), y, test_size=0.2, random_state=0
    )
    return X, y, X_valid, y_valid, scaler.transform(X_test), y_test


def measure(scorer, X, y, X_valid, y_valid, X_test, y_test):
    started = time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        scorer.fit(X, y)
    seconds = time.perf_counter() - started
    if hasattr(scorer, "predict"):
        predicted = scorer.predict(X_test)
    else:
        cut = AutoThresholder(random_state=0).fit(scorer.transform(X_valid), y_valid)
        predicted = cut.predict(scorer.transform(X_test))
    return f"{f1_scores(y_test, predicted)[2]:.3f} ({seconds:.0f})"


def main():
    folders = folder_parser(__doc__).parse_args().folders
    datasets = {folder.name: load(folder) for folder in folders}
    # A process's first fit also pays for importing torch.
    NeuralScorer(max_iter=1).fit([[0], [1]], [[0], [1]])
    with table("neural scorers", "Scorer", *datasets, width=20) as add:
        for name, scorer in SCORERS.items():
            add(name, *(measure(scorer, *data) for data in datasets.values()))


if __name__ == "__main__":
    main()
