"""Each head against its formula, and on a problem that needs its mechanism."""

from itertools import product

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from sklearn_thresh._core.examples import Examples
from sklearn_thresh._core.targets import check_truth
from sklearn_thresh.scorers import NeuralScorer
from sklearn_thresh.scorers._torch import NETWORKS, Noise, grouped_order
from sklearn_thresh.scorers._torch.chain import Substitution
from sklearn_thresh.scorers._torch.recurrent import gru_step

N_LABELS = 5
RNG = np.random.default_rng(0)
X = (RNG.normal(size=(6, 8)) * (RNG.random((6, 8)) < 0.6)).astype(np.float32)
Y = RNG.random((6, N_LABELS)) < 0.4
SETS = np.array(list(product([False, True], repeat=N_LABELS)))


def examples(y=Y, weight=None):
    truth = check_truth(y)
    return Examples(X, truth.y, weight, unknown=truth.unknown)


def random_network(head, beam_width=32):
    """Return a network in which every weight matters, its arrays, and its logits."""
    rng = np.random.default_rng(1)
    arrays = NETWORKS[head].start(examples(), 4, rng, beam_width=beam_width)
    for values in arrays.values():
        if values.dtype == np.float32:
            values[...] = rng.normal(0, 0.7, values.shape)
    arrays |= {"rectifies": np.array(True), "tolerance": np.array(0)}
    hidden = np.maximum(X @ arrays["features"] + arrays["hidden_bias"], 0)
    logits = hidden @ arrays["labels"].T + arrays["label_bias"].T
    network = NETWORKS[head](arrays, Noise(rng, 0, 0))
    return network, arrays | {"hidden": hidden}, logits


def independent(arrays, logits):
    return expit(logits)


def label_space(arrays, logits):
    first = expit(logits[:, :3])
    return np.hstack([first, expit(logits[:, 3:] + first @ arrays["links"])])


def chain(arrays, logits):
    found = np.zeros_like(logits)
    for label in range(N_LABELS):
        earlier = sum(arrays["links"][label, k] * found[:, k] for k in range(label))
        found[:, label] = expit(logits[:, label] + earlier)
    return found


def rethink(arrays, logits):
    second = expit(logits + expit(logits) @ arrays["memory"])
    return expit(logits + second @ arrays["memory"])


def attention(arrays, logits):
    tokens, pooled = arrays["features"] @ arrays["to_tokens"], np.zeros_like(logits)
    for row, label in np.ndindex(logits.shape):
        held = np.flatnonzero(X[row])
        match = 8 * np.tanh(tokens[held] @ arrays["queries"][:, label] / 8)
        shares = softmax([0, *(match + np.log(abs(X[row, held])))])[1:]
        mean = shares * np.sign(X[row, held]) @ tokens[held]
        pooled[row, label] = mean @ arrays["readouts"][:, label]
    return expit(logits + pooled)


def meta_label_sets(arrays, logits):
    """Return each row's probability of each of `SETS`."""
    own = arrays["hidden"] @ arrays["combinations"].T + arrays["combination_bias"]
    energy = logits @ SETS.T
    combinations = arrays["members"][4:].tolist()
    for index, labels in enumerate(SETS.tolist()):
        for group, part in enumerate([labels[:3], [*labels[3:], False]]):
            if part in combinations:
                energy[:, index] += own[:, 2 * combinations.index(part) + group]
    return softmax(energy, axis=1)


def sequence_sets(arrays, logits):
    weights = {name: torch.tensor(values) for name, values in arrays.items()}
    found = np.ones((len(logits), len(SETS)))
    for index, labels in enumerate(SETS):
        state = torch.zeros(len(arrays["from_state"]))
        for label, is_true in enumerate(labels):
            logit = logits[:, label] + state.numpy() @ arrays["from_state"][:, label]
            found[:, index] *= expit(logit if is_true else -logit)
            if is_true:
                state = gru_step(weights, weights["emitted"][label], state)
    return found


