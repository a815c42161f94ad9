"""Thresholders on truth with unknown cells, beside zeros in their place.

usage: python -m benchmarks.quality.holes FOLDER...
"""

import warnings

import numpy as np

from sklearn_thresh import AutoThresholder, SCut
from sklearn_thresh.metrics import RecallAtPrecision, label_report, micro_f1_score

from .._common import folder_parser, load_split, value_on_test
from .._tables import signed, table

DEFAULT = AutoThresholder(random_state=0)


def value(model, split, y, rows=slice(None)):
    return value_on_test(model, (split[0][rows], y[rows], *split[2:]))


def hidden(y, is_unknown):
    """Return the labels with NaN, and with 0, in the unknown cells."""
    return [np.where(is_unknown, fill, y).astype(np.float32) for fill in (np.nan, 0)]


def three_collections(splits):
    header = "Zeros", "NaN", "SCut, NaN", "A third of the rows", "All", "NaN - third"
    with table("three collections", "Scores", *header) as add:
        found = []
        for name, split in splits.items():
            y, rng = split[1].toarray(), np.random.default_rng(0)
            rows, labels = (rng.permutation(size) % 3 for size in y.shape)
            holes, zeros = hidden(y, rows[:, None] != labels)
            row = [
                value(DEFAULT, split, zeros),
                value(DEFAULT, split, holes),
                value(SCut(), split, holes),
                value(DEFAULT, split, y, np.flatnonzero(rows == 0)),
                value(DEFAULT, split, y),
            ]
            found.append(row)
            add(name, *row, *signed(row[1] - row[3]))
        mean = np.mean(found, axis=0)
        add("mean", *mean, *signed(mean[1] - mean[3]))


def half_reviewed(splits):
    header = [
        f"{a}: {b}" for a in ("Zeros", "NaN", "All") for b in ("tags", "precision")
    ]
    model = AutoThresholder(metric=RecallAtPrecision(0.8), random_state=0)
    with table("half reviewed", "Scores", *header) as add:
        for name, (X, y, X_test, y_test) in splits.items():
            y, cells = y.toarray(), []
            holes, zeros = hidden(y, np.random.default_rng(0).random(y.shape) < 0.5)
            for truth in zeros, holes, y:
                report = label_report(y_test, model.fit(X, truth).predict(X_test))
                n_tags = report["predicted"].sum()
                cells += [f"{n_tags:,}", report["tp"].sum() / n_tags if n_tags else "-"]
            add(name, *cells)


def new_labels(splits):
    header = "Zeros", "NaN", "SCut, NaN", "All"
    with table("new labels", "Scores", *header) as add:
        found = []
        for name, (X, y, X_test, y_test) in splits.items():
            y = y.toarray()
            is_new = np.random.default_rng(0).permutation(y.shape[1]) % 5 == 0
            holes, zeros = hidden(y, is_new)
            fits = (DEFAULT, zeros), (DEFAULT, holes), (SCut(), holes), (DEFAULT, y)
            guesses = (model.fit(X, truth).predict(X_test) for model, truth in fits)
            found.append(
                [micro_f1_score(y_test[:, is_new], g[:, is_new]) for g in guesses]
            )
            add(name, *found[-1])
        add("mean", *np.mean(found, axis=0))


if __name__ == "__main__":
    # The zeros earn their warnings.
    warnings.filterwarnings("ignore", "The labels|RecallAtPrecision")
    folders = folder_parser(__doc__).parse_args().folders
    splits = {folder.name: load_split(folder, "S") for folder in folders}
    for measure in three_collections, half_reviewed, new_labels:
        measure(splits)
