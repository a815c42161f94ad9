"""Time and peak memory of a learned thresholder on 670,000 labels.

usage: python -m benchmarks.models_extreme {ContextCut,AutoThresholder,ThresNetCSS}
"""

import argparse
import time

import sklearn_thresh
from sklearn_thresh import SCut

from ._common import best_time, peak_bytes
from ._extreme import make_extreme

MODELS = "ContextCut", "AutoThresholder", "ThresNetCSS"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--rows", type=int, default=100_000)
    args = parser.parse_args()
    X, y = make_extreme(args.rows)
    test, y_test = make_extreme(10_000, seed=1)
    started, cpu = time.perf_counter(), time.process_time()
    model = getattr(sklearn_thresh, args.model)(random_state=0).fit(X, y)
    wall, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"fit: {wall:.0f} s ({cpu:.0f} s of CPU)")
    print(f"predict 10,000 rows: {best_time(lambda: model.predict(test), 1):.2f} s")
    row = test[:1]
    print(f"predict one row: {1000 * best_time(lambda: model.predict(row), 50):.2f} ms")
    print(f"peak memory, input included: {peak_bytes() / 2**30:.2f} GiB")
    own, plain = (each.score(test, y_test) for each in (model, SCut().fit(X, y)))
    print(f"{model.metric}: {own:.4f}; SCut: {plain:.4f}")


if __name__ == "__main__":
    main()
