"""A chain over continuous targets, searched by Monte Carlo."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    MetaEstimatorMixin,
    RegressorMixin,
    is_classifier,
)
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold, check_cv
from sklearn.utils import Tags, check_array, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.examples import row_blocks
from .._core.fitting import atomic_fit
from .._core.names import check_row_ids, column_names, column_order
from .._core.output import check_dense_size
from .._core.params import check_number, check_option, check_order, make_rng
from .._core.stored import Stored
from .._core.typing import Array, MatrixLike, Seed
from ._regressor_link import fit_link

# The search for a mode compares all pairs of a row's draws.
_MOST_DRAWS = 5000
# The mode is the draw that is nearest to its nearest third of all draws.
_MODE_PARTS = 3


class ProbabilisticRegressorChain(
    Stored, RegressorMixin, MetaEstimatorMixin, BaseEstimator
):
    """Predict several continuous targets from draws along a chain.

    Each target is regressed on the features and the earlier targets. scikit-learn's
    :class:`~sklearn.multioutput.RegressorChain` passes one predicted mean down the
    chain, which may lie between two modes, where no row ever is. This one passes draws:
    the prediction, plus an out-of-fold error of a like row.

    Parameters
    ----------
    estimator : regressor, default=None
        Any regressor of one target; by default `Ridge`. For each target it is fitted
        ``2 * (cv + 1)`` times: to the target, and to the size of its error.
    order : array-like of shape (n_targets,), default=None
        The columns of `y` in the order of the chain; by default as they stand.
    estimate : {"mean", "mode"}, default="mean"
        What `predict` gives. The mean has the least squared error. The mode is the draw
        with the closest neighbours, so its values are likely to occur together.
    n_draws : int, default=100
        Draws for each row in `predict`; at most 5,000.
    cv : int or splitter, default=5
        The folds that give the errors. A number shuffles the rows.
    random_state : int, RandomState or None, default=None
        Fixes the folds and the draws of `predict`. The estimator keeps its own.

    Attributes
    ----------
    estimators_ : list of regressors
        The model of each target's mean, in the order of the chain.
    order_ : ndarray of shape (n_targets,)
        That order.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    References
    ----------
    J. Read and L. Martino, "Probabilistic Regressor Chains with Monte Carlo Methods",
    2020.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from sklearn_thresh.multilabel import ProbabilisticRegressorChain
    >>> X, y = [[0]] * 400, [[-1, 5], [-1, 5], [-1, 5], [1, 9]] * 100
    >>> chain = ProbabilisticRegressorChain(DecisionTreeRegressor(), estimate="mode")
    >>> chain.fit(X, y).predict([[0]]).round().tolist()
    [[-1.0, 5.0]]
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        estimator: Any = None,
        *,
        order: MatrixLike = None,
        estimate: str = "mean",
        n_draws: int = 100,
        cv: Any = 5,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.order = order
        self.estimate = estimate
        self.n_draws = n_draws
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: MatrixLike, groups: MatrixLike = None) -> Self:
        """Fit each target's distribution, given the true earlier targets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numeric features.
        y : array-like of shape (n_samples, n_targets) or (n_samples,)
            The targets, all known.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold.

        Returns
        -------
        self : object
            The fitted chain.
        """
        check_row_ids(X=X, y=y, groups=groups)
        with atomic_fit(self):
            self._target_names, self._mode_parts = column_names(y), _MODE_PARTS
            estimator = self._check_params()
            X, y = validate_data(
                self, X, y, accept_sparse="csr", multi_output=True, ensure_min_samples=2
            )
            y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
            self._target_shape, y = y.shape[1:], y.reshape(len(y), -1)
            self.order_ = check_order(self.order, np.arange(y.shape[1]))
            seed, self._seed = map(
                int, make_rng(self.random_state).integers(2**31, size=2)
            )
            cv = self.cv
            if isinstance(cv, Integral):
                splitter = KFold if groups is None else GroupKFold
                cv = splitter(cv, shuffle=True, random_state=seed)
            folds, y = list(check_cv(cv).split(X, y, groups)), y[:, self.order_]
            self._links = [
                fit_link(estimator, _join(X, y[:, :step]), y[:, step], folds)
                for step in range(y.shape[1])
            ]
            self.estimators_ = [link.mean for link in self._links]
            spread = y.std(axis=0)
            self._scales = np.where(spread > 0, spread, 1)
        return self

    def predict(self, X: MatrixLike) -> Array:
        """Give each row's mean or mode. A row's answer does not depend on the others.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.

        Returns
        -------
        ndarray of shape (n_samples, n_targets) or (n_samples,)
            The targets, in the order of `y`.
        """
        X, n_draws = self._new_features(X), self.n_draws
        # A Latin hypercube covers each target's errors evenly.
        even = np.tile((np.arange(n_draws) + 0.5) / n_draws, (len(self._links), 1))
        quantiles = np.random.default_rng(self._seed).permuted(even, axis=1).T
        blocks = []
        for rows in self._blocks(X, n_draws):
            means, draws = self._draw(X[rows], quantiles[None])
            if self.estimate == "mean":
                blocks.append(means.mean(axis=1))
            else:
                blocks.append([row[self._densest(row)] for row in draws])
        return self._as_targets(np.concatenate(blocks))

    def sample(
        self, X: MatrixLike, n_draws: int = 1, *, random_state: Seed = None
    ) -> Array:
        """Draw targets from each row's distribution, independently.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.
        n_draws : int, default=1
            Number of draws for each row.
        random_state : int, RandomState or None, default=None
            Seed of the draws.

        Returns
        -------
        ndarray of shape (n_samples, n_draws, n_targets) or (n_samples, n_draws)
            The draws, in the order of `y`.
        """
        X = self._new_features(X)
        check_number("n_draws", n_draws, low=1, integer=True)
        shape = X.shape[0], n_draws, len(self._links)
        check_dense_size(shape, 8, "Pass fewer rows, or lower n_draws.")
        draws = make_rng(random_state).random(shape)
        for rows in self._blocks(X, n_draws):
            draws[rows] = self._draw(X[rows], draws[rows])[1]
        return self._as_targets(draws)

    def score(
        self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None
    ) -> float:
        """Return the coefficient of determination, averaged over the targets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.
        y : array-like of shape (n_samples, n_targets) or (n_samples,)
            The true targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.

        Returns
        -------
        float
            At most 1. It favours ``estimate="mean"``, as any squared error does.
        """
        check_is_fitted(self)
        check_row_ids(X=X, y=y, sample_weight=sample_weight)
        order = column_order(column_names(y), self._target_names, input_name="y")
        y = y if order is None else np.asarray(y)[:, order]
        return super().score(X, y, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        estimator = Ridge() if self.estimator is None else self.estimator
        tags.input_tags.sparse = get_tags(estimator).input_tags.sparse
        return tags

    def _upgrade(self, version: int) -> None:
        self._target_names, self._mode_parts = None, 3

    def _check_params(self) -> Any:
        check_option("estimate", self.estimate, ("mean", "mode"))
        check_number("n_draws", self.n_draws, low=1, high=_MOST_DRAWS, integer=True)
        estimator = Ridge() if self.estimator is None else self.estimator
        is_instance = not isinstance(estimator, type) and hasattr(estimator, "predict")
        if not is_instance or is_classifier(estimator):
            raise ValueError(
                "estimator must be a regressor instance, such as Ridge(); "
                f"got {estimator!r}."
            )
        return estimator

    def _new_features(self, X: MatrixLike) -> MatrixLike:
        check_is_fitted(self)
        self._check_params()
        return validate_data(self, X, accept_sparse="csr", reset=False)

    def _blocks(self, X: MatrixLike, n_draws: int) -> Iterator[slice]:
        width = X.size // X.shape[0] + len(self._links)
        return row_blocks(X.shape[0], n_draws * width)

    def _draw(self, X: MatrixLike, quantiles: Array) -> tuple[Array, Array]:
        """Return the expected and the drawn values by row, draw and link."""
        shape = X.shape[0], *quantiles.shape[1:]
        quantiles = np.broadcast_to(quantiles, shape).reshape(-1, shape[2])
        X = X[np.repeat(np.arange(shape[0]), shape[1])]
        means, draws = np.empty((2, *quantiles.shape))
        for step, link in enumerate(self._links):
            inputs = _join(X, draws[:, :step])
            means[:, step], draws[:, step] = link.draw(inputs, quantiles[:, step])
        return means.reshape(shape), draws.reshape(shape)

    def _densest(self, draws: Array) -> int:
        """Return the draw whose nearest draws are closest to it."""
        scaled, nearest = draws / self._scales, len(draws) // self._mode_parts
        distances = np.partition(cdist(scaled, scaled), nearest, axis=1)
        return int(distances[:, : nearest + 1].mean(axis=1).argmin())

    def _as_targets(self, by_link: Array) -> Array:
        by_target = by_link[..., np.argsort(self.order_)]
        return by_target.reshape(*by_link.shape[:-1], *self._target_shape)


def _join(X: MatrixLike, earlier: Array) -> MatrixLike:
    if sp.issparse(X):
        return sp.hstack([X, sp.csr_array(earlier)], format="csr")
    return np.hstack([X, earlier])
