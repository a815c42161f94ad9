"""Tables that are printed line by line, and written into the manual on request.

With the environment variable WRITE_MANUAL set, a finished table replaces whatever
stands between the comments `.. begin NAME` and `.. end NAME` in doc/benchmarks.
"""

import csv
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

PAGES = Path(__file__).resolve().parents[1] / "doc" / "benchmarks"


def writes_manual() -> bool:
    return bool(os.environ.get("WRITE_MANUAL"))


@contextmanager
def table(name: str | None, *header: str, width: int = 26) -> Iterator[Callable]:
    """Give a function that takes the cells of one row.

    The manual has no place for a table without a `name`. `width` is that of the first
    column on the screen.
    """
    rows: list[list[str]] = []
    widths = [max(len(title) + 2, 9) for title in header[1:]]

    def add(*cells: object) -> None:
        texts = [f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells]
        rows.append(texts + [""] * (len(header) - len(texts)))
        others = (
            f" {text}".rjust(n) for text, n in zip(rows[-1][1:], widths, strict=True)
        )
        print(texts[0].ljust(width) + "".join(others), flush=True)

    add(*header)
    yield add
    print()
    if name and writes_manual():
        csv.writer(text := io.StringIO()).writerows(rows)
        lines = (f"   {line}" for line in text.getvalue().splitlines())
        write_block(
            name, "\n".join([".. csv-table::", "   :header-rows: 1", "", *lines])
        )


def write_block(name: str, text: str) -> None:
    """Put `text` into the manual's block of that name."""
    name = re.escape(name)
    block = re.compile(rf"(?<=\.\. begin {name}\n).*?(?=\.\. end {name}\n)", re.DOTALL)
    for page in PAGES.glob("*.rst"):
        before = page.read_text(encoding="utf-8")
        if block.search(before):
            page.write_text(
                block.sub(lambda _: f"\n{text}\n\n", before), encoding="utf-8"
            )
            return
    raise ValueError(f"No page in {PAGES} has a block named {name}.")


def signed(*values: float, digits: int = 3) -> list[str]:
    """Format differences."""
    return [f"{value:+.{digits}f}" for value in values]


def gains_table(name: str, found: list[dict[tuple[str, str], tuple]]) -> None:
    """Sum up each dataset's {(method, baseline): (its value, the baseline's)}."""
    header = "Baseline", "Value", "Mean gain", "Least", "Most"
    with table(name, "Method", *header, width=40) as add:
        for names in dict.fromkeys(names for each in found for names in each):
            values, others = np.transpose(
                [each[names] for each in found if names in each]
            )
            gains = values - others
            add(*names, values.mean(), *signed(gains.mean(), gains.min(), gains.max()))
