"""The label-dependence methods on small dense datasets.

python -m benchmarks.multilabel exact|losses|orders FOLDER...
python -m benchmarks.multilabel stacking SCORE_FOLDER...
"""

import sys
from pathlib import Path

import scipy.sparse as sp
from sklearn.metrics import accuracy_score, f1_score, hamming_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

from sklearn_thresh import CSCut
from sklearn_thresh._core.compat import logistic_regression
from sklearn_thresh.multilabel import (
    ChainEnsembleClassifier,
    DependencyNetworkClassifier,
    LabelPowersetClassifier,
    ProbabilisticClassifierChain,
    RandomKLabelsetsClassifier,
)

from ._common import load_split, print_row

MEMBER = logistic_regression(C=0.1, max_iter=1000)
LOSSES = "subset", "hamming", "f1"


def load_scaled(folder, prefix="X"):
    X, y, X_test, y_test = (
        each.toarray() if sp.issparse(each) else each
        for each in load_split(folder, prefix)
    )
    scaler = StandardScaler().fit(X)
    return scaler.transform(X), y, scaler.transform(X_test), y_test


def measures(y, guess):
    """Exact match, Hamming loss and the mean F1 of rows."""
    f1 = f1_score(y, guess, average="samples", zero_division=1)
    return [float(v) for v in (accuracy_score(y, guess), hamming_loss(y, guess), f1)]


def exact_match_row(folder):
    X, y, X_test, y_test = load_scaled(folder)
    models = [
        OneVsRestClassifier(MEMBER),
        ProbabilisticClassifierChain(MEMBER, inference="greedy"),
        ProbabilisticClassifierChain(MEMBER, inference="exact"),
        LabelPowersetClassifier(MEMBER),
    ]
    return [accuracy_score(y_test, each.fit(X, y).predict(X_test)) for each in models]


def exact(folders):
    print_row("Exact match", ["one-vs-rest", "greedy", "exact", "powerset"])
    for folder in folders:
        print_row(Path(folder).name, exact_match_row(folder))


def losses(folders):
    seeded = {"estimator": MEMBER, "random_state": 0}
    models = {
        "chain": (ProbabilisticClassifierChain(**seeded), LOSSES),
        "chain ensemble": (ChainEnsembleClassifier(**seeded), LOSSES),
        "powerset": (LabelPowersetClassifier(MEMBER), LOSSES),
        "RAkEL": (RandomKLabelsetsClassifier(**seeded), LOSSES[:2]),
        "network": (DependencyNetworkClassifier(**seeded), LOSSES),
    }
    for folder in folders:
        X, y, X_test, y_test = load_scaled(folder)
        print_row(Path(folder).name, ["exact match", "Hamming", "F1"])
        apart = OneVsRestClassifier(MEMBER).fit(X, y)
        print_row("one-vs-rest", measures(y_test, apart.predict(X_test)))
        for name, (model, offered) in models.items():
            model.fit(X, y)
            for loss in offered:
                guess = model.set_params(loss=loss).predict(X_test)
                print_row(f"{name}, loss={loss}", measures(y_test, guess))


def orders(folders):
    names = [None, "random", "marginal", "conditional", "score"]
    print_row("Exact match by order", names)
    for folder in folders:
        X, y, X_test, y_test = load_scaled(folder)
        chains = (
            ProbabilisticClassifierChain(MEMBER, order=name, random_state=0)
            for name in names
        )
        print_row(
            Path(folder).name, [c.fit(X, y).score(X_test, y_test) for c in chains]
        )


def stacking(folders):
    print_row("Exact match from scores", ["CSCut", "chain", "powerset"])
    for folder in folders:
        scores, y, scores_test, y_test = load_split(folder, "S")
        cut = CSCut(metric="subset_accuracy").fit(scores, y)
        cells = [cut.score(scores_test, y_test)]
        X, y, X_test, y_test = load_scaled(folder, "S")
        for model in ProbabilisticClassifierChain(), LabelPowersetClassifier():
            cells.append(model.fit(X, y).score(X_test, y_test))
        print_row(Path(folder).name, cells)


if __name__ == "__main__":
    commands = {each.__name__: each for each in (exact, losses, orders, stacking)}
    commands[sys.argv[1]](sys.argv[2:])
