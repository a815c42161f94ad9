"""What a row's other likely labels say about a label, from how labels co-occur."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.ordering import top_k
from .._core.output import stack_rows
from .._core.sparse import (
    keep_entries,
    segment_blocks,
    segment_ids,
    spread,
    with_data,
)
from .._core.typing import Array
from ._rows import below_best, product_terms, row_sums, top_entries, unit_rows

_MAX_COMPANIONS = 64
_MAX_LINKS = 2000
_MAX_WITNESSES = 20


class Companions(NamedTuple):
    """How often labels come together. A witness is a likely label of the row.

    Attributes
    ----------
    counts : csr_array of shape (n_labels, n_labels)
        Rows that hold both labels, where one is among the other's usual companions.
    table : ndarray of shape (n_labels, 5)
        The label's smoothed count and its prior; the length of its companions' counts,
        scaled by rarity; and the sums of P(companion | label) squared and plain.
    """

    counts: sp.csr_array
    table: Array

    @classmethod
    def fit(cls, y: sp.csr_array, weight: Array, rarity: Array) -> "Companions":
        """Count the pairs of true labels."""
        holders = with_data(y, spread(weight, y.indptr)).T.tocsr()
        positives = row_sums(holders.data, holders.indptr)
        usual = _usual_companions(holders, y.astype(np.float32))
        chances = usual.data / spread(positives + 1.5, usual.indptr)
        scaled = usual.data * rarity[usual.indices]
        statistics = [
            positives + 1.5,
            (positives + 0.5) / (weight.sum() + 1),
            np.sqrt(row_sums(scaled**2, usual.indptr)) + 0.5 * rarity.mean(),
            row_sums(chances**2, usual.indptr),
            row_sums(chances, usual.indptr),
        ]
        counts = top_k(usual.maximum(usual.T), _MAX_LINKS)
        return cls(counts, np.stack(statistics, axis=1, dtype=np.float32))

    def features(
        self, candidates: sp.csr_array, chances: Array, rarity: Array
    ) -> list[Array]:
        """Describe the candidates, given their chances so far."""
        kept, indptr = top_entries(chances, candidates.indptr, _MAX_WITNESSES)
        witnesses, belief = candidates.indices[kept], chances[kept]
        source, pair, target = product_terms(witnesses, indptr, self.counts, candidates)
        together = self.counts.data.take(pair)

        def total(per_witness: Array, per_pair: Array) -> Array:
            return np.bincount(
                target, per_witness.take(source) * per_pair, len(chances)
            )

        size, prior, length, needed, n_companions = self.table[candidates.indices].T
        others = spread(row_sums(belief, indptr), candidates.indptr)
        others[kept] -= belief
        share, squared = belief / size[kept], together * together
        # P(label | witness), averaged; then squared, so that one strong link counts.
        implied = total(share, together) / (others + 0.05)
        strongly = total(share**2, squared)
        direction = unit_rows(belief * rarity[witnesses], indptr)
        cosine = total(direction * rarity[witnesses], together) / length
        # A label is doubtful where the companions that it seldom lacks are absent.
        present = total(belief, squared) / size**2
        return [
            np.log(implied + 0.002),
            np.log(implied / prior + 0.1),
            np.log(strongly + 1e-5),
            cosine,
            np.log(cosine + 0.01),
            below_best(cosine, candidates.indptr),
            present / (needed + 0.05),
            np.sqrt(np.maximum(needed - present, 0)),
            np.log(needed + 0.01),
            np.log1p(n_companions),
        ]


def _usual_companions(holders: sp.csr_array, y: sp.csr_array) -> sp.csr_array:
    """Count each label's most frequent companions, a few labels at a time."""
    blocks = []
    for labels, _, _ in segment_blocks(holders.indptr, 2**15):
        counts = holders[labels] @ y
        is_other = counts.indices != segment_ids(counts.indptr) + labels.start
        blocks.append(top_k(keep_entries(counts, is_other), _MAX_COMPANIONS))
    usual = stack_rows(blocks)
    usual.sort_indices()
    return usual
