"""How far a pooled target without a confidence level is met on new rows.

usage: python -m benchmarks.quality.targets FOLDER... [--only STRATEGY...]

A case is one set of scores and one target. Synthetic ratings are added to the sets.
"""

from itertools import product

import numpy as np
from sklearn.pipeline import make_pipeline

import sklearn_thresh as st
from sklearn_thresh.calibration import ScoreCalibrator
from sklearn_thresh.metrics import PrecisionAtRecall, RecallAtPrecision

from .._common import folder_parser
from .._tables import signed, table
from ._rates import MOST_ROWS, is_refused, load_pool, random_split, rate

TARGETS = ("precision", 0.9), ("precision", 0.7), ("recall", 0.8)
OBJECTIVES = {"precision": RecallAtPrecision, "recall": PrecisionAtRecall}
# Runs for each number of rows. Few rows vary more, so they get more runs.
RUNS = {100: 48, 500: 12, 3000: 4}
TOLERANCE = 0.02
CUTS = {
    "SCut": st.SCut,
    "CSCut": st.CSCut,
    "DSCut": st.DSCut,
    "RCut": st.RCut,
    "PCut": st.PCut,
    "OnlineCut": st.OnlineCut,
    "BayesCut": lambda metric: make_pipeline(
        ScoreCalibrator(random_state=0), st.BayesCut(metric=metric)
    ),
}
# These get a third of the runs.
MODELS = {
    "ContextCut": st.ContextCut,
    "BatchCut": st.BatchCut,
    "AutoThresholder": st.AutoThresholder,
    "ThresNetCSS": st.ThresNetCSS,
}


def make_ratings(n_labels=20):
    """Return ratings from 1 to 5, which are more generous for some labels."""
    rng = np.random.default_rng(0)
    y = rng.random((MOST_ROWS, n_labels)) < np.linspace(0.3, 0.03, n_labels)
    ratings = 2 + 2.2 * y + rng.normal(0, 0.5, n_labels) + rng.normal(0, 0.8, y.shape)
    return ratings.round().clip(1, 5), y


def excesses(strategy, pool, name, level, n_rows, n_runs):
    """Return each run's rate on new rows minus the target; NaN if it was refused."""
    found = np.full(n_runs, np.nan)
    for seed in range(n_runs):
        X, y, new, y_new = random_split(*pool, n_rows, seed)
        model = (CUTS | MODELS)[strategy](metric=OBJECTIVES[name](level))
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
        if not is_refused(model, X, y):
            found[seed] = rate(name, y_new, model.predict(new)) - level
    return found


def main():
    parser = folder_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=CUTS | MODELS)
    args = parser.parse_args()
    pools = {f.name: load_pool(f) for f in args.folders} | {"ratings": make_ratings()}
    header = [f"{n:,} rows: {each}" for n in RUNS for each in ("mean", "worst")]
    short = []
    with table(None if args.only else "targets", "Strategy", *header, "Refused") as add:
        for strategy in args.only or CUTS | MODELS:
            cells, refused = [], []
            for n_rows, n_runs in RUNS.items():
                n_runs, means = n_runs if strategy in CUTS else -(-n_runs // 3), []
                for (name, pool), target in product(pools.items(), TARGETS):
                    if len(pool[1]) < n_rows + 500:
                        continue
                    found = excesses(strategy, pool, *target, n_rows, n_runs)
                    refused.append(np.isnan(found).mean())
                    if len(found := found[~np.isnan(found)]) == 0:
                        continue
                    means.append(found.mean())
                    if means[-1] < -TOLERANCE:
                        case = f"{strategy}, {name}, {target[0]} {target[1]}"
                        error = found.std() / np.sqrt(max(len(found) - 1, 1))
                        runs = f"{len(found)} of {n_runs}"
                        short.append((case, n_rows, means[-1], error, runs))
                cells += signed(np.mean(means), min(means))
            add(strategy, *cells, f"{np.mean(refused):.0%}")
    header = "Rows", "Mean", "Standard error", "Runs not refused"
    with table(None, f"Short by over {TOLERANCE}", *header, width=52) as add:
        for cells in short:
            add(*cells)


if __name__ == "__main__":
    main()
