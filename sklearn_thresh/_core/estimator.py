"""What every estimator of scores shares: its columns, and its stored state."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .expectation import Input, check_probabilities
from .inputs import check_training_set, describe_width_mismatch
from .reference import Reference
from .scorers import find_signed, is_scorer_list, split_scorers
from .stored import Stored
from .training import TrainingSet
from .typing import Array, MatrixLike


class ScoreEstimator(Stored, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Base class of thresholders and calibrators."""

    # As with a group splitter, groups arrive without being asked for.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    _needs_probabilities: ClassVar[bool] = False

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
        labels = self._input.label_names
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

    @property
    def _takes_several_scorers(self) -> bool:
        """Whether `X` may hold several score matrices side by side."""
        return False

    @property
    def _input(self) -> Input:
        """What the fitted model expects of new scores."""
        state = vars(self)
        if "classes_" not in state:
            check_is_fitted(self)
        return Input(
            type(self).__name__,
            self.classes_,
            self.n_features_in_,
            state.get("feature_names_in_"),
            state.get("scorer_names_"),
            state.get("score_order_"),
            self.signed_,
            state.get("score_summaries_", ()),
            state.get("references_"),
            self._needs_probabilities,
        )

    def _check_training_set(self, *arguments: Any) -> TrainingSet:
        is_single = is_scorer_list(arguments[0]) and not self._takes_several_scorers
        return check_training_set(*arguments, is_single=is_single)

    def _remember_input(self, data: TrainingSet) -> None:
        if data.scores.shape != data.y.shape and not self._takes_several_scorers:
            raise ValueError(describe_width_mismatch(data.scores.shape, data.y.shape))
        if self._needs_probabilities:
            check_probabilities(data.scores)
        self.n_features_in_ = data.scores.shape[1]
        names = data.score_names
        if names is not None and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = names
        if data.scorer_names is not None:
            self.scorer_names_ = data.scorer_names
        self.classes_ = data.labels
        self.signed_ = data.scores.signed
        self.score_summaries_ = data.summaries

    def _keep_references(self, data: TrainingSet) -> None:
        parts = split_scorers(data.scores, find_signed(data.scores, data.n_labels))
        self.references_ = [Reference.of(part, data)._asdict() for part in parts]

    def __getstate__(self) -> dict[str, Any]:
        # It has a value for each training row.
        return {k: v for k, v in super().__getstate__().items() if k != "groups_"}

    def _upgrade(self, version: int) -> None:
        if hasattr(self, "references_"):
            multiples = 8, 4, 2, 1.4, 1, 0.7, 0.5, 0.25, 0.1
            constants = {"multiples": multiples, "prior": 5}
            self.references_ = [each | constants for each in self.references_]
