"""The context model's log-odds, as a sum over its blocks of evidence."""

from itertools import product
from math import comb
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.scores import Scores
from .._core.typing import Array
from ._network import Network
from ._training import BLOCKS, weigh

_TITLES = {
    "first stage": "rest of the row",
    "neighbors": "similar rows",
    "whole row": "pattern of the row",
}


def contributions(
    calibrator: Any, scores: Scores
) -> tuple[sp.csr_array, dict[str, Array]]:
    """Return the candidates, and terms that add up to the log-odds of each.

    Each step of the blend adds its weighted change. The last network's change is shared
    among the blocks that it reads by their Shapley values (Štrumbelj and Kononenko,
    2014), where an absent block has the mean values of training.
    """
    blocks = {name: BLOCKS[name](**s) for name, s in calibrator.blocks_.items()}
    candidates = blocks["first stage"].candidates(scores)
    owners = dict.fromkeys(candidates.columns, "first stage")
    for name, block in list(blocks.items())[1:]:
        candidates = block.describe(candidates)
        owners = dict.fromkeys(candidates.columns, name) | owners
    learner: Any = calibrator.learner_ and Network(**calibrator.learner_)
    weights = calibrator.blend_
    steps = weigh(learner, candidates).columns
    plain, shared, own = (
        next(iter(steps.values())),
        steps["shared log-odds"],
        steps["label log-odds"],
    )
    of_context = weights.get("context log-odds", 0)
    of_label = of_context + weights.get("label log-odds", 0)
    of_row = of_label + weights.get("shared log-odds", 0)

    def correction(present: tuple[bool, ...]) -> Array:
        if learner is None:
            return np.zeros(len(own))
        is_read = dict(zip(blocks, present, strict=True))
        columns = {
            name: candidates.columns[name] if is_read[owners[name]] else 0 * own + mean
            for name, mean in zip(learner.inputs, learner.mean, strict=True)
        }
        return of_context * learner.correction(columns).astype(np.float64)

    n = len(blocks)
    values = {each: correction(each) for each in product([False, True], repeat=n)}
    terms = {name: np.zeros(len(own)) for name in blocks}
    for present, value in values.items():
        for place in np.flatnonzero(present):
            without = values[*present[:place], False, *present[place + 1 :]]
            terms[list(blocks)[place]] += (
                (value - without) / n / comb(n - 1, sum(present) - 1)
            )
    terms["first stage"] += of_row * (shared - plain)
    terms["label statistics"] += of_label * (own - shared)
    score = sum(w * steps[name] for name, w in weights.items() if "plain" in name)
    score = score + of_row * plain + values[(False,) * n]
    return candidates.cells, {"score": score} | {
        _TITLES.get(k, k): v for k, v in terms.items()
    }


def similar_rows(calibrator: Any, scores: Scores) -> tuple[Array, sp.csr_array]:
    """Return the training rows most like the first of `scores`, and their labels."""
    state = calibrator.blocks_.get("neighbors", {})
    if state.get("positions") is None:
        return np.empty(0, dtype=np.intp), sp.csr_array((0, len(calibrator.classes_)))
    first, index = (
        BLOCKS[n](**calibrator.blocks_[n]) for n in ("first stage", "neighbors")
    )
    cells, columns, _ = first.candidates(scores)
    rows, cosines = index._search(
        index._profiles(cells, columns["shared log-odds"]), None
    )
    # From the nearest, in the list by scores or in that by labels.
    rows, cosines = rows[0].ravel(), cosines[0].ravel()
    ranked = rows[np.argsort(-cosines, kind="stable")][: np.count_nonzero(cosines)]
    ranked = np.array(list(dict.fromkeys(ranked)), dtype=np.intp)
    return index.positions[ranked], index.y[ranked]
