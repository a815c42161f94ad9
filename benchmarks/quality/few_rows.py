"""The default on small samples: beside one cut, and when it is given useless scorers.

usage: python -m benchmarks.quality.few_rows FOLDER...

Only sets of dense scores are given extra scorers.
"""

import warnings
from collections import defaultdict
from itertools import product

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtri
from scipy.stats import rankdata

from sklearn_thresh import AutoThresholder, SCut

from .._common import folder_parser, load_split, value_on_test
from .._tables import signed, table

SIZES, N_SAMPLES, MOST_TEST_ROWS = (50, 250, 1000), 2, 3000
# Two extra scorers each: the share of the real scores, and the noise added to them.
EXTRAS = {
    "weak": [(1, 1), (1, 2)],
    "redundant": [(1, 0.1), (1, 0.2)],
    "noisy": [(0, 1), (0, 1)],
}


def with_extras(X, X_test, extras, rng):
    """Put the real scores between two extra scorers, which read their normal ranks."""
    scores = np.vstack([X, X_test])
    normal = ndtri(rankdata(scores).reshape(scores.shape) / (scores.size + 1))
    first, last = (s * normal + rng.normal(0, n, normal.shape) for s, n in extras)
    return np.split(np.hstack([first, scores, last]), [len(X)])


def gains(split, size, seed):
    """Yield each comparison's name, and its gain in test F1."""
    rng, default = np.random.default_rng(seed), AutoThresholder(random_state=seed)
    rows = rng.permutation(split[1].shape[0])[:size]
    X, y, X_test, y_test = sample = (
        *(each[rows] for each in split[:2]),
        *(each[:MOST_TEST_ROWS] for each in split[2:]),
    )
    alone = value_on_test(default, sample)
    yield "Default over SCut", alone - value_on_test(SCut(), sample)
    for kind, extras in ({} if sp.issparse(X) else EXTRAS).items():
        wide, wide_test = with_extras(X, X_test, extras, rng)
        value = value_on_test(default, (wide, y, wide_test, y_test))
        yield f"Adding two {kind} scorers", value - alone


def main():
    found = defaultdict(lambda: defaultdict(list))
    for folder in folder_parser(__doc__).parse_args().folders:
        split = load_split(folder, "S")
        for size, seed in product(SIZES, range(N_SAMPLES)):
            for name, gain in gains(split, size, seed):
                found[name][size].append(gain)
                if gain < -0.01:
                    print(f"{name}: {gain:+.3f} on {size} rows of {folder.name}")
    header = [f"{size:,} rows: {each}" for size in SIZES for each in ("mean", "worst")]
    with table("few rows", "Gain", *header, width=30) as add:
        for name, sizes in found.items():
            add(name, *signed(*(f(v) for v in sizes.values() for f in (np.mean, min))))


if __name__ == "__main__":
    # A small sample may well lack a label that has high scores.
    warnings.filterwarnings("ignore", "The labels")
    main()
