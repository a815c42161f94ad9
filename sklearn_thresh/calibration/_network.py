"""The small network that all labels share, in NumPy.

It has a few thousand weights, so a training step takes less time than a deep learning
framework needs to dispatch one.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .._core.sparse import spread, stored_in
from .._core.threads import serial_blas
from .._core.truth import Labelled
from .._core.typing import Array
from ._candidates import Candidates

_BATCH_SIZE = 512
_FEW_ENTRIES = 30_000
# Precisions of the normal priors on the weights, so they matter less as data grows.
_HIDDEN_PENALTY, _LINEAR_PENALTY = 25.0, 10.0


class Network(NamedTuple):
    """A linear term plus two hidden layers, which correct given log-odds.

    Attributes
    ----------
    inputs : list of str
        The columns that it reads, in the order of its weights.
    mean, deviation, limit
        Inputs are standardised, and then clipped at plus or minus `limit`.
    """

    inputs: list[str]
    limit: float
    mean: Array
    deviation: Array
    first: Array
    first_bias: Array
    second: Array
    second_bias: Array
    output: Array
    linear: Array
    bias: Array

    def correction(self, columns: dict[str, Array]) -> Array:
        """Return what to add to the log-odds of each candidate."""
        from ._kernels.network import apply_network

        features = np.array([columns[name] for name in self.inputs], np.float32)
        result = np.empty(features.shape[1], dtype=np.float32)
        apply_network(features, *self[1:], result)
        return result

    def _gradient(
        self, inputs: Array, offsets: Array, truth: Array, weight: Array
    ) -> Array:
        """Return the gradient of the summed log loss, flat, in the fields' order."""
        first = np.maximum(inputs @ self.first + self.first_bias, 0)
        second = np.maximum(first @ self.second + self.second_bias, 0)
        correction = second @ self.output + inputs @ self.linear + self.bias
        error = (expit(offsets + correction) - truth) * weight
        at_second = np.outer(error, self.output)
        at_second *= second > 0
        at_first = at_second @ self.second.T
        at_first *= first > 0
        ones = np.ones_like(error)
        hidden = inputs.T @ at_first, ones @ at_first
        deep = first.T @ at_second, ones @ at_second
        last = error @ second, error @ inputs, error.sum()
        return np.concatenate([part.ravel() for part in (*hidden, *deep, *last)])


class Examples(NamedTuple):
    """Candidates to learn from, with the log-odds that the network is to correct."""

    names: list[str]
    features: Array
    offsets: Array
    truth: Array
    weight: Array

    @classmethod
    def of(
        cls,
        candidates: Candidates,
        offsets: Array,
        labels: Labelled,
        n_candidates: int,
        rng: np.random.Generator,
    ) -> "Examples":
        """Take a chunk of the `n_candidates`, and thin it out if those are many."""
        cells, columns, _ = candidates
        # The plain log-odds say no more than the level does.
        names = [name for name in columns if not name.startswith("plain")]
        truth = stored_in(cells, labels.y)
        # Easy negatives teach little. Keeping a known share only shifts the log-odds.
        share = (10 * expit(offsets)).clip(
            0.05 if n_candidates > _FEW_ENTRIES else 1, 1
        )
        is_drawn = truth | (rng.random(len(truth), np.float32) < share)
        kept = np.flatnonzero(is_drawn & labels.is_known(cells))
        features = np.array([columns[name].take(kept) for name in names], np.float32)
        weight = spread(labels.judged_weight.astype(np.float32), cells.indptr)
        offsets = (offsets - np.log(share)).astype(np.float32)
        return cls(names, features.T.copy(), offsets[kept], truth[kept], weight[kept])


def fit_network(
    chunks: list[Examples],
    widths: tuple[int, int],
    max_steps: int,
    rng: np.random.Generator,
) -> Network:
    """Learn on the log loss, by Adam (Kingma and Ba, 2015)."""
    names, *parts = zip(*chunks, strict=True)
    features, offsets, truth, weight = map(np.concatenate, parts)
    network, flat, penalties = _initial_network(names[0], features, widths, rng)
    n_entries = len(truth)
    if n_entries == 0:
        return network
    # In place, as this is the largest array of a fit.
    features -= network.mean
    features /= network.deviation
    inputs = features.clip(-network.limit, network.limit, out=features)
    size = min(_BATCH_SIZE, n_entries)
    weight = (weight / size).astype(np.float32)
    penalties /= n_entries
    n_steps = min(max_steps, 40 * n_entries // size + 20)
    mean, square = np.zeros((2, len(flat)), dtype=np.float32)
    waiting = np.empty(0, dtype=np.intp)
    with serial_blas():
        for step in range(1, n_steps + 1):
            if len(waiting) < size:
                waiting = rng.permutation(n_entries)
            rows, waiting = waiting[:size], waiting[size:]
            gradient = network._gradient(
                inputs.take(rows, axis=0), offsets[rows], truth[rows], weight[rows]
            )
            gradient += penalties * flat
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            rate = 0.007 * min(1, 2.01 - 2 * step / n_steps)
            rate *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            flat -= rate * mean / (np.sqrt(square) + 1e-6)
            if step % 20 == 0:
                # Unused weights decay into subnormal numbers, which are very slow.
                for array, tiny in (flat, 1e-8), (mean, 1e-15), (square, 1e-25):
                    array[np.abs(array) < tiny] = 0
    return Network(*network[:2], *map(np.copy, network[2:]))


def _initial_network(
    names: list[str], features: Array, widths: tuple[int, int], rng: np.random.Generator
) -> tuple[Network, Array, Array]:
    """Return a network that corrects nothing, its weights as one array, penalties."""
    n_inputs, (n_first, n_second) = features.shape[1], widths
    layers = [
        (rng.normal(0, n_inputs**-0.5, (n_inputs, n_first)), _HIDDEN_PENALTY),
        (np.zeros(n_first), 0),
        (rng.normal(0, n_first**-0.5, (n_first, n_second)), _HIDDEN_PENALTY),
        (np.zeros(n_second), 0),
        (np.zeros(n_second), _HIDDEN_PENALTY),
        (np.zeros(n_inputs), _LINEAR_PENALTY),
        (np.zeros(1), 0),
    ]
    flat = np.concatenate([values.ravel() for values, _ in layers], dtype=np.float32)
    sizes = [values.size for values, _ in layers]
    penalties = np.repeat(np.array([each for _, each in layers], np.float32), sizes)
    parts = np.split(flat, np.cumsum(sizes)[:-1])
    views = (p.reshape(v.shape) for p, (v, _) in zip(parts, layers, strict=True))
    sample = features[:: len(features) // 50_000 + 1].astype(np.float64)
    if len(sample) == 0:
        sample = np.zeros((1, n_inputs))
    mean, deviation = np.array([sample.mean(0), sample.std(0) + 0.01], np.float32)
    return Network(names, 8.0, mean, deviation, *views), flat, penalties
