"""Evidence: how much a row's scores resemble those of a label's usual rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from .._core.sparse import make_csr, segment_ids, spread, with_data
from .._core.typing import Array
from ._candidates import (
    FEWEST_ROWS,
    Candidates,
    Part,
    Sample,
    add_up,
    below_best,
    frequent_places,
    profile,
    to_probabilities,
)


class Centroids(NamedTuple):
    """Two linear models of each label on the row's profile of scores.

    The first is the cosine with the label's mean profile, as in Rocchio's classifier.
    The second regresses the first stage's errors on each score singly. Both find labels
    that the scorer confuses, which the co-occurrence of true labels cannot show.

    Attributes
    ----------
    weights : ndarray of shape (n_kept, n_kept, 2)
        By the label that is scored, the label that is judged, and the model. It is 0
        for a label of which a few rows would be all that it tells.
    places : ndarray of shape (n_labels,)
        Each label's place in `weights`, or -1.
    inverse_frequency : ndarray of shape (n_labels,)
    gain : float
        Values times this go through arcsinh, a logarithm for either sign.
    """

    weights: Array
    places: Array
    inverse_frequency: Array
    gain: float

    @classmethod
    def prepare(cls, sample: Sample) -> Callable[[Sequence[int]], Self]:
        places = frequent_places(sample.inverse_frequency)
        kept = np.flatnonzero(places >= 0)
        sums = [_sums(part, kept, sample.inverse_frequency) for part in sample.parts]
        # Kish's effective number of the rows in which each label is scored.
        plain, squares = add_up(each[2:] for each in sums)
        is_often_scored = plain**2 >= FEWEST_ROWS * squares

        def fit(chosen: Sequence[int]) -> Any:
            true, expected, _, squares = add_up(sums[i] for i in chosen)
            is_shown = np.outer(is_often_scored, sample.is_shown(chosen)[kept])
            # The constants draw the models of rare labels towards 0.
            weights = np.empty((*true.shape, 2), dtype=np.float32)
            weights[..., 0] = is_shown * true / (np.linalg.norm(true, axis=0) + 0.3)
            weights[..., 1] = is_shown * (true - expected) / (squares[:, None] + 3)
            return cls(weights, places, sample.inverse_frequency, gain=50.0)

        return fit

    def describe(self, candidates: Candidates) -> Candidates:
        """Add both models' values."""

        cells, columns, _ = candidates
        log_odds = columns["shared log-odds"]
        if "is proposed" in columns:
            log_odds = np.where(columns["is proposed"], -np.inf, log_odds)
        # The labels outside the tables take the first place, with no weight.
        places, size = self.places.take(cells.indices), len(self.weights)
        is_kept, places = places >= 0, np.maximum(places, 0)
        vectors = profile(cells, log_odds, self.inverse_frequency) * is_kept
        sums = make_csr(vectors, places, cells.indptr, size) @ self.weights.reshape(
            size, -1
        )
        values = (
            sums.reshape(-1, 2).take(segment_ids(cells.indptr) * size + places, 0).T
            * is_kept
        )
        logarithms = np.arcsinh(self.gain * values)
        columns |= {
            "centroid cosine": values[0],
            "log centroid cosine": logarithms[0],
            "centroid cosine below top": below_best(values[0], cells.indptr),
            "expected error": values[1],
            "log expected error": logarithms[1],
        }
        return candidates


def _sums(part: Part, kept: Array, inverse_frequency: Array) -> tuple[Array, ...]:
    """Sum up a part's profiles.

    In column l of the first two: over the rows that have the label l, and weighted by
    the first stage's probability of l. The other two are their sums, plain and squared.
    """
    log_odds = part.log_odds
    profiles = with_data(log_odds, profile(log_odds, log_odds.data, inverse_frequency))
    probabilities = with_data(log_odds, to_probabilities(log_odds.data))
    profiles, probabilities, y = (
        each[:, kept] if len(kept) < each.shape[1] else each
        for each in (profiles, probabilities, part.y.astype(np.float32))
    )
    weighted = profiles.data * spread(part.weight.astype(np.float32), profiles.indptr)
    columns = with_data(profiles, weighted).T.tocsr()
    squares = (
        np.bincount(profiles.indices, each, len(kept))
        for each in (weighted, weighted * profiles.data)
    )
    return (
        (columns @ y).toarray(),
        (columns @ probabilities).toarray(),
        *(s.astype(np.float32) for s in squares),
    )
