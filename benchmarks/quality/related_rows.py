"""Test F1 beside one global cut, where the training rows are related.

usage: python -m benchmarks.quality.related_rows FOLDER... --groups FILE

The folders hold several models' scores of the same rows, whose groups are in FILE.
"""

import numpy as np

from sklearn_thresh import AutoThresholder, CSCut, SCut

from .._common import folder_parser, load_split
from .._tables import signed, table

N_SEEDS = 3
FORMS = "in order", "shuffled", "with groups"


def values(split, groups, form, seed):
    """Return the test value of CSCut, and of the default."""
    X, y, *test = split
    rows = np.random.default_rng(seed).permutation(len(groups))
    rows = np.sort(rows) if form == "in order" else rows
    given = groups[rows] if form == "with groups" else None
    return [
        model.fit(X[rows], y[rows], groups=given).score(*test)
        for model in (CSCut(), AutoThresholder(random_state=seed))
    ]


def main():
    parser = folder_parser(__doc__)
    parser.add_argument("--groups", required=True)
    args = parser.parse_args()
    groups = np.load(args.groups)
    header = (f"{model}: {form}" for model in ("CSCut", "Default") for form in FORMS)
    with table("related rows", "Gain over SCut", *header) as add:
        for folder in args.folders:
            split = load_split(folder, "S")
            found = [
                [values(split, groups, f, s) for f in FORMS] for s in range(N_SEEDS)
            ]
            gains = np.mean(found, axis=0) - SCut().fit(*split[:2]).score(*split[2:])
            add(folder.name, *signed(*gains.T.flat))


if __name__ == "__main__":
    main()
