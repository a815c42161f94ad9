"""Evidence: what a row's other likely labels say about a label."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from .._core.ordering import top_k
from .._core.output import stack_rows
from .._core.sparse import (
    keep_entries,
    row_sums,
    segment_blocks,
    segment_ids,
    spread,
    with_data,
)
from .._core.typing import Array
from ._candidates import (
    Candidates,
    Sample,
    below_best,
    products_at,
    to_probabilities,
    top_in_rows,
    unit_rows,
)

# The most labels that one counts as coming with, and the most pairs that it is in.
_MAX_USUAL, _MAX_PAIRS = 64, 2000
# Pairs that were seen less often would show which labels a single row has.
_FEWEST_PAIRS = 2


class Cooccurrence(NamedTuple):
    """How often labels are true together.

    As in stacked binary relevance (Godbole and Sarawagi, 2004), a label is judged again
    in the light of the others' probabilities. Counts stand in for a model of each
    label.

    Attributes
    ----------
    counts : csr_array of shape (n_labels, n_labels)
        Rows that hold both labels, where one is among the other's most usual. Rare
        labels and pairs are left out.
    table : ndarray of shape (n_labels, 5)
        The label's smoothed count and its prior; the length of its row of counts,
        scaled by inverse frequency; and the sums of P(other | label) squared and plain.
    inverse_frequency : ndarray of shape (n_labels,)
    n_likely : int
        How many of a row's likeliest labels are heard.
    floors : dict of float
        What is added to a quantity before dividing by it or taking its logarithm.
    """

    counts: sp.csr_array
    table: Array
    inverse_frequency: Array
    n_likely: int
    floors: dict[str, float]

    @classmethod
    def prepare(cls, sample: Sample) -> Callable[[Sequence[int]], Self]:
        def fit(chosen: Sequence[int]) -> Any:
            parts = [sample.parts[i] for i in chosen]
            y = stack_rows([part.y for part in parts])
            weight = np.concatenate([part.weight for part in parts])
            return cls.fit(y, weight, sample.inverse_frequency, sample.is_shown(chosen))

        return fit

    @classmethod
    def fit(
        cls, y: sp.csr_array, weight: Array, inverse_frequency: Array, is_shown: Array
    ) -> Self:
        """Count the pairs of true labels, among the labels that may be shown."""
        positives = np.bincount(
            y.indices, y.data * spread(weight, y.indptr), y.shape[1]
        )
        y = keep_entries(y, is_shown[y.indices]).astype(np.float32)
        holders = with_data(
            y, y.data * spread(weight.astype(np.float32), y.indptr)
        ).T.tocsr()
        usual = _usual_pairs(holders, y)
        # The added rows keep a rare label's few partners from seeming certain.
        conditional = usual.data / spread(positives + 1.5, usual.indptr)
        scaled = usual.data * inverse_frequency[usual.indices]
        statistics = [
            positives + 1.5,
            (positives + 0.5) / (weight.sum() + 1),
            np.sqrt(row_sums(scaled**2, usual.indptr)) + 0.5 * inverse_frequency.mean(),
            row_sums(conditional**2, usual.indptr),
            row_sums(conditional, usual.indptr),
        ]
        return cls(
            top_k(usual.maximum(usual.T), _MAX_PAIRS).astype(np.float32),
            np.stack(statistics, axis=1, dtype=np.float32),
            inverse_frequency,
            n_likely=20,
            floors={
                "divisor": 0.05,
                "implied": 0.002,
                "lift": 0.1,
                "strongest": 1e-5,
                "cosine": 0.01,
                "needed": 0.01,
            },
        )

    def describe(self, candidates: Candidates) -> Candidates:
        """Add columns, given each candidate's log-odds so far."""
        cells, columns, _ = candidates
        probabilities, floor = to_probabilities(columns["label log-odds"]), self.floors
        kept, indptr = top_in_rows(probabilities, cells.indptr, self.n_likely)
        likely, belief = cells.indices[kept], probabilities[kept]
        size, prior, length, needed, n_usual = self.table[cells.indices].T
        share, scale = belief / size[kept], self.inverse_frequency[likely]
        direction = unit_rows(belief * scale, indptr) * scale
        implied, cosine, strongest, present = products_at(
            cells,
            (indptr, likely),
            [share, direction, share**2, belief],
            self.counts,
            n_squared=2,
        )
        # P(label | likely label), averaged; and squared, for the strongest link.
        others = spread(row_sums(belief, indptr), cells.indptr)
        others[kept] -= belief
        implied = implied / (others + floor["divisor"])
        # The angle between this row's labels and the label's usual partners.
        cosine = cosine / length
        # A label is doubtful where those that it seldom lacks are absent.
        present = present / size**2
        columns |= {
            "log implied": np.log(implied + floor["implied"]),
            "log lift": np.log(implied / prior + floor["lift"]),
            "log strongest link": np.log(strongest + floor["strongest"]),
            "cosine": cosine,
            "log cosine": np.log(cosine + floor["cosine"]),
            "cosine below top": below_best(cosine, cells.indptr),
            "usual labels present": present / (needed + floor["divisor"]),
            "usual labels absent": np.sqrt(np.maximum(needed - present, 0)),
            "log usual labels needed": np.log(needed + floor["needed"]),
            "log usual labels": np.log1p(n_usual),
        }
        return candidates


def _usual_pairs(holders: sp.csr_array, y: sp.csr_array) -> sp.csr_array:
    """Count each label's most frequent partners, a few labels at a time."""
    blocks = []
    for labels, _, _ in segment_blocks(holders.indptr, 2**15):
        own = holders[labels] if labels.stop - labels.start < y.shape[1] else holders
        counts = n_rows = own @ y
        if (own.data != 1).any():
            # Neither a heavy row nor a guess may pass for several rows.
            n_rows = with_data(own, np.ones_like(own.data)) @ y
        is_other = counts.indices != segment_ids(counts.indptr) + labels.start
        kept = keep_entries(counts, is_other & (n_rows.data >= _FEWEST_PAIRS))
        blocks.append(top_k(kept, _MAX_USUAL))
    usual = stack_rows(blocks)
    usual.sort_indices()
    return usual
