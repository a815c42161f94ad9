"""The small network that all labels share, in NumPy.

It has a few thousand weights, so a training step takes less time than a deep learning
framework needs to dispatch one.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from .._core.sparse import entry_blocks
from .._core.typing import Array

_BATCH_SIZE = 512
_FEW_ENTRIES = 30_000
# Precisions of the normal priors on the weights, so they matter less as data grows.
_HIDDEN_PENALTY, _LINEAR_PENALTY = 25.0, 10.0
_thread_pools = cache(ThreadpoolController)


class Network(NamedTuple):
    """A linear term plus two hidden layers, which correct given log-odds."""

    mean: Array
    deviation: Array
    first: Array
    first_bias: Array
    second: Array
    second_bias: Array
    output: Array
    linear: Array
    bias: Array

    def correction(self, features: Array) -> Array:
        """Return what to add to the log-odds of each row of `features`."""
        result = np.empty(len(features), dtype=np.float32)
        for rows in entry_blocks(len(features), 4096):
            # In single precision, the order of the rows would show in the last digit.
            inputs = self._standardise(features[rows]).astype(np.float64)
            result[rows] = self._forward(inputs)[-1]
        return result

    def _standardise(self, features: Array) -> Array:
        inputs = features - self.mean
        inputs /= self.deviation
        return inputs.clip(-8, 8, out=inputs)

    def _forward(self, inputs: Array) -> tuple[Array, Array, Array]:
        first = inputs @ self.first
        first += self.first_bias
        np.maximum(first, 0, out=first)
        second = first @ self.second
        second += self.second_bias
        np.maximum(second, 0, out=second)
        return first, second, second @ self.output + inputs @ self.linear + self.bias

    def _gradient(
        self, inputs: Array, offsets: Array, truth: Array, weight: Array
    ) -> Array:
        """Return the gradient of the summed log loss, flat, in the fields' order."""
        first, second, correction = self._forward(inputs)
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


def fit_network(
    features: Array,
    offsets: Array,
    truth: Array,
    weight: Array,
    rng: np.random.Generator,
    *,
    widths: tuple[int, int],
    max_steps: int,
) -> Network:
    """Learn to correct the log-odds in `offsets`, by Adam on the log loss."""
    if len(truth) > _FEW_ENTRIES:
        # Easy negatives teach little. Keeping a known share only shifts the log-odds.
        share = (10 * expit(offsets)).clip(0.05, 1)
        kept = np.flatnonzero(truth | (rng.random(len(truth), np.float32) < share))
        offsets = offsets[kept] - np.log(share[kept])
        features, truth, weight = features[kept], truth[kept], weight[kept]
    network, flat, penalties = _initial_network(features, widths, rng)
    n_entries = len(truth)
    if n_entries == 0:
        return network
    inputs, size = network._standardise(features), min(_BATCH_SIZE, n_entries)
    weight = (weight / size).astype(np.float32)
    penalties /= n_entries
    n_steps = min(max_steps, 40 * n_entries // size + 100)
    mean, square = np.zeros((2, len(flat)), dtype=np.float32)
    waiting = np.empty(0, dtype=np.intp)
    # Threads cost more than they save on products this small.
    with _thread_pools().limit(limits=1, user_api="blas"):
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
    return Network(*map(np.copy, network))


def _initial_network(
    features: Array, widths: tuple[int, int], rng: np.random.Generator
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
    return Network(mean, deviation, *views), flat, penalties
