"""Figure 4: macro-F1 on synthetic scores, for each rate of each kind of error."""

from itertools import product

import numpy as np

from sklearn_thresh import CSCut, PCut, RCut, SCut, ThresNet
from sklearn_thresh.datasets import make_label_scores
from sklearn_thresh.metrics import macro_f1_score

from .._common import print_row
from .protocol import AS_PUBLISHED, css_cut, published_nets

NOISE_LEVELS = 0.02, 0.4


def methods(max_iter):
    nets = published_nets(max_iter)
    nets["ThresNet()"] = ThresNet(max_iter=max_iter)
    return {
        "S": SCut(**AS_PUBLISHED),
        "CS": CSCut(shrinkage=0, **AS_PUBLISHED),
        "CSS": css_cut(),
        "R": RCut(**AS_PUBLISHED),
        "P": PCut(**AS_PUBLISHED),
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
        predicted = model.fit(scores[:n_train], y[:n_train]).predict(scores[n_train:])
        results[name] = macro_f1_score(y[n_train:], predicted)
    return results | {"ceiling": macro_f1_score(y[n_train:], y[n_train:])}


def run(protocol, memory):
    """Print the grid, and return {(noise, fpr, fnr): {method: macro-F1}}."""
    rates, results = protocol.error_rates, {}
    names = [*methods(1), "ceiling"]
    print_row("Figure 4: noise, FPR, FNR", names, width=26)
    for seed, cell in enumerate(product(NOISE_LEVELS, rates, rates)):
        models = methods(protocol.synthetic_max_iter)
        cached = memory.cache(run_cell)
        results[cell] = cached(protocol.synthetic_shape, *cell, seed, models)
        print_row(", ".join(map(str, cell)), list(results[cell].values()), width=26)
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
