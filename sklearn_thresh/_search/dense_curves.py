"""The curves of unweighted dense scores, found without listing their entries."""

import numpy as np

from .._core.sparse import segment_ids
from .._core.threads import allowed_threads, map_threads
from .._core.training import TrainingSet
from .._core.typing import Array
from .curves import Curves, true_cuts

# So many columns are transposed together, which uses each cache line whole.
LABELS_AT_A_TIME = 32
# NumPy sorts a run of this size inside the vector registers, which on some processors
# is ten times as fast for each value as sorting a longer one.
RUN_BYTES = 2048
THREADED_CELLS = 2**23


def dense_label_curves(data: TrainingSet) -> Curves:
    """The true rows alone give the cuts; each sorted column says what they select."""
    matrix, signed = data.scores.matrix, data.scores.signed
    labels = data.y.indices
    values = matrix[segment_ids(data.y.indptr), labels]
    if not signed:
        labels, values = labels[values > 0], values[values > 0]
    lowest_in, tp, indptr = true_cuts(labels, data.n_labels, values, None)

    predicted, highest_out = np.empty_like(tp), np.empty_like(lowest_in)
    run = min(RUN_BYTES // matrix.itemsize, 1 << (data.n_samples - 1).bit_length())
    n_runs = -(-data.n_samples // run)

    def fill(firsts: range) -> None:
        buffer = np.empty(
            (min(LABELS_AT_A_TIME, data.n_labels), n_runs * run), matrix.dtype
        )
        for first in firsts:
            block = matrix[:, first : first + LABELS_AT_A_TIME]
            columns = _transpose_into(buffer[: block.shape[1]], block)
            bounds = indptr[first : first + len(columns) + 1]
            points = slice(bounds[0], bounds[-1])
            # Every cut is looked up in every run, which pays only while cuts are few.
            if bounds[-1] - bounds[0] < len(columns) * run // 2:
                runs = columns.reshape(len(columns), n_runs, run)
                found = _look_up_in_runs(runs, segment_ids(bounds), lowest_in[points])
            else:
                found = _look_up(
                    columns, np.split(lowest_in[points], bounds[1:-1] - bounds[0])
                )
            predicted[points], highest_out[points] = n_runs * run - found[0], found[1]

    blocks = range(0, data.n_labels, LABELS_AT_A_TIME)
    n_threads = allowed_threads() if matrix.size >= THREADED_CELLS else 1
    map_threads(fill, [blocks[thread::n_threads] for thread in range(n_threads)])
    if not signed:
        highest_out[highest_out <= 0] = -np.inf
    return Curves(lowest_in, highest_out, tp, predicted, indptr)


def _transpose_into(buffer: Array, block: Array, tile: int = 256) -> Array:
    """Copy in tiles, which is several times kinder to the cache; pad with -inf."""
    columns = buffer[:, : len(block)]
    for start in range(0, len(block), tile):
        columns[:, start : start + tile] = block[start : start + tile].copy().T
    buffer[:, len(block) :] = -np.inf
    return buffer


def _look_up(columns: Array, cuts: list[Array]) -> tuple[Array, Array]:
    """Return the number of values below each cut, and the highest of them."""
    columns.sort()
    counts = [c.searchsorted(own) for c, own in zip(columns, cuts, strict=True)]
    labels = np.repeat(np.arange(len(cuts)), [len(own) for own in cuts])
    below = np.concatenate(counts)
    return below, np.where(below > 0, columns[labels, below - 1], -np.inf)


def _look_up_in_runs(runs: Array, labels: Array, cuts: Array) -> tuple[Array, Array]:
    """Do as `_look_up`, by binary searches in all runs at once."""
    runs.sort()
    _, n_runs, run = runs.shape
    values = runs.ravel()
    starts = (labels * n_runs + np.arange(n_runs)[:, None]) * run
    # The last value below the cut, or else the first of the run.
    last, step = starts.copy(), run // 2
    while step:
        last += (values[step:].take(last) < cuts) * step
        step //= 2
    found = values.take(last)
    is_below = found < cuts
    last += is_below - starts
    return last.sum(axis=0), np.where(is_below, found, -np.inf).max(axis=0)
