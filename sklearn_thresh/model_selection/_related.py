"""Groups for rows that are not independent, where the user gave none.

A model that is tested on copies or relatives of its training rows looks better than it
is, and the more so the more it can memorise. Keeping such rows in one fold prevents it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from .._core.examples import row_blocks
from .._core.ordering import row_ranks, top_k
from .._core.scorers import find_signed, split_scorers
from .._core.scores import Scores
from .._core.sparse import make_csr, row_sums, spread
from .._core.training import TrainingSet
from .._core.truth import Labelled, Truth
from .._core.typing import Array

_N_BLOCKS, _MAX_BLOCK_ROWS = 20, 500
_N_DIMENSIONS, _N_NEAREST, _N_PROBES = 64, 32, 400
# Near copies are sought among at most so many rows, by all pairs within each block.
_MAX_COMPARED_ROWS, _COMPARED_BLOCK = 100_000, 3000
# Rows with one label set are related if their errors correlate so much, in a sample.
_SHARED_ERRORS, _SAMPLED_ROWS = 0.04, 2000


def with_inferred_groups(data: TrainingSet) -> TrainingSet:
    """Return rows that have no groups with some, if any of them are related."""
    if data.groups is not None or data.is_searched or data.n_samples < 10:
        return data
    # The seed only picks hash functions, so the same rows always get the same groups.
    rng = np.random.default_rng(0)
    codes = rng.integers(2**62, size=data.n_labels, dtype=np.uint64)
    label_sets = _numbered(row_sums(codes[data.y.indices], data.y.indptr))
    if _comes_by_source(data, label_sets):
        groups = _blocks(label_sets)
    else:
        groups, probed, is_alike = _copies(data, label_sets, rng)
        firsts = np.unique(groups, return_index=True)[1]
        if _knows_more_than_scores(data, probed, is_alike) and _share_errors(
            data, firsts, label_sets
        ):
            kept_apart = data.n_samples + groups
            groups = _numbered(np.where(_is_common(label_sets), kept_apart, label_sets))
    are_related = groups.max() + 1 < len(groups)
    return replace(data, groups=groups if are_related else None, is_searched=True)


def group_rows(estimator: Any, data: TrainingSet) -> TrainingSet:
    """Do as `with_inferred_groups`, and show what was found as `groups_`."""
    found = with_inferred_groups(data)
    groups = found.groups if found.is_searched else None
    if groups is not None and data.kept is not None:
        groups = np.full(len(data.kept), -1)
        groups[data.kept] = found.groups
    estimator.groups_ = groups
    return found


def _comes_by_source(data: TrainingSet, label_sets: Array) -> bool:
    """Tell whether neighbouring rows share their labels more than by chance.

    That is the mark of an artist's tracks, or of a video's frames.
    """
    n_pairs, sizes = len(label_sets), np.bincount(label_sets)
    by_chance = float(sizes @ (sizes - 1) / n_pairs)
    n_alike = int(np.sum(label_sets[1:] == label_sets[:-1]))
    if data.unknown is not None:
        n_alike, n_pairs = _count_alike(data, np.arange(data.n_samples) - 1)
        shuffled = np.random.default_rng(0).permutation(data.n_samples)
        alike, comparable = _count_alike(data, shuffled)
        by_chance = n_pairs * (alike + 1) / (comparable + 1)
    return n_alike >= by_chance + 4 * np.sqrt(by_chance) + max(0.05 * n_pairs, 3)


def _count_alike(data: TrainingSet, others: Array) -> tuple[int, int]:
    """Count the rows that agree with another, among those whose tags it judged."""
    judged = data.truth_at(others).known_only(data.y)
    rows = np.flatnonzero(np.diff(judged.indptr))
    return int(_agree_where_known(data, rows, others[rows, None]).sum()), len(rows)


def _blocks(label_sets: Array) -> Array:
    """Cut rows that come by source into blocks."""
    n_rows = len(label_sets)
    n_blocks = max(_N_BLOCKS, n_rows // _MAX_BLOCK_ROWS)
    blocks = np.arange(n_rows) * n_blocks // n_rows
    # A source may turn up again in another block, where its label set gives it away. So
    # a label set goes whole to the block that has most of it, unless it is too common.
    counts = sp.csr_array((np.ones(n_rows), (label_sets, blocks)))
    homes = top_k(counts, 1).indices[label_sets]
    return _numbered(np.where(_is_common(label_sets), blocks, homes))


def _knows_more_than_scores(data: TrainingSet, rows: Array, is_alike: Array) -> bool:
    """Tell whether the nearest row gives away label sets that the scores do not.

    Only sets of several labels count, as a single label recurs in any data.
    """
    sizes = np.diff(data.y.indptr)[rows]
    rows, is_alike, sizes = (each[sizes > 1] for each in (rows, is_alike, sizes))
    if is_alike.sum() < 4:
        return False
    sample = _first_scorer(data.take(rows))
    entries = sample.scores.entries
    is_top = row_ranks(entries) < spread(sizes, entries.indptr)
    is_exact = row_sums(is_top & sample.hits, entries.indptr) == sizes
    return bool(
        is_alike.sum() >= 0.7 * is_exact.sum() and (is_alike & ~is_exact).mean() > 0.03
    )


def _share_errors(data: TrainingSet, rows: Array, label_sets: Array) -> bool:
    """Tell whether the scores err alike among rows that have the same label set.

    An album's tracks do, whatever their order. Patients with the same diagnoses do not.
    """
    sets = label_sets[rows]
    rows = rows[(np.bincount(sets)[sets] > 1) & ~_is_common(label_sets)[rows]]
    rows = rows[label_sets[rows].argsort(kind="stable")[:_SAMPLED_ROWS]]
    if len(rows) < 10:
        return False
    sample = _first_scorer(data.take(rows)).with_known_scores()
    entries, hits, sets = (
        sample.scores.entries,
        sample.hits,
        _numbered(label_sets[rows]),
    )
    # A rough probability: one half where as many scores lie above as labels are true.
    n_above = entries.nnz - np.sort(entries.data).searchsorted(entries.data)
    errors = hits - 1 / (1 + (n_above / max(hits.sum(), 1)) ** 2)
    # What all of a label's true or false rows have in common is no sign of a source.
    kinds = 2 * entries.indices.astype(np.intp) + hits
    errors -= (np.bincount(kinds, errors) / np.bincount(kinds).clip(min=1))[kinds]
    owners = spread(sets, entries.indptr)
    cells = _numbered(owners.astype(np.int64) * data.n_labels + entries.indices)
    # The end of the sample may leave the last set with one row.
    n_others = (np.bincount(sets) - 1).clip(min=1)
    others = (np.bincount(cells, errors)[cells] - errors) / n_others[owners]
    by_set = np.bincount(owners, errors * others)
    # The correlation must be sizeable, and come from more than a few sets.
    floor = max(_SHARED_ERRORS * (errors @ errors), 3 * np.sqrt(by_set @ by_set))
    return bool(by_set.sum() > floor)


def _first_scorer(data: TrainingSet) -> TrainingSet:
    return data.with_scores(
        split_scorers(data.scores, find_signed(data.scores, data.n_labels))[0]
    )


def _is_common(label_sets: Array) -> Array:
    """Mark the rows whose label set is too frequent to be held out whole."""
    return np.bincount(label_sets)[label_sets] > 2 * len(label_sets) / _N_BLOCKS


def _copies(
    data: TrainingSet, label_sets: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Group the rows that have the same labels and the same scores, or nearly.

    Also return some rows, and whether the nearest other one has the same labels.
    """
    n_rows, rows = len(label_sets), np.arange(len(label_sets))
    points = _embed(data.scores, rng)
    # Column by column, so that equal rows are summed in the same order.
    factors = rng.normal(size=(points.shape[1], 1))
    key = _numbered(reduce(np.add, map(np.multiply, points.T, factors)))
    # Copies that several reviewers saw have other holes, and so other label sets.
    groups = _numbered(key * np.int64(n_rows) + label_sets * (data.unknown is None))
    firsts = np.unique(groups, return_index=True)[1]
    probed, is_alike = rows[:0], np.zeros(0, dtype=bool)
    if 3 <= len(firsts) <= _MAX_COMPARED_ROWS:
        agree = partial(_agree, data.truth_at(firsts), label_sets[firsts])
        joined, probed, is_alike = _near_copies(
            points[firsts], label_sets[firsts], agree, rng
        )
        groups, probed = joined[groups], firsts[probed]
    # A row that is this common is no copy: new rows will repeat it too.
    is_common = np.bincount(groups)[groups] > max(n_rows / 20, 3)
    return _numbered(np.where(is_common, n_rows + rows, groups)), probed, is_alike


