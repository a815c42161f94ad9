"""What the calibrators share: checked input, and probabilities in the input's form."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from .._core.admission import admit
from .._core.estimator import ScoreEstimator
from .._core.fitting import atomic_fit
from .._core.names import column_names, column_order
from .._core.origin import Origin, note_origin
from .._core.output import format_output, stack_rows
from .._core.scores import Scores
from .._core.training import TrainingSet
from .._core.typing import Array, MatrixLike, Seed
from .._core.unlabelled import warn_of_unlabelled
from ..model_selection import HeldOut, certifying_split, group_rows


class OutOfFold(NamedTuple):
    """Probabilities for some training rows, from evidence without their own labels.

    `tested` lists the folds whose rows took no part in the model that scored them.
    """

    rows: Array
    probabilities: sp.csr_array
    tested: list[Array]


class BaseCalibrator(ScoreEstimator, ABC):
    """Base class of the transformers from scores to probabilities."""

    random_state: Seed

    @property
    def _depth(self) -> float:
        """How many of a row's highest scores are read in each other's light."""
        return 0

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
            column name, and the results have their columns in the order of `y`.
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
            data = admit(self._check_in_y_order(X, y, sample_weight, groups))
            self._fit_checked(group_rows(self, data))._finish_fit(data)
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
            given = self._check_in_y_order(X, y, sample_weight, groups)
            probabilities = self._held_out(
                given, data := group_rows(self, admit(given))
            )
            self._finish_fit(data)
            return note_origin(_like(given.scores, probabilities), self)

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
        scores = self._input.check(X, self._depth)
        return _like(scores, self._probabilities(scores))

    @property
    def _takes_several_scorers(self) -> bool:
        return True

    @property
    def _origin(self) -> Origin:
        return Origin(self._input.label_names, True, type(self).__name__)

    def _check_in_y_order(
        self, X: MatrixLike, y: MatrixLike, *rest: Any
    ) -> TrainingSet:
        """The next step of a pipeline gets a bare array, and the same `y`."""
        data = self._check_training_set(X, y, *rest)
        order = column_order(data.label_names, column_names(y), input_name="X")
        if order is None:
            return data
        self.score_order_ = order
        return data.in_order(order)

    def _finish_fit(self, data: TrainingSet) -> None:
        self._keep_references(data)
        warn_of_unlabelled(data, stacklevel=4)

    def _calibrate_for(
        self, data: TrainingSet, *, certifies: bool, n_folds: int | None = None
    ) -> HeldOut:
        """Fit, and return what the decision after this calibrator may learn from."""
        data = group_rows(self, data)
        if not certifies:
            rows, probabilities, tested = self._cross_fit(data, n_folds)
        else:
            # A guarantee needs rows that nothing was fitted on.
            train, rows = certifying_split(data, self.random_state)
            self._fit_checked(data.take(train))
            probabilities, tested = self._probabilities(data.scores.take(rows)), [rows]
        used = (
            data if np.array_equal(rows, np.arange(data.n_samples)) else data.take(rows)
        )
        return HeldOut(used.with_probabilities(probabilities), rows, tested)

    def _similar_rows(self, row: Scores) -> tuple[Array, sp.csr_array] | None:
        """Return the training rows most like one row, and their labels."""
        return None

    def _held_out(self, given: TrainingSet, data: TrainingSet) -> sp.csr_array:
        """Fit on `data`, the weighted rows of `given`; return probabilities for all."""
        probabilities = self._cross_fit(data, all_rows=True).probabilities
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
    def _cross_fit(
        self, data: TrainingSet, n_folds: int | None = None, *, all_rows: bool = False
    ) -> OutOfFold:
        """Do the same, and return probabilities for a sample of the rows, or all."""

    @abstractmethod
    def _contributions(self, scores: Scores) -> tuple[sp.csr_array, dict[str, Array]]:
        """Return the cells with a probability, and terms that sum to their log-odds."""

    @abstractmethod
    def _probabilities(self, scores: Scores) -> sp.csr_array:
        """Return positive float32 values, on the cells that may be predicted."""


def _like(scores: Scores, probabilities: sp.csr_array) -> MatrixLike:
    return format_output(probabilities, sparse=sp.issparse(scores.matrix))