JOINT = {"meta_labels": meta_label_sets, "sequence": sequence_sets}


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(
    "formula", [independent, label_space, chain, rethink, attention]
)
def test_formula(formula, form):
    network, arrays, logits = random_network(formula.__name__)
    assert_allclose(network.predict(form(X)), formula(arrays, logits), atol=1e-5)


@pytest.mark.parametrize("head", JOINT)
def test_scores_and_loss_are_those_of_all_label_sets(head):
    network, arrays, logits = random_network(head)
    joint = JOINT[head](arrays, logits)
    assert_allclose(joint.sum(axis=1), 1, atol=1e-5)
    assert_allclose(network.predict(X), joint @ SETS, atol=1e-5)
    of_truth = joint[(SETS[None] == Y[:, None]).all(axis=2)]
    assert_allclose(network.loss(examples()).item(), -np.log(of_truth).sum(), 1e-4)


def test_meta_labels_sum_over_the_unknown_cells():
    network, arrays, logits = random_network("meta_labels")
    is_known = np.random.default_rng(2).random(Y.shape) < 0.6
    fits = ((SETS[None] == Y[:, None]) | ~is_known[:, None]).all(axis=2)
    expected = -np.log((meta_label_sets(arrays, logits) * fits).sum(axis=1)).sum()
    found = network.loss(examples(np.where(is_known, Y, np.nan)))
    assert_allclose(found.item(), expected, 1e-4)


def test_a_wider_beam_is_nearer_to_the_exact_scores():
    exact, *found = (random_network("sequence", n)[0].predict(X) for n in (32, 1, 4))
    greedy, wider = (abs(each - exact).mean() for each in found)
    assert wider < greedy / 2 < 0.1


@pytest.mark.parametrize("head", NETWORKS)
def test_a_weight_repeats_a_row_and_an_unknown_row_counts_nothing(head):
    network, counts = random_network(head)[0], np.array([2, 0, 1, 3, 1, 1])
    repeated = examples().take(np.repeat(np.arange(6), counts))
    holes = np.where(counts[:, None] == 0, np.nan, Y)
    weighted = examples(holes, np.maximum(counts, 1.0))
    assert_allclose(network.loss(weighted).item(), network.loss(repeated).item(), 1e-5)


def test_the_chains_gradient():
    inputs = [torch.tensor(RNG.normal(size=(n, 4)), requires_grad=True) for n in (3, 4)]
    assert torch.autograd.gradcheck(Substitution.apply, inputs)


def test_the_recurrent_unit_is_torchs():
    cell, inputs, state = torch.nn.GRUCell(3, 2), torch.randn(4, 3), torch.randn(4, 2)
    cell.requires_grad_(False).bias_hh.zero_()
    weights = {
        "gru_input": cell.weight_ih.T,
        "gru_state": cell.weight_hh.T,
        "gru_bias": cell.bias_ih,
    }
    assert_allclose(gru_step(weights, inputs, state), cell(inputs, state), atol=1e-6)


def test_labels_that_occur_together_share_a_group():
    causes = RNG.random((200, 2)) < 0.4
    y = sp.csr_array(causes[:, [0, 1, 0, 1, 1, 0]] & (RNG.random((200, 6)) < 0.9))
    order = grouped_order(y, np.arange(6))
    assert [set(group) for group in order.reshape(2, 3)] == [{0, 2, 5}, {1, 3, 4}]


@pytest.mark.parametrize("head", sorted(set(NETWORKS) - {"attention"}))
def test_a_linear_trunk_learns_xor_only_from_or_and_and(head):
    corners = np.array(list(product([0, 1], repeat=2)))
    a, b = corners.T
    y = np.column_stack([a ^ b, a | b, a & b])
    scorer = NeuralScorer(
        head,
        hidden_dim=8,
        activation="identity",
        dropout=0,
        input_dropout=0,
        learning_rate=0.2,
        max_iter=60,
        random_state=0,
        order=[1, 2, 0],
    )
    errors = abs(scorer.fit(corners, y).transform(corners) - y).max(axis=0)
    assert errors[1:].max() < 0.2
    assert errors[0] > 0.49 if head == "independent" else errors[0] < 0.3
