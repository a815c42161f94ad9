"""NumPy's and SciPy's files: .npy and .npz."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..._core.containers import are_complementary
from ..._core.names import name_some
from ..._core.sparse import canonical_csr, segment_ids
from ..._core.typing import Array
from .._files import check_count, check_expansion
from .._npz import checked_compressed, read_npz, reporting_damage
from .cells import CellReader
from .source import Source, Table, clean_name

_SCORE_KEYS = ("scores", "X")
_LABEL_KEYS = ("labels", "y", "Y", "y_true")
_BLOCK_CELLS = 2**21


def read_npy(source: Source) -> Iterator[Table]:
    """Yield blocks of an array, which stays on disk until they are needed."""
    with reporting_damage(source.path, "a .npy file of numbers"):
        mapped = np.lib.format.open_memmap(source.path, mode="r")
    array = _as_matrix(source, mapped)
    step = max(_BLOCK_CELLS // array.shape[1], 1)
    for start in range(0, len(array), step):
        yield checked_table(source, np.array(array[start : start + step]), start + 1)


def read_archive(source: Source) -> Iterator[Table]:
    """Yield the dense or sparse matrix in an .npz file, with any names and ids."""
    with reporting_damage(source.path, "an .npz file of numbers"):
        arrays = read_npz(source.path)
        if "header" in arrays and arrays["header"].dtype.kind == "S":
            raise source.error(
                "this is a saved model. Are the files in the right order?"
            )
        is_sparse = "format" in arrays and "shape" in arrays
        matrix = _sparse(source, arrays) if is_sparse else _dense(source, arrays)
    names, ids = (
        _strings(source, arrays, key, size)
        for key, size in (("label_names", matrix.shape[1]), ("ids", matrix.shape[0]))
    )
    if names is not None and len(set(names)) < len(names):
        raise source.error("label_names holds a name more than once.")
    source.form.ids, keys = ("ids", {"ids": ids}) if ids else (None, {})
    yield checked_table(source, matrix, 1)._replace(names=names, ids=ids, keys=keys)


def checked_table(source: Source, matrix: Any, places: int | Array) -> Table:
    """Check a matrix's values. `places` are those of its rows, or of the first."""
    rows = np.arange(matrix.shape[0]) + places if isinstance(places, int) else places
    if matrix.dtype.kind != "f":
        matrix = matrix.astype(np.float64 if source.holds_scores else np.float32)
    is_sparse = sp.issparse(matrix)
    values = matrix.data if is_sparse else matrix

    def locate(at: int) -> tuple[float, int, int]:
        if is_sparse:
            row, column = segment_ids(matrix.indptr)[at], matrix.indices[at]
        else:
            row, column = divmod(at, matrix.shape[1])
        return float(values.flat[at]), rows[row], column

    CellReader(source).check(values, locate)
    return Table(matrix, rows)


def check_shape(source: Source, shape: tuple[int, ...], dtype: np.dtype) -> None:
    """Refuse anything but a matrix of numbers within the limits."""
    if len(shape) != 2 or min(shape) < 1 or dtype.kind not in "biuf":
        raise source.error(
            f"expected numbers of shape (rows, labels); got {dtype} of shape {shape}."
        )
    check_count(source.path, shape[0], "rows")
    check_count(source.path, shape[1], "labels")


def _as_matrix(source: Source, array: Array) -> Array:
    matrix = array.reshape(-1, 1) if array.ndim == 1 else array
    if (
        source.holds_scores
        and matrix.shape[2:] == (2,)
        and are_complementary(matrix[:1000])
    ):
        matrix = matrix[:, :, 1]
    check_shape(source, matrix.shape, matrix.dtype)
    return matrix


def _dense(source: Source, arrays: dict[str, Array]) -> Array:
    keys = _SCORE_KEYS if source.holds_scores else _LABEL_KEYS
    others = [key for key in arrays if key not in ("ids", "label_names")]
    found = others if len(others) == 1 else [key for key in keys if key in arrays]
    if not found:
        raise source.error(
            f"cannot tell which of {name_some(others)} to read. Call it {keys[0]!r}."
        )
    return _as_matrix(source, arrays[found[0]])


def _sparse(source: Source, arrays: dict[str, Array]) -> sp.csr_array:
    """Build what `scipy.sparse.save_npz` stored, once its shape has been checked."""
    shape, data = tuple(arrays["shape"].tolist()), arrays["data"]
    check_shape(source, shape, data.dtype)
    # Unlike CSR, the other forms may declare any number of empty rows at no cost.
    check_expansion(source.path, 4 * shape[0], os.path.getsize(source.path))
    kind = str(arrays["format"].astype(str))
    if kind == "coo":
        coords = (
            arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
        )
        return canonical_csr(sp.coo_array((data, tuple(coords)), shape=shape))
    if kind not in ("csr", "csc"):
        raise source.error(f"a {kind} matrix cannot be read. Save it as CSR.")
    build = sp.csr_array if kind == "csr" else sp.csc_array
    parts = data, arrays["indices"], arrays["indptr"]
    return canonical_csr(checked_compressed(build(parts, shape=shape)))


def _strings(
    source: Source, arrays: dict[str, Array], key: str, size: int
) -> list[str] | None:
    if key not in arrays:
        return None
    if arrays[key].shape != (size,):
        raise source.error(f"{key} has shape {arrays[key].shape}; expected ({size},).")
    return [clean_name(value) for value in arrays[key].astype(str)]
