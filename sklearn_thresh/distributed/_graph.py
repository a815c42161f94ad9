"""Dask's task graphs, imported only when one is built."""

from collections.abc import Callable
from typing import Any, TypeAlias

# A `dask.delayed.Delayed`.
Task: TypeAlias = Any


def import_dask() -> Any:
    """Return the `dask` module, with its arrays."""
    try:
        import dask.array
    except ImportError as error:
        raise ImportError(
            "sklearn_thresh.distributed needs Dask. Install the extra: "
            "pip install '.[dask]' in a clone of the project."
        ) from error
    return dask


def task(function: Callable[..., Any], *arguments: Any) -> Task:
    """Return a call for Dask to make later."""
    return import_dask().delayed(function)(*arguments)


def constant(value: Any) -> Task:
    """Put a value into the graph once, however many tasks use it.

    Unlike scattered data, it survives the loss of a worker.
    """
    return import_dask().delayed(value, traverse=False)


def reduce_in_order(join: Callable[[Any, Any], Any], tasks: list[Task]) -> Task:
    """Join neighbours pairwise, so that no worker holds many results at once."""
    if len(tasks) == 1:
        return tasks[0]
    half = len(tasks) // 2
    halves = (reduce_in_order(join, part) for part in (tasks[:half], tasks[half:]))
    return task(join, *halves)
