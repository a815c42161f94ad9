"""OnlineCut beside CSCut: test F1 on score sets, and the cost at 670,000 labels.

python -m benchmarks.streams FOLDER...   (each holds {S,Y}_{train,test}.npz)
python -m benchmarks.streams --extreme
"""

import argparse
import pickle
import time
from pathlib import Path

import scipy.sparse as sp

from sklearn_thresh import CSCut, OnlineCut

from ._common import load_split, peak_bytes, print_row
from ._extreme import make_extreme

SETTINGS = {
    "default": {},
    "f1_micro": {"metric": "f1_micro"},
    "f1_macro": {"metric": "f1_macro"},
    "shrinkage=0": {"shrinkage": 0},
    "f1_samples": {"metric": "f1_samples"},
}
N_CHUNKS, SHARD_ROWS = 4, 250_000


def differences(folder):
    X, y, *test = load_split(folder, "S")
    size = -(-X.shape[0] // N_CHUNKS)
    for params in SETTINGS.values():
        online = OnlineCut(**params)
        for start in range(0, X.shape[0], size):
            online.partial_fit(X[start : start + size], y[start : start + size])
        yield online.score(*test) - CSCut(**params).fit(X, y).score(*test)


def timed(name, work, *arguments):
    started = time.process_time()
    result = work(*arguments)
    peak = peak_bytes() / 2**30
    print_row(name, [f"{time.process_time() - started:.1f}", f"{peak:.1f}"])
    return result


def extreme():
    print_row(f"shards of {SHARD_ROWS:,} rows", ["CPU s", "peak GiB"])
    online = OnlineCut()
    for seed in range(N_CHUNKS):
        shard = make_extreme(SHARD_ROWS, seed=seed)
        summary = timed("summarise a shard", OnlineCut().partial_fit, *shard)
        timed("merge", online.merge, summary)
        del shard, summary
    timed("search for thresholds", getattr, online, "thresholds_")
    test = make_extreme(SHARD_ROWS, seed=N_CHUNKS)
    timed("predict a shard", online.predict, test[0])
    print(f"model: {len(pickle.dumps(online)) / 2**20:.0f} MiB")
    print(f"OnlineCut, test F1: {online.score(*test):.4f}")
    shards = (make_extreme(SHARD_ROWS, seed=seed) for seed in range(N_CHUNKS))
    X, y = (sp.vstack(parts, format="csr") for parts in zip(*shards, strict=True))
    batch = timed("CSCut on all rows", CSCut().fit, X, y)
    print(f"CSCut, test F1: {batch.score(*test):.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--extreme", action="store_true")
    args = parser.parse_args()
    if args.folders:
        print_row("OnlineCut minus CSCut", SETTINGS)
    for folder in args.folders:
        print_row(folder.name, [f"{each:+.4f}" for each in differences(folder)])
    if args.extreme:
        extreme()


if __name__ == "__main__":
    main()
