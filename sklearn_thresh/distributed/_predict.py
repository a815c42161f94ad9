"""Predicting and scoring, one partition at a time."""

from collections import Counter
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.names import name_some
from .._core.output import format_output
from .._core.typing import Array, MatrixLike
from .._description import are_stages, describe
from ..base import BaseThresholder
from ..cuts import OnlineCut
from ..datasets import PathLike
from ..metrics import (
    Counts,
    check_counted,
    label_counts,
    paired_truth,
)
from ._graph import Task, constant, import_dask, reduce_in_order, task
from ._partitions import (
    Partitioned,
    adds_nothing,
    aligned_partitions,
    naming_partition,
    partitions_of,
)
from ._shards import write_shard


def predict_partitioned(model: BaseThresholder, X: Partitioned) -> Any:
    """Turn partitioned scores into label sets, lazily.

    Parameters
    ----------
    model : thresholder
        A fitted one that decides each row alone: not `PCut` or `BatchCut`.
    X : Dask array or frame, path-like, or list
        The scores, as for :func:`fit_partitioned`.

    Returns
    -------
    dask.array.Array of shape (n_samples, n_labels)
        One block for each partition, sparse or dense as `model.predict` gives it. Its
        number of rows is unknown unless `X` is a Dask array.

    Examples
    --------
    >>> import dask.array as da
    >>> from sklearn_thresh import RCut
    >>> from sklearn_thresh.distributed import predict_partitioned
    >>> model = RCut(1).fit([[0.9, 0.1]], [[1, 0]])
    >>> scores = da.from_array([[0.2, 0.3], [0.8, 0.4], [0.1, 0.6]], chunks=2)
    >>> predict_partitioned(model, scores).compute().tolist()
    [[0, 1], [1, 0], [0, 1]]
    """
    da = import_dask().array
    shipped, partitions = _ship(model), partitions_of(X)
    sizes = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(partitions)
    n_labels, sparse = len(describe(model).labels), describe(model).is_sparse
    like = format_output(sp.csr_array((0, 0), dtype=np.int32), sparse=sparse)
    blocks = [
        da.from_delayed(
            task(_predict, shipped, *partition, type(like)), (size, n_labels), meta=like
        )
        for partition, size in zip(partitions, sizes, strict=True)
    ]
    return da.concatenate(blocks)


def write_predictions(
    model: BaseThresholder, X: Partitioned, folder: PathLike
) -> list[Path]:
    """Predict partitioned scores, and let the workers write a file for each partition.

    Parameters
    ----------
    model : thresholder
        A fitted one that decides each row alone: not `PCut` or `BatchCut`.
    X : Dask array or frame, path-like, or list
        The scores, as for :func:`fit_partitioned`.
    folder : str or path-like
        A new or empty folder that every worker can write to.

    Returns
    -------
    list of Path
        The files, in the order of the rows, for :func:`scipy.sparse.load_npz`. They are
        named after the shards of `X`, or else part-0.npz, part-1.npz and so on.
    """
    shipped, partitions, folder = (
        _ship(model),
        partitions_of(X),
        Path(folder).absolute(),
    )
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(
            f"{folder} is not empty, and its files could be overwritten or be taken "
            "for predictions. Name a new folder."
        )
    counts = Counter(partition.name for partition in partitions)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise ValueError(
            f"Several shards are called {name_some(repeated)}, and would be written to "
            "one file. Rename them, or predict each folder apart."
        )
    written = [
        task(write_shard, task(_select, shipped, name, rows), folder / f"{name}.npz")
        for name, rows in partitions
    ]
    return list(import_dask().compute(*written))


def score_partitioned(
    model: BaseThresholder,
    X: Partitioned,
    y: Partitioned,
    *,
    sample_weight: Partitioned = None,
) -> float:
    """Measure a model by its `metric`, as `score` would on all rows at once.

    Counts are added up over the partitions. The mean of their scores would be wrong for
    micro and macro averages.

    Parameters
    ----------
    model : thresholder
        A fitted one that decides each row alone: not `PCut` or `BatchCut`.
    X, y, sample_weight : Dask array or frame, path-like, or list
        Scores, true labels and optional weights, as for :func:`fit_partitioned`.

    Returns
    -------
    float
        Greater is better.
    """
    shipped = _ship(model)
    objective = check_counted(
        describe(model).metric, describe(model).labels, "score_partitioned"
    )
    partitions = aligned_partitions(X, y, sample_weight)
    counted = [task(_count, shipped, *partition) for partition in partitions]
    counts, (sum_over_rows, weight) = reduce_in_order(_add, counted).compute()
    if not weight:
        raise ValueError(
            "No partition holds a known label in a row of non-zero weight."
        )
    if objective._by_row:
        return float(sum_over_rows / weight)
    return objective._from_label_counts(counts)


def _ship(model: BaseThresholder) -> Task:
    """Return the model as it is now, for the workers."""
    if not are_stages(model):
        raise ValueError(f"model must be a thresholder such as CSCut; got {model!r}.")
    if describe(model).segments:
        raise ValueError(
            "A SegmentThresholder needs each row's segment. Predict each segment's "
            "partitions with its model in thresholders_."
        )
    if describe(model).needs_whole_batch:
        raise ValueError(
            f"{model!r} decides a row by the rows predicted with it, so the result "
            "would depend on the partitions. Use a model that decides each row alone, "
            "such as CSCut or ContextCut."
        )
    is_online = isinstance(model, OnlineCut)
    return constant(model._without_sketch() if is_online else deepcopy(model))


def _select(model: BaseThresholder, name: str, X: MatrixLike) -> sp.csr_array:
    found = describe(model)
    if np.shape(X)[0] == 0:
        return sp.csr_array((0, len(found.labels)), dtype=np.int32)
    with naming_partition(name):
        return found.select(found.check(X))


def _predict(
    model: BaseThresholder, name: str, X: MatrixLike, kind: type
) -> MatrixLike:
    # The sparse interface is the caller's setting, not the worker's.
    selection = _select(model, name, X)
    return (
        kind(selection)
        if describe(model).is_sparse
        else format_output(selection, sparse=False)
    )


def _count(
    model: BaseThresholder, name: str, X: MatrixLike, y: MatrixLike, weight: MatrixLike
) -> tuple[Counts, Array]:
    """Return the labels' counts, and the sum and the weight of the rows' values."""
    nothing = Counts(0, 0, 0, 0), np.zeros(2)
    if adds_nothing(X, y, weight):
        return nothing
    selection = _select(model, name, X)
    with naming_partition(name):
        truth = describe(model).check_truth(y, weight)
        if not (total := truth.judged_weight.sum()):
            return nothing
        truth = paired_truth(truth, selection, weight)
    objective = describe(model).objective
    mean = objective._score(truth, selection) if objective._by_row else 0.0
    return label_counts(truth, selection), np.array([mean * total, total])


def _add(a: tuple[Counts, Array], b: tuple[Counts, Array]) -> tuple[Counts, Array]:
    return Counts._make(map(np.add, a[0], b[0])), a[1] + b[1]
