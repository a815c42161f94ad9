"""Files that each hold some rows of a matrix."""

import re
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from .._core.typing import MatrixLike
from ..datasets import checked_compressed, reporting_damage
from ..io import atomic_write

SUFFIXES = (".npy", ".npz", ".parquet")


def list_shards(folder: Path) -> list[Path]:
    """Return a folder's shards by name, with part-2 before part-10."""
    paths = [
        path.absolute()
        for path in folder.iterdir()
        if path.suffix in SUFFIXES and not path.name.startswith((".", "_"))
    ]
    if not paths:
        raise ValueError(f"{folder} holds no shard: no file that ends in {SUFFIXES}.")
    return sorted(paths, key=_natural_order)


def _natural_order(path: Path) -> list[int | str]:
    pieces = re.split(r"([0-9]+)", path.name)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def read_shard(path: Path) -> MatrixLike:
    """Return an array, a sparse matrix or a frame, as the suffix says."""
    if path.suffix == ".parquet":
        import pandas as pd

        with reporting_damage(path, "a Parquet file"):
            return pd.read_parquet(path)
    if path.suffix == ".npy":
        with reporting_damage(path, "a .npy file of numbers"):
            return np.load(path)
    with reporting_damage(path, "a matrix from scipy.sparse.save_npz"):
        with open(path, "rb") as file:
            matrix = sp.load_npz(file)
        return checked_compressed(matrix) if hasattr(matrix, "indptr") else matrix


def write_shard(matrix: sp.csr_array, path: Path) -> Path:
    """Write a sparse matrix whole or not at all, so that a task can be run again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        sp.save_npz(file, matrix)
    return path
