"""The text formats of the Extreme Classification Repository and of LIBSVM."""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.utils import Bunch

from .._core.output import format_output, stack_rows
from .._core.params import check_number, check_option
from .._core.sparse import make_csr, segment_ids
from ._files import (
    LIMITS,
    Line,
    PathLike,
    check_count,
    excerpt,
    file_error,
    in_blocks,
    read_lines,
)
from ._rows import SparseRows

_HEADER = re.compile(r"\s*(\d{1,30})\s+(\d{1,30})(?:\s+(\d{1,30}))?\s*", re.ASCII)
_LABELS = re.compile(r"\s*(\d{1,30}(?:, *\d{1,30})*+,?)(?:\s+|$)", re.ASCII)


class Sizes(NamedTuple):
    """What a header declares; None for what it does not."""

    n_rows: int | None = None
    n_features: int | None = None
    n_labels: int | None = None


class Block(NamedTuple):
    """Consecutive rows, as wide as declared or else as their highest index needs."""

    lines: list[int]
    data: sp.csr_array
    target: sp.csr_array


def load_xmc_file(
    path: PathLike,
    *,
    n_features: int | None = None,
    n_labels: int | None = None,
    zero_based: bool | str = "auto",
) -> Bunch:
    """Read a dataset in Extreme Classification or multi-label LIBSVM format.

    Each row is ``label,label feature:value feature:value``, and either part may be
    empty. An Extreme Classification file starts with the line ``n_samples n_features
    n_labels``, against which the rest is checked. A LIBSVM file has no such line.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed as .gz, .bz2 or .xz.
    n_features, n_labels : int, default=None
        Widths of the result, so that a test file matches its training file. By
        default those in the header, or else the least that hold every index.
    zero_based : bool or "auto", default="auto"
        Whether features are numbered from 0 or from 1. "auto" means from 0 if there is
        a header or a feature 0, and refuses a file that fits `n_features` either way.
        For a test file, pass the training file's `zero_based`. Label ``k`` is always
        column ``k``.

    Returns
    -------
    Bunch
        data : sparse matrix of shape (n_samples, n_features)
            The features.
        target : sparse matrix of shape (n_samples, n_labels)
            1 for each true label.
        target_names : ndarray of int of shape (n_labels,)
            The labels' indices, as the format has no names.
        zero_based : bool
            How the features were numbered.
    """
    check_option("zero_based", zero_based, ("auto", True, False))
    for of, size in (("features", n_features), ("labels", n_labels)):
        check_number(f"n_{of}", size, low=1, high=LIMITS[of], integer=True, also=[None])
    sizes, lines = read_header(path, read_lines(path, "utf-8-sig"))
    if sizes.n_features is not None and not zero_based:
        sizes = sizes._replace(n_features=sizes.n_features + 1)
    blocks = list(read_blocks(path, sizes, lines))
    data = _stack([block.data for block in blocks])
    if zero_based == "auto":
        zero_based = sizes.n_rows is not None or data.indices.min(initial=1) == 0
        has_room = n_features is not None and data.shape[1] <= n_features
        if not zero_based and has_room and data.nnz:
            raise file_error(
                path,
                "it uses neither feature 0 nor the last one, so they may be numbered "
                "from 0 or from 1. Pass the training file's zero_based.",
            )
    if not zero_based:
        if data.indices.min(initial=1) == 0:
            raise file_error(path, "it has a feature 0, but zero_based is False.")
        data = data[:, 1:]
    data = _widen(path, data, "n_features", n_features)
    target = _widen(path, _stack([b.target for b in blocks]), "n_labels", n_labels)
    return Bunch(
        data=format_output(data, sparse=True),
        target=format_output(target, sparse=True),
        target_names=np.arange(target.shape[1]),
        zero_based=bool(zero_based),
    )


def read_header(path: PathLike, lines: Iterator[Line]) -> tuple[Sizes, Iterator[Line]]:
    """Return the declared sizes, and the lines that are rows."""
    lines = (line for line in lines if not line[1].lstrip().startswith("#"))
    first = next((line for line in lines if line[1]), None)
    if first is None:
        raise file_error(path, "the file has no rows.")
    header = _HEADER.fullmatch(first[1])
    if header is None:
        # An empty row is written as one space; other blank lines are only layout.
        rows = chain([first], lines)
        return Sizes(), (row for row in rows if row[1] == " " or row[1].strip())
    declared = [int(size) for size in header.groups() if size]
    for size, of in zip(declared, ("rows", "features", "labels"), strict=False):
        check_count(path, size, of, first[0])
    return Sizes(*declared), _declared_rows(path, lines, declared[0])


