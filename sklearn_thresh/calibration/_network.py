"""The small network that all labels share, in NumPy.

It has a few thousand weights, so a training step takes less time than a deep learning
framework needs to dispatch one.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from .._core.sparse import spread, stored_in
from .._core.truth import Labelled
from .._core.typing import Array
from ._candidates import Candidates

# Smaller batches spend their time in Python, and larger ones learn less in a pass.
_BATCH_SIZE = 512
# In standard deviations: no input counts for more.
_LIMIT = 8.0
# With fewer candidates than these, thinning out would save no time.
_FEW_ENTRIES = 10_000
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
        inputs = np.array([columns[name] for name in self.inputs], np.float32)
        inputs -= self.mean[:, None]
        inputs /= self.deviation[:, None]
        # BLAS rounds a cell's sums by its place in the batch. Summed in double
        # precision and rounded to single, they are the same anywhere.
        inputs = np.minimum(
            np.maximum(inputs, -self.limit, out=inputs), self.limit, dtype=float
        )
        total = self.linear @ inputs + self.bias
        if len(self.output):
            for weights, bias in (
                (self.first, self.first_bias),
                (self.second, self.second_bias),
            ):
                inputs = weights.T @ inputs
                inputs += bias[:, None]
                np.maximum(inputs, 0, out=inputs)
            total += self.output @ inputs
        return total.astype(np.float32)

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

    @classmethod
    def joined(cls, chunks: list["Examples"]) -> "Examples":
        names, *parts = zip(*chunks, strict=True)
        return cls(names[0], *map(np.concatenate, parts))

    def take(self, kept: Array) -> "Examples":
        return Examples(self.names, *(each[kept] for each in self[1:]))

    def standardise(self) -> Network:
        """Scale the features in place; return a network that only does that."""
        features, n_inputs = self.features, len(self.names)
        sample = features[:: len(features) // 20_000 + 1].astype(np.float64)
        if len(sample) == 0:
            sample = np.zeros((1, n_inputs))
        mean, deviation = np.array([sample.mean(0), sample.std(0) + 0.01], np.float32)
        features -= mean
        features /= deviation
        features.clip(-_LIMIT, _LIMIT, out=features)
        shapes = (n_inputs, 0), 0, (0, 0), 0, 0, n_inputs, 1
        weights = (np.zeros(shape, dtype=np.float32) for shape in shapes)
        return Network(self.names, _LIMIT, mean, deviation, *weights)


def fit_linear(examples: Examples, blank: Network) -> Network:
    """Learn the linear term alone from standardised examples, by Newton's method."""
    _, features, offsets, truth, weight = examples
    inputs = np.column_stack([features, np.ones(len(truth), dtype=np.float32)])
    # The bias is all but free, so that the probabilities keep the rate of true labels.
    penalties = np.append(np.full(features.shape[1], _LINEAR_PENALTY), 0.01)
    flat = np.zeros(len(penalties))
    for _ in range(15):
        probabilities = expit(offsets + inputs @ flat.astype(np.float32))
        curvature = (inputs.T * (weight * probabilities * (1 - probabilities))) @ inputs
        slopes = (weight * (truth - probabilities)) @ inputs - penalties * flat
        step = np.linalg.solve(curvature + np.diag(penalties), slopes)
        # Far from the optimum a full step overshoots.
        flat += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 0.02:
            break
    return blank._replace(
        linear=flat[:-1].astype(np.float32), bias=flat[-1:].astype(np.float32)
    )


def with_hidden_layers(
    linear: Network, widths: tuple[int, int], rng: np.random.Generator
) -> Network:
    """Add random hidden layers, which correct nothing yet."""
    n_inputs, (n_first, n_second) = len(linear.inputs), widths
    layers = {
        "first": rng.normal(0, n_inputs**-0.5, (n_inputs, n_first)),
        "first_bias": np.zeros(n_first),
        "second": rng.normal(0, n_first**-0.5, (n_first, n_second)),
        "second_bias": np.zeros(n_second),
        "output": np.zeros(n_second),
    }
    return linear._replace(**{k: v.astype(np.float32) for k, v in layers.items()})  # type: ignore[arg-type]


def averaged(networks: list[Network]) -> Network:
    """Return one wider network that gives the mean of some with the same inputs."""
    first, first_bias, second, second_bias, output, linear, bias = zip(
        *(each[4:] for each in networks), strict=True
    )
    return networks[0]._replace(
        first=np.hstack(first),
        first_bias=np.concatenate(first_bias),
        second=block_diag(*second),
        second_bias=np.concatenate(second_bias),
        output=np.concatenate(output) / len(networks),
        linear=np.mean(linear, axis=0),
        bias=np.mean(bias, axis=0),
    )


def fit_network(
    examples: Examples,
    start: Network,
    n_epochs: int,
    max_steps: int,
    rng: np.random.Generator,
) -> Network:
    """Lower the log loss of standardised examples, by Adam (Kingma and Ba, 2015)."""
    _, inputs, offsets, truth, weight = examples
    n_entries = len(truth)
    if n_entries == 0:
        return start
    # The network's arrays are views of one, which a step updates whole.
    flat, sizes = (
        np.concatenate([each.ravel() for each in start[4:]]),
        [each.size for each in start[4:]],
    )
    parts = np.split(flat, np.cumsum(sizes)[:-1])
    network = Network(
        *start[:4], *(p.reshape(v.shape) for p, v in zip(parts, start[4:], strict=True))
    )
    by_layer = [
        _HIDDEN_PENALTY,
        0,
        _HIDDEN_PENALTY,
        0,
        _HIDDEN_PENALTY,
        _LINEAR_PENALTY,
        0,
    ]
    penalties = np.repeat(np.array(by_layer, np.float32), sizes) / n_entries
    size = min(_BATCH_SIZE, n_entries)
    weight = (weight / size).astype(np.float32)
    n_steps = min(max_steps, n_epochs * n_entries // size)
    mean, square = np.zeros((2, len(flat)), dtype=np.float32)
    waiting = np.empty(0, dtype=np.intp)
    for step in range(1, n_steps + 1):
        if len(waiting) < size:
            waiting = rng.permutation(n_entries)
        rows, waiting = waiting[:size], waiting[size:]
        gradient = network._gradient(
            inputs.take(rows, axis=0), offsets[rows], truth[rows], weight[rows]
        )
        gradient += penalties * flat
        # Adam's running means, with decays of 0.9 and 0.99.
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient * gradient - square)
        # The rate falls to nothing over the second half. Then Adam's correction of
        # bias.
        rate = 0.007 * min(1, 2.01 - 2 * step / n_steps)
        rate *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        flat -= rate * mean / (np.sqrt(square) + 1e-6)
        if step % 20 == 0:
            # Unused weights decay into subnormal numbers, which are very slow.
            for array, tiny in (flat, 1e-8), (mean, 1e-15), (square, 1e-25):
                array[np.abs(array) < tiny] = 0
    return Network(*network[:2], *map(np.copy, network[2:]))
