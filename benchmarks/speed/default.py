"""The default thresholder's times, beside those of CSCut for the same work.

usage: python -m benchmarks.speed.default SCORES DEEP_SCORES [--against CHECKOUT]

Each piece of work runs in a fresh process, and is measured in wall time. With
`--against`, another checkout does it too, and a second table has the speed-ups.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .._tables import table
from .report import duration

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT = 300
# The other checkout gives the library, and this one the work.
PROGRAM = """
import sys
sys.path.insert(0, {checkout!r})
import sklearn_thresh
sys.path[0] = {root!r}
from benchmarks.speed import _work
print(*_work.{task}(*{arguments!r}))
"""


def tasks(scores, deep):
    """Yield a function of `_work`, its arguments, and the names of its times."""
    goemotions, citeulike = scores / "goemotions-logreg", scores / "citeulike-knn"
    coco, ptbxl = deep / "coco-tresnet", deep / "ptbxl-xresnet"
    small = "200 rows of goemotions"
    yield "first_fit", [goemotions], [f"First fit, {small}", "The same, with imports"]
    yield "fit_small", [goemotions], [f"Fit, {small}", "Fit, 500 rows of 50 labels"]
    for name, folder in {"coco": coco, "ptbxl": ptbxl, "citeulike": citeulike}.items():
        steps = "Fit", "Predict the test rows", "Predict one row"
        yield "fit_and_predict", [folder], [f"{step}, {name}" for step in steps]
    yield "report", [coco], ["compare --report, coco"]


def measure(checkout, threads, task, *arguments):
    """Return a task's seconds, or infinity if it runs into the time limit."""
    program = PROGRAM.format(
        checkout=str(checkout.resolve()),
        root=str(ROOT),
        task=task,
        arguments=[*map(str, arguments)],
    )
    libraries = "OMP", "OPENBLAS", "MKL", "NUMBA"
    environment = os.environ | {
        f"{name}_NUM_THREADS": str(threads) for name in libraries
    }
    with TemporaryDirectory() as empty:
        if task == "first_fit":
            environment["NUMBA_CACHE_DIR"] = empty
        try:
            output = subprocess.check_output(
                [sys.executable, "-c", program], env=environment, timeout=TIME_LIMIT
            )
        except subprocess.TimeoutExpired:
            return np.array([np.inf])
    return np.array(output.splitlines()[-1].split(), dtype=float)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scores", type=Path)
    parser.add_argument("deep_scores", type=Path)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    args, speed_ups = parser.parse_args(), []

    def run(names, task, *arguments, threads=args.threads):
        """Return this checkout's times, and note the other's beside them."""
        ours, *others = (
            np.resize(measure(checkout, threads, task, *arguments), len(names))
            for checkout in filter(None, [ROOT, args.against])
        )
        for theirs in others:
            speed_ups.extend(zip(names, theirs, ours, strict=True))
        return ours

    with table("default speed", "Work", "Default", "CSCut", "Ratio", width=36) as add:
        for task, arguments, names in tasks(args.scores, args.deep_scores):
            ours = run(names, task, "AutoThresholder", *arguments)
            cut = measure(ROOT, args.threads, task, "CSCut", *arguments)
            for name, *times in zip(names, ours, cut, strict=True):
                add(name, *map(duration, times), f"{times[0] / times[1]:.1f}")
    names = "Four ContextCut fits in turn", "The same from two Python threads"
    times = run(names, "four_fits", args.deep_scores / "ptbxl-xresnet", threads=2)
    with table(None, "With two BLAS threads", "Time", width=36) as add:
        for name, seconds in zip(names, times, strict=True):
            add(name, duration(seconds))
    if args.against:
        names = [f"CSCut(shrinkage=0), {m}" for m in ("mean F1", "macro-F1")]
        run(names, "exact_cut", args.scores / "citeulike-knn")
        with table(None, "Work", "The other", "This one", "Speed-up", width=36) as add:
            for name, *times in speed_ups:
                add(name, *map(duration, times), f"{times[0] / times[1]:.2f}")


if __name__ == "__main__":
    main()
