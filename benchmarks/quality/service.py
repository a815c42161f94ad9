"""Rules, review, estimates, drift and ONNX, on real scores.

usage: python -m benchmarks.quality.service FOLDER...
"""

import subprocess
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import scipy.sparse as sp
from onnxruntime import InferenceSession, SessionOptions
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

import sklearn_thresh as st
from sklearn_thresh.inspection import drift_report, estimate_score, review_queue
from sklearn_thresh.metrics import micro_f1_score

from .._common import best_time, folder_parser, load_split
from .._tables import signed, table


def dense(matrix):
    return matrix.toarray() if sp.issparse(matrix) else matrix


def lawful_rules(y):
    """Return the rules that the training labels never break, and often could have."""
    together = dense(y.T.astype(int) @ y.astype(int))
    sizes = together.diagonal()
    implies = (
        (together == sizes[:, None]) & (sizes[:, None] >= 20) & (sizes > sizes[:, None])
    )
    apart = np.triu((together == 0) & (np.outer(sizes, sizes) / y.shape[0] >= 8))
    return {"hierarchy": implies, "exclusive": np.argwhere(apart).tolist()}


def rules(splits, models):
    header = (
        "Implications",
        "Exclusions",
        "Rows changed",
        "Before",
        "After",
        "Rows a second",
    )
    with table("rules", "Scores", *header) as add:
        for name, (X, y, X_test, y_test) in splits.items():
            model, found = models[name], lawful_rules(y)
            if name.startswith("goemotions"):
                # The last label is "neutral", which a few true rows have beside others.
                found = {
                    "hierarchy": np.zeros((28, 28)),
                    "exclusive": [[i, 27] for i in range(27)],
                }
            ruled = st.RuleThresholder(FrozenEstimator(model), **found).fit(X, y)
            started = time.perf_counter()
            after = dense(ruled.predict(X_test))
            speed = len(after) / (time.perf_counter() - started)
            changed = (after != dense(model.predict(X_test))).any(axis=1).mean()
            counts = int(found["hierarchy"].sum()), len(found["exclusive"])
            values = (each.score(X_test, y_test) for each in (model, ruled))
            add(name, *counts, f"{changed:.0%}", *values, f"{speed:,.0f}")


def review(splits, models):
    header = (
        "Micro-F1",
        "Asking gains",
        "Expected",
        "Precision",
        "Recall",
        "Reviews a row",
    )
    with table("review", "Scores", *header) as add:
        for name, (X, y, X_test, y_test) in splits.items():
            truth, guess = dense(y_test), dense(models[name].predict(X_test))
            queue = review_queue(models[name], X_test, len(truth) // 2)
            before, cells = micro_f1_score(truth, guess), (queue["row"], queue["label"])
            guess[cells] = truth[cells]
            gains = signed(micro_f1_score(truth, guess) - before, queue["gain"].sum())
            triage = st.TriageThresholder(
                min_precision=0.8, min_recall=0.7, random_state=0
            )
            accepted, open_ = (dense(m) > 0 for m in triage.fit(X, y).triage(X_test))
            precision = truth[accepted].mean() if accepted.any() else "-"
            recall = (accepted | open_)[truth > 0].mean()
            add(
                name,
                before,
                *gains,
                precision,
                recall,
                f"{open_.sum(axis=1).mean():.1f}",
            )


def estimates(splits, models):
    slices = "all", "hard", "easy"
    header = [f"{kind}: {each}" for kind in ("Default", "CSCut") for each in slices]
    with table("estimates", "Scores", *header, "Covered") as add:
        for name, (X, y, X_test, y_test) in splits.items():
            order, errors, covered = np.argsort(dense(X_test).max(axis=1)), [], 0
            for model in models[name], st.CSCut().fit(X, y):
                for rows in order, *np.array_split(order, 4)[::3]:
                    found = estimate_score(model, X_test[rows], metric="f1_micro")
                    real = micro_f1_score(y_test[rows], model.predict(X_test[rows]))
                    errors.append(found.score - real)
                    covered += found.low <= real <= found.high
            add(name, *signed(*errors), f"{covered} of 6")


def drift(splits, models):
    header = (
        "20 rows",
        "200 rows",
        "All test rows",
        "Halved, 20 rows",
        "Halved, 200 rows",
    )
    with table("drift", "Scores", *header) as add:
        for name, (*_, X_test, _) in splits.items():
            model, rng = models[name], np.random.default_rng(0)

            def alarms(size, factor=1, model=model, rng=rng, X=X_test):
                batches = (
                    X[rng.choice(X.shape[0], size, replace=False)] for _ in range(100)
                )
                return sum(drift_report(model, factor * b).drifted for b in batches)

            whole = "alarm" if drift_report(model, X_test).drifted else "none"
            add(name, alarms(20), alarms(200), whole, alarms(20, 0.5), alarms(200, 0.5))


def onnx(name, split):
    X, y, X_test = (dense(each).astype(np.float32) for each in split[:3])
    options = SessionOptions()
    options.intra_op_num_threads = 1
    header = (
        "File",
        "One row: ONNX",
        "One row: Python",
        "Rows a second: ONNX",
        "Python",
        "Cells that differ",
    )
    with (
        table("onnx", f"Model on {name}", *header) as add,
        TemporaryDirectory() as folder,
    ):
        for model in (
            st.CSCut(),
            st.ThresNetCSS(random_state=0),
            st.ContextCut(n_neighbors=0, random_state=0),
        ):
            st.export_onnx(model.fit(X, y), path := Path(folder, "model.onnx"))
            session = InferenceSession(path, options)
            runs = (
                lambda rows, s=session: s.run(["labels"], {"scores": rows})[0],
                model.predict,
            )
            one = (best_time(lambda run=run: run(X_test[:1]), 200) for run in runs)
            all_ = (best_time(lambda run=run: run(X_test)) for run in runs)
            add(
                type(model).__name__,
                f"{path.stat().st_size / 1000:,.0f} kB",
                *(f"{1000 * each:.2f} ms" for each in one),
                *(f"{len(X_test) / each:,.0f}" for each in all_),
                int((runs[0](X_test) != runs[1](X_test)).sum()),
            )
    with table("imports", "Import", "Seconds") as add:
        for line in "import onnxruntime", "from sklearn_thresh import load_thresholder":
            command = [sys.executable, "-c", line]
            add(
                line,
                f"{best_time(lambda c=command: subprocess.run(c, check=True)):.2f}",
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore", st.metrics.UnmetTargetWarning)
    folders = folder_parser(__doc__).parse_args().folders
    splits = {folder.name: load_split(folder, "S") for folder in folders}
    default = st.AutoThresholder(metric="f1_micro", random_state=0)
    models = {name: clone(default).fit(*split[:2]) for name, split in splits.items()}
    for measure in rules, estimates, drift, review:
        measure(splits, models)
    onnx(*next(iter(splits.items())))
