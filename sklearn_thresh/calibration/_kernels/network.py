"""Applying the small network."""

import numba
import numpy as np

from ..._core.kernels import (
    FLOAT_ROWS,
    FLOATS,
    at,
    compiled,
)
from ..._core.typing import Array

_TILE = 128


@numba.njit(inline="always")
def _apply_layer(inputs: Array, weights: Array, biases: Array, out: Array) -> None:
    """Apply a dense layer and a ReLU to a tile of cells, which are the columns."""
    n_inputs = len(weights)
    for unit in range(len(biases)):
        for cell in range(_TILE):
            out[unit, cell] = biases[unit]
        # Four inputs at a time, so that the sums are read and written less often.
        for i in range(0, n_inputs - 3, 4):
            a, b = weights[i, unit], weights[i + 1, unit]
            c, d = weights[i + 2, unit], weights[i + 3, unit]
            for cell in range(_TILE):
                ab = a * inputs[i, cell] + b * inputs[i + 1, cell]
                cd = c * inputs[i + 2, cell] + d * inputs[i + 3, cell]
                out[unit, cell] += ab + cd
        for i in range(n_inputs // 4 * 4, n_inputs):
            a = weights[i, unit]
            for cell in range(_TILE):
                out[unit, cell] += a * inputs[i, cell]
        for cell in range(_TILE):
            out[unit, cell] = max(out[unit, cell], np.float32(0))


@compiled(
    FLOAT_ROWS,
    numba.float32,
    FLOATS,
    FLOATS,
    *[FLOAT_ROWS, FLOATS] * 2,
    FLOATS,
    FLOATS,
    FLOATS,
    numba.float32[::1],
)
def apply_network(
    features: Array,
    limit: float,
    mean: Array,
    deviation: Array,
    first: Array,
    first_bias: Array,
    second: Array,
    second_bias: Array,
    output: Array,
    linear: Array,
    bias: Array,
    out: Array,
) -> None:
    """Fill in a `Network`'s result for each column of `features`.

    BLAS would round a cell's sums by its place in the batch. These keep one order.
    """
    inputs = np.zeros((len(mean), _TILE), np.float32)
    hidden = np.empty((len(first_bias), _TILE), np.float32)
    deep = np.empty((len(second_bias), _TILE), np.float32)
    for start in range(0, len(out), _TILE):
        size = min(_TILE, len(out) - start)
        for i in range(len(mean)):
            centre, unit = mean[i], deviation[i]
            for cell in range(size):
                value = (features[i, at(start + cell)] - centre) / unit
                inputs[i, cell] = min(max(value, -limit), limit)
        _apply_layer(inputs, first, first_bias, hidden)
        _apply_layer(hidden, second, second_bias, deep)
        for cell in range(size):
            out[at(start + cell)] = bias[0]
        for values, weights in (inputs, linear), (deep, output):
            for i in range(len(weights)):
                weight = weights[i]
                for cell in range(size):
                    out[at(start + cell)] += weight * values[i, cell]
