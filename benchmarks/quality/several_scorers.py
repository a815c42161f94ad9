"""Two scorers read together, beside each alone and beside Annif's way to join them.

usage: python -m benchmarks.quality.several_scorers FOLDER...

Folders are named DATA-SCORER. Those of one DATA, if there are two, make a pair.
"""

from functools import partial
from itertools import groupby

import numpy as np
import scipy.sparse as sp
from sklearn.isotonic import IsotonicRegression

from sklearn_thresh import AutoThresholder, CSCut

from .._common import folder_parser, load_split
from .._tables import table

METRICS = "f1_micro", "f1_macro"
FEWEST_TRUE = 10


def isotonic_mean(trains, y, tests):
    """Return the mean of one isotonic fit for each scorer and label.

    This follows the PAV ensemble of Annif (Suominen, 2019), where a label with few true
    rows keeps its raw score.
    """
    truth, means = y.toarray(), [0, 0]
    for pair in zip(trains, tests, strict=True):
        train, test = (sp.csr_array(each).toarray() for each in pair)
        for label in np.flatnonzero(truth.sum(axis=0) >= FEWEST_TRUE):
            curve = IsotonicRegression(out_of_bounds="clip")
            train[:, label] = curve.fit_transform(train[:, label], truth[:, label])
            test[:, label] = curve.transform(test[:, label])
        means = means[0] + train / len(trains), means[1] + test / len(trains)
    return means


def entries(trains, y, tests):
    """Yield a name, a model's maker, and its training and test scores."""
    auto = partial(AutoThresholder, random_state=0)
    yield "Default, the first", auto, trains[0], tests[0]
    yield "Default, the second", auto, trains[1], tests[1]
    yield "Default, both", auto, trains, tests
    yield "Isotonic mean and CSCut, both", CSCut, *isotonic_mean(trains, y, tests)


def main():
    folders = sorted(folder_parser(__doc__).parse_args().folders)
    columns = {}
    for data, pair in groupby(folders, lambda folder: folder.name.split("-")[0]):
        splits = [load_split(folder, "S") for folder in pair]
        if len(splits) != 2:
            continue
        trains, (y, _), tests, (y_test, _) = map(list, zip(*splits, strict=True))
        for name, make, train, test in entries(trains, y, tests):
            for metric in METRICS:
                value = make(metric=metric).fit(train, y).score(test, y_test)
                columns.setdefault(f"{data}: {metric[3:]}", {})[name] = value
    with table("several scorers", "Method", *columns, width=36) as add:
        for name in next(iter(columns.values()), ()):
            add(name, *(column[name] for column in columns.values()))


if __name__ == "__main__":
    main()
