"""Test F1 of the default thresholder, beside the classic cuts.

usage: python -m benchmarks.quality.default FOLDER... [--deep FOLDER...]

Each FOLDER holds S_train.npz, Y_train.npz, S_test.npz and Y_test.npz.
"""

from pathlib import Path

import numpy as np

from sklearn_thresh import AutoThresholder, CSCut, RCut, SCut

from .._common import folder_parser, load_split, value_on_test
from .._tables import signed, table

METRICS = {
    "f1_micro": "Micro-F1",
    "f1_macro": "Macro-F1",
    "f1_micro_macro": "Their mean",
    "f1_samples": "F1 of rows",
}
METHODS = "Untuned", "SCut", "CSCut", "Best classic", "Default"


def classic_cuts():
    """Yield SCut and CSCut, and then eight other cuts."""
    yield from (SCut(), CSCut(), RCut(), CSCut(shrinkage=0))
    for scaling, fewest in ("max", 0), (None, 1), ("max", 1):
        yield SCut(scaling=scaling, min_labels=fewest)
        yield CSCut(shrinkage=0, scaling=scaling, min_labels=fewest)


def measure(split, metric):
    """Return each method's test value, when it is fitted for `metric`."""
    models = SCut(0 if split[0].min() < 0 else 0.5), AutoThresholder(random_state=0)
    untuned, default, *classic = (
        value_on_test(model, split, metric) for model in (*models, *classic_cuts())
    )
    return untuned, *classic[:2], max(classic), default


def main():
    parser = folder_parser(__doc__)
    parser.add_argument("--deep", nargs="+", type=Path, default=[])
    args = parser.parse_args()
    found = {}
    with table("each set", "Scores", *METHODS, "Micro-F1 gain") as add:
        for folder in args.folders + args.deep:
            split = load_split(folder, "S")
            found[folder] = [measure(split, metric) for metric in METRICS]
            micro, _, mean, _ = found[folder]
            add(folder.name, *mean, *signed(micro[-1] - micro[1]))
    kinds = {"benchmark": args.folders} | ({"deep": args.deep} if args.deep else {})
    with table("default", "Scores", "Method", *METRICS.values()) as add:
        for kind, folders in kinds.items():
            means = np.mean([found[each] for each in folders], axis=0).T
            for method, values in zip(METHODS, means, strict=True):
                is_first = method == METHODS[0]
                add(f"{len(folders)} {kind} sets" * is_first, method, *values)


if __name__ == "__main__":
    main()
