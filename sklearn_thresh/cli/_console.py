"""Text for a terminal, and JSON for a program."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._core.names import printable


def tell(message: str) -> None:
    """Write one line to standard error."""
    print(printable(" ".join(message.splitlines())), file=sys.stderr, flush=True)


def records(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Turn a dict of columns into a list of rows."""
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def print_json(result: Any) -> None:
    """Print strict JSON, in which a number that is not finite is null."""
    print(json.dumps(_plain(result), indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Print aligned columns: the first to the left, the others to the right."""
    lines = [[printable(_cell(value)) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        aligned = map(str.rjust, others, widths[1:])
        print("  ".join([first.ljust(widths[0]), *aligned]).rstrip())


def _cell(value: Any) -> str:
    return f"{value:.4f}" if isinstance(value, float | np.floating) else str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
