"""The review queue, estimates without labels and drift alarms, on real scores.

usage: python -m benchmarks.quality.service FOLDER...
"""

import numpy as np

from sklearn_thresh import AutoThresholder
from sklearn_thresh.inspection import drift_report, estimate_score, review_queue
from sklearn_thresh.metrics import micro_f1_score

from .._common import dense, folder_parser, load_split
from .._tables import signed, table

BATCH, N_BATCHES = 200, 100


def review_gain(model, X, y):
    """Return the gain in micro-F1 of half an answer for each row."""
    truth, guess = dense(y), dense(model.predict(X))
    queue = review_queue(model, X, len(truth) // 2)
    before, cells = micro_f1_score(truth, guess), (queue["row"], queue["label"])
    guess[cells] = truth[cells]
    return micro_f1_score(truth, guess) - before


def estimates(model, X, y):
    """Return the error on all rows, the hard and the easy; and the intervals' hits."""
    order, errors, covered = np.argsort(dense(X).max(axis=1)), [], 0
    for rows in order, *np.array_split(order, 4)[::3]:
        found, real = estimate_score(model, X[rows]), model.score(X[rows], y[rows])
        errors.append(found.score - real)
        covered += found.low <= real <= found.high
    return *signed(*errors), f"{covered}/3"


def alarms(model, X):
    rng = np.random.default_rng(0)
    batches = (X[rng.choice(X.shape[0], BATCH, False)] for _ in range(N_BATCHES))
    return sum(drift_report(model, batch).drifted for batch in batches)


def main():
    header = "Review", "Estimate: all", "hard", "easy", "covered", "Alarms", "halved"
    with table("service", "Scores", *header) as add:
        for folder in folder_parser(__doc__).parse_args().folders:
            X, y, X_test, y_test = load_split(folder, "S")
            model = AutoThresholder(metric="f1_micro", random_state=0).fit(X, y)
            add(
                folder.name,
                *signed(review_gain(model, X_test, y_test)),
                *estimates(model, X_test, y_test),
                alarms(model, X_test),
                alarms(model, X_test / 2),
            )


if __name__ == "__main__":
    main()
