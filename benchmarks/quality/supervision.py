"""The remedies for spoiled truth, each beside the naive way, on clean test rows.

usage: PYTHONPATH=build/peers python -m benchmarks.quality.supervision FOLDER...
           [--features FOLDER...]

Self-training starts from the folders of features.
"""

import warnings
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from cleanlab.internal.multilabel_scorer import MultilabelScorer
from scipy.special import expit
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_thresh import AutoThresholder, MultiLabelThresholdClassifier, SCut
from sklearn_thresh._core.ordering import dense_top_k
from sklearn_thresh.calibration import ScoreCalibrator
from sklearn_thresh.inspection import suspect_labels
from sklearn_thresh.metrics import micro_f1_score
from sklearn_thresh.scorers import LEMLScorer
from sklearn_thresh.supervision import (
    LabelImputer,
    PartialLabelClassifier,
    PercentileSelfTrainingClassifier,
    WeakLabelClassifier,
    merge_raters,
)

from .._common import dense, folder_parser, load_split
from .._tables import gains_table

DEFAULT, UNKNOWN = AutoThresholder(random_state=0), np.float32("nan")
# The share of true labels that each rater misses, and its wrong labels for a true one.
HABITS = (0.1, 0.1), (0.2, 0.2), (0.6, 0.1), (0.7, 0.5), (0.3, 3.0), (0.9, 2.0)


def value(split, y, model=DEFAULT):
    return clone(model).fit(split[0], y).score(*split[2:])


def unknown_cells(split, y, rng):
    holes = np.where(rng.random(y.shape) < 0.5, UNKNOWN, y)
    imputer = LabelImputer(sample_posterior=True, random_state=0)
    drawn, marked = imputer.fit_transform(holes, scores=split[0]), value(split, holes)
    return {
        ("Half of the cells unknown: NaN", "zeros"): (marked, value(split, holes == 1)),
        ("The same: LabelImputer", "NaN"): (value(split, drawn), marked),
    }


def new_labels(split, y, rng):
    X, _, X_test, y_test = split
    is_new = rng.permutation(y.shape[1]) % 5 == 0
    holes = np.where(is_new, UNKNOWN, y)
    guesses = (model.fit(X, holes).predict(X_test) for model in (DEFAULT, SCut()))
    values = [micro_f1_score(y_test[:, is_new], each[:, is_new]) for each in guesses]
    return {("Labels never judged: their micro-F1", "SCut"): values}


def weak(split, y, rng):
    given = y & (rng.random(y.shape) < 0.5)
    model = WeakLabelClassifier(propensity=0.5, random_state=0)
    values = value(split, given, model), value(split, given)
    return {("Half of the tags missing: WeakLabelClassifier", "zeros"): values}


def partial(split, y, rng):
    # Each of the top false scores is a candidate by the toss of a coin.
    n_tempting = min(round(2 * y.sum(axis=1).mean()), y.shape[1] // 4)
    tempting = dense_top_k(np.where(y, -np.inf, dense(split[0])), n_tempting)
    given = y | (tempting & (rng.random(y.shape) < 0.5))
    model = PartialLabelClassifier(precision=y.sum() / given.sum(), random_state=0)
    values = value(split, given, model), value(split, given)
    return {("Half of the tags wrong: PartialLabelClassifier", "as given"): values}


def raters(split, y, rng):
    saw, ratings = rng.random((len(y), len(HABITS))).argsort().argsort() < 3, []
    for rows, (missed, added) in zip(saw.T, HABITS, strict=True):
        rates = np.where(y, missed, (added * y.mean(axis=0)).clip(max=0.5))
        said = y ^ (rng.random(y.shape) < rates)
        ratings.append(np.where(rows[:, None], said, UNKNOWN))
    merged = merge_raters(ratings).y, np.nanmean(ratings, axis=0) > 0.5
    values = [micro_f1_score(y, each) for each in merged]
    return {("Three of six raters: merge_raters, F1 of y", "majority"): values}


def suspects(split, y, rng):
    rates = np.where(y, 0.1, 0.1 * y.sum() / (~y).sum())
    given = y ^ (is_wrong := rng.random(y.shape) < rates)
    raw = dense(X := split[0])
    if raw.min() < 0 or raw.max() > 1:
        raw = expit(raw) if raw.min() < 0 else raw / raw.max()
    calibrated = dense(ScoreCalibrator(random_state=0).fit_transform(X, given))
    quality = MultilabelScorer().get_class_label_quality_scores
    doubts = [-quality(given.astype(int), p) for p in (raw, calibrated)]
    listed = suspect_labels(X, given, n=None, random_state=0)
    doubts.append(np.zeros(y.shape))
    doubts[-1][listed["row"], listed["label"]] = listed["probability"]
    *peer, ours = (average_precision_score(is_wrong.ravel(), d.ravel()) for d in doubts)
    return {("suspect_labels, average precision", "cleanlab"): (ours, max(peer))}


def self_training(split, y, rng):
    X, rows = split[0], rng.random(len(y)) < 0.2
    scaler = TfidfTransformer() if sp.issparse(X) else StandardScaler()
    model = make_pipeline(scaler, LEMLScorer(random_state=0))
    plain = MultiLabelThresholdClassifier(model, random_state=0).fit(X[rows], y[rows])
    taught = PercentileSelfTrainingClassifier(model, random_state=0)
    values = (
        value(split, np.where(rows[:, None], y, UNKNOWN), taught),
        plain.score(*split[2:]),
    )
    return {("A fifth of the rows labelled: self-training", "those alone"): values}


def main():
    parser = folder_parser(__doc__)
    parser.add_argument("--features", nargs="+", type=Path, default=[])
    args, found = parser.parse_args(), []
    on_scores = unknown_cells, new_labels, weak, partial, raters, suspects
    for folders, prefix, trials in (
        (args.folders, "S", on_scores),
        (args.features, "X", [self_training]),
    ):
        for split in (load_split(folder, prefix) for folder in folders):
            y = split[1].toarray() > 0
            found += [trial(split, y, np.random.default_rng(0)) for trial in trials]
    gains_table("spoiled truth", found)


if __name__ == "__main__":
    # The zeros earn their warning.
    warnings.filterwarnings("ignore", "The labels")
    main()
