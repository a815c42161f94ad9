"""One truth from several raters."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import betainc, expit, logit
from sklearn.utils import Bunch

from .._core.names import check_row_ids, column_names, name_some
from .._core.output import check_dense_size
from .._core.params import check_number
from .._core.targets import check_truth
from .._core.typing import Array, MatrixLike

# Each rater starts with half an error of each kind, made once in ten true labels.
_PRIOR_ERRORS, _PRIOR_RATE = 0.5, 0.1
# So small a chance may remain that a rater who is overruled is mostly right.
_DOUBT = 0.01


class _Votes(NamedTuple):
    """Masks of what one rater said, on the rows that the rater saw."""

    rows: Array
    yes: Array
    no: Array

    def within(self, cells: Array) -> "_Votes":
        """Keep the votes in a mask over all rows."""
        kept = cells[self.rows]
        return _Votes(self.rows, self.yes & kept, self.no & kept)


def merge_raters(
    ratings: Sequence[MatrixLike] | Mapping[Any, MatrixLike],
    *,
    max_iter: int = 100,
    tol: float = 1e-4,
) -> Bunch:
    """Merge the labels of several raters, trusting each as far as the others confirm.

    This is the model of Dawid and Skene [1]_, fitted by EM. A rater misses true labels
    at one rate and adds false ones at another, and each label multiplies those rates by
    its own difficulty. It assumes that raters err independently. A vote that nobody
    contradicts stands, unless cells with three or more votes show that its rater is
    mostly wrong with that answer. See :ref:`raters`.

    Parameters
    ----------
    ratings : list or dict of {array-like, sparse matrix} of shape (n_samples, n_labels)
        Each rater's 0 and 1, with NaN for what the rater did not judge. pandas frames
        are joined by their index and columns, so each may hold only the rows that its
        rater saw. Anything else is matched by position.
    max_iter : int, default=100
        The most rounds of EM.
    tol : float, default=1e-4
        Stop when no probability changes by more.

    Returns
    -------
    :class:`~sklearn.utils.Bunch`
        y : ndarray or frame of shape (n_samples, n_labels)
            The likelier truth as 0 or 1, and NaN where nobody judged.
        probabilities : ndarray or frame of shape (n_samples, n_labels)
            The probability of a 1.
        raters : dict of ndarray of shape (n_raters,)
            The columns "rater" (key or position), "n_cells" (judged), "sensitivity"
            (the share of true labels given) and "specificity" (the share of false
            labels left out). Both are learned from the cells that others judged too.
        n_iter : int
            The rounds of EM that were run.

    References
    ----------
    .. [1] A. Dawid and A. Skene, "Maximum Likelihood Estimation of Observer Error-Rates
       Using the EM Algorithm", 1979.

    Examples
    --------
    Only Ann and Cy saw the last row. Cy says yes to everything, so Ann is believed:

    >>> import numpy as np
    >>> from sklearn_thresh.supervision import merge_raters
    >>> ann = np.tile([[1.0, 0.0], [0.0, 1.0]], (20, 1))
    >>> bo, cy = np.vstack([ann[:-1], [np.nan, np.nan]]), np.ones((40, 2))
    >>> merged = merge_raters({"Ann": ann, "Bo": bo, "Cy": cy})
    >>> merged.y[-1], merged.raters["specificity"].round(1)
    (array([0., 1.], dtype=float32), array([1. , 1. , 0.1]))
    """
    check_number("max_iter", max_iter, low=1, integer=True)
    check_number("tol", tol, low=0)
    if not isinstance(ratings, Mapping | list | tuple) and np.ndim(ratings) != 3:
        raise ValueError("ratings must be a list or dict with a matrix for each rater.")
    named = dict(ratings if isinstance(ratings, Mapping) else enumerate(ratings))
    if not named:
        raise ValueError("ratings is empty; give it a matrix for each rater.")
    frame = _joined_frame(named)
    votes, shape = _read_votes(named, frame)

    # Start from each cell's share of the votes.
    n_yes, n_votes = np.zeros(shape), np.zeros(shape)
    for rows, yes, no in votes:
        n_yes[rows] += yes
        n_votes[rows] += yes | no
    is_judged = n_votes > 0
    probabilities = n_yes / n_votes.clip(min=1)
    # Only where raters meet can they be seen to err.
    shared = [each.within(n_votes > 1) for each in votes]
    # Where labels are rare, so are false ones, or no single vote would be believed.
    odds = (n_yes.sum() + 1) / (n_votes.sum() - n_yes.sum() + 1)
    usual_added = _PRIOR_RATE * min(odds, 1)

    n_iter, change = 0, np.inf
    while n_iter < max_iter and change > tol:
        # M step: how often each label is true, and how often each rater errs on it.
        n_true = (probabilities * is_judged).sum(axis=0)
        prior = (n_true + 0.5) / (is_judged.sum(axis=0) + 1)
        missed, misses = _error_rates(shared, probabilities, "no", _PRIOR_RATE)
        added, additions = _error_rates(shared, 1 - probabilities, "yes", usual_added)

        # E step: each vote adds its log likelihood ratio.
        log_odds = np.tile(logit(prior), (shape[0], 1))
        for (rows, yes, no), miss, add in zip(votes, misses, additions, strict=True):
            log_odds[rows] += yes * np.log((1 - miss) / add)
            log_odds[rows] += no * np.log(miss / (1 - add))
        previous, probabilities = probabilities, expit(log_odds)
        n_iter, change = n_iter + 1, np.abs(probabilities - previous).max()

    judged = [each.within(n_votes > 2) for each in votes]
    lowest = _least_trust(votes, judged, probabilities, "yes")
    highest = 1 - _least_trust(votes, judged, 1 - probabilities, "no")
    is_true = probabilities >= 0.5
    probabilities = np.select(
        [(n_yes == n_votes) & ~is_true, (n_yes == 0) & is_true],
        [np.maximum(probabilities, lowest), np.minimum(probabilities, highest)],
        probabilities,
    )

    def like_input(values: Array) -> MatrixLike:
        values = np.where(is_judged, values, np.nan).astype(np.float32)
        if frame is None:
            return values
        return type(frame)(values, index=frame.index, columns=frame.columns)

    return Bunch(
        y=like_input(probabilities >= 0.5),
        probabilities=like_input(probabilities),
        raters={
            "rater": np.fromiter(named, dtype=object),
            "n_cells": np.array([(yes | no).sum() for _, yes, no in votes]),
            "sensitivity": 1 - missed,
            "specificity": 1 - added,
        },
        n_iter=n_iter,
    )


def _error_rates(
    votes: list[_Votes], belief: Array, wrong: str, usual: float
) -> tuple[Array, Array]:
    """Return each rater's rate of a wrong answer, overall and for each label."""
    errors = np.array([(belief[v.rows] * getattr(v, wrong)).sum(axis=0) for v in votes])
    cells = np.array([(belief[v.rows] * (v.yes | v.no)).sum(axis=0) for v in votes])
    overall = (errors.sum(axis=1) + _PRIOR_ERRORS) / (
        cells.sum(axis=1) + _PRIOR_ERRORS / usual
    )
    difficulty = (errors.sum(axis=0) + 1) / (overall @ cells + 1)
    return overall, expit(logit(overall)[:, None] + np.log(difficulty))


