"""Reading text files within limits, and errors that say where."""

import bz2
import gzip
import json
import lzma
import os
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]
Line: TypeAlias = tuple[int, str]

LIMITS = {"labels": 10**7, "rows": 10**8, "features": 2**31 - 1}
MAX_LINE_LENGTH = 2**25
MAX_EXPANSION = 200
# Small files may expand by any factor: a table of zeros compresses very well.
FREE_EXPANSION = 2**26
TOO_DEEP = "it is nested more deeply than the limit. Write it flatter."

DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


class FileError(ValueError):
    """A fault in a file, with a message that starts with its place."""


def file_error(path: PathLike, problem: str, line: int | None = None) -> FileError:
    """Return the error for a problem in a file, or on one of its lines."""
    return FileError(f"{path}{'' if line is None else f', line {line}'}: {problem}")


def excerpt(value: Any, length: int = 60) -> str:
    """Quote a value of any size, for a message."""
    if isinstance(value, str):
        return repr(value if len(value) <= length else value[:length] + "...")
    text = str(value)
    return text if len(text) <= length else text[:length] + "..."


def check_count(path: PathLike, count: int, of: str, line: int | None = None) -> None:
    """Refuse a number of labels, rows or features that is past its limit."""
    if count > LIMITS[of]:
        problem = f"{count:,} {of} are more than the limit of {LIMITS[of]:,}."
        raise file_error(path, problem, line)


def check_expansion(path: PathLike, expanded: int, compressed: int) -> None:
    """Refuse compressed data that expands out of all proportion."""
    if expanded > max(FREE_EXPANSION, MAX_EXPANSION * compressed):
        raise file_error(
            path,
            f"it expands to more than {MAX_EXPANSION} times its size, which is the "
            "limit. If you trust it, store it uncompressed, or as plain text.",
        )


def read_lines(
    path: PathLike, encoding: str, newline: str | None = None
) -> Generator[Line, None, None]:
    """Yield the numbered lines of a plain or compressed file, without line ends."""
    opener = DECOMPRESSORS.get(Path(path).suffix.lower())
    if opener is not None:
        _check_compressed(path, opener)
    with (opener or open)(path, "rt", encoding=encoding, newline=newline) as file:
        yield from number_lines(file, path)


def number_lines(file: TextIO, path: PathLike) -> Generator[Line, None, None]:
    """Yield the numbered lines of an open file, without line ends."""
    lines = iter(partial(file.readline, MAX_LINE_LENGTH + 1), "")
    try:
        for number, line in enumerate(lines, start=1):
            if len(line) > MAX_LINE_LENGTH:
                problem = f"longer than the limit of {MAX_LINE_LENGTH:,} characters."
                raise file_error(path, problem, number)
            if "\0" in line:
                raise UnicodeError("it holds NUL characters")
            yield number, line.removesuffix("\n")
    except UnicodeError as error:
        raise file_error(
            path,
            f"not {file.encoding.removesuffix('-sig')} text ({error}). Save it as "
            "UTF-8, or give its encoding, such as cp1252 or utf-16.",
        ) from error


def parse_json(path: PathLike, text: str, line: int | None = None) -> Any:
    """Return the object or list in a file, or on one of its lines."""
    place = line
    try:
        found = _DECODER.decode(text)
    except RecursionError:
        raise file_error(path, TOO_DEEP, line) from None
    except ValueError as error:
        cause = getattr(error, "msg", str(error))
        place = line or getattr(error, "lineno", None)
    else:
        if isinstance(found, dict | list):
            return found
        cause = "Expecting { or ["
    if line is None:
        raise file_error(path, f"this is not JSON ({cause}).", place)
    problem = f"expected one JSON object on each line; got {excerpt(text)} ({cause})."
    raise file_error(path, problem, line)


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key occurs twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_distinct_keys)


def in_blocks(lines: Iterable[Line], size: int = 2**23) -> Iterator[list[Line]]:
    """Group lines into blocks of about `size` characters, and not too many lines."""
    block, length = [], 0
    for line in lines:
        block.append(line)
        length += len(line[1]) + 1000
        if length >= size:
            yield block
            block, length = [], 0
    if block:
        yield block


def _check_compressed(path: PathLike, opener: Callable[..., Any]) -> None:
    # A pass of its own finds a bomb before any of it is parsed and held in memory.
    with open(path, "rb") as raw, opener(raw, "rb") as file:
        expanded = 0
        try:
            while chunk := file.read(2**20):
                expanded += len(chunk)
                check_expansion(path, expanded, raw.tell())
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise file_error(path, f"cannot be decompressed ({error}).") from error
