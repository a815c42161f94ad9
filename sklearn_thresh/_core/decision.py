"""A strategy's choice of labels, and the limits on each row's count."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .ordering import row_ranks, segment_ranks
from .sparse import make_csr, segment_reduce, spread
from .typing import Array


class Decision(NamedTuple):
    """The labels chosen among candidates.

    Attributes
    ----------
    candidates : csr_array of shape (n_samples, n_labels)
        The entries that may be selected. Row limits prefer higher values.
    selected : ndarray of bool
        Mask over `candidates.data`.
    """

    candidates: sp.csr_array
    selected: Array

    def limited(self, min_labels: int, max_labels: int | None) -> "Decision":
        """Fill up or trim the rows whose label count is out of bounds."""
        if min_labels == 0 and max_labels is None:
            return self
        candidates, selected = self
        counts = segment_reduce(np.add, selected, candidates.indptr)
        change = np.clip(counts, min_labels, max_labels) - counts
        if not change.any():
            return self
        # Short rows choose among their unselected entries, long ones among the rest.
        contested = np.flatnonzero(
            spread(change != 0, candidates.indptr)
            & (selected == spread(change < 0, candidates.indptr))
        )
        indptr = np.searchsorted(contested, candidates.indptr)
        places = np.where(change > 0, change, counts + change)
        ranks = segment_ranks(candidates.data[contested], indptr)
        selected = selected.copy()
        selected[contested] = ranks < spread(places, indptr)
        return Decision(candidates, selected)

    def indicator(self) -> sp.csr_array:
        """Return the selection as `check_indicator` would."""
        kept = np.flatnonzero(self.selected)
        return make_csr(
            np.ones(len(kept), dtype=np.int32),
            self.candidates.indices[kept],
            np.searchsorted(kept, self.candidates.indptr),
            self.candidates.shape[1],
        )


def settled_by_limits(
    candidates: sp.csr_array, min_labels: int, max_labels: int | None
) -> tuple[Array | None, Array | None]:
    """Return masks of the entries that limits force in, and of those they leave free.

    This holds for any rule that selects a row's highest candidates first.
    """
    if min_labels == 0 and max_labels is None:
        return None, None
    ranks = row_ranks(candidates)
    forced = ranks < min_labels
    return forced, ~forced if max_labels is None else ~forced & (ranks < max_labels)
