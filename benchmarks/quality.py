"""Test F1 of the default thresholders, beside the best classic cut in hindsight.

usage: python -m benchmarks.quality FOLDER... [--small] [--only NAME...]

Each FOLDER holds S_train.npz, Y_train.npz, S_test.npz and Y_test.npz.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.base import clone

from sklearn_thresh import AutoThresholder, BatchCut, ContextCut, CSCut, RCut, SCut

from ._common import load_split, print_row, small_problems

METRICS = "f1_micro", "f1_macro", "f1_micro_macro", "f1_samples"
METHODS = {
    "Auto": AutoThresholder(random_state=0),
    "ContextCut": ContextCut(random_state=0),
    "BatchCut": BatchCut(random_state=0),
}


def classic_cuts():
    """Yield the S, SS, CS, CSS and R cuts, with and without a forced top label."""
    yield RCut()
    for scaling in None, "max":
        for fewest in 0, 1:
            yield SCut(scaling=scaling, min_labels=fewest)
            yield CSCut(shrinkage=0, scaling=scaling, min_labels=fewest)


def measure(methods, metric, X, y, X_test, y_test):
    """Return the test values, the untuned cut's first, and the methods' seconds."""

    def value(model):
        return clone(model).set_params(metric=metric).fit(X, y).score(X_test, y_test)

    values = [value(SCut(0 if X.min() < 0 else 0.5)), max(map(value, classic_cuts()))]
    seconds = []
    for name in methods:
        started = time.perf_counter()
        values.append(value(METHODS[name]))
        seconds.append(f"{time.perf_counter() - started:.1f} s")
    return values, seconds


def problems(folders, small):
    rng = np.random.default_rng(0)
    for folder in folders:
        split = load_split(folder, "S")
        for each in small_problems(*split, rng) if small else [split]:
            yield "{}, {} x {}".format(folder.name, *each[1].shape), each


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--metric", nargs="+", default=METRICS)
    parser.add_argument("--only", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--small", action="store_true", help="sample rows and labels")
    args = parser.parse_args()
    for metric in args.metric:
        print_row(metric, ["untuned", "classic", *args.only])
        rows = []
        for name, split in problems(args.folders, args.small):
            values, seconds = measure(args.only, metric, *split)
            rows.append(values)
            print_row(name, [*values, *seconds])
        gains = np.array(rows) - np.array(rows)[:, [1]]
        print_row("mean", np.mean(rows, axis=0))
        print_row("mean gain over classic", [f"{g:+.4f}" for g in gains.mean(axis=0)])
        print_row("least gain", [f"{g:+.4f}" for g in gains.min(axis=0)])
        print()


if __name__ == "__main__":
    main()
