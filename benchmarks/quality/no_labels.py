"""Measure QuantileCut, which sees no true label, and what wrong frequencies cost.

usage: python -m benchmarks.quality.no_labels FOLDER...

Each FOLDER holds S_train.npz, Y_train.npz, S_test.npz and Y_test.npz.
"""

import numpy as np

from sklearn_thresh import QuantileCut, SCut

from .._common import folder_parser, load_split, value_on_test
from .._tables import signed, table

N_DRAWS = 10


def unlabelled(split, **params):
    """Fit on the training scores alone, and measure on the test rows."""
    return QuantileCut(**params).fit(split[0]).score(*split[2:])


def measure(split, rates):
    """Return the labelled cut's value, then plain quantiles' beside the default's."""
    hints = {"labels_per_row": rates.sum()}, {"frequencies": rates}
    found = (unlabelled(split, scaling=s, **h) for h in hints for s in (None, "auto"))
    return value_on_test(SCut(), split), *found


def costs(split, rates, rng):
    """Return what is lost if the hints are off by a factor of two."""

    def by_count(factor):
        return unlabelled(split, labels_per_row=factor * rates.sum())

    def by_rates(factors):
        return unlabelled(split, frequencies=(factors * rates).clip(max=1))

    mixed = np.mean([by_rates(f) for f in rng.choice([0.5, 2], (N_DRAWS, len(rates)))])
    return [
        *np.subtract([by_count(0.5), by_count(2)], by_count(1)),
        *np.subtract([by_rates(0.5), by_rates(2), mixed], by_rates(1)),
    ]


def main():
    folders = folder_parser(__doc__).parse_args().folders
    splits = {folder.name: load_split(folder, "S") for folder in folders}
    rates = {name: split[1].mean(axis=0) for name, split in splits.items()}
    header = "Count: plain", "Count: default", "Frequencies: plain"
    with table(
        "no labels", "Scores", "SCut with labels", *header, "Frequencies: default"
    ) as add:
        for name, split in splits.items():
            add(name, *measure(split, rates[name]))
    header = "Half the count", "Twice the count", "All halved", "All doubled", "Mixed"
    rng = np.random.default_rng(0)
    with table("wrong frequencies", "Scores", *header) as add:
        for name, split in splits.items():
            add(name, *signed(*costs(split, rates[name], rng)))


if __name__ == "__main__":
    main()
