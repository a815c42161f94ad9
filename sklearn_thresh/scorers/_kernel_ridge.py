"""Label scores from kernel ridge regression on dense features."""

import math
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import cholesky, solve_triangular
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.extmath import row_norms

from .._core.examples import Examples, row_blocks
from .._core.output import check_dense_size
from .._core.params import check_number, is_option
from .._core.typing import Array, MatrixLike
from ..metrics import ratio
from ._base import BaseScorer, refuse_single_group
from ._ridge import FeatureMap, Ridge

_ALPHAS = np.logspace(-3, 3, 19)
# One penalty is chosen as well from so many rows, labels and regressions.
_SEARCHED_ROWS, _SEARCHED_LABELS, _SEARCHED_FITS = 2000, 256, 4
# A label's frequency is shrunk as if by so many rows for each unit of the penalty.
_ROWS_PER_ALPHA = 200
# The score of a label without a true row. A 0 would read as "not scored".
_UNSEEN = 1e-6
_FEWEST_LANDMARKS = 512
_KEPT_CELLS = 2**22


class KernelRidgeScorer(BaseScorer):
    """Score labels by kernel ridge regression on dense features, such as embeddings.

    It needs no tuning, and suits 50 to some tens of thousands of labelled rows. The
    penalty is the one of least leave-one-out error, and `fit_transform` gives exact
    leave-one-out scores, or leave-one-group-out ones, from a single fit [1]_ [2]_. Read
    more in :ref:`embedding_scorers`.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        Strength of the penalty. "auto" chooses from 0.001 to 1,000, times the mean
        sample weight.
    gamma : float or "auto", default="auto"
        The kernel is ``exp(-gamma |x - x'|^2)``. "auto" is one over the mean squared
        distance between two training rows.
    n_components : int, default=2000
        The most training rows that the model is built on, and keeps. Up to this many
        rows the regression is exact. More rows all count, through Nyström's
        approximation [3]_, and memory no longer grows with their square.

    Attributes
    ----------
    alpha_, gamma_ : float
        The values in use.
    components_ : {ndarray, sparse matrix} of shape (n_components, n_features)
        The kept rows; dense ones less the mean row.
    dual_coef_ : ndarray of shape (n_components, n_labels)
        The weight of each kept row's kernel.
    intercept_ : ndarray of shape (n_labels,)
        Each label's offset.
    classes_ : ndarray of shape (n_labels,)
        The labels' names if `y` was a frame, or else their indices.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    See Also
    --------
    SimilarityScorer : Scores from the same embeddings that need no true label.

    References
    ----------
    .. [1] R. Rifkin and R. Lippert, "Notes on Regularized Least Squares", 2007.
    .. [2] S. An, W. Liu and S. Venkatesh, "Fast Cross-validation Algorithms for Least
       Squares Support Vector Machine and Kernel Ridge Regression", 2007.
    .. [3] C. Williams and M. Seeger, "Using the Nyström Method to Speed Up Kernel
       Machines", 2001.

    Examples
    --------
    The second label is true if exactly one feature is, which no linear model can learn:

    >>> from sklearn_thresh.scorers import KernelRidgeScorer
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0, 0], [0, 1], [1, 1], [1, 0]]
    >>> KernelRidgeScorer().fit(X * 10, y * 10).transform(X) > 0.5
    array([[False, False],
           [False,  True],
           [ True,  True],
           [ True, False]])
    """

    def __init__(
        self,
        *,
        alpha: float | str = "auto",
        gamma: float | str = "auto",
        n_components: int = 2000,
    ) -> None:
        self.alpha = alpha
        self.gamma = gamma
        self.n_components = n_components

    def _fit_and_score(self, data: Examples) -> Array:
        refuse_single_group(data)
        scores = _blank_scores(*data.y.shape)
        self._fit_checked(replace(data, params={"held_out": scores}))
        return scores

    def _fit(self, data: Examples) -> None:
        """Learn, and fill in the "held_out" scores of `data.params`, if it has any."""
        positive: dict[str, Any] = {"low": 0, "high": math.inf, "closed": "neither"}
        check_number("alpha", self.alpha, **positive, also=["auto"])
        check_number("gamma", self.gamma, **positive, also=["auto"])
        check_number("n_components", self.n_components, low=1, integer=True)
        label_sets = _known_alike(data)
        features, whitening = self._fit_kernel(data, len(label_sets))
        groups = np.arange(data.n_samples) if data.groups is None else data.groups

        ridges = (
            Ridge(features, data.y[:, labels], _known_weight(data, labels[0]))
            for labels in label_sets
        )
        first = list(islice(ridges, _SEARCHED_FITS))
        is_auto = is_option(self.alpha, ["auto"])
        self.alpha_ = _best_alpha(first, groups) if is_auto else float(self.alpha)

        self.dual_coef_ = np.zeros((len(whitening), data.n_labels))
        self.intercept_ = np.full(data.n_labels, _UNSEEN)
        for labels, ridge in zip(label_sets, chain(first, ridges), strict=True):
            coefs, means = ridge.coefficients(self.alpha_)
            self.dual_coef_[:, labels] = whitening @ coefs
            offsets = means * self._kept_share(ridge.total)
            self.intercept_[labels] += offsets - ridge.centre @ coefs
            if (scores := data.params.get("held_out")) is not None:
                self._hold_out(ridge, groups, scores, labels)

    def _fit_kernel(self, data: Examples, n_fits: int) -> tuple[FeatureMap, Array]:
        """Return features whose products are the kernel, and the map to them."""
        weight = data.judged_weight
        rows = np.flatnonzero(weight)
        # Many regressions share the time that a few would take on all the components.
        affordable = max(int(self.n_components * 2 / n_fits**0.5), _FEWEST_LANDMARKS)
        size = min(self.n_components, affordable, len(rows))
        check_dense_size((4 * size + data.n_labels, size), 24, "Lower n_components.")
        rows = rows[np.arange(size) * len(rows) // size]
        kept, shares = (
            data.X[rows].astype(np.float64),
            weight[rows] / weight[rows].sum(),
        )

        # Distances do not change, and rows far from zero keep their digits.
        self._mean_row = None if sp.issparse(kept) else shares @ kept
        self.components_ = kept = self._shifted(kept)
        variance = shares @ row_norms(kept, squared=True) - np.sum((shares @ kept) ** 2)
        automatic = 0.5 / variance if variance > 1e-300 else 1.0
        self.gamma_ = float(automatic if self.gamma == "auto" else self.gamma)

        # The jitter lets rows be copies of each other.
        factor = cholesky(rbf_kernel(kept, gamma=self.gamma_) + 1e-8 * np.eye(size))
        whitening = solve_triangular(factor, np.eye(size))

        def features(rows: Array) -> Array:
            return self._kernel(data.X[rows]) @ whitening

        if data.n_samples * size > _KEPT_CELLS:
            return features, whitening
        return features(np.arange(data.n_samples)).__getitem__, whitening

    def _kept_share(self, total_weight: Any) -> Any:
        """Return how much of a label's frequency goes into its scores.

        Without its own row, a true cell's label is rarer than a false cell's. Where the
        features tell little, that alone would order a label's held-out scores, and
        betray the truth. The penalty is then high, and leaves little of the frequency.
        """
        return total_weight / (total_weight + _ROWS_PER_ALPHA * self.alpha_)

    def _hold_out(
        self, ridge: Ridge, groups: Array, scores: Array, labels: Array
    ) -> None:
        rows = np.arange(len(groups))
        members = sp.csr_array((ridge.weight, (groups, rows)))
        totals, positives = members.sum(axis=1), members @ ridge.y
        alphas = np.array([self.alpha_])
        for block, (found,) in ridge.held_out(rows, groups, alphas, slice(None)):
            rest = _rest(ridge.total, totals[groups[block], None])
            means = ratio(ridge.moments[0] - positives[groups[block]].toarray(), rest)
            found -= means * (1 - self._kept_share(rest))
            # Rounding must not tell apart the rows that see no true cell of a label.
            scores[np.ix_(block, labels)] = np.where(means > 1e-12, found, 0) + _UNSEEN

    def _score(self, X: MatrixLike) -> Array:
        scores = _blank_scores(X.shape[0], len(self.classes_))
        for rows in row_blocks(X.shape[0], sum(self.dual_coef_.shape) + X.shape[1]):
            scores[rows] = self._kernel(X[rows]) @ self.dual_coef_ + self.intercept_
        return scores

    def _kernel(self, X: MatrixLike) -> Array:
        return rbf_kernel(self._shifted(X), self.components_, gamma=self.gamma_)

    def _shifted(self, X: MatrixLike) -> MatrixLike:
        if self._mean_row is None:
            return X.astype(np.float64)
        return (X.toarray() if sp.issparse(X) else X) - self._mean_row


def _blank_scores(n_rows: int, n_labels: int) -> Array:
    advice = "Pass fewer rows or labels, or use LEMLScorer, whose scores are sparse."
    check_dense_size((n_rows, n_labels), 4, advice)
    return np.full((n_rows, n_labels), _UNSEEN, dtype=np.float32)


def _known_alike(data: Examples) -> list[Array]:
    """Return the sets of labels that the same rows know, the most often true first.

    Each set shares one regression. A label that no row knows is in none.
    """
    if data.unknown is None:
        return [np.arange(data.n_labels)]
    holes = data.unknown[np.flatnonzero(data.judged_weight)].T.tocsr()
    sets: dict[bytes, list[int]] = {}
    for label in np.flatnonzero(~data.is_new).tolist():
        rows = holes.indices[holes.indptr[label] : holes.indptr[label + 1]]
        sets.setdefault(rows.tobytes(), []).append(label)
    return sorted(map(np.array, sets.values()), key=lambda s: -data.positives[s].sum())


def _known_weight(data: Examples, label: int) -> Array:
    if data.unknown is None:
        return data.judged_weight
    return data.judged_weight * (data.unknown[:, [label]].toarray().ravel() == 0)


def _rest(total: float, part: Array) -> Array:
    """Subtract, and leave no trace of rounding where the part is all there is."""
    return np.where(part < total * (1 - 1e-9), total - part, 0)


def _best_alpha(ridges: list[Ridge], groups: Array) -> float:
    """Return the penalty whose held-out predictions have the least squared error."""
    weight = ridges[0].weight
    alphas, errors = _ALPHAS * weight[weight > 0].mean(), np.zeros(len(_ALPHAS))
    for ridge in ridges:
        totals = np.bincount(groups, ridge.weight)
        testable = np.flatnonzero((totals > 0) & (_rest(ridge.total, totals) > 0))
        step = np.count_nonzero(ridge.weight) // _SEARCHED_ROWS
        # A few large groups may each be unlike the others.
        chosen = testable[:: max(min(step, len(testable) // 3), 1)]
        rows = np.flatnonzero(np.isin(groups, chosen))
        labels = np.argsort(-ridge.moments[0], kind="stable")[:_SEARCHED_LABELS]
        y = ridge.y[:, labels]
        for block, found in ridge.held_out(rows, groups, alphas, labels):
            squares = ((found - y[block].toarray()) ** 2).sum(axis=2)
            errors += squares @ ridge.weight[block]
    # If no row can be held out, nothing speaks for a weak or a strong penalty.
    return float(alphas[errors.argmin() if errors.any() else len(alphas) // 2])
