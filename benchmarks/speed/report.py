"""Results as tables."""

import platform
from importlib.metadata import version

import numpy as np

from .._tables import table

PACKAGES = [
    "numba",
    "numpy",
    "scipy",
    "scikit-learn",
    "torch",
    "skorch",
    "iterative-stratification",
    "napkinxc",
    "optimal-classification-cutoffs",
    "xcolumns",
]


def show(name, finished):
    """Give contests, each with its results, as one table."""
    header = "Method", "Time", "Ratio", "Peak (MiB)", "Result"
    with table(name, "Work", *header) as add:
        for contest, results in finished:
            for place, (method, result) in enumerate(
                zip(contest.entries, results, strict=True)
            ):
                add(
                    contest.title * (place == 0),
                    method,
                    duration(result.seconds),
                    _significant(result.seconds / results[0].seconds),
                    f"{result.mebibytes:,.0f}",
                    *result.cells,
                )


def duration(seconds):
    factor, unit = (1, "s") if seconds >= 1 else (1e3, "ms")
    return f"{_significant(seconds * factor)} {unit}"


def _significant(value):
    return np.format_float_positional(value, 3 - (value < 10), False, False, "-")


def versions():
    listed = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return f"Python {platform.python_version()}, {listed}."
