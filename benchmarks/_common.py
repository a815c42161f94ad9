"""Loading folders of matrices, timing, and printing tables."""

import resource
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp


def load_split(folder: str | Path, prefix: str) -> tuple[Any, Any, Any, Any]:
    """Return train input, train y, test input and test y.

    `prefix` is "X" for a folder of features and "S" for one of scores. A matrix with
    nearly all cells filled comes as an array.
    """
    names = (f"{prefix}_train", "Y_train", f"{prefix}_test", "Y_test")
    train, y_train, test, y_test = (
        sp.csr_array(sp.load_npz(Path(folder) / f"{name}.npz")) for name in names
    )
    if train.nnz > 0.9 * train.shape[0] * train.shape[1]:
        train, test = train.toarray(), test.toarray()
    return train, y_train, test, y_test


def small_problems(X, y, X_test, y_test, rng):
    """Yield samples of 300 to 1,200 training rows and 20 to 50 frequent labels."""
    by_frequency = np.argsort(-y.sum(axis=0), kind="stable")
    for n_rows in 300, 600, 1200:
        rows = rng.permutation(y.shape[0])[:n_rows]
        n_labels = rng.integers(20, 51)
        labels = rng.permutation(by_frequency[: 3 * n_labels])[:n_labels]
        yield [part[:, labels] for part in (X[rows], y[rows], X_test, y_test)]


def peak_bytes() -> int:
    """Return the most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the shortest time of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def print_row(name: str, cells: Sequence[object], width: int = 34) -> None:
    """Print one line of a table as soon as it is known."""
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"{name:{width}}" + "".join(f"{text:>12}" for text in texts), flush=True)
