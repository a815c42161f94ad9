"""Test F1 on a zero-shot model's scores, against the number of labelled rows.

usage: python -m benchmarks.quality.labelled_rows FOLDER... [--plot FILE]

Beside its scores and labels, each FOLDER holds the embeddings X_train.npy and
X_test.npy.
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from sklearn_thresh import AutoThresholder, CSCut, LabelScorer, QuantileCut, SCut
from sklearn_thresh.scorers import KernelRidgeScorer

from .._common import folder_parser, load_split, value_on_test
from .._tables import PAGES, table, writes_manual

SIZES, MOST_SAMPLES = (50, 200, 1000, 3000), 3
COLOURS = {
    "One cut": "#9aa0a6",
    "A cut for each label": "#4d5156",
    "Logistic regression": "#e08214",
    "Default": "#5aa0d8",
    "Default with embeddings": "#14508c",
}
HINTS = {"No labels, given a count": "o", "No labels, given frequencies": "D"}


def logistic_regression(X, y, X_test, y_test):
    """Choose the penalty, and tune a cut for each label, on out-of-fold scores."""
    found = []
    for C in 1, 10, 100:
        scorer = LabelScorer(
            OneVsRestClassifier(LogisticRegression(C=C)), random_state=0
        )
        cut = CSCut().fit(scores := scorer.fit_transform(X, y), y)
        found.append((cut.score(scores, y), cut, scorer))
    _, cut, scorer = max(found, key=lambda each: each[0])
    return cut.score(scorer.transform(X_test), y_test)


def measure(scores, X, y, test_scores, X_test, y_test):
    """Return each method's test value, in the order of `COLOURS`."""
    split, probe = (scores, y, test_scores, y_test), KernelRidgeScorer()
    both = [scores, probe.fit_transform(X, y)], [test_scores, probe.transform(X_test)]
    default = AutoThresholder(random_state=0)
    return [
        value_on_test(SCut(), split),
        value_on_test(CSCut(), split),
        logistic_regression(X, y, X_test, y_test),
        value_on_test(default, split),
        value_on_test(default, (both[0], y, both[1], y_test)),
    ]


def curves(folder):
    """Return the values without labels, and a row of values for each method."""
    scores, y, test_scores, y_test = load_split(folder, "S")
    X, X_test = (
        np.load(folder / f"X_{part}.npy").astype(np.float32)
        for part in ("train", "test")
    )
    rates = y.mean(axis=0)
    cuts = QuantileCut(labels_per_row=rates.sum()), QuantileCut(frequencies=rates)
    unlabelled = [cut.fit(scores).score(test_scores, y_test) for cut in cuts]
    means = []
    for size in SIZES:
        starts = range(0, len(X) - size + 1, size)[:MOST_SAMPLES]
        samples = (slice(start, start + size) for start in starts)
        found = [
            measure(scores[rows], X[rows], y[rows], test_scores, X_test, y_test)
            for rows in samples
        ]
        means.append(np.mean(found, axis=0) if found else [np.nan] * len(COLOURS))
    return unlabelled, np.transpose(means)


def draw(results, path):
    figure = Figure((4.2 * len(results), 4.1), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.15, h_pad=0.1)
    axes = figure.subplots(1, len(results), squeeze=False)[0]
    # No labels at all has no place on a logarithmic axis, so it stands a step before.
    zero = SIZES[0] / 4
    for ax, (name, (unlabelled, values)) in zip(axes, results.items(), strict=True):
        for (method, colour), line in [*zip(COLOURS.items(), values, strict=True)][
            ::-1
        ]:
            width = 2.6 if method.startswith("Default") else 1.4
            ax.plot(SIZES, line, "o-", c=colour, lw=width, ms=width + 2, label=method)
        for (hint, marker), value in zip(HINTS.items(), unlabelled, strict=True):
            ax.plot(zero, value, marker, c="#2a9d78", ms=6, label=hint)
        ax.set(xscale="log", xlabel="Labelled rows")
        ax.set_title(name, loc="left", fontweight="bold", fontsize=11)
        ax.set_xticks([zero, *SIZES], ["0", *(f"{size:,}" for size in SIZES)])
        ax.minorticks_off()
        ax.tick_params(length=0)
        ax.grid(axis="y", color="#e6e6e6")
        ax.spines[:].set_visible(False)
    axes[0].set_ylabel("Test F1 (mean of micro and macro)")
    handles = axes[0].get_lines()
    figure.legend(
        handles=handles,
        loc="outside lower center",
        ncols=4,
        frameon=False,
        fontsize=8.5,
    )
    figure.savefig(path, dpi=120)


def main():
    parser = folder_parser(__doc__)
    parser.add_argument("--plot", type=Path, help="where to draw the table")
    args, results = parser.parse_args(), {}
    header = "Method", "0 rows", *(f"{size:,}" for size in SIZES)
    with table("labelled rows", "Scores", *header) as add:
        for folder in args.folders:
            unlabelled, values = results[folder.name] = curves(folder)
            for place, method in enumerate(COLOURS):
                first = unlabelled[place] if place < len(unlabelled) else ""
                add(folder.name * (place == 0), method, first, *values[place])
    if path := PAGES / "rows.png" if writes_manual() else args.plot:
        draw(results, path)


if __name__ == "__main__":
    main()
