"""Save a small model of each thresholder that has no fixture yet.

Run as ``python tests/io/make_fixtures.py``. The fixtures prove that files saved by
earlier releases still load, so one that has been released is never made again.
"""

import argparse
import runpy
from pathlib import Path

import numpy as np
import pandas as pd

from sklearn_thresh import BaseThresholder
from sklearn_thresh.io import save_thresholder
from sklearn_thresh.io._saving import VERSION

HERE = Path(__file__).resolve().parent


def make_data(n_samples, seed):
    rng = np.random.default_rng(seed)
    y = rng.random((n_samples, 4)) < [0.5, 0.3, 0.3, 0.15]
    scores = np.maximum(y * [0.5, 0.4, 0.3, 0.3] + rng.normal(0.2, 0.2, y.shape), 0)
    return scores.astype(np.float32), y


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="thresholders; by default, all")
    parser.add_argument("--overwrite", action="store_true", help="replace fixtures")
    parser.add_argument("--folder", type=Path, default=HERE / f"fixtures/v{VERSION}")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    helpers = runpy.run_path(str(HERE.parent / "conftest.py"))
    X, y = make_data(200, seed=0)
    frame = pd.DataFrame(X, columns=["news", "café", "<b>", "=1+1"])
    new_scores, _ = make_data(30, seed=1)
    for cls in helpers["public_estimators"](BaseThresholder):
        path = options.folder / f"{cls.__name__}.npz"
        wanted = cls.__name__ in options.names or not options.names
        if not wanted or (path.exists() and not options.overwrite):
            continue
        model = helpers["quick_instance"](cls).fit(frame, y)
        expected = {"X": new_scores, "predict": model.predict(new_scores)}
        if hasattr(model, "predict_proba"):
            expected["predict_proba"] = model.predict_proba(new_scores)
        save_thresholder(model, path)
        np.savez_compressed(path.with_suffix(".expected.npz"), **expected)
        print(f"wrote {path} ({path.stat().st_size:,} bytes)")


if __name__ == "__main__":
    main()
