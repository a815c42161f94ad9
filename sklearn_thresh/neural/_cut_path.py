"""The cut inside a residual network: choosing it, and reading its margins."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from .._core.names import name_some
from .._core.scores import Scores
from .._core.sparse import stored_in, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from ..cuts import CSCut, DSCut, RCut, SCut
from ._inputs import as_float32, differ
from ._residual import fit_logistic

Cut = SCut | CSCut


def fit_cut(cut: Any, data: TrainingSet, *, by_rank: bool = False) -> Any:
    """Fit a clone of `cut`, or unwrap it if it is frozen."""
    inner = cut.estimator if isinstance(cut, FrozenEstimator) else cut
    if not (isinstance(inner, Cut) or (by_rank and isinstance(inner, RCut | DSCut))):
        raise ValueError(
            f"cut must be an SCut or a CSCut, in a FrozenEstimator if it is already "
            f"fitted; got {cut!r}."
        )
    if inner is cut:
        return clone(cut)._fit_checked(data)
    check_is_fitted(inner)
    known = inner._input.label_names
    if len(inner.classes_) != data.n_labels or differ(known, data.label_names):
        raise ValueError(
            f"cut was fitted on the labels {name_some(inner.classes_)}, which are not "
            f"the {data.n_labels} columns of y. Give both the same, in the same order."
        )
    return inner


def thresholds_of(cut: Cut) -> Array:
    """Return a threshold for each label."""
    if isinstance(cut, CSCut):
        return cut.thresholds_
    return np.broadcast_to(cut.threshold_, len(cut.classes_))


def margins(cut: Cut, scores: Scores, reach: float = np.inf) -> sp.csr_array:
    """Return each scored entry's score minus its threshold, as far as `reach`."""
    scaled = scores.scaled(cut.scaling_)
    entries = scaled.entries
    thresholds = scaled.rounded(thresholds_of(cut)[entries.indices])
    with np.errstate(over="ignore"):
        gaps = np.subtract(entries.data, thresholds, dtype=np.float64)
    return with_data(entries, as_float32(np.clip(gaps, -reach, reach)))


def reach_of(cut: Cut, scores: Scores) -> float:
    """Return the width of the scores, which stands in for an infinite margin."""
    values = as_float32(scores.scaled(cut.scaling_).entries.data)
    return float(values.max(initial=0) - values.min(initial=0)) or 1.0


def fit_slope(cut: Cut, data: TrainingSet, reach: float) -> tuple[float, float]:
    """Return the gain and the intercept that turn margins into logits."""
    found = margins(cut, data.scores, reach)
    spread = (float(found.data.std(dtype=np.float64)) if found.nnz else 0) or reach
    slope, intercept = fit_logistic(
        found.data[:, None] / spread,
        stored_in(found, data.y),
        data.entry_weights(found),
    )
    return max(float(slope), 0.01) / spread, float(intercept)
