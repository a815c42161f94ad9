"""What each choice of calibrator and decision is worth, beside its alternative.

usage: PYTHONPATH=build/peers python -m benchmarks.quality.options FOLDER...
"""

import numpy as np
import scipy.sparse as sp
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

from sklearn_thresh import BatchCut, BayesCut, ContextCut, CSCut, OnlineCut
from sklearn_thresh.calibration import ScoreCalibrator

from .._common import folder_parser, load_split, value_on_test
from .._tables import gains_table
from ..speed.measure import Data
from ..speed.thresholds import block_ascent, frank_wolfe

N_CHUNKS = 4


def streamed(X, y, *test):
    online = OnlineCut()
    for rows in np.array_split(np.arange(X.shape[0]), N_CHUNKS):
        online.partial_fit(X[rows], y[rows])
    return online.score(*test)


def log_likelihoods(context, X, y, X_test, y_test):
    """Return that of a scored test cell under `context`, and under one curve."""
    cells, test_cells = sp.coo_array(X), sp.coo_array(X_test)
    isotonic = IsotonicRegression(y_min=1e-6, y_max=1 - 1e-6, out_of_bounds="clip")
    isotonic.fit(cells.data, y[cells.coords])
    both = (
        context.predict_proba(X_test)[test_cells.coords],
        isotonic.predict(test_cells.data),
    )
    return [-log_loss(y_test[test_cells.coords], each) for each in both]


def measure(split):
    def value(model, metric=None):
        return value_on_test(model, split, metric)

    context = ContextCut(sparse_output=False, random_state=0).fit(*split[:2])
    plain, cut = context.score(*split[2:]), value(CSCut())
    curve = make_pipeline(ScoreCalibrator(random_state=0), BayesCut())
    batch = value(BatchCut(random_state=0), "f1_macro")
    jobs = (prepare(Data(*split)) for prepare in (block_ascent, frank_wolfe))
    return {
        ("CSCut", "shrinkage=0"): (cut, value(CSCut(shrinkage=0))),
        ("OnlineCut, in four chunks", "CSCut"): (streamed(*split), cut),
        ("ContextCut", "ScoreCalibrator and BayesCut"): (plain, value(curve)),
        ("n_neighbors=64", "ContextCut"): (
            value(ContextCut(n_neighbors=64, random_state=0)),
            plain,
        ),
        ("BatchCut, macro-F1", "ContextCut"): (batch, value(context, "f1_macro")),
        ("BatchCut, macro-F1", "xCOLUMNs"): (
            batch,
            max(job.judge(job.work())[0] for job in jobs),
        ),
        ("ContextCut, log-likelihood", "isotonic regression"): log_likelihoods(
            context, *split
        ),
    }


if __name__ == "__main__":
    folders = folder_parser(__doc__).parse_args().folders
    gains_table("options", [measure(load_split(folder, "S")) for folder in folders])
