"""Compare the strategies on synthetic scores, or on a folder of features.

python -m benchmarks.demo [FOLDER]
"""

import argparse
import time
from tempfile import TemporaryDirectory

import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_thresh import (
    AutoThresholder,
    BatchCut,
    BayesCut,
    ContextCut,
    CSCut,
    DSCut,
    PCut,
    RCut,
    SCut,
    ThresNet,
    ThresNetCSS,
)
from sklearn_thresh.calibration import ScoreCalibrator
from sklearn_thresh.datasets import make_label_scores
from sklearn_thresh.scorers import KNeighborsScorer

from ._common import load_split
from ._f1 import F1_NAMES, f1_scores
from ._tables import table


def strategies(n_ranks):
    return {
        "SCut(0.5), untuned": SCut(0.5),
        "SCut": SCut(),
        "CSCut": CSCut(),
        'CSCut(scaling="max")': CSCut(scaling="max"),
        "RCut": RCut(),
        "DSCut": DSCut(n_ranks),
        "PCut": PCut(),
        "ThresNet": ThresNet(random_state=0),
        "ThresNetCSS": ThresNetCSS(random_state=0),
        "ScoreCalibrator -> BayesCut": make_pipeline(
            ScoreCalibrator(random_state=0), BayesCut()
        ),
        "ContextCut": ContextCut(random_state=0),
        "BatchCut": BatchCut(random_state=0),
        "AutoThresholder": AutoThresholder(random_state=0),
    }


def compare(wrap, X, y, X_test, y_test):
    """Print the test F1 of `wrap(thresholder)` for each strategy."""
    print(f"{y.shape[0]:,} training and {y_test.shape[0]:,} test rows", end=", ")
    print(f"{y.shape[1]:,} labels\n")
    n_ranks = 2 * int(y.sum()) // y.shape[0] + 1
    with table(None, "", *F1_NAMES, "seconds", width=30) as add:
        for name, thresholder in strategies(n_ranks).items():
            started = time.perf_counter()
            predicted = wrap(thresholder).fit(X, y).predict(X_test)
            seconds = f"{time.perf_counter() - started:.1f}"
            add(name, *f1_scores(y_test, predicted), seconds)


def on_synthetic_scores():
    print("Noisy scores, with 10% of absent and 20% of present labels flipped")
    scores, y = make_label_scores(
        4000, n_labels=300, fpr=0.1, fnr=0.2, noise=0.2, random_state=0
    )
    # A few labels are in no pattern. They would look like labels that nobody judged.
    occurs = y.any(axis=0)
    X, X_test, y, y_test = train_test_split(
        scores[:, occurs], y[:, occurs], random_state=0
    )
    compare(lambda thresholder: thresholder, X, y, X_test, y_test)


def on_features(folder):
    X, y, X_test, y_test = load_split(folder, "X")
    first = TfidfTransformer() if sp.issparse(X) else StandardScaler()
    print(f"{type(first).__name__} -> KNeighborsScorer -> each strategy")
    with TemporaryDirectory() as cache:

        def wrap(thresholder):
            return make_pipeline(first, KNeighborsScorer(), thresholder, memory=cache)

        compare(wrap, X, y, X_test, y_test)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", help="has {X,Y}_{train,test}.npz")
    folder = parser.parse_args().folder
    if folder is None:
        on_synthetic_scores()
    else:
        on_features(folder)


if __name__ == "__main__":
    main()
