"""Text for a terminal, and JSON for a program."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.names import printable

if TYPE_CHECKING:
    from ._findings import Segment, Target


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


def short_name(metric: Any) -> str:
    """Name a metric so that it fits a column."""
    return text if len(text := str(metric)) <= 24 else text.partition("(")[0]


def print_comparison(rows: list[dict[str, Any]], metric: Any) -> None:
    """Print each strategy's out-of-fold score and gain."""
    print_table(
        [
            "strategy",
            short_name(metric),
            "95% interval",
            "gain",
            "95% interval",
            "fit",
            "",
        ],
        [
            [
                " ".join(row["name"].split()),
                row["score"],
                f"{row['score_low']:.3f} to {row['score_high']:.3f}",
                f"{row['gain']:+.4f}" if i else "",
                f"{row['gain_low']:+.3f} to {row['gain_high']:+.3f}" if i else "",
                f"{row['fit_time']:.2f} s" if i else "",
                "*" if row["recommended"] else "",
            ]
            for i, row in enumerate(rows)
        ],
    )


def print_targets(targets: Sequence["Target"]) -> None:
    """Say whether each target is met."""
    if targets:
        print()
    for each in targets:
        print(printable(f"{each.words}: {each.verdict}; {each.grounds}."))


def print_segments(segments: Sequence["Segment"], metric: Any) -> None:
    """Print each segment's score and rates, and its verdict on each target."""
    if not segments:
        return
    header = ["segment", "rows", short_name(metric), *segments[0].rates]
    print()
    print_table(
        header + ["target"] * len(segments[0].targets),
        [
            [
                s.name,
                len(s.rows),
                s.score,
                *s.rates.values(),
                *(t.verdict for t in s.targets),
            ]
            for s in segments
        ],
    )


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
