"""The methods for spoiled truth, each beside the naive way and the clean truth.

usage: python -m benchmarks.quality.supervision TABLE FOLDER...

The folders hold scores, but features for the tables "imputer" and "self-training".
"""

import argparse
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.special import expit
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_thresh import AutoThresholder, MultiLabelThresholdClassifier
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

from .._common import load_split
from .._tables import signed, table

DEFAULT = AutoThresholder(random_state=0)
N_CHECKED = 100


def value(model, split, y, **params):
    return clone(model).fit(split[0], y, **params).score(*split[2:])


@contextmanager
def gap_table(name, naive, *methods):
    """Rows end with the clean truth; add the share that the first method wins back."""
    found = []

    def show(name, values):
        gap = values[-1] - values[0]
        share = f"{(values[1] - values[0]) / gap:.0%}" if gap > 0.005 else "-"
        add(name, *map(float, values), share)

    def note(name, *values):
        found.append(values)
        show(name, values)

    with table(name, "Data", naive, *methods, "Clean", "Won back") as add:
        yield note
        show("mean", np.mean(found, axis=0))


def dense(scores):
    return scores.toarray() if sp.issparse(scores) else scores


def checked(y, rng):
    is_checked = rng.permutation(len(y))[:, None] < N_CHECKED
    return np.where(is_checked, y, np.float32("nan"))


def suspects(splits):
    from cleanlab.internal.multilabel_scorer import MultilabelScorer

    header = "cleanlab", "cleanlab, calibrated", "suspect_labels", "Lead"
    with table("suspects", "Scores", *header) as add:
        found = []
        for name, (X, y, *_) in splits.items():
            y, rng = y.toarray() > 0, np.random.default_rng(0)
            rates = np.where(y, 0.1, 0.1 * y.sum() / (~y).sum())
            given = y ^ (is_wrong := rng.random(y.shape) < rates)
            raw = dense(X)
            if raw.min() < 0 or raw.max() > 1:
                raw = expit(raw) if raw.min() < 0 else raw / raw.max()
            calibrated = dense(ScoreCalibrator(random_state=0).fit_transform(X, given))
            quality = MultilabelScorer().get_class_label_quality_scores
            doubts = [-quality(given.astype(int), p) for p in (raw, calibrated)]
            listed = suspect_labels(X, given, n=None, random_state=0)
            doubts.append(np.zeros(y.shape))
            doubts[-1][listed["row"], listed["label"]] = listed["probability"]
            row = [average_precision_score(is_wrong.ravel(), d.ravel()) for d in doubts]
            found.append([*row, row[-1] - max(row[:-1])])
            add(name, *row, *signed(found[-1][-1]))
        *mean, lead = np.mean(found, axis=0)
        add("mean", *mean, *signed(lead))


def raters(splits):
    # The share of true labels that each misses, and its wrong labels for a true one.
    habits = (0.1, 0.1), (0.2, 0.2), (0.6, 0.1), (0.7, 0.5), (0.3, 3.0), (0.9, 2.0)
    methods = "merge_raters", "Majority: F1 of y", "merge_raters: F1 of y"
    with gap_table("raters", "Majority", *methods) as add:
        for name, split in splits.items():
            y, rng = split[1].toarray() > 0, np.random.default_rng(0)
            saw = rng.random((len(y), len(habits))).argsort().argsort() < 3
            ratings = []
            for rows, (missed, added) in zip(saw.T, habits, strict=True):
                rates = np.where(y, missed, (added * y.mean(axis=0)).clip(max=0.5))
                said = y ^ (rng.random(y.shape) < rates)
                ratings.append(np.where(rows[:, None], said, np.float32("nan")))
            merged = np.nanmean(ratings, axis=0) > 0.5, merge_raters(ratings).y
            values = [value(DEFAULT, split, each) for each in merged]
            values += [micro_f1_score(y, each) for each in merged]
            add(name, *values, value(DEFAULT, split, y))


