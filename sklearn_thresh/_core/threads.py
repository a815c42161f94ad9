"""Work that is shared among threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 8
_thread_pools = cache(ThreadpoolController)
# The limit in force and the size that it replaced, once for each use of `serial_blas`.
_LIMITS: list[Any] = []
_LOCK = Lock()


def allowed_threads() -> int:
    """Take as many as BLAS and OpenMP may, which joblib limits inside its workers."""
    with _LOCK:
        # Our own limit is there to make room for these very threads.
        return _LIMITS[0][1] if _LIMITS else _pool_size()


def _pool_size() -> int:
    allowed = min((pool["num_threads"] for pool in _thread_pools().info()), default=1)
    return min(allowed, MAX_THREADS)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep matrix products on one thread: small ones lose by more.

    The limit is the whole process's. So the first user sets it and the last one lifts
    it, and no thread changes it while another is inside a product.
    """
    with _LOCK:
        if _LIMITS:
            _LIMITS.append(_LIMITS[0])
        else:
            size = _pool_size()
            _LIMITS.append((_thread_pools().limit(limits=1, user_api="blas"), size))
    try:
        yield
    finally:
        with _LOCK:
            if len(_LIMITS) == 1:
                _LIMITS[0][0].restore_original_limits()
            _LIMITS.pop()


def map_threads(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    is_worthwhile: bool = True,
) -> list[Result]:
    """Apply a function that mostly runs without the GIL, and keep the items' order."""
    tasks = list(items)
    n_threads = min(allowed_threads(), len(tasks)) if is_worthwhile and tasks[1:] else 1
    if n_threads == 1:
        return list(map(function, tasks))
    with serial_blas(), ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, tasks))
