"""What every estimator of scores shares: its columns, and its stored state."""

import warnings
from inspect import signature
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .inputs import check_training_set, describe_width_mismatch
from .names import column_names, column_order, name_some
from .scorers import is_scorer_list, join_scorer_list, split_scorers
from .scores import Scores, check_scores
from .shift import ScoreShiftWarning, ScoreSummary
from .training import TrainingSet
from .typing import Array, MatrixLike

# Of saved files and pickles alike. Raise it when stored state changes its meaning.
FORMAT_VERSION = 2


class ScoreEstimator(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Base class of thresholders and calibrators."""

    # As with a group splitter, groups arrive without being asked for.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def get_feature_names_out(self, input_features: MatrixLike = None) -> Array:
        """Name the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Names of the score columns.

        Returns
        -------
        ndarray of str of shape (n_labels,)
            The labels' names where known, or else those of the score columns.
        """
        names = super().get_feature_names_out(input_features)
        labels = self._known_names(of_scores=False)
        if labels is None:
            return names[: len(self.classes_)]
        return np.array([str(label) for label in labels], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Take the state of a pickle or a saved file, of this release or an earlier."""
        state = dict(state)
        version = state.pop("_format_version", 1)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format version {version}, "
                "by a newer release of sklearn_thresh. Upgrade to load it."
            )
        # A parameter that was added since then takes its default.
        for name, parameter in signature(type(self)).parameters.items():
            if parameter.default is not parameter.empty:
                state.setdefault(name, parameter.default)
        super().__setstate__(state)
        if version < FORMAT_VERSION and self.__sklearn_is_fitted__():
            self._upgrade(version)

    def _upgrade(self, version: int) -> None:
        """Bring fitted state of an earlier format up to date; predictions must stay."""

    @property
    def _takes_several_scorers(self) -> bool:
        """Whether `X` may hold several score matrices side by side."""
        return False

    def _check_training_set(self, *arguments: Any) -> TrainingSet:
        is_single = is_scorer_list(arguments[0]) and not self._takes_several_scorers
        return check_training_set(*arguments, is_single=is_single)

    def _remember_input(self, data: TrainingSet) -> None:
        if data.scores.shape != data.y.shape and not self._takes_several_scorers:
            raise ValueError(describe_width_mismatch(data.scores.shape, data.y.shape))
        self.n_features_in_ = data.scores.shape[1]
        names = data.score_names
        if names is not None and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = names
        self.classes_ = data.labels
        self.signed_ = data.scores.signed
        self._check_values(data.scores)
        parts = self._by_scorer(data.scores)
        self.score_summaries_ = [ScoreSummary.of(part)._asdict() for part in parts]

    def _by_scorer(self, scores: Scores) -> list[Scores]:
        return split_scorers(
            scores, (True,) * (self.n_features_in_ // len(self.classes_))
        )

    def _check_values(self, scores: Scores) -> None:
        """Refuse scores that have no meaning for this estimator."""

    def _known_names(self, *, of_scores: bool) -> Array | None:
        """Return the names seen in `fit` for the score or the label columns."""
        if of_scores and hasattr(self, "feature_names_in_"):
            return self.feature_names_in_
        if of_scores and self.n_features_in_ != len(self.classes_):
            return None
        return self.classes_ if self.classes_.dtype == object else None

    def _check_scores(self, X: MatrixLike) -> Scores:
        """Check new scores against those of `fit`, and warn if they are unlike them."""
        scores = self._align_scores(X)
        parts = self._by_scorer(scores)
        # A model of format version 1 has no summaries.
        for index, summary in enumerate(getattr(self, "score_summaries_", ())):
            if mismatch := ScoreSummary(**summary).mismatch(parts[index]):
                whose = f" of scorer {index}" if len(parts) > 1 else ""
                warnings.warn(
                    f"The scores{whose} are unlike those seen in fit: {mismatch}. Make "
                    "them as they were made then, or fit again on scores like these.",
                    ScoreShiftWarning,
                    stacklevel=3,
                )
        return scores

    def _align_scores(self, X: MatrixLike) -> Scores:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if is_scorer_list(X):
            labels = self._known_names(of_scores=False)
            n_labels = len(self.classes_)
            X, _ = join_scorer_list(
                X, labels, n_labels, self.n_features_in_ == n_labels
            )
        names, known = column_names(X), self._known_names(of_scores=True)
        order = column_order(names, known, input_name="X")
        if names is not None and order is None and hasattr(self, "feature_names_in_"):
            self._refuse_unknown_names(names)
        scores = check_scores(X, signed=self.signed_, columns=order)
        if scores.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {scores.shape[1]} features, but {type(self).__name__} is "
                f"expecting {self.n_features_in_} features as input: the score "
                "columns that it saw in fit."
            )
        self._check_values(scores)
        return scores

    def _refuse_unknown_names(self, names: Array) -> None:
        if isinstance(names[0], str) and names[0] not in self.feature_names_in_:
            raise ValueError(
                f"The columns of X, {name_some(names)}, are not those seen in fit, "
                f"{name_some(self.feature_names_in_)}. Rename them, or pass an array "
                "to match by position."
            )
