"""Speed and balance of stratified folds, beside iterative-stratification.

python -m benchmarks.folds FOLDER

"error" is the distance of a label's count in a fold from its even share, "gaps" counts
the (fold, label) pairs left empty without need, and "sizes" is the range of fold sizes.

The peer is no dependency of ours. Install it apart, and put it on the path:

pip install --no-deps --target build/peers iterative-stratification
PYTHONPATH=build/peers python -m benchmarks.folds FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from sklearn.model_selection import KFold

from sklearn_thresh.model_selection import MultiLabelStratifiedKFold

from ._common import print_row

N_FOLDS = 10
SEEDED = {"shuffle": True, "random_state": 0}


def balance(y, tests):
    """Return the mean error, the largest error, the gaps and the range of sizes."""
    counts = np.array([y[test].sum(axis=0) for test in tests])
    counts = counts[:, counts.any(axis=0)]
    errors = np.abs(counts - counts.mean(axis=0))
    gaps = (counts == 0).sum() - np.maximum(len(tests) - counts.sum(axis=0), 0).sum()
    return errors.mean(), errors.max(), gaps, np.ptp([len(test) for test in tests])


def report(name, splitter, y):
    """Print the CPU time and the balance of the folds."""
    started = time.process_time()
    tests = [test for _, test in splitter.split(np.empty((y.shape[0], 1)), y)]
    seconds = time.process_time() - started
    print_row(name, [seconds, *balance(y, tests)])
    return seconds


def extreme_labels(n_rows=100_000, n_labels=670_000, per_row=5):
    """Draw labels whose frequency falls as one over their rank."""
    draws = np.random.default_rng(0).random(n_rows * per_row)
    cells = np.arange(len(draws)) // per_row, (n_labels**draws).astype(int)
    return sp.csr_array((np.ones(len(draws), bool), cells), shape=(n_rows, n_labels))


def main(folder):
    y = sp.csr_array(sp.load_npz(Path(folder) / "Y_train.npz"))
    print_row(str(y.shape), ["CPU s", "mean error", "max error", "gaps", "sizes"])
    splitter = MultiLabelStratifiedKFold(N_FOLDS, **SEEDED)
    report("KFold", KFold(N_FOLDS, **SEEDED), y)
    ours = report("MultiLabelStratifiedKFold", splitter, y)
    try:
        from iterstrat.ml_stratifiers import MultilabelStratifiedKFold as Peer
    except ImportError:
        print("iterative-stratification is not on the path; see this file's head.")
    else:
        dense = y.astype(bool).toarray()
        peer = report("iterative-stratification", Peer(N_FOLDS, **SEEDED), dense)
        print(f"Ours is {peer / ours:.0f} times as fast.")
    print("\n100,000 rows and 670,000 labels")
    extreme = extreme_labels()
    report("KFold", KFold(N_FOLDS, **SEEDED), extreme)
    report("MultiLabelStratifiedKFold", splitter, extreme)


if __name__ == "__main__":
    main(sys.argv[1])