def _least_trust(
    votes: list[_Votes], judged: list[_Votes], belief: Array, answer: str
) -> Array:
    """Return the probability that an answer keeps in each cell, if none contradicts it.

    `belief` is that in this answer, and `judged` the votes that it may be held against.
    The result is 0 only where all who gave the answer are shown to be mostly wrong.
    """
    trust = np.zeros(belief.shape)
    for own, seen in zip(votes, judged, strict=True):
        given = getattr(seen, answer)
        right = (belief[seen.rows] * given).sum(axis=0)
        wrong = given.sum(axis=0) - right
        # The chance of being mostly wrong: with this label, and with all together.
        chance = np.maximum(
            betainc(right + 1, wrong + 1, 0.5),
            betainc(right.sum() + 1, wrong.sum() + 1, 0.5),
        )
        n_prior = _PRIOR_ERRORS / _PRIOR_RATE
        share = 1 - (wrong + _PRIOR_ERRORS) / (right + wrong + n_prior)
        kept = np.where(chance > 1 - _DOUBT, 0, share.clip(min=0.51))
        trust[own.rows] = np.maximum(trust[own.rows], getattr(own, answer) * kept)
    return trust


def _joined_frame(named: dict[Any, MatrixLike]) -> Any:
    """Return an empty frame with all raters' rows and labels, if they gave pandas."""
    frames = list(named.values())
    if not all(hasattr(each, "reindex") and each.ndim == 2 for each in frames):
        return None
    for name, each in named.items():
        if len(repeated := each.index[each.index.duplicated()]):
            raise ValueError(
                f"The index of ratings[{name!r}] repeats {name_some(repeated)}. Rows "
                "are joined by it, so give each an id of its own."
            )
    index, columns = (
        getattr(frames[0], axis).append([getattr(f, axis) for f in frames]).unique()
        for axis in ("index", "columns")
    )
    check_dense_size((len(index), len(columns)), 48, "Merge fewer labels at a time.")
    return type(frames[0])(np.nan, index=index, columns=columns, dtype=np.float32)


def _read_votes(
    named: dict[Any, MatrixLike], frame: Any
) -> tuple[list[_Votes], tuple[int, int]]:
    votes, shape = [], None if frame is None else frame.shape
    if frame is None:
        check_row_ids(**{f"ratings[{name!r}]": each for name, each in named.items()})
    names = map(column_names, named.values() if frame is None else [frame])
    labels = next((each for each in names if each is not None), None)
    for name, given in named.items():
        where = f"ratings[{name!r}]"
        if frame is not None:
            given = given.reindex(columns=frame.columns)
        truth = check_truth(given, labels=labels, input_name=where)
        shape = shape or truth.y.shape
        if frame is None and truth.y.shape != shape:
            raise ValueError(
                f"{where} has shape {truth.y.shape}, and the first has {shape}. Give "
                "all raters all rows, with NaN where they did not judge."
            )
        check_dense_size(shape, 48, "Merge fewer labels at a time.")
        seen = np.flatnonzero(truth.judged_weight)
        unknown = (
            sp.csr_array(truth.y.shape) if truth.unknown is None else truth.unknown
        )
        yes, is_unknown = (each[seen].toarray() > 0 for each in (truth.y, unknown))
        rows = seen if frame is None else frame.index.get_indexer(given.index)[seen]
        votes.append(_Votes(rows, yes, ~yes & ~is_unknown))
    assert shape is not None
    return votes, shape
