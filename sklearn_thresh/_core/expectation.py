"""What a fitted model expects of new scores, and the check against that."""

import os
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .containers import is_mapping, with_label_columns
from .names import check_row_ids, column_names, column_order, name_some
from .reference import Reference
from .scorers import is_scorer_list, join_scorer_list, named_scorers, split_scorers
from .scores import Scores, check_scores
from .shift import ScoreShiftWarning, ScoreSummary, swapped_scorers
from .typing import Array, MatrixLike

_SETTING = "SKLEARN_THRESH_ALLOW_SHIFT"


class Input(NamedTuple):
    """The columns and the kind of scores that a model was fitted on.

    Attributes
    ----------
    owner : str
        The model's class, for messages.
    labels : ndarray of shape (n_labels,)
        The labels' names, or else their positions.
    n_features : int
    feature_names, scorer_names
        The names of the score columns and of the scorers, or None.
    order : ndarray of shape (n_labels,) or None
        Which score column each label has, if they are in another order.
    signed : bool
    summaries : list of dict
        A `ScoreSummary` of each scorer. Format version 1 has none.
    references : list of dict or None
        A `Reference` of each scorer.
    needs_probabilities : bool
    """

    owner: str
    labels: Array
    n_features: int
    feature_names: Array | None = None
    scorer_names: tuple[str, ...] | None = None
    order: Array | None = None
    signed: bool = True
    summaries: Any = ()
    references: Any = None
    needs_probabilities: bool = False

    @property
    def label_names(self) -> Array | None:
        return self.labels if self.labels.dtype == object else None

    @property
    def score_names(self) -> Array | None:
        """The names by which a frame's columns are aligned, if any."""
        if self.feature_names is not None or self.n_features != len(self.labels):
            return self.feature_names
        return self._in_score_order(self.label_names)

    def by_scorer(self, scores: Scores) -> list[Scores]:
        return split_scorers(scores, (True,) * (self.n_features // len(self.labels)))

    def histograms(self) -> list[Reference]:
        """Return what `fit` kept of each scorer's scores."""
        if self.references is None:
            raise ValueError(
                f"This {self.owner} keeps no summary of its training scores. It was "
                "stored by an earlier release, read from a table, or fitted in parts. "
                "Call fit again, on the same rows or on a sample of them."
            )
        return [Reference(**state) for state in self.references]

    def align(self, X: MatrixLike) -> Scores:
        """Check new scores, and put their columns in the order of the labels."""
        if is_scorer_list(X):
            check_row_ids(**named_scorers(X))
        is_single = self.n_features == len(self.labels)
        if is_scorer_list(X := with_label_columns(X, self.labels, is_single)):
            labels, n_labels = self._in_score_order(self.label_names), len(self.labels)
            X, _ = join_scorer_list(self._by_name(X), labels, n_labels, is_single)
        names = column_names(X)
        order = column_order(names, self.score_names, input_name="X")
        if order is None and names is not None and self.feature_names is not None:
            _refuse_unknown_names(names, self.feature_names)
        scores = check_scores(X, signed=self.signed, columns=order)
        if scores.shape[1] != self.n_features:
            raise ValueError(
                f"X has {scores.shape[1]} features, but {self.owner} is expecting "
                f"{self.n_features} features as input: the score columns that it saw "
                "in fit."
            )
        if self.needs_probabilities:
            check_probabilities(scores)
        return scores if self.order is None else in_label_order(scores, self.order)

    def check(
        self,
        X: MatrixLike,
        depth: float,
        is_misled: Callable[[Scores, int], bool] = lambda *_: False,
    ) -> Scores:
        """Align new scores, and refuse those of another kind than in `fit`.

        For `depth` and `is_misled`, see `ScoreSummary.mismatch`.
        """
        scores = self.align(X)
        parts = self.by_scorer(scores)
        summaries = [ScoreSummary(**state) for state in self.summaries]
        is_named = is_mapping(X) and self.scorer_names is not None
        if not is_named and (pair := swapped_scorers(summaries, parts)):
            _refuse(
                f"The scorers are in another order than in fit: the scores at place "
                f"{pair[0]} are like those that fit saw at place {pair[1]}. Reorder "
                "them, or pass {name: scores} to both fit and predict."
            )
        for place, (summary, part) in enumerate(zip(summaries, parts, strict=False)):
            if problem := summary.mismatch(part, depth, lambda k: is_misled(scores, k)):
                name = repr(self.scorer_names[place]) if self.scorer_names else place
                whose = f" of scorer {name}" if len(parts) > 1 else ""
                _refuse(
                    f"The scores{whose} are unlike those seen in fit: {problem}. Make "
                    "them as they were made then, or fit again on scores like these."
                )
        return scores

    def _in_score_order(self, names: Array | None) -> Array | None:
        if names is None or self.order is None:
            return names
        return names[self.order.argsort()]

    def _by_name(self, X: MatrixLike) -> MatrixLike:
        if not is_mapping(X) or self.scorer_names is None:
            return X
        given = {str(name): scores for name, scores in X.items()}
        if set(given) != set(self.scorer_names):
            raise ValueError(
                f"X has the scorers {name_some(list(given))}, but fit saw "
                f"{name_some(self.scorer_names)}. Pass the same ones."
            )
        return {name: given[name] for name in self.scorer_names}


def columns_in_order(order: Array, width: int) -> Array:
    """Return the columns that put each scorer's labels in the given order."""
    return (order + np.arange(0, width, len(order))[:, None]).ravel()


def in_label_order(scores: Scores, order: Array) -> Scores:
    return scores.of_columns(columns_in_order(order, scores.shape[1]))


def check_probabilities(scores: Scores) -> None:
    """Refuse scores outside 0 to 1."""
    lowest, highest = scores.bounds
    # A sum of votes that should be 1 may round to a little more.
    if lowest < 0 or highest > 1 + 1e-6:
        raise ValueError(
            f"BayesCut needs probabilities from 0 to 1, but X holds "
            f"{lowest if lowest < 0 else highest:g}. Put a ScoreCalibrator or a "
            "ContextCalibrator before it, or use ContextCut."
        )


def _refuse_unknown_names(names: Array, known: Array) -> None:
    if isinstance(names[0], str) and names[0] not in known:
        raise ValueError(
            f"The columns of X, {name_some(names)}, are not those seen in fit, "
            f"{name_some(known)}. Rename them, or pass an array to match by position."
        )


def _refuse(message: str) -> None:
    if os.environ.get(_SETTING) != "1":
        raise ValueError(
            f"{message} If they are right as they are, set the environment variable "
            f"{_SETTING}=1."
        )
    warnings.warn(message, ScoreShiftWarning, stacklevel=5)
