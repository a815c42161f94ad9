"""Fitting: a sketch of each partition, merged in a tree."""

from copy import copy

from sklearn.base import clone

from .._core.fitting import atomic_fit
from .._core.scores import check_scores
from .._core.typing import MatrixLike
from ..cuts import OnlineCut
from ._graph import Task, constant, import_dask, reduce_in_order, task
from ._partitions import Partitioned, adds_nothing, aligned_partitions, naming_partition


def fit_partitioned(
    model: OnlineCut,
    X: Partitioned,
    y: Partitioned,
    *,
    sample_weight: Partitioned = None,
) -> OnlineCut:
    """Fit thresholds to partitioned rows, as `fit` would to all of them at once.

    Each partition is summarised where it lies, and only the summaries travel.

    Parameters
    ----------
    model : OnlineCut
        Fitted in place; what it has learned before is dropped.
    X : Dask array or frame, path-like, or list
        The scores. A path names a folder of .npy, sparse .npz or .parquet shards, which
        the workers must be able to read. A list holds paths of shards, or delayed
        matrices, or futures.
    y : Dask array or frame, path-like, or list
        The true labels, divided as `X` is. Two folders are paired by file name.
    sample_weight : Dask array or series, path-like, or list, default=None
        Weight of each row, divided as `X` is.

    Returns
    -------
    OnlineCut
        `model`. If fitting fails, it is left as it was.

    Examples
    --------
    >>> import dask.array as da
    >>> from sklearn_thresh import OnlineCut
    >>> from sklearn_thresh.distributed import fit_partitioned
    >>> scores = da.from_array([[9, 1], [7, 3], [5, 1]], chunks=2)
    >>> y = da.from_array([[1, 0], [0, 1], [0, 0]], chunks=2)
    >>> fit_partitioned(OnlineCut(shrinkage=0), scores, y).thresholds_
    array([8., 2.])
    """
    if not isinstance(model, OnlineCut):
        raise ValueError(
            f"Only OnlineCut can be fitted without gathering the rows; got {model!r}. "
            "It learns what CSCut does. Fit any other model to a sample of the rows, "
            "and pass it to predict_partitioned."
        )
    partitions = aligned_partitions(X, y, sample_weight)
    blank = constant(clone(model))

    def summarise(signed: bool | None) -> tuple[OnlineCut | None, list[bool | None]]:
        summaries = [task(_summarise, blank, signed, *each) for each in partitions]
        signs: list[Task] = [task(getattr, each, "signed_", None) for each in summaries]
        return import_dask().compute(reduce_in_order(_join, summaries), signs)

    summary, signs = summarise(None)
    if False in signs and True in signs:
        # One negative score anywhere makes every zero a value.
        summary, _ = summarise(True)
    if summary is None:
        raise ValueError(
            "No partition holds a known label in a row of non-zero weight."
        )
    with atomic_fit(model):
        model.merge(summary)
        # Searching now spares each worker that predicts from doing it again.
        model.thresholds_  # noqa: B018
    return model


def _summarise(
    blank: OnlineCut,
    signed: bool | None,
    name: str,
    X: MatrixLike,
    y: MatrixLike,
    weight: MatrixLike,
) -> OnlineCut | None:
    if adds_nothing(X, y, weight):
        return None
    with naming_partition(name):
        data = blank._check_training_set(X, y, weight)
        if not data.judged_weight.any():
            return None
        if signed and not data.scores.signed:
            data = data.with_scores(check_scores(X, signed=True))
        return blank._summary_of(data)


def _join(earlier: OnlineCut | None, later: OnlineCut | None) -> OnlineCut | None:
    if earlier is None or later is None:
        return later if earlier is None else earlier
    # Dask may run a task again, so its arguments must stay as they are.
    joined = copy(earlier)
    joined._absorb(later, is_newer=True)
    return joined
