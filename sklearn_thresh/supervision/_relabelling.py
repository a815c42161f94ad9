"""What the classifiers for wrong labels share: drawing likelier labels."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.utils import Tags

from .._core.examples import Examples
from .._core.forms import Targets, read_targets, read_truth
from .._core.inputs import describe_width_mismatch
from .._core.names import check_row_ids, column_names, column_order
from .._core.params import make_rng
from .._core.scores import check_scores
from .._core.sparse import as_indicator, keep_entries, spread
from .._core.training import TrainingSet
from .._core.truth import Truth
from .._core.typing import Array, MatrixLike
from ..calibration import held_out_probabilities
from ..meta import MultiLabelThresholdClassifier
from ..metrics import asks_confidence
from ..scorers import BaseScorer


class RelabellingClassifier(MultiLabelThresholdClassifier, ABC):
    """Fits the thresholder on labels drawn from their probability of being true."""

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
        *,
        y_checked: MatrixLike = None,
        **params: Any,
    ) -> Self:
        """Fit the model on the given labels, and the thresholder on corrected ones.

        Parameters
        ----------
        X : {array-like, sparse matrix} of length n_samples
            Whatever the estimator takes. Without one, held-out scores.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            The given labels as 0, 1 and NaN, or a list of tags for each row.
        sample_weight, groups : array-like of shape (n_samples,), default=None
            As in :class:`~sklearn_thresh.MultiLabelThresholdClassifier`.
        y_checked : {array-like, sparse matrix} of length n_samples, default=None
            The real truth of some rows that were picked at random, in the form of `y`.
            The other rows are NaN or, among lists of tags, None.
        **params : dict
            Other arguments of the estimator's `fit`.

        Returns
        -------
        self : object
            The fitted classifier. If fitting fails, it is left as it was.
        """
        rows = {"X": X, "y": y, "sample_weight": sample_weight, "groups": groups}
        check_row_ids(**rows | params, y_checked=y_checked)
        targets = read_targets(y)
        checked = None if y_checked is None else _read_checked(y_checked, targets)
        self._check_noise(
            targets.classes[-targets.truth.n_labels :], checked is not None
        )
        relabel = partial(self._relabel, checked)
        return self._fit(X, targets, sample_weight, groups, params, relabel)

    def __sklearn_tags__(self) -> Tags:
        if self.estimator is None:
            return MultiLabelThresholdClassifier(GivenScores()).__sklearn_tags__()
        return super().__sklearn_tags__()

    @abstractmethod
    def _check_noise(self, labels: Array, has_checked_rows: bool) -> None:
        """Check what the parameters say of the wrong labels, before any costly fit."""

    @abstractmethod
    def _posterior(
        self, data: TrainingSet, given: sp.csr_array, checked: Truth | None
    ) -> sp.csr_array:
        """Return the probabilities of being true, from those of being `given`."""

    def _relabel(
        self, checked: Truth | None, data: TrainingSet, rows: Array
    ) -> TrainingSet:
        checked = None if checked is None else checked.truth_at(rows)
        rng = make_rng(self.random_state)
        given = held_out_probabilities(data, int(rng.integers(2**31)))
        posterior = data.known_only(self._posterior(data, given, checked))
        # Drawing keeps each label as frequent as it is. Rounding would lose rare ones.
        is_true = rng.random(posterior.nnz) < posterior.data
        if checked is None:
            return replace(data, y=as_indicator(keep_entries(posterior, is_true)))
        drawn = keep_entries(posterior, is_true & ~is_checked(checked, posterior))
        return replace(data, y=as_indicator(drawn + data.known_only(checked.y)))

    def _make_thresholder(self, labels: Array) -> Any:
        thresholder = super()._make_thresholder(labels)
        if asks_confidence(thresholder):
            raise ValueError(
                f"{type(self).__name__} draws labels, which certify no confidence "
                "level. Use confidence=None, or fit a thresholder on checked rows."
            )
        return thresholder

    def _make_scorers(self) -> list[Any]:
        return [GivenScores()] if self.estimator is None else super()._make_scorers()

    def _fit_scorers(
        self, scorers: list[Any], data: Examples, params: dict[str, Any]
    ) -> tuple[Array, MatrixLike]:
        if self.estimator is not None:
            return super()._fit_scorers(scorers, data, params)
        if params:
            raise ValueError(f"There is no estimator to take {sorted(params)}.")
        return np.arange(data.n_samples), scorers[0]._fit_checked(data)._score(data.X)


class GivenScores(BaseScorer):
    """Stands in for the model where `X` holds its scores already."""

    estimator_ = None

    @property
    def _learns_from_rows(self) -> bool:
        return False

    def _check_features(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        return X

    def _fit(self, data: Examples) -> None:
        names = data.label_names
        self._names = column_names(data.X) if names is None else names
        self.n_features_in_ = (shape := check_scores(data.X).shape)[1]
        if shape[1] % data.n_labels:
            raise ValueError(describe_width_mismatch(shape, data.y.shape))

    def _score(self, X: MatrixLike) -> MatrixLike:
        order = column_order(column_names(X), self._names, input_name="X")
        scores = check_scores(X, signed=True, columns=order)
        if scores.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {scores.shape[1]} score columns; fit saw {self.n_features_in_}."
            )
        return scores.matrix


def is_checked(checked: Truth, cells: sp.csr_array) -> Array:
    """Return a mask over `cells.data` of those whose real truth is known."""
    return checked.is_known(cells) & spread(checked.judged_weight > 0, cells.indptr)


def _read_checked(y_checked: MatrixLike, targets: Targets) -> Truth:
    """Return the real truth, in which a row that was not checked has no weight."""
    weight = None
    if targets.form == "tags":
        weight = np.array([row is not None for row in y_checked], dtype=float)
        y_checked = [[] if row is None else row for row in y_checked]
    truth = read_truth(y_checked, targets.classes, targets.form)
    n_samples, n_labels = targets.truth.y.shape
    if truth.n_samples != n_samples:
        raise ValueError(
            f"y_checked has {truth.n_samples} rows, and y has {n_samples}. Give it all "
            "rows, with NaN or None for those that were not checked."
        )
    if not truth.y.nnz:
        raise ValueError("y_checked holds no true label. Check more rows.")
    # A tag that only the checked rows have cannot be learned.
    return replace(truth.of_labels(np.arange(n_labels)), weight=weight)
