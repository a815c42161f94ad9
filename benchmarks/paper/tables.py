"""Tables 2 and 3: single models, hybrids and ensembles on real scores."""

import math

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from sklearn_thresh import EnsembleThresholder, SCut, ThresNetCSS
from sklearn_thresh._core.inputs import check_training_set
from sklearn_thresh._core.scores import check_scores
from sklearn_thresh._description import Thresholds, describe
from sklearn_thresh.datasets import load_xmc_file
from sklearn_thresh.meta._assignment import Comparison
from sklearn_thresh.meta._voting import votes
from sklearn_thresh.metrics import FBeta
from sklearn_thresh.model_selection import MultiLabelStratifiedKFold
from sklearn_thresh.scorers import KNeighborsScorer, LEMLScorer

from .._common import load_split
from .._f1 import F1_NAMES, f1_scores
from .._tables import table
from .models import css_cut, published_nets
from .protocol import searched

# The paper is about large label sets.
FEWEST_LABELS = 100
MICRO_CUT, OUR_NET = "S-cut tuned for micro-F1", "ThresNetCSS, our defaults"
FIGURE_5 = "CSS", "ThresNetCSS"
SCORERS = {"kNN": KNeighborsScorer(), "LEML": LEMLScorer(random_state=0)}


def load(folder):
    """Return a folder's features and labels, or None if it holds no dataset."""
    if (folder / "X_train.npz").exists():
        return load_split(folder, "X")
    paths = [next(folder.glob(f"*{part}*.txt"), None) for part in ("train", "test")]
    if None in paths:
        return None
    train, test = map(load_xmc_file, paths)
    return train.data, train.target, test.data, test.target


def score(scorer, X, y, X_test):
    """Return held-out scores of the training rows, and scores of the test rows."""
    # EURLex4K comes weighted already.
    are_counts = sp.issparse(X) and not (X.data % 1).any()
    pipe = make_pipeline(TfidfTransformer() if are_counts else Normalizer(), scorer)
    return pipe.fit_transform(X, y), pipe.transform(X_test)


def fit_ensemble(member, folds, scores, y, n_jobs):
    ensemble = EnsembleThresholder(
        member, cv=folds, min_labels=1, n_jobs=n_jobs, random_state=0
    )
    return ensemble.fit(scores, y)


def fit_and_predict(model, scores, y, test_scores):
    return model.fit(scores, y).predict(test_scores)


def assign_labels(pair, folds, data):
    """Choose between two ensembles' methods as HybridThresholder does for macro-F1."""
    held_out = [data.scores.take(test) for _, test in folds]
    predictions = [
        [
            describe(m).select(s)
            for m, s in zip(each.thresholders_, held_out, strict=True)
        ]
        for each in pair
    ]
    comparison = Comparison(predictions, data, folds, FBeta(average="macro"))
    return comparison.best_assignments()


def ten_rows(ensembles, folds, scores, y, test_scores):
    """Predict in each of the paper's ten ways, from one set of fold models."""
    data, test = check_training_set(scores, y), check_scores(test_scores)
    # For each row, its methods and the one that each label is assigned to.
    mixtures = {(name,): np.zeros(data.n_labels, dtype=np.intp) for name in ensembles}
    for net in (name for name in ensembles if name != "CSS"):
        pair = ensembles["CSS"], ensembles[net]
        mixtures["CSS", net] = assign_labels(pair, folds, data)
    voters = {
        "single": lambda each: [each.thresholders_[each.validation_scores_.argmax()]],
        "ensemble": lambda each: each.thresholders_,
    }
    rows = {}
    for form, pick in voters.items():
        for names, assignments in mixtures.items():
            panels = [pick(ensembles[name]) for name in names]
            model = describe(ensembles["CSS"])._replace(
                reader=votes(panels, assignments),
                rule=Thresholds(math.ceil(len(panels[0]) / 2)),
            )
            rows[f"{'+'.join(names)} ({form})"] = model.select(test)
    return rows


def predict_all(scores, y, test_scores, protocol, memory, n_jobs):
    """Return each row's test predictions, and each method's mean F1 in the folds."""
    splitter = MultiLabelStratifiedKFold(protocol.count_folds(y), random_state=0)
    folds = list(splitter.split(scores, y))
    members = {"CSS": css_cut()}
    for name, net in published_nets(protocol.max_iter, protocol.patience).items():
        members[name] = searched(net, protocol.n_trials)
    fit = memory.cache(fit_ensemble, ignore=["n_jobs"])
    ensembles = {name: fit(m, folds, scores, y, n_jobs) for name, m in members.items()}
    rows = ten_rows(ensembles, folds, scores, y, test_scores)
    others = {
        MICRO_CUT: SCut(metric="f1_micro", min_labels=1),
        OUR_NET: ThresNetCSS(min_labels=1, random_state=0),
    }
    for name, model in others.items():
        rows[name] = memory.cache(fit_and_predict)(model, scores, y, test_scores)
    return rows, {name: each.validation_scores_ for name, each in ensembles.items()}


def fold_cells(in_folds, f1s):
    """Return Figure 5 in numbers: the folds' mean and spread, beside the test's."""
    return [
        cell
        for name in FIGURE_5
        for cell in (
            f"{in_folds[name].mean():.3f} ± {in_folds[name].std():.3f}",
            f1s[f"{name} (single)"][2],
        )
    ]


def count_recovered(predicted, y, scores):
    """Count the true labels that were found without a positive score (Table 4)."""
    hits = sp.csr_array(predicted).multiply(sp.csr_array(y))
    return int(hits.sum() - hits.multiply(sp.csr_array(scores > 0)).sum())


def run(root, protocol, memory, n_jobs):
    """Print a table for `root` or each dataset in it, and return {set: {row: F1s}}."""
    results, details = {}, {}
    for folder in [root, *sorted(path for path in root.iterdir() if path.is_dir())]:
        dataset = load(folder)
        if dataset is None:
            continue
        X, y, X_test, y_test = dataset
        if y.shape[1] < FEWEST_LABELS and folder != root:
            print(f"{folder.name} is left out: it has only {y.shape[1]} labels.\n")
            continue
        found = []
        for scorer_name, scorer in SCORERS.items():
            scores, test_scores = memory.cache(score)(clone(scorer), X, y, X_test)
            rows, in_folds = predict_all(
                scores, y, test_scores, protocol, memory, n_jobs
            )
            found.append({name: f1_scores(y_test, each) for name, each in rows.items()})
            results[f"{folder.name}-{scorer_name}"] = found[-1]
            details[f"{folder.name}-{scorer_name}"] = [
                *fold_cells(in_folds, found[-1]),
                count_recovered(rows["ThresNetCSS (single)"], y_test, test_scores),
            ]
        header = (f"{scorer}: {name}" for scorer in SCORERS for name in F1_NAMES)
        with table(None, folder.name, *header, width=28) as add:
            for name in found[0]:
                add(name, *(value for each in found for value in each[name]))
    header = (f"{name}: {rows}" for name in FIGURE_5 for rows in ("folds", "test"))
    with table(None, "Mean F1", *header, "Recovered") as add:
        for name, cells in details.items():
            add(name, *cells)
    with table(protocol.block("paper"), "Mean F1", *results, width=28) as add:
        for name in next(iter(results.values()), ()):
            add(name, *(each[name][2] for each in results.values()))
    return results
