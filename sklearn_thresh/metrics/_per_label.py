"""An objective of its own for each label, or set of labels."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone

from .._core.names import column_names, label_finder, name_some
from .._core.truth import Labelled, Truth
from .._core.typing import Array, MatrixLike
from ._constrained import Constrained, needs_certificate
from ._cost import Cost
from ._counts import check_predictions
from ._named import Metric, check_metric
from ._objective import Objective


class Part(NamedTuple):
    """Some labels by ascending position, their metric as given, and its objective."""

    labels: Array
    metric: Metric
    objective: Objective


class PerLabel(Objective):
    """Give some labels objectives of their own, and the others a default.

    Each objective sees only its own labels, so a pooled target pools over those. The
    value is the mean of the objectives' values, each weighted by its number of labels.
    :class:`~sklearn_thresh.CSCut`, :class:`~sklearn_thresh.BayesCut`,
    :class:`~sklearn_thresh.ContextCut` and :class:`~sklearn_thresh.AutoThresholder`
    take it. See :ref:`targets`.

    Parameters
    ----------
    objectives : dict
        From a label, or a tuple of labels, to a metric. Labels are given by name or by
        position. A single label that misses its target is listed in `unmet_labels_`,
        and a pooled target of several that cannot be reached is refused.
    default : str, objective or callable, default="f1_micro_macro"
        The metric of all other labels together.

    Examples
    --------
    >>> from sklearn_thresh import CSCut
    >>> from sklearn_thresh.metrics import PerLabel, PrecisionAtRecall
    >>> scores = [[9, 9], [7, 7], [5, 5], [4, 4], [3, 3]]
    >>> y = [[1, 1], [0, 0], [0, 0], [0, 0], [1, 1]]
    >>> metric = PerLabel({0: PrecisionAtRecall(1.0)}, default="f1_macro")
    >>> CSCut(metric=metric).fit(scores, y).predict([[4, 4]]).tolist()
    [[1, 0]]
    """

    _is_opaque = True
    # Only a copy that has learned the labels' names has them.
    _parts: list[Part]

    def __init__(
        self, objectives: Mapping[Any, Metric], *, default: Metric = "f1_micro_macro"
    ) -> None:
        self.objectives = objectives
        self.default = default

    def __call__(
        self,
        y_true: MatrixLike,
        y_pred: MatrixLike,
        *,
        sample_weight: MatrixLike = None,
    ) -> float:
        """Measure predicted label sets against the true ones.

        Parameters
        ----------
        y_true, y_pred : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Indicator matrices. For labels by name, one of them must be a frame.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each row.

        Returns
        -------
        float
            Greater is better.
        """
        truth, guess = check_predictions(y_true, y_pred, sample_weight)
        known = column_names(y_true), column_names(y_pred), truth.n_labels
        labels = next(each for each in known if each is not None)
        return self._for_labels(labels)._score(truth, guess)

    def _for_labels(self, labels: Array | int) -> Self:
        if not isinstance(self.objectives, Mapping):
            raise ValueError(
                "objectives must be a dict from labels to metrics, as in "
                f"{{'a': RecallAtPrecision(0.9)}}; got {self.objectives!r}."
            )
        labels = labels if isinstance(labels, np.ndarray) else np.arange(labels)
        find, names = label_finder(labels, "PerLabel"), set(labels.tolist())
        listed = [
            (list(map(find, key)) if _are_several(key, names) else [find(key)], metric)
            for key, metric in self.objectives.items()
        ]
        places = np.array([i for found, _ in listed for i in found], dtype=np.intp)
        counts = np.bincount(places, minlength=len(labels))
        if (counts > 1).any():
            raise ValueError(
                f"PerLabel names {name_some(labels[counts > 1])} more than once. Give "
                "each label one objective."
            )
        check_metric(self.default, max(int(np.sum(counts == 0)), 1))
        listed.append((np.flatnonzero(counts == 0).tolist(), self.default))
        return self._of([_part(found, metric) for found, metric in listed if found])

    @classmethod
    def _of(cls, parts: list[Part]) -> Self:
        self = cls({tuple(part.labels.tolist()): part.metric for part in parts})
        self._parts = parts
        return self

    def _lenient(self) -> Self:
        parts = [p._replace(objective=p.objective._lenient()) for p in self._parts]
        return self._of(parts)

    def _targets(self) -> list[tuple[Array | slice, Any]]:
        return [(p.labels, p.objective) for p in self._parts if p.objective._targets()]

    def _score(self, truth: Labelled, y_pred: sp.csr_array) -> float:
        whole = Truth(truth.y, truth.unknown, truth.weight)
        values = [
            objective._score(own, y_pred[:, labels]) if own.judged_weight.any() else 0
            for labels, _, objective in self._parts
            for own in [whole.of_labels(labels)]
        ]
        return float(np.average(values, weights=[len(p.labels) for p in self._parts]))


def _are_several(key: Any, names: set[Any]) -> bool:
    return isinstance(key, tuple | frozenset) and key not in names


def _part(found: list[int], metric: Any) -> Part:
    if isinstance(metric, PerLabel):
        raise ValueError("A PerLabel cannot hold another. List its labels directly.")
    objective = check_metric(metric, len(found))
    if metric is objective:
        # Values for each label follow the key's order, and the part is sorted.
        given = objective.get_params(deep=False)
        params: dict[str, Any] = {
            name: np.asarray(value)[np.argsort(found)]
            for name, value in given.items()
            if np.shape(value) == (len(found),)
        }
        if isinstance(objective, Constrained) and len(found) == 1:
            params["average"] = "macro"
        if params:
            metric = objective = type(objective)(**given | params)
    return Part(np.sort(found), metric, objective)


def split_certified(objective: Objective) -> tuple[PerLabel, PerLabel, Array] | None:
    """Return objectives for the certified labels and for the rest, if there are both.

    The mask of the certified ones comes last. Each objective is blind to the other's.
    """
    parts: list[Part] = getattr(objective, "_parts", [])
    sides = [[p for p in parts if needs_certificate(p.objective) == s] for s in (1, 0)]
    blind = Cost(0, 0)
    if not sides[0] or all(repr(part.metric) == repr(blind) for part in sides[1]):
        return None
    is_certified = np.zeros(sum(len(part.labels) for part in parts), dtype=bool)
    is_certified[np.concatenate([part.labels for part in sides[0]])] = True
    certified, rest = (PerLabel._of(side).set_params(default=blind) for side in sides)
    return clone(certified), rest._for_labels(len(is_certified)), is_certified


def sharing_risk(objective: Any, n_models: int) -> Any:
    """Return the objective at the confidence that lets any of some models be chosen."""
    if isinstance(objective, PerLabel):
        shared = {
            tuple(labels.tolist()): sharing_risk(own, n_models)
            if needs_certificate(own)
            else metric
            for labels, metric, own in objective._parts
        }
        return PerLabel(shared)
    if n_models == 1:
        return clone(objective)
    if objective.confidence == "expected":
        raise ValueError(
            "A choice among candidates would void confidence='expected'. Give one "
            "candidate, or a probability as the confidence."
        )
    # Bonferroni's correction.
    return clone(objective).set_params(
        confidence=1 - (1 - objective.confidence) / n_models
    )
