"""Figure 4: macro-F1 on synthetic scores, for each rate of each kind of error."""

import warnings
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from sklearn_thresh import CSCut, PCut, RCut, SCut
from sklearn_thresh.datasets import make_label_scores
from sklearn_thresh.metrics import macro_f1_score

from .._tables import table
from .models import METRIC, css_cut, published_nets

NOISE_LEVELS = 0.02, 0.4


def methods(protocol):
    nets = published_nets(protocol.synthetic_max_iter, protocol.patience)
    return {
        "S": SCut(metric=METRIC),
        "CS": CSCut(shrinkage=0, metric=METRIC),
        "CSS": css_cut(),
        "R": RCut(metric=METRIC),
        "P": PCut(metric=METRIC),
        **{name: net.set_params(random_state=0) for name, net in nets.items()},
    }


def run_cell(shape, noise, fpr, fnr, seed, models):
    """Return each model's test macro-F1, and that of the true labels."""
    scores, y = make_label_scores(
        *shape, fpr=fpr, fnr=fnr, noise=noise, random_state=seed
    )
    n_train = len(y) * 10 // 11
    results = {}
    for name, model in models.items():
        with warnings.catch_warnings():
            # Some labels are never true here, and their high scores are errors indeed.
            warnings.filterwarnings("ignore", ".*many high scores")
            fitted = clone(model).fit(scores[:n_train], y[:n_train])
        predicted = fitted.predict(scores[n_train:])
        results[name] = macro_f1_score(y[n_train:], predicted)
    return results | {"ceiling": macro_f1_score(y[n_train:], y[n_train:])}


def run(protocol, memory, n_jobs):
    """Print the grid, and return {(noise, fpr, fnr): {method: macro-F1}}."""
    cells = list(product(NOISE_LEVELS, protocol.error_rates, protocol.error_rates))
    models, work = methods(protocol), delayed(memory.cache(run_cell))
    rows = Parallel(n_jobs, return_as="generator")(
        work(protocol.synthetic_shape, *cell, seed, models)
        for seed, cell in enumerate(cells)
    )
    results = {}
    with table(None, "Figure 4: noise, FPR, FNR", *models, "ceiling") as add:
        for cell, row in zip(cells, rows, strict=True):
            add(", ".join(map(str, cell)), *row.values())
            results[cell] = row
    return results


def draw(results, rates, path):
    """Save a map of each method's results, with a row for each level of noise."""
    from matplotlib.figure import Figure

    names = [name for name in next(iter(results.values())) if name != "ceiling"]
    side = 0.45 * len(rates) + 0.5
    figure = Figure(figsize=(side * len(names), 2 * side + 1), layout="constrained")
    axes = figure.subplots(2, len(names), sharex=True, sharey=True)
    for ax, (noise, name) in zip(axes.flat, product(NOISE_LEVELS, names), strict=True):
        grid = np.array([[results[noise, p, n][name] for p in rates] for n in rates])
        ax.imshow(grid, vmin=0, vmax=1, origin="lower")
        for (row, column), value in np.ndenumerate(grid):
            color = "black" if value > 0.6 else "white"
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", c=color)
        ax.set_xticks(range(len(rates)), rates)
        ax.set_yticks(range(len(rates)), rates)
        ax.set(title=name, xlabel="FPR", ylabel=f"noise {noise}\nFNR")
        ax.label_outer()
    figure.suptitle("Test macro-F1 on synthetic scores")
    figure.savefig(path, dpi=100)
