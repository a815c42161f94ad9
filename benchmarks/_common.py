"""Loading folders of matrices, and measuring models on them."""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import scipy.sparse as sp
from sklearn.base import clone


def folder_parser(description: str) -> argparse.ArgumentParser:
    """Return the parser of a command that takes some folders."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", nargs="+", type=Path)
    return parser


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


def dense(matrix: Any) -> Any:
    return matrix.toarray() if sp.issparse(matrix) else matrix


def value_on_test(model: Any, split: Any, metric: str | None = None) -> float:
    """Fit a clone, for `metric` if that is given, and measure it on the test rows."""
    model = clone(model).set_params(metric=metric) if metric else clone(model)
    return model.fit(*split[:2]).score(*split[2:])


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
