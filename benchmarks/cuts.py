"""Time the per-label search beside the usual loop and the cost of one sort.

usage: python -m benchmarks.cuts FOLDER

FOLDER holds S_train.npz, Y_train.npz, S_test.npz and Y_test.npz. Times are wall time,
the best of several runs.
"""

import argparse
from functools import partial

import numpy as np
import scipy.sparse as sp
from sklearn.metrics import precision_recall_curve

from sklearn_thresh import CSCut, DSCut, PCut, RCut, SCut

from ._common import best_time, load_split, print_row

CALLS = 100


def loop_thresholds(X, y):
    """Return each label's best F1 threshold by the usual recipe, from dense columns."""
    thresholds = np.full(X.shape[1], np.inf)
    for label, (scores, truth) in enumerate(zip(X.T, y.T, strict=True)):
        if truth.any():
            precision, recall, cuts = precision_recall_curve(truth, scores)
            f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
            thresholds[label] = cuts[f1[:-1].argmax()]
    return thresholds


def compare(title, X, y, columns, truth, repeats):
    """Time the loop over `columns`, and our fits of `X`, which holds the same."""
    print_row(title, ["ms", "loop / this", "/ f1_macro"])
    loop = best_time(lambda: loop_thresholds(columns, truth), 1)
    exact = CSCut(metric="f1_macro", shrinkage=0)
    macro = best_time(lambda: exact.fit(X, y), max(repeats, 3))

    def show(name, seconds):
        cells = 1000 * seconds, loop / seconds, seconds / macro
        print_row(f"  {name}", [f"{cell:.1f}" for cell in cells])

    show("precision_recall_curve loop", loop)
    stored = X.data if sp.issparse(X) else X
    show("np.sort", best_time(lambda: np.sort(stored, axis=None), repeats))
    show("f1_macro, shrinkage=0", macro)
    for shrinkage in 0, "auto":
        for metric in "f1_macro", "f1_micro", "f1_micro_macro":
            cut = CSCut(metric=metric, shrinkage=shrinkage)
            if cut.get_params() != exact.get_params():
                seconds = best_time(partial(cut.fit, X, y), repeats)
                show(f"{metric}, shrinkage={shrinkage}", seconds)


def predict_often(cut, row):
    for _ in range(CALLS):
        cut.predict(row)


def one_row(X, y):
    print_row("one row, microseconds", ["sparse", "dense"])
    X, y = X[:2000], y[:2000]
    for cut in SCut(), SCut(scaling="max"), CSCut(), RCut(), DSCut(), PCut():
        name, cells = repr(cut), []
        for row in X[[0]], X[[0]].toarray():
            cut.set_params(sparse_output=sp.issparse(row)).fit(X, y)
            cells.append(
                round(1e6 * best_time(partial(predict_often, cut, row), 5) / CALLS)
            )
        print_row(f"  {name}", cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    X, y, _, _ = load_split(parser.parse_args().folder, "S")
    X = sp.csr_array(X, dtype=np.float32)
    truth = y.astype(np.int8).toarray(order="F")
    columns = X.toarray(order="F")
    compare("sparse", X, y, columns, truth, repeats=7)

    # Noise in every cell leaves no zeros to skip.
    columns += np.random.default_rng(0).random(X.shape[::-1], dtype=np.float32).T / 100
    compare("dense float32", np.ascontiguousarray(columns), y, columns, truth, 1)
    one_row(X, y)


if __name__ == "__main__":
    main()
