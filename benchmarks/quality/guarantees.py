"""How often each kind of guarantee fails, on real scores.

usage: python -m benchmarks.quality.guarantees FOLDER... [--artists FOLDER]

A run draws its training rows from a set's rows with replacement. So that set is the
whole source of new rows, and the true rate is known exactly. The folders hold
probabilities, and that of `--artists` also groups_train.npy.
"""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from sklearn_thresh import AutoThresholder, CSCut, SegmentThresholder
from sklearn_thresh.metrics import (
    PerLabel,
    PrecisionAtRecall,
    RecallAtPrecision,
    RecallAtSpecificity,
    UnmetTargetWarning,
)

from .._common import dense, folder_parser, load_split
from .._tables import table
from ._rates import is_refused, load_pool, rate

CONFIDENCE, N_ROWS, SHIFT = 0.9, 1500, -1.5
OBJECTIVES = {
    "precision": partial(RecallAtPrecision, confidence=CONFIDENCE),
    "recall": partial(PrecisionAtRecall, confidence=CONFIDENCE),
    "specificity": partial(RecallAtSpecificity, confidence=CONFIDENCE),
}
# Each model's maker, and its runs on each set.
MODELS = {
    "CSCut": (CSCut, 100),
    "Default": (partial(AutoThresholder, random_state=0), 15),
}
AVERAGES = {"micro": "pooled", "macro": "of each label", "samples": "over rows"}
# A row that is drawn twice is two independent draws, and must not be taken for a copy.
APART = np.arange(N_ROWS)

# A run returns each promise's true rate minus its target, or NaN if it was not made.


def one_target(name, level, average, make, pool, rng):
    (scores, y), rows = pool, rng.choice(len(pool[1]), N_ROWS)
    model = make(metric=OBJECTIVES[name](level, average=average))
    if is_refused(model, scores[rows], y[rows], groups=APART):
        return [np.nan]
    found = np.atleast_1d(rate(name, y, model.predict(scores), average) - level)
    found[model.unmet_labels_] = np.nan
    return found


def mixed_targets(make, pool, rng):
    """Ask for the commonest label's recall, and the next three's pooled precision."""
    (scores, y), rows = pool, rng.choice(len(pool[1]), N_ROWS)
    first, *others = np.argsort(-y.sum(axis=0))[:4].tolist()
    targets = ("recall", 0.9, [first]), ("precision", 0.8, others)
    metric = PerLabel({tuple(at): OBJECTIVES[n](level) for n, level, at in targets})
    if is_refused(model := make(metric=metric), scores[rows], y[rows], groups=APART):
        return [np.nan] * 2
    predicted = model.predict(scores)
    return [
        np.nan
        if at[0] in model.unmet_labels_
        else rate(name, y[:, at], predicted[:, at]) - level
        for name, level, at in targets
    ]


def two_sites(knows_sites, make, pool, rng):
    """Ask for a recall of 0.9, where one site's log-odds run lower."""
    (scores, y), rows = pool, rng.choice(len(pool[1]), N_ROWS)
    sites = np.arange(len(y)) % 2
    scores = expit(logit(scores) + SHIFT * sites[:, None])
    model = make(metric=OBJECTIVES["recall"](0.9))
    if knows_sites:
        model = SegmentThresholder(model, random_state=0)
        model.fit(scores[rows], y[rows], groups=APART, segments=sites[rows])
        predicted = model.predict(scores, segments=sites)
    else:
        predicted = model.fit(scores[rows], y[rows], groups=APART).predict(scores)
    unmet = getattr(model, "unmet_segments_", [])
    return [
        np.nan if site in unmet else rate("recall", y[at], predicted[at]) - 0.9
        for site, at in enumerate([sites == 0, sites == 1])
    ]


def whole_groups(knows_groups, make, pool, rng):
    """Ask for a recall of 0.6, where rows come by whole groups, and are shuffled."""
    scores, y, groups = pool
    names = np.unique(groups)
    drawn = [np.flatnonzero(groups == name) for name in rng.choice(names, len(names))]
    numbers = np.repeat(np.arange(len(drawn)), [*map(len, drawn)])
    order = rng.permutation(len(numbers))
    rows, given = np.concatenate(drawn)[order], numbers[order] if knows_groups else None
    model = make(metric=OBJECTIVES["recall"](0.6))
    if is_refused(model, scores[rows], y[rows], groups=given):
        return [np.nan]
    return [rate("recall", y, model.predict(scores)) - 0.6]


def promises(pools, grouped):
    """Yield a name, the function of one run, and the pools to draw from."""
    for name, level, averages in (
        ("precision", 0.9, AVERAGES),
        ("recall", 0.9, AVERAGES),
        ("specificity", 0.98, ["micro", "macro"]),
    ):
        for average in averages:
            run = partial(one_target, name, level, average)
            yield f"{name.title()} {level}, {AVERAGES[average]}", run, pools
    yield "PerLabel", mixed_targets, pools
    yield "Two sites, with segments", partial(two_sites, True), pools
    yield "Two sites, without", partial(two_sites, False), pools
    if grouped:
        yield "Artists, with groups", partial(whole_groups, True), grouped
        yield "Artists, without", partial(whole_groups, False), grouped


def main():
    parser = folder_parser(__doc__)
    parser.add_argument("--artists", type=Path)
    args, grouped = parser.parse_args(), []
    if args.artists:
        X, y, *_ = load_split(args.artists, "S")
        grouped = [(X, dense(y) > 0, np.load(args.artists / "groups_train.npy"))]
    header = (f"{m}: {each}" for m in MODELS for each in ("made", "broken", "margin"))
    with table("guarantees", "Promise", *header, width=32) as add:
        for name, run, pools in promises([*map(load_pool, args.folders)], grouped):
            cells = []
            for make, n_runs in MODELS.values():
                rng = np.random.default_rng(0)
                runs = (run(make, pool, rng) for pool in pools for _ in range(n_runs))
                found = np.concatenate([*runs])
                made = found[~np.isnan(found)]
                cells += [
                    f"{len(made) / len(found):.0%}",
                    f"{np.mean(found < 0):.1%}",
                    f"{made.mean():+.3f}" if len(made) else "",
                ]
            add(name, *cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UnmetTargetWarning)
    # A rare label may be missing from the artists that are drawn.
    warnings.filterwarnings("ignore", "The labels")
    main()
