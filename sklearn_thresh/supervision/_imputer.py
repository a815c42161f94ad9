"""Probabilities for the unknown cells of a binary table."""

from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.fitting import atomic_fit
from .._core.names import check_row_ids, column_names, column_order
from .._core.output import check_dense_size, format_output
from .._core.params import check_number, check_option, make_rng
from .._core.scorers import side_by_side
from .._core.scores import check_scores
from .._core.stored import Stored
from .._core.targets import check_truth, refuse_all_unknown
from .._core.truth import Truth
from .._core.typing import Array, MatrixLike, Seed
from ..calibration import ScoreCalibrator
from ..scorers import KNeighborsScorer, LabelScorer, LEMLScorer
from ._mixture import BernoulliMixture

_N_FOLDS = 5
_ADVICE = "Impute fewer rows or labels at a time."


class LabelImputer(Stored, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replace each unknown cell of a 0/1 table by its probability of being 1.

    A mixture of independent labels [1]_, fitted by EM, learns which labels go together.
    Its probabilities are joined with any scores or features, and calibrated on known
    cells that it was not fitted on. Known cells never change. See :ref:`imputing`.

    `X` is the table: labels, or binary features with gaps. Whether a cell is unknown
    must not depend on its value.

    Parameters
    ----------
    n_components : int, default=64
        The number of kinds of row. At most a tenth of the rows is used.
    estimator : estimator, default=None
        The model that reads `features`, as :class:`~sklearn_thresh.scorers.LabelScorer`
        takes it. By default, nearest neighbours beside a low-rank linear model.
    sample_posterior : bool, default=False
        Draw 0 or 1 from each probability, for a model that needs complete labels.
        Rounding instead would give rare labels too few true rows.
    max_iter : int, default=20
        The rounds of EM.
    random_state : int, RandomState or None, default=None
        Seed of the folds, of EM and of the draws.

    Attributes
    ----------
    prior_ : ndarray of shape (n_labels,)
        How often each label is true.
    mixtures_ : list of dict
        For each of five folds, the components' "log_shares" and their labels' "rates".
    scorers_ : list of scorers
        The fitted models of the features, if there were any.
    calibrator_ : ScoreCalibrator
        What joins all evidence into one probability.
    n_iter_ : int
        The rounds of EM that were run.
    n_features_in_ : int
        Number of columns.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the columns, if they all are strings.

    References
    ----------
    .. [1] Z. Ghahramani and M. Jordan, "Supervised Learning from Incomplete Data via an
       EM Approach", 1994.

    Examples
    --------
    The first two labels always agree, and the third tells nothing:

    >>> import numpy as np
    >>> from sklearn_thresh.supervision import LabelImputer
    >>> table = np.tile([[1, 1, 0], [1, 1, 1], [0, 0, 0], [0, 0, 1]], (100, 1))
    >>> imputer = LabelImputer(random_state=0).fit(table)
    >>> imputer.transform([[1, np.nan, 0], [0, np.nan, np.nan]]).round(1)
    array([[1. , 1. , 0. ],
           [0. , 0. , 0.5]], dtype=float32)
    """

    def __init__(
        self,
        n_components: int = 64,
        *,
        estimator: Any = None,
        sample_posterior: bool = False,
        max_iter: int = 20,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.estimator = estimator
        self.sample_posterior = sample_posterior
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(
        self,
        X: MatrixLike,
        y: None = None,
        *,
        features: MatrixLike = None,
        scores: MatrixLike = None,
    ) -> Self:
        """Learn from the known cells.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            0, 1, and NaN for unknown.
        y : None
            Ignored.
        features : {array-like, sparse matrix} of length n_samples, default=None
            What else is known of the rows.
        scores : {array-like, sparse matrix} of the shape of X, default=None
            Scores from a model that was not trained on these rows.

        Returns
        -------
        self : object
            The fitted imputer.
        """
        check_row_ids(X=X, features=features, scores=scores)
        with atomic_fit(self):
            self._fit(self._check_table(X, reset=True), features, scores)
        return self

    def fit_transform(
        self,
        X: MatrixLike,
        y: None = None,
        *,
        features: MatrixLike = None,
        scores: MatrixLike = None,
    ) -> MatrixLike:
        """Fit, and fill in the same table. Its features are scored out of fold.

        Parameters
        ----------
        X, y, features, scores
            As in `fit`.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            As `transform` gives it.
        """
        check_row_ids(X=X, features=features, scores=scores)
        with atomic_fit(self):
            truth = self._check_table(X, reset=True)
            evidence = self._fit(truth, features, scores)
            return self._filled(truth, evidence, sparse=sp.issparse(X))

    def transform(
        self, X: MatrixLike, *, features: MatrixLike = None, scores: MatrixLike = None
    ) -> MatrixLike:
        """Fill in a table.

        Parameters
        ----------
        X, features, scores
            As in `fit`. Features and scores are needed if `fit` had them.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            float32, and sparse if `X` is.
        """
        check_is_fitted(self)
        check_row_ids(X=X, features=features, scores=scores)
        truth = self._check_table(X, reset=False)
        for name, given in {"features": features, "scores": scores}.items():
            if (given is None) == (name in self._inputs):
                raise ValueError(f"Pass {name} to both fit and transform, or neither.")
        evidence = [scorer._new_scores(features) for scorer in self.scorers_]
        evidence += self._checked_scores(scores, truth)
        return self._filled(truth, evidence, sparse=sp.issparse(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _check_table(self, X: MatrixLike, *, reset: bool) -> Truth:
        truth = check_truth(X, input_name="X")
        validate_data(self, X, skip_check_array=True, reset=reset)
        check_dense_size((max(truth.y.shape), truth.n_labels), 64, _ADVICE)
        return truth

    def _checked_scores(self, scores: MatrixLike, truth: Truth) -> list[MatrixLike]:
        if scores is None:
            return []
        labels = getattr(self, "feature_names_in_", None)
        order = column_order(column_names(scores), labels, input_name="scores")
        checked = check_scores(scores, signed=True, columns=order, input_name="scores")
        if checked.shape != truth.y.shape:
            raise ValueError(
                f"scores has shape {checked.shape}, and X has shape {truth.y.shape}."
            )
        return [checked.matrix]

    def _fit(
        self, truth: Truth, features: MatrixLike, scores: MatrixLike
    ) -> list[MatrixLike]:
        """Fit, and return the held-out scores of everything but the mixtures."""
        check_number("n_components", self.n_components, low=1, integer=True)
        check_number("max_iter", self.max_iter, low=1, integer=True)
        check_option("sample_posterior", self.sample_posterior, (True, False))
        refuse_all_unknown(truth, "X")
        rng, y = make_rng(self.random_state), truth.y_with_nan()
        self._seed, self.n_iter_ = int(rng.integers(2**31)), self.max_iter
        given = {"features": features, "scores": scores}
        self._inputs = [name for name, each in given.items() if each is not None]

        evidence = self._checked_scores(scores, truth)
        scorers = [] if features is None else self._make_scorers()
        self.scorers_ = [each.set_output(transform="default") for each in scorers]
        evidence = [
            each.fit_transform(features, y) for each in self.scorers_
        ] + evidence

        ones, zeros = _masks(truth)
        known = ones + zeros
        usual = (ones.sum() + 0.5) / (known.sum() + 1)
        self.prior_ = (ones.sum(axis=0) + usual) / (known.sum(axis=0) + 1)
        self._seen_together = known.T @ known > 0

        # Each fold's mixture tells how well it predicts known cells that are new to it.
        folds = rng.permutation(len(ones)) % _N_FOLDS
        size = min(self.n_components, max(len(ones) // 10, 1)), self.max_iter
        held_out, self.mixtures_ = np.empty_like(ones), []
        for fold in np.unique(folds):
            test = folds == fold
            train = test if test.all() else ~test
            model = BernoulliMixture.fit(
                ones[train], zeros[train], self.prior_, *size, rng
            )
            held_out[test] = self._from_labels([model], ones[test], zeros[test])
            self.mixtures_.append(model._asdict())
        calibrator = ScoreCalibrator(random_state=self._seed)
        calibrator.set_output(transform="default")
        self.calibrator_ = calibrator.fit(side_by_side([held_out, *evidence]), y)
        return evidence

    def _make_scorers(self) -> list[Any]:
        if self.estimator is None:
            return [KNeighborsScorer(), LEMLScorer(random_state=self._seed)]
        return [LabelScorer(clone(self.estimator), random_state=self._seed)]

    def _from_labels(
        self, mixtures: list[BernoulliMixture], ones: Array, zeros: Array
    ) -> Array:
        """Return each cell's probability, given the other known cells of its row."""
        mean = sum(each.predict(ones, zeros) for each in mixtures) / len(mixtures)
        # What a mixture says of two labels that no row knew together is an accident.
        known = ones + zeros
        n_relevant = known @ self._seen_together.astype(np.float32)
        trust = n_relevant / known.sum(axis=1, keepdims=True).clip(min=1)
        log_odds = logit(np.clip(mean, 1e-6, 1 - 1e-6))
        return expit(trust * log_odds + (1 - trust) * logit(self.prior_))

    def _filled(
        self, truth: Truth, evidence: list[MatrixLike], *, sparse: bool
    ) -> MatrixLike:
        ones, zeros = _masks(truth)
        mixtures = [BernoulliMixture(**state) for state in self.mixtures_]
        joined = side_by_side([self._from_labels(mixtures, ones, zeros), *evidence])
        found = self.calibrator_._probabilities(self.calibrator_._input.align(joined))
        filled = found.toarray()
        if self.sample_posterior:
            filled = np.random.default_rng(self._seed).random(filled.shape) < filled
        filled = np.where(ones + zeros, ones, filled)
        return format_output(sp.csr_array(filled), sparse=True) if sparse else filled


def _masks(truth: Truth) -> tuple[Array, Array]:
    table = truth.y_with_nan().toarray()
    return (table == 1).astype(np.float32), (table == 0).astype(np.float32)
