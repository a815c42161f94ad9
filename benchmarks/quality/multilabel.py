"""Exact match of the label-dependence methods, on small dense datasets.

usage: python -m benchmarks.quality.multilabel FOLDER...
"""

from sklearn.metrics import accuracy_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

from sklearn_thresh._core.compat import logistic_regression
from sklearn_thresh.multilabel import (
    LabelPowersetClassifier,
    ProbabilisticClassifierChain,
)

from .._common import dense, folder_parser, load_split
from .._tables import table

MEMBER = logistic_regression(C=0.1, max_iter=1000)


def exact_match_row(folder):
    X, y, X_test, y_test = map(dense, load_split(folder, "X"))
    X, X_test = map(StandardScaler().fit(X).transform, (X, X_test))
    models = [
        OneVsRestClassifier(MEMBER),
        ProbabilisticClassifierChain(MEMBER, inference="greedy"),
        ProbabilisticClassifierChain(MEMBER, inference="exact"),
        LabelPowersetClassifier(MEMBER),
    ]
    return [accuracy_score(y_test, each.fit(X, y).predict(X_test)) for each in models]


if __name__ == "__main__":
    columns = "One-vs-rest", "Greedy chain", "Exact chain", "Powerset"
    with table("exact match", "Data", *columns) as add:
        for folder in folder_parser(__doc__).parse_args().folders:
            add(folder.name, *exact_match_row(folder))
