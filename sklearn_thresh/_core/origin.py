"""What a `Pipeline` loses between its steps: who made an array, and from which rows.

scikit-learn hands a step nothing but the previous step's array. So `fit_transform`
notes a fingerprint of what it returns, for as long as its estimator lives, and the next
`fit` looks it up. Nothing of this is stored with a model.
"""

from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import scipy.sparse as sp

from .typing import Array, MatrixLike

_MAKERS: WeakValueDictionary[tuple, Any] = WeakValueDictionary()
_N_ROWS = 4


class Origin(NamedTuple):
    """What is known of scores beyond their values.

    Attributes
    ----------
    labels : ndarray or None
        The names of their columns.
    are_probabilities : bool
        Whether a calibrator made them.
    refitted : str or None
        The class that scored them fold by fold, and was then fitted on all their rows.
    """

    labels: Array | None = None
    are_probabilities: bool = False
    refitted: str | None = None


def note_origin(scores: MatrixLike, maker: Any) -> MatrixLike:
    """Remember that `maker`, which has an `_origin`, made these scores; return them."""
    _MAKERS[_fingerprint(scores)] = maker
    return scores


def origin_of(scores: MatrixLike) -> Origin:
    """Return what the maker of these scores, if it is known, says of them."""
    maker: Any = _MAKERS.get(_fingerprint(scores)) if _MAKERS else None
    # It may have been fitted again since, on other labels.
    if len(getattr(maker, "classes_", ())) != scores.shape[1]:
        return Origin()
    return maker._origin


def _fingerprint(scores: MatrixLike) -> tuple:
    rows = scores[np.linspace(0, scores.shape[0] - 1, _N_ROWS, dtype=int)]
    dense = rows.toarray() if sp.issparse(rows) else rows
    with np.errstate(over="ignore"):
        return scores.shape, hash(np.asarray(dense, np.float32).tobytes())
