"""Telling of the groups of related rows that were found."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.names import name_some, printable
from .._core.typing import Array

_N_SHOWN = 3


def related_rows(groups: Array | None, rows: Sequence[Any]) -> list[list[Any]]:
    """List the groups that have several rows, the largest first. -1 is no group."""
    if groups is None:
        return []
    order = np.argsort(groups, kind="stable")
    order = order[groups[order] >= 0]
    found = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    found = sorted((each for each in found if len(each) > 1), key=len, reverse=True)
    return [[rows[i] for i in each] for each in found]


def print_related(groups: list[list[Any]]) -> None:
    if not groups:
        return
    print(
        f"{sum(map(len, groups)):,} rows look related, in {len(groups):,} group(s). "
        "Each group was kept in one fold. If you know the true groups, pass "
        "--group-column. The largest:"
    )
    for rows in groups[:_N_SHOWN]:
        print(f"  {printable(name_some(rows, 5))}")
    print()
