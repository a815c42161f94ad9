"""What any fitted thresholder believes of some scores, and how it cuts them."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._core.reference import Estimate, Reference
from .._core.scorers import union
from .._core.scores import Scores
from .._core.sparse import segment_reduce, spread, stored_in, values_at, with_data
from .._core.typing import Array
from ..base import BaseThresholder
from ..cuts import BaseBayesCut
from ._chosen import deciding_model, label_thresholds


class Reading(NamedTuple):
    """A thresholder's choice before any row limits, as values against thresholds.

    Attributes
    ----------
    values : csr_array
        Probabilities if `are_probabilities`, and otherwise scaled scores or votes.
    selected, thresholds : ndarray of shape (values.nnz,)
    by_label : ndarray of shape (n_labels,) or None
        Each label's threshold. Where a strategy has none, a row's threshold lies
        halfway between its selected values and the others.
    """

    values: sp.csr_array
    selected: Array
    thresholds: Array
    by_label: Array | None
    are_probabilities: bool


def read_decision(model: BaseThresholder, scores: Scores) -> Reading:
    """Decide on checked scores, and tell by how much each cell was in or out."""
    inner = deciding_model(model)
    inner = inner if isinstance(inner, BaseThresholder) else model
    decision = inner._decide(inner._scale(scores))
    (values, selected), by_label = decision, label_thresholds(inner)
    are_probabilities = isinstance(inner, BaseBayesCut)
    if by_label is not None:
        by_label = inner._scale(scores.take(slice(1))).rounded(by_label)
    elif are_probabilities and not getattr(inner, "uses_batch_", False):
        by_label = getattr(inner, "thresholds_", None)
    elif hasattr(inner, "logit_threshold_"):
        # A network's decision lists only the cells near its threshold.
        net: Any = inner
        probabilities, chosen = (
            net._estimate(scores).probabilities,
            decision.indicator(),
        )
        cells, are_probabilities = union([probabilities, chosen]), True
        values = with_data(cells, values_at(probabilities, cells))
        selected = stored_in(cells, chosen)
        by_label = expit(net.logit_threshold_ + net.logit_offsets_)
    if by_label is None:
        thresholds = spread(_row_thresholds(values, selected), values.indptr)
    else:
        by_label = by_label.astype(np.float64)
        thresholds = by_label[values.indices]
    return Reading(values, selected, thresholds, by_label, are_probabilities)


def _row_thresholds(values: sp.csr_array, selected: Array) -> Array:
    data, indptr = values.data.astype(np.float64), values.indptr
    lowest_in = segment_reduce(np.fmin, np.where(selected, data, np.nan), indptr)
    highest_out = segment_reduce(np.fmax, np.where(selected, np.nan, data), indptr)
    # With one side empty, half the other side's size stands in for the gap.
    low = np.where(np.isnan(highest_out), lowest_in - np.abs(lowest_in), highest_out)
    high = np.where(np.isnan(lowest_in), highest_out + np.abs(highest_out), lowest_in)
    return (low + high) / 2


def references_of(model: BaseThresholder) -> list[Reference]:
    """Return what `fit` kept of each scorer's scores."""
    if not hasattr(model, "references_"):
        raise ValueError(
            f"This {type(model).__name__} keeps no summary of its training scores. It "
            "was stored by an earlier release, read from a table, or fitted in parts. "
            "Call fit again, on the same rows or on a sample of them."
        )
    return [Reference(**state) for state in model.references_]


def estimate(model: BaseThresholder, scores: Scores) -> Estimate:
    """Return the model's own probabilities, or those that its training scores imply."""
    if (own := model._estimate(scores)) is not None:
        return own
    reference = references_of(model)[0]
    if not reference.positives.any():
        raise ValueError(
            f"This {type(model).__name__} saw no true label, so it knows no "
            "probabilities. Pass y to fit."
        )
    return reference.estimate(model._by_scorer(scores)[0])
