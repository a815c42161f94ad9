"""Compare CSCut's shrinkage with one global cut and with each label's own.

usage: python -m benchmarks.cuts_shrinkage FOLDER [FOLDER ...]

Each FOLDER holds S_train.npz, Y_train.npz, S_test.npz and Y_test.npz.
"""

import argparse
from pathlib import Path

import numpy as np

from sklearn_thresh import CSCut, SCut

from ._common import load_split, print_row, small_problems

METRICS = "f1_micro", "f1_macro", "f1_micro_macro"
CUTS = {"global": SCut(), "own": CSCut(shrinkage=0), "shrunk": CSCut()}


def measure(X, y, X_test, y_test):
    """Return the test value of each metric and cut, each fitted for that metric."""
    return [
        cut.set_params(metric=metric).fit(X, y).score(X_test, y_test)
        for metric in METRICS
        for cut in CUTS.values()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    print_row("", [metric[3:] for metric in METRICS for _ in CUTS], width=20)
    print_row("", len(METRICS) * list(CUTS), width=20)
    rng, whole, small = np.random.default_rng(0), [], []
    for folder in parser.parse_args().folders:
        split = load_split(folder, "S")
        whole.append(measure(*split))
        small += [measure(*problem) for problem in small_problems(*split, rng)]
        print_row(folder.name, whole[-1], width=20)
    print_row("mean", np.mean(whole, axis=0), width=20)
    print_row("mean, small samples", np.mean(small, axis=0), width=20)


if __name__ == "__main__":
    main()
