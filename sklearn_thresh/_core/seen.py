"""Telling a frozen model's own training rows from new ones, without keeping any."""

import inspect
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import bdtrc
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from .estimator import ScoreEstimator
from .examples import row_blocks
from .responses import final_estimator, is_search
from .sparse import canonical_csr, segment_reduce
from .typing import Array, MatrixLike

# About one new row in eight then passes for a seen one, so no single row is betrayed.
_BITS_PER_ROW = 8
# This share of held-out rows may be copies of training rows.
_TOLERATED, _SIGNIFICANCE = 0.1, 1e-5


class SeenRows(NamedTuple):
    """A Bloom filter with one hash, which tells how many of some rows it has seen.

    Attributes
    ----------
    bits : ndarray of uint8
        Packed. Each training row has set one.
    repeated : float
        The share of rows that have a copy, and so the chance that a new row is a copy
        too (Good, 1953).
    checksum : int
        Of all rows, in any order.
    """

    bits: Array
    repeated: float
    checksum: int

    @classmethod
    def of(cls, hashes: Array) -> Self:
        """Note the rows with these hashes."""
        distinct, counts = np.unique(hashes, return_counts=True)
        bits = np.zeros(_BITS_PER_ROW * max(len(distinct), 8), dtype=bool)
        bits[distinct % np.uint64(len(bits))] = True
        repeated = float(counts[counts > 1].sum() / len(hashes))
        return cls(np.packbits(bits), repeated, int(hashes.sum()))

    def share_in(self, hashes: Array) -> float:
        """Estimate the share of rows that were seen; 0 if chance may explain them."""
        if int(hashes.sum()) == self.checksum:
            return 1.0
        bits, distinct = np.unpackbits(self.bits), np.unique(hashes)
        n_hits = int(bits[distinct % np.uint64(len(bits))].sum())
        chance = 1 - (1 - bits.mean()) * (1 - self.repeated) * (1 - _TOLERATED)
        if not n_hits or bdtrc(n_hits - 1, len(distinct), chance) > _SIGNIFICANCE:
            return 0.0
        return float((n_hits / len(distinct) - bits.mean()) / (1 - bits.mean()))


def note_rows(X: MatrixLike, weight: Array | None = None) -> dict[str, Any] | None:
    """Return what a model keeps as its `_seen_rows`."""
    if (hashes := row_hashes(X)) is None:
        return None
    return SeenRows.of(hashes if weight is None else hashes[weight > 0])._asdict()


def refuse_seen_rows(model: Any, X: MatrixLike) -> None:
    """Raise if many of these checked rows are among the `_seen_rows` of `model`."""
    seen = getattr(model, "_seen_rows", None)
    if seen is None or (hashes := row_hashes(X)) is None:
        return
    if share := SeenRows(**seen).share_in(hashes):
        raise ValueError(
            f"The frozen {type(model).__name__} was trained on about {share:.0%} of "
            "these rows. It scores them better than any new row, so thresholds from "
            "them would be wrong. Pass rows that it has not seen, or leave out "
            "FrozenEstimator, so that each row is scored by a model that lacks it."
        )


def refuse_training_rows(model: Any, X: MatrixLike) -> None:
    """Raise if one of our models inside a fitted `model` was trained on these rows."""
    if hasattr(type(model), "_refuse_training_rows"):
        model._refuse_training_rows(X)
    elif isinstance(model, FrozenEstimator):
        refuse_training_rows(model.estimator, X)
    elif is_search(model):
        refuse_training_rows(model.best_estimator_, X)
    elif isinstance(model, FeatureUnion):
        for part in _parts(model):
            refuse_training_rows(part, X)
    elif isinstance(model, Pipeline):
        for index, step in enumerate(_parts(model)):
            if any(hasattr(type(m), "_refuse_training_rows") for m in _within(step)):
                refuse_training_rows(step, model[:index].transform(X) if index else X)


def is_tuning_on(scorer: Any) -> bool:
    """Tell whether a pipeline is now fitting a thresholder on this frozen scorer.

    `FrozenEstimator` hides `fit` from its model, which sees only a call of `transform`.
    So nothing but the callers can tell that the rows are meant for learning.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_qualname.startswith("Pipeline.fit"):
            pipeline = frame.f_locals.get("self")
            frozen = (m for m in _within(pipeline) if isinstance(m, FrozenEstimator))
            if isinstance(final_estimator(pipeline)[1], ScoreEstimator) and any(
                inner is scorer for each in frozen for inner in _within(each)
            ):
                return True
    return False


def _parts(model: Any) -> list[Any]:
    if isinstance(model, Pipeline):
        return [step for _, step in model.steps]
    if isinstance(model, FeatureUnion):
        return [part for _, part in model.transformer_list]
    if isinstance(model, FrozenEstimator) or is_search(model):
        return [vars(model).get("best_estimator_", model.estimator)]
    return []


def _within(model: Any) -> Iterator[Any]:
    yield model
    for part in _parts(model):
        yield from _within(part)


def row_hashes(X: MatrixLike) -> Array | None:
    """Return 64 bits for each row, whatever the container; None if it cannot be read.

    Stored filters depend on this function, so it must not change.
    """
    if sp.issparse(X):
        X = canonical_csr(sp.csr_array(X))
        terms = _coarse_bits(X.data) * _mixed(X.indices)
        return _mixed(segment_reduce(np.add, terms, X.indptr).astype(np.uint64))
    if isinstance(X, list | tuple):
        is_numeric = (
            len({np.shape(row) if _is_numeric(row) else None for row in X}) == 1
        )
        X = np.asarray(X) if is_numeric and _is_numeric(X[0]) else X
    elif hasattr(X, "to_numpy") or isinstance(X, np.ndarray):
        X = np.asarray(X)
    else:
        return None
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        X = X.reshape(len(X), -1)
        factors = _mixed(np.arange(X.shape[1]))
        blocks = row_blocks(len(X), X.shape[1] + 1)
        return _mixed(np.concatenate([_coarse_bits(X[b]) @ factors for b in blocks]))
    texts = map(str, X.tolist() if isinstance(X, np.ndarray) else X)
    # An object's address says nothing of its content.
    if " object at 0x" in str(X[0]):
        return None
    sums = (zlib.crc32(text.encode(errors="replace")) for text in texts)
    return _mixed(np.fromiter(sums, dtype=np.uint64))


def _is_numeric(row: Any) -> bool:
    is_listed = isinstance(row, list | tuple) and len(row) > 0
    return isinstance(
        row[0] if is_listed else row, int | float | np.number | np.ndarray
    )


def _coarse_bits(values: Array) -> Array:
    """Round to 13 binary digits, on which `fit_transform` and `transform` agree."""
    with np.errstate(over="ignore"):
        # Adding zero turns -0.0 into 0.0.
        bits = (values.astype(np.float32) + np.float32(0)).view(np.uint32)
    return (bits.astype(np.uint64) + np.uint64(2**10)) >> np.uint64(11)


def _mixed(values: Array) -> Array:
    """Scramble integers by SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)
