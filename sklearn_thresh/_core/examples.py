"""The checked rows that a model learns from, whatever form its features have."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import _safe_indexing

from .truth import Labelled
from .typing import Array, MatrixLike

# Rows are scored in blocks of about this many dense cells.
BLOCK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Examples(Labelled):
    """Features with their checked labels, weights, groups and other fit parameters."""

    X: MatrixLike
    y: sp.csr_array
    weight: Array | None = None
    groups: Array | None = None
    label_names: Array | None = None
    params: dict[str, Any] = field(default_factory=dict)
    unknown: sp.csr_array | None = None

    def take(self, rows: Array) -> "Examples":
        """Return the rows at the given indices."""

        def pick(value: Any) -> Any:
            is_per_row = count_rows(value) == self.y.shape[0]
            return _safe_indexing(value, rows) if is_per_row else value

        return replace(
            self,
            X=pick(self.X),
            groups=pick(self.groups),
            params={name: pick(value) for name, value in self.params.items()},
            **vars(self.truth_at(rows)),
        )

    def weighted(self) -> "Examples":
        """Leave out the rows of weight 0, and those of which no label is known."""
        kept = self.judged_weight > 0
        return self if kept.all() else self.take(np.flatnonzero(kept))


def count_rows(value: Any) -> int | None:
    """Return the length of a matrix, frame or list, and None for anything else."""
    if isinstance(value, list | tuple):
        return len(value)
    shape: Any = getattr(value, "shape", ())
    return shape[0] if len(shape) else None


def row_blocks(n_rows: int, width: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Yield runs of rows that hold about `cells` values at `width` values a row."""
    step = max(cells // width, 1)
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))
