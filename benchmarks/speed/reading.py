"""Time and memory to read a million lines of id, label and score, beside bare pandas.

usage: python -m benchmarks.speed.reading
"""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import scipy.sparse as sp

from sklearn_thresh.datasets import load_score_files

from .._common import peak_bytes
from .._tables import table

N_ROWS, N_LABELS, PER_ROW = 50_000, 3000, 20


def write_files(folder, n_rows):
    rng = np.random.default_rng(0)
    labels = rng.integers(N_LABELS, size=(n_rows, 1)) + 37 * np.arange(PER_ROW)
    lines = pd.DataFrame(
        {
            "id": np.repeat([f"doc{i}" for i in range(n_rows)], PER_ROW),
            "label": [f"term{j}" for j in labels.ravel() % N_LABELS],
            "score": rng.random(labels.size).round(4),
        }
    )
    lines.to_csv(Path(folder, f"{n_rows}.csv"), index=False)
    lines.to_parquet(Path(folder, f"{n_rows}.parquet"))


def with_pandas(path):
    """Build the same matrix without any check."""
    lines = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    cells = [pd.factorize(lines[name])[0] for name in ("id", "label")]
    return sp.csr_array((lines["score"], cells))


def measure(read, path):
    read(path.with_stem("10"))  # Imports are not counted.
    at_rest, started = psutil.Process().memory_info().rss, time.process_time()
    read(path)
    return time.process_time() - started, (peak_bytes() - at_rest) / 2**20


def apart(work, *arguments):
    """Run in a fresh process, whose peak memory nothing else has raised."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main():
    header = "Format", "Seconds", "To pandas", "Peak (MiB)", "To pandas"
    with tempfile.TemporaryDirectory() as folder, table(None, *header) as add:
        for n_rows in 10, N_ROWS:
            apart(write_files, folder, n_rows)
        for suffix in "csv", "parquet":
            path = Path(folder, f"{N_ROWS}.{suffix}")
            ours, peer = (
                apart(measure, f, path) for f in (load_score_files, with_pandas)
            )
            ratios = [f"{a / b:.1f}x" for a, b in zip(ours, peer, strict=True)]
            add(suffix, f"{ours[0]:.1f}", ratios[0], round(ours[1]), ratios[1])


if __name__ == "__main__":
    main()