def _agree(truth: Truth, label_sets: Array, rows: Array, others: Array) -> Array:
    """Tell which of each row's `others` have its labels."""
    if truth.unknown is None:
        return label_sets[others] == label_sets[rows, None]
    return _agree_where_known(truth, rows, others)


def _agree_where_known(truth: Labelled, rows: Array, others: Array) -> Array:
    possible = truth.y + truth.unknown

    def is_denied(first: Array, second: Array) -> Array:
        true = truth.y[first]
        return true.multiply(possible[second]).sum(axis=1) < np.diff(true.indptr)

    clashes = [is_denied(rows, each) | is_denied(each, rows) for each in others.T]
    return ~np.column_stack(clashes)


def _near_copies(
    points: Array,
    label_sets: Array,
    agree: Callable[[Array, Array], Array],
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """Join rows with their nearest ones, if the data shows signs of near copies.

    Also return the rows that were probed, and whether their nearest has their labels.
    """
    n_rows = len(points)

    def neighbors(among: Array, places: Array) -> tuple[Array, Array, Array]:
        distances, nearest = _nearest(points[among], places)
        is_alike = agree(among[places], nearest := among[nearest])
        # Copies have the row's labels, and are twice as near as the next row.
        is_last = np.logical_and.accumulate(is_alike, axis=1)
        is_last[:, :-1] &= 2 * distances[:, :-1] < distances[:, 1:]
        is_last[:, -1] = False
        is_copy = np.logical_or.accumulate(is_last[:, ::-1], axis=1)[:, ::-1]
        return nearest, is_alike, is_copy

    # Most data has next to none, which a few rows are enough to show.
    probed = rng.permutation(n_rows)[:_N_PROBES]
    _, is_alike, is_copy = neighbors(np.arange(n_rows), probed)
    found = probed, is_alike[:, 0]
    # Noisier copies leave no such gap. But if each row has two, the labels agree up to
    # the second nearest row and then abruptly less, whereas a true likeness fades
    # slowly.
    drops = -np.diff(is_alike.mean(axis=0))
    is_abrupt = drops.max() > 0.25 + 1 / np.sqrt(len(is_alike))
    n_suspect = drops.argmax() + 1 if is_abrupt else 0
    # In d dimensions, one row in 2^d has such a gap by chance.
    if n_suspect == 0 and is_copy[:, 0].mean() < 0.04 + 0.5 ** points.shape[1]:
        return np.arange(n_rows), *found
    # In this order, copies lie close together.
    order = np.lexsort((points.sum(axis=1), label_sets))
    blocks = np.array_split(order, -(-n_rows // _COMPARED_BLOCK))
    each = (neighbors(block, np.arange(len(block))) for block in blocks)
    nearest, is_alike, is_copy = map(np.concatenate, zip(*each, strict=True))
    is_copy[:, :n_suspect] |= is_alike[:, :n_suspect]
    pairs = order[np.nonzero(is_copy)[0]], nearest[is_copy]
    graph = sp.coo_array((np.ones(len(pairs[0])), pairs), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1], *found


def _nearest(points: Array, rows: Array) -> tuple[Array, Array]:
    """Return the distances from some rows to their nearest others, and those."""
    n_nearest, found = min(_N_NEAREST, len(points)) - 1, []
    centred = points - points.mean(axis=0)
    halves = np.square(centred).sum(axis=1) / 2
    for block in row_blocks(len(rows), len(points), 2**20):
        own = rows[block]
        rough = halves - centred[own] @ centred.T
        rough[np.arange(len(own)), own] = np.inf
        nearest = rough.argpartition(n_nearest - 1, axis=1)[:, :n_nearest]
        # The product is too rough for the distance between near copies.
        distances = np.linalg.norm(points[nearest] - points[own, None], axis=2)
        order = distances.argsort(axis=1)
        found.append(
            [np.take_along_axis(each, order, 1) for each in (distances, nearest)]
        )
    distances, nearest = map(np.concatenate, zip(*found, strict=True))
    return distances, nearest


def _embed(scores: Scores, rng: np.random.Generator) -> Array:
    """Hash rows into a few dimensions, which about keeps the distances between them."""
    width = scores.shape[1]
    places = rng.permutation(width) % _N_DIMENSIONS
    signs = rng.choice(np.array([-1, 1], np.float32), width)
    blocks, unit = [], max(np.abs(scores.bounds)) or 1
    for block in scores.blocks():
        entries = block.entries
        values = (entries.data.astype(np.float64) / unit).astype(np.float32)
        # A root lets a row's many low scores tell it from other rows.
        values = (values if scores.signed else np.sqrt(values)) * signs[entries.indices]
        parts = values, places[entries.indices], entries.indptr
        blocks.append(make_csr(*parts, min(width, _N_DIMENSIONS)).toarray())
    return np.vstack(blocks)


def _numbered(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]
