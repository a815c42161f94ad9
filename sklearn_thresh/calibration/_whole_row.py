"""Evidence: what the pattern of all of a row's scores says of each label."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.linalg import cho_factor, cho_solve

from .._core.sparse import row_sums, segment_ids, segment_reduce, spread, with_data
from .._core.typing import Array
from ._candidates import (
    Candidates,
    Part,
    Sample,
    add_up,
    below_best,
    frequent_places,
    to_probabilities,
)

# The cost of the regression grows with the square of this.
_N_FEATURES = 1024
# Half of the features see rows as alike from afar, and half only from near by.
_FREQUENCIES = 0.7, 1.5
# The features have a total variance of 1, so this is about how many rows a guess of 0
# is worth.
_PENALTY = 2.0
# The regression's cost is bounded by learning from at most so many rows.
_MAX_ROWS = 15_000
# Values are rounded to whole numbers, so small that sums of their products are exact in
# single precision. BLAS then gives a row the same result in any batch.
_LEVEL_GRID, _PROJECTION_GRID, _FEATURE_GRID, _LARGEST = 8, 16, 32, 127


class WholeRow(NamedTuple):
    """Kernel ridge regression on a row's scores, by random Fourier features.

    With zero-shot scores, the other labels' scores describe the text itself. For each
    label, one regression predicts the truth and one the first stage's error. The random
    features (Rahimi and Recht, 2007) stand in for the training rows that an exact
    kernel method would keep.

    Attributes
    ----------
    places : ndarray of shape (n_labels,)
        Each label's place in the tables, or -1.
    by_mean : bool
        Whether a row's levels count from their mean, or else from their lowest.
    factors, mean : ndarray of shape (n_kept,)
        What makes whole numbers of each label's levels, and the mean of those.
    floor : float
        Added to a row's squared distance from `mean`, which then scales it.
    projection : ndarray of shape (n_kept, n_features)
    shift, phases : ndarray of shape (n_features,)
        The projection of `mean`, and what is added before the cosine.
    grids : tuple of float
        What one step of `projection` is worth, and how many steps a feature has.
    weights : ndarray of shape (n_kept, 2, n_features)
    units, biases : ndarray of shape (n_kept, 2)
        What one step of `weights` is worth, and what is added. All are 0 for a label
        that a few rows alone have.
    spreads : ndarray of shape (n_kept,)
        About each label's standard deviation.
    gains : tuple of float
        Values times these go through arcsinh, a logarithm for either sign.
    """

    places: Array
    by_mean: bool
    factors: Array
    mean: Array
    floor: float
    projection: Array
    shift: Array
    phases: Array
    grids: tuple[float, float]
    weights: Array
    units: Array
    biases: Array
    spreads: Array
    gains: tuple[float, float]

    @classmethod
    def prepare(cls, sample: Sample) -> Callable[[Sequence[int]], Self]:
        parts = [
            _first_rows(part, _MAX_ROWS // len(sample.parts)) for part in sample.parts
        ]
        blank = cls._unfitted(parts, sample)
        kept = np.flatnonzero(blank.places >= 0)
        features = [
            blank._features(*blank._vectors(p.log_odds, p.levels)) for p in parts
        ]
        centre = np.concatenate(features).mean(axis=0)
        size = (
            np.sqrt(
                np.mean([np.square(f - centre).sum(axis=1).mean() for f in features])
            )
            + 1
        )
        inputs, targets = [], []
        for part, own in zip(parts, features, strict=True):
            expected = with_data(part.log_odds, to_probabilities(part.log_odds.data))
            true, expected = (_dense(each, blank.places) for each in (part.y, expected))
            root = np.sqrt(part.weight, dtype=np.float32)[:, None]
            inputs.append(root * (own - centre) / size)
            targets.append(
                (root, np.stack([true - expected, true], axis=2).reshape(len(root), -1))
            )
        rates = np.concatenate([t[:, 1::2] - t[:, ::2] for _, t in targets])
        spreads = np.sqrt(rates.mean(axis=0).clip(min=0) + 1 / len(rates))
        solve = _ridge(inputs, targets)

        def fit(chosen: Sequence[int]) -> Any:
            weights = solve(chosen).T.reshape(len(kept), 2, -1) / size
            weights *= sample.is_shown(chosen)[kept, None, None]
            units = np.abs(weights).max(axis=2) / _LARGEST
            steps = np.rint(weights / (units[..., None] + np.float32(1e-30)))
            return blank._replace(
                weights=steps.astype(np.int8),
                units=units,
                biases=-units * (steps @ centre),
                spreads=spreads,
            )

        return fit

    @classmethod
    def _unfitted(cls, parts: list[Part], sample: Sample) -> Self:
        """Draw the features, and learn where the rows lie."""
        places, rng = frequent_places(sample.inverse_frequency), sample.rng
        scales = sample.inverse_frequency[places >= 0]
        # Clipped, the rounded draws fit into one byte.
        draws = rng.standard_normal((len(scales), _N_FEATURES), np.float32).clip(-4, 4)
        projection = np.rint(
            draws * np.resize(_FREQUENCIES, _N_FEATURES) * _PROJECTION_GRID
        )
        nothing = np.zeros(0, dtype=np.float32)
        self = cls(
            places,
            all(part.log_odds.nnz == np.prod(part.log_odds.shape) for part in parts),
            _LEVEL_GRID * scales / scales.max(),
            nothing,
            0.0,
            projection.astype(np.int8),
            nothing,
            rng.uniform(0, 2 * np.pi, _N_FEATURES).astype(np.float32),
            (1 / _PROJECTION_GRID, _FEATURE_GRID),
            weights=nothing,
            units=nothing,
            biases=nothing,
            spreads=nothing,
            gains=(30.0, 3.0),
        )
        n_rows, sums, squares = (
            sum(len(p.rows) for p in parts),
            np.zeros(len(scales)),
            0.0,
        )
        for vectors, used in (self._vectors(p.log_odds, p.levels) for p in parts):
            sums[used] += vectors.sum(axis=0, dtype=np.float64)
            squares += np.square(vectors).sum(dtype=np.float64)
        mean = sums / n_rows
        # A row near the mean has no direction to speak of.
        floor = 0.05 * max(float(squares / n_rows - mean @ mean), 0) + 1
        return self._replace(
            mean=mean, floor=float(floor), shift=(mean @ projection).astype(np.float32)
        )

    def describe(self, candidates: Candidates) -> Candidates:
        """Add both regressions' values."""
        cells, columns, _ = candidates
        vectors, used = self._vectors(
            cells, columns["level"], columns.get("is proposed")
        )
        is_all = len(used) == len(self.weights)
        weights = (self.weights if is_all else self.weights[used]).astype(np.float32)
        sums = self._features(vectors, used) @ weights.reshape(-1, weights.shape[2]).T
        places = self.places.take(cells.indices)
        at = segment_ids(cells.indptr) * len(used) + used.searchsorted(places)
        found = (
            sums.reshape(-1, 2).take(at, 0) * self.units[places] + self.biases[places]
        )
        error, truth = values = found.T * (places >= 0)
        logarithms = np.arcsinh(self.gains[0] * values)
        relative = np.arcsinh(self.gains[1] * values / self.spreads[places])
        columns |= {
            "row error": error,
            "log row error": logarithms[0],
            "relative row error": relative[0],
            "row truth": truth,
            "log row truth": logarithms[1],
            "relative row truth": relative[1],
            "row truth below top": below_best(truth, cells.indptr),
        }
        return candidates

    def _vectors(
        self, cells: sp.csr_array, levels: Array, is_proposed: Array | None = None
    ) -> tuple[Array, Array]:
        """Return the rows as whole numbers, and the places that they use."""
        indptr, places = cells.indptr, self.places.take(cells.indices)
        if self.by_mean:
            start = row_sums(levels, indptr) / np.maximum(indptr[1:] - indptr[:-1], 1)
        else:
            start = segment_reduce(np.minimum, levels, indptr)
        values = np.rint((levels - spread(start, indptr)) * self.factors[places])
        if is_proposed is not None:
            values[is_proposed > 0] = 0
        is_used = np.zeros(len(self.factors) + 1, dtype=bool)
        is_used[places] = is_used[0] = True
        # The labels outside the tables fall into one last column, which is dropped.
        used, slots = is_used[:-1].nonzero()[0], is_used.cumsum() - 1
        vectors = np.zeros((cells.shape[0], len(used) + 1), dtype=np.float32)
        vectors[segment_ids(indptr), slots[places]] = values
        return vectors[:, :-1], used

    def _features(self, vectors: Array, used: Array) -> Array:
        is_all = len(used) == len(self.projection)
        angles = vectors @ (
            self.projection if is_all else self.projection[used]
        ).astype(np.float32)
        exact = vectors.astype(np.float64)
        distances = (
            np.sum(exact * (exact - 2 * self.mean[used]), axis=1)
            + self.mean @ self.mean
        )
        angles -= self.shift
        angles *= (self.grids[0] / np.sqrt(distances + self.floor)).astype(np.float32)[
            :, None
        ]
        angles += self.phases
        np.cos(angles, out=angles)
        angles *= self.grids[1]
        return np.rint(angles, out=angles)


