"""Fitting and predicting over partitioned scores, on Dask, without gathering them.

The functions need the ``dask`` extra, and run on the current Dask scheduler: the
cluster of a ``distributed.Client`` if there is one, or else local threads.
"""

from ._fit import fit_partitioned
from ._predict import predict_partitioned, score_partitioned, write_predictions

__all__ = [
    "fit_partitioned",
    "predict_partitioned",
    "score_partitioned",
    "write_predictions",
]
