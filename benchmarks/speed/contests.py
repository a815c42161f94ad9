"""Who runs against whom. A contest's ratios are to its first entry."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sklearn_thresh import CSCut

from . import folds, nets, scorers, thresholds


class Contest(NamedTuple):
    """`prefix` is "S" for a contest on scores, and "X" for one on features."""

    title: str
    prefix: str
    entries: dict[str, Callable]


def _cut(**params):
    return partial(thresholds.ours, cut=CSCut(metric="f1_macro", **params))


def _scorer(method):
    return partial(scorers.on_tfidf, method=method)


CUTS = {
    "CSCut(shrinkage=0)": _cut(shrinkage=0),
    "CSCut()": _cut(),
    "precision_recall_curve loop": thresholds.loop,
    "optimal-classification-cutoffs": thresholds.optimal_cutoffs,
}
SPARSE_CUTS = {
    "xCOLUMNs, block coordinate ascent": thresholds.block_ascent,
    "xCOLUMNs, Frank-Wolfe": thresholds.frank_wolfe,
    "TunedThresholdClassifierCV": thresholds.tuned_classifier,
}
CONTESTS = {
    "sparse": Contest("Thresholds, sparse", "S", CUTS | SPARSE_CUTS),
    "dense": Contest(
        "Thresholds, dense",
        "S",
        {name: partial(thresholds.filled, contestant=c) for name, c in CUTS.items()},
    ),
    "folds": Contest(
        "Folds",
        "S",
        {
            "MultiLabelStratifiedKFold": folds.ours,
            "iterative-stratification": folds.peer,
        },
    ),
    "neighbours": Contest(
        "Neighbours",
        "X",
        {
            "KNeighborsScorer": _scorer(scorers.neighbours),
            "NearestNeighbors": _scorer(scorers.neighbour_graph),
        },
    ),
    "trees": Contest(
        "Label tree",
        "X",
        {
            "LabelTreeClassifier": _scorer(scorers.label_tree),
            "napkinXC": _scorer(scorers.napkinxc),
        },
    ),
    "nets": Contest(
        "Network", "S", {"ThresNet": nets.ours, "plain skorch": nets.plain_skorch}
    ),
}
