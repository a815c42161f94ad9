"""Time, peak memory and test F1 of our methods and their peers, in one run.

`make bench` installs the peers of peers.txt apart, and puts them on the path.
"""

import argparse
import os
import tempfile
from pathlib import Path

import scipy.sparse as sp
from sklearn.datasets import make_multilabel_classification

from sklearn_thresh.scorers import KNeighborsScorer

from .._tables import write_block, writes_manual
from . import report
from .contests import CONTESTS
from .measure import measure


def write_synthetic(folder):
    """Stand in for real data: features, labels and kNN scores in one folder."""
    X, y = make_multilabel_classification(
        6000, 1000, n_classes=300, n_labels=3, sparse=True, random_state=0
    )
    y, scorer = sp.csr_array(y), KNeighborsScorer()
    train, test = slice(5000), slice(5000, None)
    scores = scorer.fit_transform(X[train], y[train]), scorer.transform(X[test])
    for name, rows, S in zip(("train", "test"), (train, test), scores, strict=True):
        for prefix, matrix in {"X": X[rows], "Y": y[rows], "S": S}.items():
            sp.save_npz(Path(folder) / f"{prefix}_{name}.npz", sp.csr_array(matrix))


def run(folders, name):
    contest = CONTESTS[name]
    source = folders[contest.prefix], contest.prefix
    return contest, [measure(each, *source) for each in contest.entries.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", help="folder of {S,Y}_{train,test}.npz")
    parser.add_argument("--features", help="folder of {X,Y}_{train,test}.npz")
    parser.add_argument("--only", nargs="+", choices=CONTESTS, default=list(CONTESTS))
    args = parser.parse_args()
    if writes_manual() and not (args.scores and args.features):
        parser.error("the manual reports on real data: give --scores and --features")

    # The contestants' processes inherit these.
    for library in "OMP", "OPENBLAS", "MKL", "NUMBA":
        os.environ[f"{library}_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as synthetic:
        if not (args.scores and args.features):
            print("Synthetic data stands in for a folder that was not given.")
            write_synthetic(synthetic)
        folders = {"S": args.scores or synthetic, "X": args.features or synthetic}
        is_whole = args.only == list(CONTESTS)
        finished = (run(folders, name) for name in args.only)
        report.show("peers" if is_whole else None, finished)
    if writes_manual() and is_whole:
        write_block("versions", report.versions())


if __name__ == "__main__":
    main()
