"""The learned residual: one calibration of the scores, shared by all labels.

The calibrators cannot serve in its place. A network needs log-odds for every scored
cell and for the unscored ones, and not only for a row's candidates. It needs them for
its own training rows, which this model gives without folds, by taking each row out of
its counts. And this model is a part of every stored network.
"""

import zlib
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from scipy.special import logit

from .._core.ordering import row_ranks
from .._core.scores import Scores
from .._core.sparse import (
    BLOCK_ENTRIES,
    locate,
    segment_blocks,
    segment_reduce,
    spread,
    stored_in,
    with_data,
)
from .._core.training import TrainingSet
from .._core.typing import Array
from ._inputs import as_float32, scored_labels
from ._residual import Residual, fit_logistic, sample_rows

Calibration: TypeAlias = dict[str, Any]
# Some scores, their levels, and the least that a row's top level counts as.
Knots: TypeAlias = tuple[Array, Array, float]

_FEW_ENTRIES = 30_000


def fit_calibration(
    parts: list[Scores], data: TrainingSet, rng: np.random.Generator
) -> Calibration:
    """Learn one map, shared by all labels, from a score in its row to a logit.

    A weight for each label cannot be learned from five positives, but this can: it is
    a quadratic logistic model of a few descriptions of the entry.
    """
    scored = scored_labels(parts)
    rows = sample_rows(scored, data.y, rng)
    sample, sample_parts = data.take(rows), [part.take(rows) for part in parts]
    state: Calibration = {
        "knots": [_find_knots(part.entries) for part in sample_parts],
        "positives": data.positives.astype(np.float32),
        "unscored": _unscored_logits(data, scored),
        # A label's usual level when true starts from so many rows at that of all
        # labels.
        "prior_rows": 3,
        "fitted_on": _fingerprint(data),
    }
    state["totals"] = [
        _label_totals(part.entries, knots, data)
        for part, knots in zip(parts, state["knots"], strict=True)
    ]
    state["true_levels"] = [
        float(totals[3].sum() / (totals[2].sum() + 1)) for totals in state["totals"]
    ]
    entries, features = _describe(state, sample_parts, sample)
    count = max(entries.nnz, 1)
    state["mean"] = features.sum(axis=1, keepdims=True) / count
    features -= state["mean"]
    state["scale"] = np.sqrt((features**2).sum(axis=1, keepdims=True) / count) + 0.01
    features /= state["scale"]
    hits, weight = stored_in(entries, sample.y), sample.entry_weights(entries)
    shares = _keep_probabilities(features, hits)
    kept = np.flatnonzero(rng.random(len(hits)) < shares)
    weight = (1.0 if weight is None else weight[kept]) / shares[kept]
    features, n = features[:, kept], len(features)
    left, right = np.triu_indices(n)
    # Shrinking the products makes the ridge hold them back more than the rest.
    terms = np.vstack([features, features[left] * features[right] / 4])
    coefs = fit_logistic(terms.T, hits[kept], weight).astype(np.float32)
    state["linear"], state["intercept"] = coefs[:n], float(coefs[-1])
    state["quadratic"] = np.zeros((n, n), dtype=np.float32)
    state["quadratic"][left, right] = coefs[n:-1] / 4
    return state


def _keep_probabilities(features: Array, hits: Array) -> Array:
    """Thin out the entries that are plainly false, since they teach little."""
    if len(hits) < _FEW_ENTRIES or not hits.any():
        return np.ones(len(hits))
    # Least squares gives a rough probability; the features are centred.
    gram = features @ features.T + np.eye(len(features))
    rough = hits.mean() + np.linalg.solve(gram, features @ hits) @ features
    return np.where(hits, 1, np.clip(4 * rough, _FEW_ENTRIES / 4 / len(hits), 1))


