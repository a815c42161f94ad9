"""The paper's models. The manual shows this file, and the benchmark calls it."""

from sklearn_thresh import CSCut, ThresNet, ThresNetCSS

# The paper tunes its cuts for macro-F1, and its code stops the nets on it.
METRIC = "f1_macro"


def css_cut():
    return CSCut(scaling="max", shrinkage=0, metric=METRIC)


def published_nets(max_iter=300, patience=20):
    """Return Eq. 14 and 15, cut at 0.5, with settings inside the authors' ranges."""
    settings = {
        "embedding_dim": 150,
        "init": "random",
        "threshold": 0.5,
        "scaling": "max",
        "dropout": 0.2,
        "input_dropout": 0.0,
        "learning_rate": 0.005,
        "alpha": 0.0,
        "batch_size": 256,
        "n_negatives": None,
        "max_iter": max_iter,
        "early_stopping": "score",
        "validation_fraction": 0.1,
        "n_iter_no_change": patience,
        "metric": METRIC,
    }
    return {
        "ThresNet": ThresNet(**settings),
        "ThresNetCSS": ThresNetCSS(css_cut(), residual_gain=1, **settings),
    }
