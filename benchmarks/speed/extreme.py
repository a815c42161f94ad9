"""Time and peak memory of the thresholders on very many labels or rows.

usage: python -m benchmarks.speed.extreme

Each model runs in a process of its own, whose peak includes the input.
"""

import time
from multiprocessing import get_context

import numpy as np
from scipy.special import expit

from sklearn_thresh import AutoThresholder, CSCut, SCut, ThresNetCSS

from .._common import peak_bytes
from .._extreme import make_extreme
from .._tables import table

N_TEST = 10_000


def make_dense(n_rows, seed=0, n_labels=100):
    """Return float32 probabilities, which are off by another amount for each label."""
    rng, bias = np.random.default_rng(seed), np.linspace(-1, 1, n_labels, dtype="f4")
    logits = 2.5 * rng.standard_normal((n_rows, n_labels), dtype=np.float32) - 4
    return expit(logits), rng.random(logits.shape, np.float32) < expit(logits + bias)


def measure(model, make, n_rows):
    (X, y), (test, y_test) = make(n_rows), make(N_TEST, seed=1)
    started = time.perf_counter()
    model.fit(X, y)
    seconds, peak = time.perf_counter() - started, peak_bytes() / 2**30
    return f"{seconds:.1f}", f"{peak:.1f}", model.score(test, y_test)


def main():
    default, net = AutoThresholder(random_state=0), ThresNetCSS(random_state=0)
    cases = (
        ("720,000 x 100", make_dense, 720_000, [default]),
        ("100,000 x 670,000", make_extreme, 100_000, [default, net]),
        ("1,000,000 x 670,000", make_extreme, 1_000_000, [CSCut()]),
    )
    header = "Model", "Fit (s)", "Peak (GiB)", "Test F1"
    with (
        get_context("spawn").Pool(1, maxtasksperchild=1) as fresh,
        table("extreme", "Rows x labels", *header) as add,
    ):
        for shape, make, n_rows, models in cases:
            for place, model in enumerate([SCut(), *models]):
                found = fresh.apply(measure, (model, make, n_rows))
                add(shape * (place == 0), type(model).__name__, *found)


if __name__ == "__main__":
    main()
