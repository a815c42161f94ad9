"""Time and peak memory of the default ThresNetCSS on 670,000 labels.

usage: python -m benchmarks.nets_extreme [N_ROWS]
"""

import resource
import sys
import time

from sklearn_thresh import ThresNetCSS

from ._common import best_time
from ._extreme import make_extreme


def main(n_rows=100_000):
    X, y = make_extreme(n_rows)
    test, y_test = make_extreme(10_000, seed=1)
    started, cpu = time.perf_counter(), time.process_time()
    net = ThresNetCSS(random_state=0).fit(X, y)
    wall, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"fit: {wall:.0f} s ({cpu:.0f} s of CPU) for {net.n_iter_} epochs")
    print(f"predict 10,000 rows: {best_time(lambda: net.predict(test), 1):.2f} s")
    row = test[:1]
    print(f"predict one row: {1000 * best_time(lambda: net.predict(row), 50):.2f} ms")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"peak memory, input included: {peak:.2f} GiB")
    own, cut = net.score(test, y_test), net.cut_.score(test, y_test)
    print(f"{net.metric}: {own:.4f}; its cut: {cut:.4f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