def calibrate(
    state: Calibration, parts: list[Scores], seen: TrainingSet | None = None
) -> Residual:
    """Give scored entries their logits; `seen` are these rows, in training."""
    if seen is not None and _fingerprint(seen) != state["fitted_on"]:
        seen = None  # A warm start on other rows, which are in no count.
    n_rows = parts[0].shape[0]
    n_blocks = min(n_rows, sum(part.entries.nnz for part in parts) // BLOCK_ENTRIES + 1)
    if n_blocks == 1:
        return Residual(_calibrate_block(state, parts, seen), state["unscored"])
    blocks = [
        _calibrate_block(state, [p.take(rows) for p in parts], seen and seen.take(rows))
        for rows in np.array_split(np.arange(n_rows), n_blocks)
    ]
    return Residual(sp.vstack(blocks, format="csr"), state["unscored"])


def _fingerprint(data: TrainingSet) -> int:
    return zlib.crc32(np.append(data.y.indptr, data.y.indices).astype(np.int64).data)


def _calibrate_block(
    state: Calibration, parts: list[Scores], seen: TrainingSet | None
) -> sp.csr_array:
    entries, features = _describe(state, parts, seen)
    features -= state["mean"]
    features /= state["scale"]
    slopes = state["quadratic"] @ features + state["linear"][:, None]
    logits = np.einsum("ij,ij->j", slopes, features) + state["intercept"]
    return with_data(entries, logits)


def _describe(
    state: Calibration, parts: list[Scores], seen: TrainingSet | None
) -> tuple[sp.csr_array, Array]:
    """Return the scored entries, and their features as (n_features, n_entries)."""
    entries = scored_labels(parts)
    positives = state["positives"][entries.indices]
    if seen is not None:
        # A row must not find its own labels in the counts: a new row would not.
        weights = seen.entry_weights(entries)
        own: Any = np.float32(1.0 if weights is None else weights)
        hits = stored_in(entries, seen.y)
        positives = np.maximum(positives - own * hits, 0)
    features = [np.log1p(positives)]
    for index, part in enumerate(parts):
        columns = _describe_scores(part.entries, state["knots"][index])
        if len(parts) > 1:
            # Position -1 is a column of zeros, for what this scorer did not score.
            places = locate(part.entries, entries)
            columns = np.pad(columns, [(0, 0), (0, 1)])[:, places]
        totals = state["totals"][index].take(entries.indices, axis=1)
        if seen is not None:
            own_tallies = own * _tallies(columns[0], columns[1], hits)
            totals = np.maximum(totals - own_tallies, 0)
        shares, true_shares, n_true, true_levels = totals
        usual = true_levels + state["prior_rows"] * state["true_levels"][index]
        usual /= n_true + state["prior_rows"]
        features += [*columns, np.log1p(shares), np.log1p(true_shares), usual]
    return entries, np.array(features, dtype=np.float32)


def _tallies(share: Array, level: Array, hits: Array) -> Array:
    """Return what each entry adds to its label's statistics for a scorer."""
    return np.array([share, share * hits, (share > 0) & hits, level * hits])


def _label_totals(entries: sp.csr_array, knots: Knots, data: TrainingSet) -> Array:
    totals = np.zeros((4, data.n_labels))
    for rows, _, _ in segment_blocks(entries.indptr, 8 * BLOCK_ENTRIES):
        block, seen = entries[rows], data.take(np.arange(rows.start, rows.stop))
        level, _, share = _row_shares(block, knots)
        tallies = _tallies(share, level, stored_in(block, seen.y))
        totals += [_label_sums(seen, block, tally) for tally in tallies]
    return totals.astype(np.float32)


def _describe_scores(entries: sp.csr_array, knots: Knots) -> Array:
    level, top, share = _row_shares(entries, knots)
    total = segment_reduce(np.add, np.expm1(level), entries.indptr)
    closeness = 1 / np.sqrt(1.0 + row_ranks(entries))
    total = np.maximum(spread(np.log1p(total), entries.indptr), top)
    return np.array([share, level, top, total, closeness], dtype=np.float32)


def _row_shares(entries: sp.csr_array, knots: Knots) -> tuple[Array, Array, Array]:
    """Return each entry's level, its row's top level, and its share of that top."""
    scores, levels, floor = knots
    level = np.interp(as_float32(entries.data), scores, levels).astype(np.float32)
    tops = segment_reduce(np.maximum, level, entries.indptr)
    # Without a floor, every label of a blank row would look like a row's best.
    top = spread(np.maximum(tops, floor), entries.indptr)
    return level, top, np.exp(level - top)


def _find_knots(entries: sp.csr_array) -> Knots:
    """Tabulate a score's level: minus the log of the share of scores above it."""
    values = as_float32(entries.data) if entries.nnz else np.zeros(1)
    # These quantiles grow denser toward the top scores, among which the cut falls.
    levels = np.arange(0, max(8.01, np.log1p(len(values) / 40)), 0.25)
    quantiles = np.quantile(values, -np.expm1(-levels))
    distinct, first = np.unique(quantiles, return_index=True)
    tops = segment_reduce(np.maximum, entries.data, entries.indptr, empty=-np.inf)
    low_top = np.quantile(as_float32(tops), 0.02, method="lower")
    return distinct, levels[first], float(np.interp(low_top, distinct, levels[first]))


def _unscored_logits(data: TrainingSet, scored: sp.csr_array) -> Array:
    """Return the log-odds of each label being true where it was not scored."""
    missed = data.positives - _label_sums(data, scored, stored_in(scored, data.y))
    unscored = np.maximum(data.label_totals - _label_sums(data, scored, 1.0), 0)
    prior = np.clip(missed.mean(), 0.01, 0.5)
    return logit((np.maximum(missed, 0) + prior) / (unscored + 1)).astype(np.float32)


def _label_sums(data: TrainingSet, matrix: sp.csr_array, values: Any) -> Array:
    weights = data.entry_weights(matrix)
    values = np.broadcast_to(values * (1.0 if weights is None else weights), matrix.nnz)
    return np.bincount(matrix.indices, values, data.n_labels)
