"""What the calibrators share: checked input, and probabilities in the input's form."""

from abc import ABC, abstractmethod
from typing import Self

import scipy.sparse as sp

from .._core.estimator import ScoreEstimator
from .._core.fitting import atomic_fit
from .._core.inputs import drop_unweighted
from .._core.output import format_output, stack_rows
from .._core.scores import Scores
from .._core.training import TrainingSet
from .._core.typing import MatrixLike
from .._core.unlabelled import warn_of_unlabelled


class BaseCalibrator(ScoreEstimator, ABC):
    """Base class of the transformers from scores to probabilities."""

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
    ) -> Self:
        """Learn to turn scores into probabilities.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores for rows that the scoring model was not trained on.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The true labels, as 0, 1 and NaN for unknown. Two frames are aligned by
            column name.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay together in every inner split.

        Returns
        -------
        self : object
            The fitted calibrator. If fitting fails, it is left as it was.
        """
        with atomic_fit(self):
            data = self._check_training_set(X, y, sample_weight, groups)
            self._fit_checked(data := drop_unweighted(data))
            warn_of_unlabelled(data)
        return self

    def fit_transform(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
    ) -> MatrixLike:
        """Fit, and return out-of-fold probabilities for the same rows.

        A later step must learn from these. Those of ``fit(X, y).transform(X)`` have
        seen the rows' own labels, and look better than any new row's will.

        Parameters
        ----------
        X, y, sample_weight, groups
            As in `fit`.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            As `transform` gives them.
        """
        with atomic_fit(self):
            given = self._check_training_set(X, y, sample_weight, groups)
            probabilities = self._held_out(given, data := drop_unweighted(given))
            warn_of_unlabelled(data)
            return _like(given.scores, probabilities)

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Turn scores into probabilities.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores. A frame's columns are aligned by name with those seen in `fit`.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            float32, and sparse if `X` is. As in scores, 0 means "not scored".
        """
        scores = self._check_scores(X)
        return _like(scores, self._probabilities(scores))

    @property
    def _takes_several_scorers(self) -> bool:
        return True

    def _held_out(self, given: TrainingSet, data: TrainingSet) -> sp.csr_array:
        """Fit on `data`, the weighted rows of `given`; return probabilities for all."""
        probabilities = self._fit_out_of_fold(data)
        if data.kept is None:
            return probabilities
        # The fitted model serves for the rows that took no part.
        others = self._probabilities(given.scores.take(~data.kept))
        places = (~data.kept).argsort(kind="stable").argsort()
        return stack_rows([probabilities, others])[places]

    @abstractmethod
    def _fit_checked(self, data: TrainingSet) -> Self:
        """Check the calibrator's own parameters and learn."""

    @abstractmethod
    def _fit_out_of_fold(self, data: TrainingSet) -> sp.csr_array:
        """Do the same, and return the rows' probabilities."""

    @abstractmethod
    def _probabilities(self, scores: Scores) -> sp.csr_array:
        """Return positive float32 values, on the cells that may be predicted."""


def _like(scores: Scores, probabilities: sp.csr_array) -> MatrixLike:
    return format_output(probabilities, sparse=sp.issparse(scores.matrix))
