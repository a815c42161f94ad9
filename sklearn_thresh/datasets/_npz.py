"""Reading .npz archives that may be damaged, or may lie about their sizes."""

import lzma
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from .._core.typing import Array
from ._files import FileError, PathLike, check_expansion, file_error

_MAX_HEADER = 10_000
# What zipfile, NumPy, SciPy and json raise for input that is not what it should be.
_DAMAGE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    lzma.LZMAError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def reporting_damage(path: PathLike, expected: str) -> Iterator[None]:
    """Turn whatever a damaged file causes into one error that names the file."""
    try:
        yield
    except (FileError, FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except _DAMAGE as error:
        cause = f"missing {error}" if isinstance(error, KeyError) else str(error)
        problem = f"it is damaged, or is not {expected} ({cause[:200].rstrip('.')})."
        raise file_error(path, problem) from error


def read_npz(path: PathLike) -> dict[str, Array]:
    """Return an archive's arrays, having checked every size before allocating it."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        declared = sum(member.file_size for member in members)
        check_expansion(path, declared, os.path.getsize(path))
        return {
            member.filename.removesuffix(".npy"): _read_member(archive, member)
            for member in members
        }


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    name = member.filename
    # zipfile puts no bound on one step of any other method's decompression.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is not compressed as NumPy would")
    with archive.open(member) as file:
        check_npy(file, member.file_size, name)
        file.seek(0)
        return np.asarray(npy.read_array(file, allow_pickle=False))


def check_npy(file: IO[bytes], size: int, name: str) -> None:
    """Refuse an array whose header declares more, or less, than its `size` in bytes."""
    is_first_version = npy.read_magic(file) == (1, 0)
    length = int.from_bytes(file.read(2 if is_first_version else 4), "little")
    # NumPy reads all of a header before it holds its length to its own limit.
    if length > min(_MAX_HEADER, size):
        raise ValueError(f"the header of {name} is longer than the limit, or the file")
    file.seek(npy.MAGIC_LEN)
    shape, _, dtype = (
        npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    )(file)
    if dtype.hasobject:
        raise ValueError(
            f"{name} holds Python objects, which would need pickle; save text "
            "with dtype=str"
        )
    # Equality also makes the read reach the end, where a checksum is tested.
    if math.prod(shape) * max(dtype.itemsize, 1) != size - file.tell():
        raise ValueError(f"{name} does not hold the shape {shape} that it declares")


def checked_compressed(matrix: Any) -> Any:
    """Refuse a CSR or CSC matrix whose indices would send SciPy out of bounds."""
    if (np.diff(matrix.indptr) < 0).any():
        raise ValueError("a sparse matrix's index pointers decrease")
    matrix.check_format(full_check=True)
    return matrix
