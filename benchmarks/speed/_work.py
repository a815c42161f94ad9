"""The work that `benchmarks.speed.default` times. Each function returns seconds.

The library is imported as late as possible, since the first fit's time includes that.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import sklearn_thresh

STARTED = time.perf_counter()
N_SMALL, N_CALLS = 200, 100


def make(name, **params):
    model = getattr(sklearn_thresh, name)(**params)
    is_seeded = "random_state" in model.get_params()
    return model.set_params(random_state=0) if is_seeded else model


def load(folder, n_rows=None):
    from .._common import dense, load_split

    X, y, X_test, _ = load_split(folder, "S")
    return X[:n_rows], (dense(y) if y.shape[1] < 1000 else y)[:n_rows], X_test


def once(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def warm(work):
    """Return the best of at least two runs, and of as many as fit into two seconds."""
    times = []
    while len(times) < 2 or sum(times[1:]) < 2:
        times.append(once(work))
    return min(times)


def first_fit(name, folder):
    model, (X, y, _) = make(name), load(folder, N_SMALL)
    return once(lambda: model.fit(X, y)), time.perf_counter() - STARTED


def fit_small(name, folder):
    from sklearn_thresh.datasets import make_label_scores

    real = load(folder, N_SMALL)[:2]
    X, y = make_label_scores(600, n_labels=50, fnr=0.2, random_state=0)
    return (
        warm(lambda: make(name).fit(*real)),
        warm(lambda: make(name, metric="f1_macro").fit(X[:500], y[:500])),
    )


def fit_and_predict(name, folder):
    model, (X, y, X_test) = make(name), load(folder)
    rows = [X_test[[row]] for row in range(N_CALLS)]
    return (
        warm(lambda: model.fit(X, y)),
        warm(lambda: model.predict(X_test)),
        warm(lambda: [*map(model.predict, rows)]) / N_CALLS,
    )


def report(name, folder):
    """Run the command once, with its imports."""
    import pandas as pd

    from sklearn_thresh.cli import main

    with TemporaryDirectory() as work:
        *inputs, page = (str(Path(work, n)) for n in ("S.csv", "Y.csv", "report.html"))

        def write():
            for matrix, path in zip(load(folder)[:2], inputs, strict=True):
                pd.DataFrame(matrix).add_prefix("tag").to_csv(path, index_label="id")

        writing = once(write)
        only = [] if name == "AutoThresholder" else ["--strategy", name]
        if main(["compare", *inputs, "--report", page, "--quiet", *only]):
            raise SystemExit("compare failed.")
        return [time.perf_counter() - STARTED - writing]


def four_fits(folder):
    X, y, _ = load(folder)

    def fit(_=None):
        make("ContextCut").fit(X, y)

    fit()
    with ThreadPoolExecutor(2) as pool:
        return [once(lambda m=each: [*m(fit, range(4))]) for each in (map, pool.map)]


def exact_cut(folder):
    X, y, _ = load(folder)
    cuts = (
        make("CSCut", shrinkage=0, metric=m) for m in ("f1_micro_macro", "f1_macro")
    )
    return [warm(lambda cut=cut: cut.fit(X, y)) for cut in cuts]
