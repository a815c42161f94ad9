"""NumPy's and SciPy's files: .npy and .npz."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._core.containers import are_complementary
from ..._core.names import name_some
from ..._core.sparse import canonical_csr, segment_ids
from ..._core.typing import Array
from .._files import check_count, check_expansion
from .._npz import check_npy, checked_compressed, read_npz, reporting_damage
from .cells import CellReader
from .frames import read_frames
from .source import Source, Table, clean_name
from .words import A_LABEL, mentions

_SCORE_KEYS = ("scores", "X")
_LABEL_KEYS = ("labels", "y", "Y", "y_true")
_SPARSE = ("format", "shape", "indices", "indptr", "row", "col", "coords", "_is_array")
_BLOCK_CELLS = 2**21


def read_npy(source: Source) -> Iterator[Table]:
    """Yield blocks of an array, which stays on disk until they are needed."""
    with reporting_damage(source.path, "a .npy file of numbers"):
        with open(source.path, "rb") as file:
            check_npy(file, os.path.getsize(source.path), "the array")
        mapped = np.lib.format.open_memmap(source.path, mode="r")
    array = as_label_matrix(source, mapped)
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
        name = "data" if is_sparse else _main_array(source, arrays)
        matrix = (
            _sparse(source, arrays)
            if is_sparse
            else as_label_matrix(source, arrays[name])
        )
    n_rows, n_labels = matrix.shape
    others = {k: v for k, v in arrays.items() if k not in (name, *_SPARSE * is_sparse)}
    source.meet(others)
    beside = [each for each in others.values() if each.shape == matrix.shape]
    if source.holds_scores and not is_sparse and any(map(_may_be_labels, beside)):
        # These are each row's top scores, beside their labels.
        rows = {k: list(v) for k, v in arrays.items() if v.shape[:1] == (n_rows,)}
        yield from read_frames(source, [pd.DataFrame(rows, range(1, n_rows + 1))])
        return
    texts = {k: len(v) for k, v in others.items() if v.dtype.kind in "SU" and v.ndim}
    named = [
        k for k, n in texts.items() if n == n_labels != n_rows and mentions(k, A_LABEL)
    ]
    names = None
    for key in (["label_names"] if "label_names" in arrays else named)[:1]:
        names = _strings(source, arrays, key, n_labels)
        source.meet([key], used=True)
        if len(set(names)) < len(names):
            raise source.error(f"{key} holds a name more than once.")
    ids = [k for k in texts if arrays[k].shape == (n_rows,) and not source.columns[k]]
    keys = {
        k: _strings(source, arrays, k, n_rows)
        for k in ["ids"] * ("ids" in arrays) + ids
    }
    source.form.ids = "ids" if "ids" in keys else None
    table = checked_table(source, matrix, 1)
    yield table._replace(names=names, ids=keys.get("ids"), keys=keys)


def _may_be_labels(array: Array) -> bool:
    return array.dtype.kind == "U" or (array.dtype.kind in "iu" and array.max() > 1)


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


def as_label_matrix(source: Source, array: Array) -> Array:
    """Return one label's vector, or the probabilities of class 1, as a matrix."""
    matrix = array.reshape(-1, 1) if array.ndim == 1 else array
    if (
        source.holds_scores
        and matrix.shape[2:] == (2,)
        and are_complementary(matrix[:1000])
    ):
        matrix = matrix[:, :, 1]
    check_shape(source, matrix.shape, matrix.dtype)
    return matrix


def _main_array(source: Source, arrays: dict[str, Array]) -> str:
    keys = _SCORE_KEYS if source.holds_scores else _LABEL_KEYS
    others = [key for key in arrays if key not in ("ids", "label_names")]
    found = source.named(
        "score_column" if source.holds_scores else "tags_column", others
    )
    found = found or (others if len(others) == 1 else [k for k in keys if k in arrays])
    if not found:
        raise source.error(
            f"cannot tell which of {name_some(others)} to read. Call it {keys[0]!r}."
        )
    return found[0]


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
) -> list[str]:
    if arrays[key].shape != (size,):
        raise source.error(f"{key} has shape {arrays[key].shape}; expected ({size},).")
    return [clean_name(value) for value in arrays[key].astype(str)]
