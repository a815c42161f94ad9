"""Results in the form that the user asked for."""

import math

import scipy.sparse as sp
from sklearn import get_config

from .typing import MatrixLike

MAX_DENSE_BYTES = 2**34


def check_dense_size(shape: tuple[int, ...], itemsize: int, advice: str) -> None:
    """Refuse a dense array of more than `MAX_DENSE_BYTES` before it is allocated."""
    size = math.prod(map(int, shape)) * itemsize
    if size > MAX_DENSE_BYTES:
        raise ValueError(
            f"A dense array of shape {shape} would take {size / 2**30:,.0f} GiB, and "
            f"the limit is {MAX_DENSE_BYTES // 2**30} GiB. {advice}"
        )


def format_output(
    matrix: sp.csr_array,
    *,
    sparse: bool,
    advice: str = "Set sparse_output=True, or pass fewer rows at a time.",
) -> MatrixLike:
    """Return `matrix` dense, or in the sparse interface set in scikit-learn."""
    if not sparse:
        check_dense_size(matrix.shape, matrix.dtype.itemsize, advice)
        return matrix.toarray()
    if get_config().get("sparse_interface") == "sparray":
        return matrix
    return sp.csr_matrix(matrix)


def stack_rows(blocks: list[sp.csr_array]) -> sp.csr_array:
    """Join blocks of rows."""
    return blocks[0] if len(blocks) == 1 else sp.vstack(blocks, format="csr")
