"""Running one contestant in a process of its own."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import psutil

from .._common import load_split, peak_bytes


class Data(NamedTuple):
    X: Any
    y: Any
    X_test: Any
    y_test: Any


class Job(NamedTuple):
    """What is timed, and how its result becomes the last cells of a table's row.

    The time is multiplied by `scale`: `work` may cover a sample.
    """

    work: Callable[[], Any]
    judge: Callable[[Any], list]
    scale: float = 1.0


class Result(NamedTuple):
    seconds: float
    mebibytes: float
    cells: list


def measure(prepare: Callable[[Data], Job], folder, prefix) -> Result:
    """Measure in a fresh process, whose peak memory nothing else has raised."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sklearn_thresh"])
    with ProcessPoolExecutor(1, mp_context=context) as pool:
        return pool.submit(_measure_here, prepare, folder, prefix).result()


def _measure_here(prepare, folder, prefix):
    data = Data(*load_split(folder, prefix))
    # Imports and just-in-time compilation happen here, and are not counted.
    prepare(_excerpt(data, prefix)).work()
    at_rest = psutil.Process().memory_info().rss
    job, times, peak = prepare(data), [], None
    while len(times) < 9 and sum(times) < 2:
        started = time.process_time()
        result = job.work()
        times.append(time.process_time() - started)
        peak = peak or peak_bytes()
    return Result(min(times) * job.scale, (peak - at_rest) / 2**20, job.judge(result))


def _excerpt(data, prefix, n_rows=400, n_labels=10):
    labels = np.sort(np.argsort(-data.y[:n_rows].sum(axis=0))[:n_labels])
    X, y = data.X[:n_rows], data.y[:n_rows][:, labels]
    X = X[:, labels] if prefix == "S" else X
    return Data(X, y, X, y)