def read_blocks(path: PathLike, sizes: Sizes, lines: Iterator[Line]) -> Iterator[Block]:
    """Parse the rows that `read_header` returned, a block at a time."""
    for block in in_blocks(lines):
        labels, pairs = SparseRows(), []
        n_labels = sizes.n_labels or 0
        for number, line in block:
            line = line.partition("#")[0]
            found = _LABELS.match(line)
            row = [int(k) for k in found[1].split(",") if k] if found else []
            needed = max(row, default=-1) + 1
            if needed > n_labels:
                _check_index(path, needed - 1, "labels", sizes.n_labels, number)
                n_labels = needed
            labels.append(row)
            pairs.append((number, line[found.end() :] if found else line))
        data = _read_pairs(path, pairs, sizes.n_features)
        yield Block([number for number, _ in block], data, labels.indicator(n_labels))


def with_width(matrix: sp.csr_array, n_columns: int) -> sp.csr_array:
    """Return the same entries in a matrix of another width."""
    return make_csr(matrix.data, matrix.indices, matrix.indptr, n_columns)


def _declared_rows(path: PathLike, lines: Iterator[Line], n: int) -> Iterator[Line]:
    count = 0
    for line in lines:
        if count < n:
            count += 1
            yield line
        elif line[1].strip():
            problem = f"the header declares only {n} rows (a blank line is a row)."
            raise file_error(path, problem, line[0])
    if count < n or n == 0:
        raise file_error(path, f"the header declares {n} rows, but {count} follow.")


def _check_index(
    path: PathLike, index: int, of: str, declared: int | None, line: int
) -> None:
    check_count(path, index + 1, of, line)
    if declared is not None and index >= declared:
        problem = f"index {index} is past the {declared} {of} that the header declares."
        raise file_error(path, problem, line)


def _read_pairs(path: PathLike, rows: list[Line], width: int | None) -> sp.csr_array:
    """Parse each row's ``index:value`` pairs."""
    data = _parse([text for _, text in rows])
    if data is None:
        # Predictions are often listed by score, and scikit-learn wants them by index.
        rows = [(number, _sort_pairs(text)) for number, text in rows]
        data = _parse([text for _, text in rows])
    if data is None:
        raise _find_fault(path, rows)
    highest = int(data.indices.max(initial=-1))
    if data.nnz:
        row = segment_ids(data.indptr)[data.indices.argmax()]
        _check_index(path, highest, "features", width, rows[row][0])
    return with_width(data, highest + 1 if width is None else width)


def _parse(rows: list[str]) -> sp.csr_array | None:
    # Imported late, as it would slow the start of every command.
    from sklearn.datasets import load_svmlight_file

    # With a dummy target, scikit-learn does not skip the rows that are empty.
    text = "".join(f"0 {row}\n" for row in rows).encode()
    try:
        data = load_svmlight_file(io.BytesIO(text), zero_based=True)[0]
    except (ValueError, OverflowError):
        return None
    return data if np.isfinite(data.data).all() else None


def _sort_pairs(row: str) -> str:
    def numerically(pair: str) -> tuple[int, str]:
        index = pair.partition(":")[0]
        return len(index), index

    return " ".join(sorted(row.split(), key=numerically))


def _find_fault(path: PathLike, rows: list[Line]) -> ValueError:
    while len(rows) > 1:
        half = rows[: len(rows) // 2]
        rows = half if _parse([text for _, text in half]) is None else rows[len(half) :]
    number, row = rows[0]
    pairs = row.split()
    while len(pairs) > 1:
        left, right = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
        bad = [part for part in (left, right) if _parse([" ".join(part)]) is None]
        if not bad:
            return file_error(path, f"{excerpt(right[0])} repeats an index.", number)
        pairs = bad[0]
    return file_error(
        path,
        f"cannot read {excerpt(pairs[0])}. A row is like '3,17 0:0.5 8:1.2': labels, "
        f"then pairs of an index below {LIMITS['features']:,} and a finite value.",
        number,
    )


def _stack(blocks: list[sp.csr_array]) -> sp.csr_array:
    width = max(block.shape[1] for block in blocks)
    return stack_rows([with_width(block, width) for block in blocks])


def _widen(
    path: PathLike, matrix: sp.csr_array, name: str, width: int | None
) -> sp.csr_array:
    if width is not None and width < matrix.shape[1]:
        raise file_error(path, f"{name} is {width}, but it needs {matrix.shape[1]}.")
    return with_width(matrix, width or matrix.shape[1])
