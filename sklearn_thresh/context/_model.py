"""From a row's scores to the log-odds of its candidate labels.

1. A network reads each score beside its row, and gives log-odds shared by all labels.
2. Similar training rows vote, and may propose labels that were not scored.
3. The label's own record and its usual companions are looked up.
4. A second network weighs all of this.

The second network trains on features that never saw the row's own labels: rows do not
vote for themselves, and step 3 is cross-fitted.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._core.ordering import top_k
from .._core.output import stack_rows
from .._core.scores import Scores
from .._core.sparse import make_csr, segment_reduce, spread, with_data
from .._core.typing import Array
from ._companions import Companions
from ._neighbors import Poll, Voters, profiles
from ._network import Network
from ._records import Records
from ._rows import top_entries
from ._scale import ScoreScale

BLOCK_ROWS = 1024
# Beyond this a chance rounds to 0 or 1 in single precision.
_MAX_LOG_ODDS = 16


class ContextModel(NamedTuple):
    """The fitted parts.

    Attributes
    ----------
    n_scores, n_proposals : int
        The most scored and unscored candidates of a row.
    rarity : ndarray of shape (n_labels,)
        Like an inverse document frequency.
    """

    n_scores: int
    n_proposals: int
    rarity: Array
    scale: ScoreScale
    reader: Network
    voters: Voters
    records: Records
    companions: Companions
    judge: Network

    def to_arrays(self) -> dict[str, Any]:
        """Return the model as nested dicts, which name no class when saved."""
        parts = self._asdict().items()
        return {k: v._asdict() if k in _PARTS else v for k, v in parts}

    @classmethod
    def from_arrays(cls, state: dict[str, Any]) -> "ContextModel":
        parts = {name: kind(**state[name]) for name, kind in _PARTS.items()}
        return cls(**state | parts)

    def chances(self, scores: Scores) -> sp.csr_array:
        """Return the probability of each row's candidates."""
        blocks = []
        for entries in row_blocks(top_k(scores.entries, self.n_scores)):
            candidates, features = self.describe(entries)
            blocks.append(with_data(candidates, self.weigh(features)))
        return stack_rows(blocks)

    def weigh(self, features: Array) -> Array:
        """Return the chance of each candidate that `describe` described."""
        return to_chances(features[:, 0] + self.judge.correction(features))

    def describe(
        self, entries: sp.csr_array, barred: sp.csr_array | None = None
    ) -> tuple[sp.csr_array, Array]:
        """Return the candidates, and their features: first, the log-odds so far."""
        of_score = self.scale.features(entries)
        log_odds = shared_log_odds(self.reader, of_score)
        queries = profiles(entries, to_chances(log_odds), self.rarity)
        poll = self.voters.poll(queries, barred)

        candidates, source, is_proposed = self._add_proposals(entries, poll)
        of_score, log_odds = of_score[:, source], log_odds[source]
        log_odds[is_proposed] = np.minimum(log_odds[is_proposed], -3) - 1
        of_label = self.records.features(candidates, log_odds, of_score[1])
        shares = poll.shares(self.voters.y, candidates)
        features = [
            *of_label,
            *of_score,
            is_proposed,
            *self.companions.features(candidates, to_chances(of_label[0]), self.rarity),
            *shares,
            *np.log(shares + 0.005),
            *poll.features.repeat(np.diff(candidates.indptr), axis=1),
        ]
        return candidates, np.array(features, dtype=np.float32).T

    def _add_proposals(
        self, entries: sp.csr_array, poll: Poll
    ) -> tuple[sp.csr_array, Array, Array]:
        """Return the candidates, the entry that stands for each, and which are new.

        A proposed label is described as if it were tied with its row's lowest score.
        """
        n_rows, n_labels = entries.shape
        if self.n_proposals == 0 or entries.nnz == n_rows * n_labels:
            return entries, np.arange(entries.nnz), np.zeros(entries.nnz, dtype=bool)
        origins = np.arange(n_rows + 1) * n_labels
        scored = spread(origins[:-1], entries.indptr) + entries.indices
        support = poll.support(self.voters.y)
        is_backed = support.data > 0.02
        cells = (spread(origins[:-1], support.indptr) + support.indices)[is_backed]
        is_new = scored.take(scored.searchsorted(cells), mode="clip") != cells
        cells, votes = cells[is_new], support.data[is_backed][is_new]
        # A rare label is worth predicting at a lower chance.
        priority = votes * self.rarity[cells % n_labels] ** 2
        best, _ = top_entries(priority, cells.searchsorted(origins), self.n_proposals)
        proposed = cells[best]

        lows = segment_reduce(np.minimum, entries.data, entries.indptr)
        lowest = np.flatnonzero(entries.data == spread(lows, entries.indptr))
        stand_ins = lowest[lowest.searchsorted(entries.indptr[proposed // n_labels])]
        cells = np.concatenate([scored, proposed])
        order = cells.argsort(kind="stable")
        cells, is_proposed = cells[order], order >= entries.nnz
        indptr = cells.searchsorted(origins)
        source = np.concatenate([np.arange(entries.nnz), stand_ins])[order]
        candidates = make_csr(is_proposed, cells % n_labels, indptr, n_labels)
        return candidates, source, is_proposed


_PARTS: dict[str, Any] = {
    "scale": ScoreScale,
    "reader": Network,
    "voters": Voters,
    "records": Records,
    "companions": Companions,
    "judge": Network,
}


def first_guess(of_score: Array) -> Array:
    """Return log-odds for the first network to correct: higher is likelier."""
    return of_score[0] - 3


def shared_log_odds(reader: Network, of_score: Array) -> Array:
    return first_guess(of_score) + reader.correction(of_score.T)


def to_chances(log_odds: Array) -> Array:
    return expit(log_odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS))


def row_blocks(matrix: sp.csr_array) -> Iterator[sp.csr_array]:
    """Yield the rows, few enough at a time for their features to be small."""
    if matrix.shape[0] <= BLOCK_ROWS:
        yield matrix
        return
    for start in range(0, matrix.shape[0], BLOCK_ROWS):
        yield matrix[start : start + BLOCK_ROWS]
