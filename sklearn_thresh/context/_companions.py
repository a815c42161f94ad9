"""What a row's other likely labels say about a label, from how labels co-occur."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.ordering import row_ranks, top_k
from .._core.output import stack_rows
from .._core.sparse import (
    keep_entries,
    segment_blocks,
    segment_ids,
    spread,
    with_data,
)
from .._core.typing import Array
from ._rows import below_best, row_sums, unit_rows, values_at

_MAX_COMPANIONS = 100
_MAX_WITNESSES = 24


class Companions(NamedTuple):
    """Sparse tables from a witness, a likely label of the row, to other labels.

    Attributes
    ----------
    implies, implies_squared : csr_array of shape (n_labels, n_labels)
        P(label | witness), and its square, in which one strong link outweighs many.
    usual : csr_array of shape (n_labels, n_labels)
        Each column is the direction of the label sets that hold that label.
    needed : csr_array of shape (n_labels, n_labels)
        P(witness | label) squared: whose absence counts against the label.
    table : ndarray of shape (n_labels, 3)
        The label's prior, the sum of its column in `needed`, and its mean number of
        companions.
    """

    implies: sp.csr_array
    implies_squared: sp.csr_array
    usual: sp.csr_array
    needed: sp.csr_array
    table: Array

    @classmethod
    def fit(cls, y: sp.csr_array, weight: Array, rarity: Array) -> "Companions":
        """Count the pairs of true labels."""
        holders = with_data(y, spread(weight, y.indptr)).T.tocsr()
        positives = row_sums(holders.data, holders.indptr)
        pairs = _strongest_links(holders, y.astype(np.float32))
        chances = pairs.data / spread(positives + 1.5, pairs.indptr)
        implies, squared = with_data(pairs, chances), with_data(pairs, chances**2)
        usual = _strongest_links(holders, unit_rows(y, rarity[y.indices]))
        lengths = np.sqrt(row_sums(usual.data**2, usual.indptr)) + 0.3
        usual.data /= spread(lengths, usual.indptr)
        sums = (row_sums(each.data, pairs.indptr) for each in (squared, implies))
        prior = (positives + 0.5) / (weight.sum() + 1)
        table = np.stack([prior, *sums], axis=1, dtype=np.float32)
        return cls(implies, squared, usual.T.tocsr(), squared.T.tocsr(), table)

    def features(self, chances: sp.csr_array, rarity: Array) -> list[Array]:
        """Describe entries that hold each label's chance."""
        is_witness = row_ranks(chances) < _MAX_WITNESSES
        witnesses = keep_entries(chances, is_witness)
        direction = unit_rows(witnesses, witnesses.data * rarity[witnesses.indices])
        products = [
            witnesses @ self.implies,
            with_data(witnesses, witnesses.data**2) @ self.implies_squared,
            direction @ self.usual,
            witnesses @ self.needed,
        ]
        implied, strongly, cosine, present = values_at(products, chances)
        prior, needed, n_companions = self.table.take(chances.indices, axis=0).T
        total = spread(row_sums(witnesses.data, witnesses.indptr), chances.indptr)
        implied /= total - chances.data * is_witness + 0.05
        return [
            np.log(implied + 0.002),
            np.log(implied / prior + 0.1),
            np.log(strongly + 1e-5),
            cosine,
            np.log(cosine + 0.01),
            below_best(cosine, chances.indptr),
            present / (needed + 0.05),
            np.sqrt((needed - present).clip(min=0)),
            np.log(needed + 0.01),
            np.log1p(n_companions),
        ]


def _strongest_links(holders: sp.csr_array, label_sets: sp.csr_array) -> sp.csr_array:
    """Sum the label sets that hold each label; keep the top other labels of each."""
    blocks = []
    for labels, _, _ in segment_blocks(holders.indptr, 2**15):
        sums = holders[labels] @ label_sets
        is_other = sums.indices != segment_ids(sums.indptr) + labels.start
        blocks.append(top_k(keep_entries(sums, is_other), _MAX_COMPANIONS))
    links = stack_rows(blocks)
    links.sort_indices()
    return links
