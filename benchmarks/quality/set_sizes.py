"""Labels for each row at a guaranteed recall, beside a conformal cut and MAPIE.

usage: PYTHONPATH=build/peers python -m benchmarks.quality.set_sizes FOLDER...
"""

import numpy as np
from mapie.risk_control import MultiLabelClassificationController

from sklearn_thresh import AutoThresholder, SCut
from sklearn_thresh.metrics import PrecisionAtRecall

from .._common import folder_parser
from .._tables import table
from ._rates import load_pool, random_split, rate

TARGET, MOST_ROWS, N_SPLITS = 0.9, 3000, 10
METRIC = PrecisionAtRecall(TARGET, average="samples", confidence="expected")


def raw_cut(X, y, new):
    return SCut(metric=METRIC).fit(X, y).predict(new)


def default(X, y, new):
    return AutoThresholder(metric=METRIC, random_state=0).fit(X, y).predict(new)


def mapie(X, y, new):
    """It takes only rows that have a true label."""
    controller = MultiLabelClassificationController(np.asarray, target_level=TARGET)
    rows = y.any(axis=1)
    return controller.calibrate(X[rows], y[rows].astype(int)).predict(new)[..., 0]


def measure(method, pool):
    """Return the mean size of the sets, and the mean recall, over the splits."""
    found = []
    for seed in range(N_SPLITS):
        n_rows = min(MOST_ROWS, len(pool[1]) * 3 // 5)
        X, y, new, y_new = random_split(*pool, n_rows, seed)
        sets = method(X, y, new)
        found.append([sets.sum(axis=1).mean(), rate("recall", y_new, sets, "samples")])
    return np.mean(found, axis=0)


def main():
    folders = folder_parser(__doc__).parse_args().folders
    with table("set sizes", "Scores", "MAPIE", "SCut", "Default", "Ratio") as add:
        for folder in folders:
            pool = scores, _ = load_pool(folder)
            are_probabilities = scores.min() >= 0 and scores.max() <= 1
            methods = [mapie] * int(are_probabilities) + [raw_cut, default]
            found = [measure(method, pool) for method in methods]
            cells = ["", *(f"{size:.2f} ({recall:.3f})" for size, recall in found)][-3:]
            add(folder.name, *cells, f"{found[-1][0] / found[-2][0]:.2f}")


if __name__ == "__main__":
    main()
