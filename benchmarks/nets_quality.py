"""Test micro-F1 of the networks with default parameters.

usage: python -m benchmarks.nets_quality [FOLDER ...]

Without a folder of scores, it runs on synthetic ones.
"""

import sys
import time
from pathlib import Path

from sklearn_thresh import CSCut, ThresNet, ThresNetCSS
from sklearn_thresh.datasets import make_label_scores

from ._common import load_split, print_row


def report(name, models, train, y_train, test, y_test):
    for label, model in models.items():
        started = time.process_time()
        model.set_params(metric="f1_micro").fit(train, y_train)
        seconds = f"{time.process_time() - started:.1f}"
        score = f"{model.score(test, y_test):.4f}"
        print_row(
            f"{name}, {label}", [score, getattr(model, "best_epoch_", ""), seconds], 46
        )


def main(folders):
    print_row("", ["micro-F1", "best epoch", "fit, CPU s"], 46)
    for folder in folders:
        models = {
            "ThresNetCSS": ThresNetCSS(random_state=0),
            "on candidates": ThresNetCSS(n_negatives=16, random_state=0),
        }
        report(Path(folder).name, models, *load_split(folder, "S"))
    for fpr in () if folders else (0.1, 0.3):
        X, y = make_label_scores(11_000, fpr=fpr, fnr=0.3, noise=0.4, random_state=0)
        models = {"CSS-cut": CSCut(scaling="max"), "ThresNet": ThresNet(random_state=0)}
        report(f"FPR {fpr}", models, X[:10_000], y[:10_000], X[10_000:], y[10_000:])


if __name__ == "__main__":
    main(sys.argv[1:])
