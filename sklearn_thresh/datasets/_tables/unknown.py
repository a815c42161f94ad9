"""What a file of true labels means by the labels that a row leaves out."""

import numpy as np
import scipy.sparse as sp

from ..._core.output import check_dense_size
from ..._core.sparse import as_indicator, dense_entries, keep_entries
from .source import ABSENT, UNDECIDED, Source, Table


def settled_truth(source: Source, table: Table, stated: sp.csr_array) -> sp.csr_array:
    """Return ones and NaN, from the cells that a table states for the final labels."""
    y = keep_entries(stated, stated.data != 0)
    if table.unlisted is not None:
        has_gaps = np.diff(stated.indptr) < stated.shape[1]
        is_open = np.isnan(table.unlisted) & has_gaps
        undecided = (table.unlisted == UNDECIDED) & has_gaps
        if undecided.any() and _leaves_unknown(source, stated):
            is_open |= undecided
        if is_open.any():
            check_dense_size(y.shape, 12, "Pass fewer rows, or --allow-blank.")
            is_unknown = is_open[:, None] & (
                ~as_indicator(stated).astype(bool).toarray()
            )
            y = y + dense_entries(
                np.broadcast_to(np.float32("nan"), y.shape), is_unknown
            )
    if n_unknown := np.isnan(y.data).sum():
        source.note(f"{n_unknown:,} cells are unknown, and count in nothing")
        return y
    return as_indicator(y)


def _leaves_unknown(source: Source, stated: sp.csr_array) -> bool:
    """Tell whether an absent key means unknown, as it does in spaCy's `cats`."""
    if source.means_unknown(ABSENT):
        return True
    if source.options.allow_blank:
        return False
    # A file that writes 0 for some labels would have written it for these.
    if (stated.data == 0).any():
        source.note("absent keys read as unknown (--allow-blank reads them as 0)")
        return True
    source.note("absent keys read as 0 (--unknown=absent reads them as unknown)")
    return False