def _first_rows(part: Part, n_rows: int) -> Part:
    if len(part.rows) <= n_rows:
        return part
    log_odds = part.log_odds[:n_rows]
    return part._replace(
        rows=part.rows[:n_rows],
        log_odds=log_odds,
        levels=part.levels[: log_odds.nnz],
        y=part.y[:n_rows],
        weight=part.weight[:n_rows],
    )


def _dense(matrix: sp.csr_array, places: Array) -> Array:
    found = np.zeros((matrix.shape[0], places.max() + 2), dtype=np.float32)
    found[segment_ids(matrix.indptr), places[matrix.indices]] = matrix.data
    return found[:, :-1]


def _ridge(
    inputs: list[Array], targets: list[tuple[Array, Array]]
) -> Callable[[Sequence[int]], Array]:
    """Return a function that solves the regression on some parts.

    Each part's inputs are multiplied by the roots of its weights, which come with its
    targets. The targets are centred on the chosen parts alone.
    """

    @cache
    def products(i: int) -> tuple[Array, Array, Array]:
        root, values = targets[i]
        return (
            inputs[i].T @ inputs[i],
            inputs[i].T @ (root * values),
            inputs[i].T @ root,
        )

    def solved(gram: Array, right: Array) -> Array:
        gram.flat[:: len(gram) + 1] += _PENALTY
        factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
        return cho_solve(factor, right, check_finite=False)

    def solve(chosen: Sequence[int]) -> Array:
        roots = np.concatenate([targets[i][0] for i in chosen])
        mean = sum(targets[i][0].T ** 2 @ targets[i][1] for i in chosen) / np.sum(
            roots**2
        )
        if len(roots) > _N_FEATURES:
            gram, right, sums = add_up(map(products, chosen))
            return solved(gram, right - sums * mean)
        # With fewer rows than features, the dual problem is the smaller one.
        rows = np.concatenate([inputs[i] for i in chosen])
        values = np.concatenate([targets[i][1] for i in chosen])
        return rows.T @ solved(rows @ rows.T, roots * (values - mean))

    return solve