def weak(splits):
    model = WeakLabelClassifier(random_state=0)
    methods = "Propensity given", f"{N_CHECKED} checked rows"
    with gap_table("weak", "Zeros", *methods) as add:
        for name, split in splits.items():
            y, rng = split[1].toarray() > 0, np.random.default_rng(0)
            given = y & (rng.random(y.shape) < 0.5)
            add(
                name,
                value(DEFAULT, split, given),
                value(clone(model).set_params(propensity=0.5), split, given),
                value(model, split, given, y_checked=checked(y, rng)),
                value(DEFAULT, split, y),
            )


def partial(splits):
    model = PartialLabelClassifier(random_state=0)
    methods = "Share given", f"{N_CHECKED} checked rows", "Neither"
    with gap_table("partial", "Candidates as truth", *methods) as add:
        for name, split in splits.items():
            y, rng = split[1].toarray() > 0, np.random.default_rng(0)
            # Each of the top false scores is a candidate by the toss of a coin.
            n_tempting = min(round(2 * y.sum(axis=1).mean()), y.shape[1] // 4)
            tempting = dense_top_k(np.where(y, -np.inf, dense(split[0])), n_tempting)
            given = y | (tempting & (rng.random(y.shape) < 0.5))
            told = clone(model).set_params(precision=y.sum() / given.sum())
            add(
                name,
                value(DEFAULT, split, given),
                value(told, split, given),
                value(model, split, given, y_checked=checked(y, rng)),
                value(model, split, given),
                value(DEFAULT, split, y),
            )


def linear_model(X):
    scaler = TfidfTransformer() if sp.issparse(X) else StandardScaler()
    return make_pipeline(scaler, LEMLScorer(random_state=0))


def imputer(splits):
    header = "Label's frequency", "Other labels", "Other labels and features"
    with table("imputer", "Data", *header) as add:
        for name, (X, y, *_) in splits.items():
            y, rng = y.toarray(), np.random.default_rng(0)
            is_unknown = rng.random(y.shape) < 0.3
            holes = np.where(is_unknown, np.float32("nan"), y)
            features = linear_model(X)[0].fit_transform(X)
            model = LabelImputer(random_state=0)
            filled = [
                np.broadcast_to(np.nanmean(holes, axis=0), y.shape),
                model.fit_transform(holes),
                model.fit_transform(holes, features=features),
            ]
            true = y[is_unknown]
            add(name, *(average_precision_score(true, p[is_unknown]) for p in filled))


def imputed(splits):
    with gap_table("imputed", "Zeros", "LabelImputer", "NaN") as add:
        for name, split in splits.items():
            y, rng = split[1].toarray(), np.random.default_rng(0)
            holes = np.where(rng.random(y.shape) < 0.5, np.float32("nan"), y)
            model = LabelImputer(sample_posterior=True, random_state=0)
            drawn = model.fit_transform(holes, scores=split[0])
            truths = np.nan_to_num(holes), drawn, holes, y
            add(name, *(value(DEFAULT, split, each) for each in truths))


def self_training(splits):
    with gap_table("self-training", "Rows dropped", "Self-training") as add:
        for name, split in splits.items():
            X, y = split[0], split[1].toarray()
            is_labelled = np.random.default_rng(0).random(len(y)) < 0.2
            holes = np.where(is_labelled[:, None], y, np.float32("nan"))
            plain = MultiLabelThresholdClassifier(linear_model(X), random_state=0)
            taught = PercentileSelfTrainingClassifier(linear_model(X), random_state=0)
            add(
                name,
                clone(plain).fit(X[is_labelled], y[is_labelled]).score(*split[2:]),
                value(taught, split, holes),
                value(plain, split, y),
            )


TABLES = {
    "suspects": (suspects, "S"),
    "raters": (raters, "S"),
    "imputed": (imputed, "S"),
    "weak": (weak, "S"),
    "partial": (partial, "S"),
    "imputer": (imputer, "X"),
    "self-training": (self_training, "X"),
}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The labels")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("folders", nargs="+", type=Path)
    args = parser.parse_args()
    measure, prefix = TABLES[args.table]
    measure({folder.name: load_split(folder, prefix) for folder in args.folders})
