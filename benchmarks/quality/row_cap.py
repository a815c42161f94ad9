"""What the cap on a row's labels, which comes with a precision certificate, is worth.

usage: python -m benchmarks.quality.row_cap FOLDER...

Training rows are drawn from a set's rows with replacement, so the true rates are known.
"""

import numpy as np
import scipy.sparse as sp

from sklearn_thresh import SCut
from sklearn_thresh.metrics import RecallAtPrecision

from .._common import dense, folder_parser
from .._tables import table
from ._rates import is_refused, load_pool, rate

TARGET, CONFIDENCE, N_ROWS, N_RUNS = 0.9, 0.95, 1000, 200


def make_clusters(n_rows=20_000, n_labels=50):
    """Score one label a row, rightly in 94%; but every 500th row all, and wrongly."""
    rng, rows = np.random.default_rng(0), np.arange(n_rows)
    is_scored = rows[:, None] % n_labels == np.arange(n_labels)
    y = is_scored & (rng.random((n_rows, 1)) < 0.94)
    is_scored[::500], y[::500] = True, False
    return sp.csr_array(is_scored * rng.uniform(0.5, 1, y.shape)), y


def simulate(scores, y):
    """Yield each certified run's precision and recall, with the cap and without."""
    rng, values = np.random.default_rng(0), dense(scores)
    model = SCut(metric=RecallAtPrecision(TARGET, confidence=CONFIDENCE))
    for rows in rng.choice(len(y), (N_RUNS, N_ROWS)):
        if not is_refused(model, scores[rows], y[rows]):
            both = model.predict(scores), (values >= model.threshold_) & (values != 0)
            yield [[rate(n, y, each) for each in both] for n in ("precision", "recall")]


def main():
    folders = folder_parser(__doc__).parse_args().folders
    pools = {"clusters": make_clusters()} | {f.name: load_pool(f) for f in folders}
    header = "Made", "Broken", "Broken without the cap", "Recall", "Cost of the cap"
    with table("row cap", "Scores", *header) as add:
        for name, pool in pools.items():
            found = np.reshape([*simulate(*pool)], (-1, 2, 2))
            counts = len(found), *(found[:, 0] < TARGET).sum(axis=0)
            cells = [f"{count / N_RUNS:.1%}" for count in counts]
            if len(found):
                capped, free = found[:, 1].mean(axis=0)
                cells += [capped, f"{free - capped:.4f}"]
            add(name, *cells)


if __name__ == "__main__":
    main()
