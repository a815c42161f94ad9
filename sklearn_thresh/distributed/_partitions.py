"""From whatever holds partitioned rows to one task for each partition."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._core.names import name_some
from .._core.typing import MatrixLike
from ._graph import Task, import_dask, task
from ._shards import SUFFIXES, list_shards, read_shard

# A Dask array or frame, a folder, or a list of paths, delayed matrices or futures.
Partitioned: TypeAlias = Any


class Partition(NamedTuple):
    """A name for messages and output files, and the task that yields the rows."""

    name: str
    rows: Task


def partitions_of(source: Partitioned, input_name: str = "X") -> list[Partition]:
    """List the partitions, without reading any."""
    dask = import_dask()
    if _is_path(source):
        path = Path(source)
        source = [path] if path.is_file() else list_shards(path)
    elif isinstance(source, dask.array.Array):
        whole_rows = source.rechunk({1: -1}) if source.ndim > 1 else source
        source = list(whole_rows.to_delayed().ravel())
    elif hasattr(source, "to_delayed"):
        source = source.to_delayed()
    if not isinstance(source, list | tuple) or not source:
        raise ValueError(_describe_wrong_kind(source, input_name))
    return [_partition(item, index, input_name) for index, item in enumerate(source)]


def _partition(item: Any, index: int, input_name: str) -> Partition:
    if _is_path(item):
        path = Path(item).absolute()
        if path.suffix not in SUFFIXES:
            raise ValueError(
                f"A shard's name must end in one of {SUFFIXES}; got {item}."
            )
        return Partition(path.stem, task(read_shard, path))
    if not hasattr(item, "key"):
        raise ValueError(_describe_wrong_kind(item, input_name))
    return Partition(f"part-{index}", item)


def aligned_partitions(
    X: Partitioned, y: Partitioned, sample_weight: Partitioned
) -> list[tuple[str, Task, Task, Task]]:
    """Return each partition's name, scores, labels, and weights or None."""
    scores = partitions_of(X)

    def following(other: Partitioned, input_name: str) -> list[Task]:
        other = _with_rows_of(X, other, input_name)
        parts = partitions_of(other, input_name)
        if _is_folder(X) and _is_folder(other):
            _check_names(scores, parts, input_name)
        if len(parts) != len(scores):
            raise ValueError(
                f"X has {len(scores)} partitions and {input_name} has {len(parts)}. "
                "Divide the rows of both in the same way."
            )
        return [part.rows for part in parts]

    labels, weights = following(y, "y"), [None] * len(scores)
    if sample_weight is not None:
        weights = following(sample_weight, "sample_weight")
    names, rows = zip(*scores, strict=True)
    return list(zip(names, rows, labels, weights, strict=True))


def adds_nothing(X: MatrixLike, y: MatrixLike, weight: MatrixLike) -> bool:
    """Tell whether a partition has no rows, or none with weight, as filters leave."""
    if np.shape(X)[0] == np.shape(y)[0] == 0:
        return True
    return weight is not None and not np.any(weight)


@contextmanager
def naming_partition(name: str) -> Iterator[None]:
    """Say where bad input lies, since its row number counts from that partition."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In partition {name}: {error}") from error


def _with_rows_of(X: Partitioned, other: Partitioned, input_name: str) -> Partitioned:
    """Chunk one Dask array as another, where the sizes of both are known."""
    array = import_dask().array.Array
    if not (isinstance(X, array) and isinstance(other, array)):
        return other
    if np.isnan(X.shape[0] + other.shape[0]):
        return other
    if X.shape[0] != other.shape[0]:
        raise ValueError(
            f"X and {input_name} have inconsistent numbers of samples: X has shape "
            f"{X.shape} and {input_name} has shape {other.shape}."
        )
    return other.rechunk({0: X.chunks[0]})


def _check_names(scores: list[Partition], parts: list[Partition], name: str) -> None:
    unpaired = sorted({part.name for part in scores} ^ {part.name for part in parts})
    if unpaired:
        raise ValueError(
            f"The shards {name_some(unpaired)} are in only one of the folders of X and "
            f"{name}. Give matching shards the same name, or pass two lists of paths."
        )


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_folder(source: Any) -> bool:
    return _is_path(source) and os.path.isdir(source)


def _describe_wrong_kind(found: Any, input_name: str) -> str:
    kind = "an empty list" if isinstance(found, list) and not found else type(found)
    return (
        f"{input_name} must be a Dask array or frame, a folder of shards, or a list of "
        f"paths, delayed matrices or futures; got {kind}. Rows that fit in memory can "
        "go to the model's own methods."
    )
