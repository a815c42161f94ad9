"""What QuantileCut loses when its hint is wrong by a factor of two.

usage: python -m benchmarks.quality.no_labels FOLDER...
"""

import numpy as np

from sklearn_thresh import QuantileCut

from .._common import folder_parser, load_split
from .._tables import signed, table

N_DRAWS = 10


def costs(X, y, *test):
    rates, rng = y.mean(axis=0), np.random.default_rng(0)

    def by_count(factor):
        return QuantileCut(labels_per_row=factor * rates.sum()).fit(X).score(*test)

    def by_rates(factors):
        cut = QuantileCut(frequencies=(factors * rates).clip(max=1))
        return cut.fit(X).score(*test)

    mixed = np.mean([by_rates(f) for f in rng.choice([0.5, 2], (N_DRAWS, len(rates)))])
    return [
        *np.subtract([by_count(0.5), by_count(2)], by_count(1)),
        *np.subtract([by_rates(0.5), by_rates(2), mixed], by_rates(1)),
    ]


def main():
    header = "Count: half", "twice", "Frequencies: half", "twice", "either, at random"
    with table("wrong hints", "Scores", *header) as add:
        for folder in folder_parser(__doc__).parse_args().folders:
            add(folder.name, *signed(*costs(*load_split(folder, "S"))))


if __name__ == "__main__":
    main()
