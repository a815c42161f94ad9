"""Label powersets over small random subsets of the labels (RAkEL)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.parallel import Parallel, delayed

from .._core.examples import Examples
from .._core.params import check_number, check_option, make_rng
from .._core.sparse import canonical_csr
from .._core.typing import Array, MatrixLike, Seed
from ._base import BaseLabelSetClassifier
from ._label_sets import mark
from ._powerset import LabelPowersetClassifier


class RandomKLabelsetsClassifier(BaseLabelSetClassifier):
    """Combine label powersets that each cover a few randomly chosen labels (RAkEL).

    Each model has few classes however many label sets there are, and together they can
    predict sets that no training row has. See :ref:`multilabel`.

    Parameters
    ----------
    estimator : classifier, default=None
        Any multi-class classifier; by default a logistic regression.
    subset_size : int, default=3
        The k of the name: labels for each model, at most.
    n_estimators : int, default=None
        Number of overlapping subsets; by default twice the number of labels. They are
        distinct, so there may be fewer, and cover the labels about evenly.
    disjoint : bool, default=False
        Whether each label is in exactly one subset. `n_estimators` is then not used.
    loss : {"subset", "hamming"}, default="subset"
        With "subset", each model votes with its most probable set, and the mean
        probability breaks a tie. With "hamming", that probability alone decides.
    max_label_sets : int, default=1000
        `fit` raises a ValueError if a model would have more classes than this.
    n_jobs : int, default=None
        Number of models fitted at once.
    random_state : int, RandomState or None, default=None
        Seed of the subsets. The estimator keeps its own.

    Attributes
    ----------
    subsets_ : list of ndarray
        The columns of `y` that each model covers.
    estimators_ : list of LabelPowersetClassifier
        The models.
    classes_ : ndarray
        The labels: sorted tags, a frame's column names, or column indices. For a 1-d
        `y`, its two classes.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from sklearn_thresh.multilabel import RandomKLabelsetsClassifier
    >>> X, y = make_multilabel_classification(n_classes=7, random_state=0)
    >>> model = RandomKLabelsetsClassifier(disjoint=True, random_state=0).fit(X, y)
    >>> [len(subset) for subset in model.subsets_]
    [3, 2, 2]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        subset_size: int = 3,
        n_estimators: int | None = None,
        disjoint: bool = False,
        loss: str = "subset",
        max_label_sets: int = 1000,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.subset_size = subset_size
        self.n_estimators = n_estimators
        self.disjoint = disjoint
        self.loss = loss
        self.max_label_sets = max_label_sets
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_params(self) -> None:
        check_number("subset_size", self.subset_size, low=1, integer=True)
        check_number(
            "n_estimators", self.n_estimators, low=1, integer=True, also=[None]
        )
        check_option("disjoint", self.disjoint, (True, False))
        check_option("loss", self.loss, ("subset", "hamming"))
        self._make_member()._check_params()

    def _make_member(self) -> LabelPowersetClassifier:
        return LabelPowersetClassifier(
            self.estimator, max_label_sets=self.max_label_sets
        )

    def _fit(self, data: Examples) -> None:
        self.subsets_ = self._draw_subsets(make_rng(self.random_state))
        self.estimators_ = Parallel(n_jobs=self.n_jobs)(
            delayed(self._make_member()._fit_as_member)(
                replace(data, y=canonical_csr(data.y[:, subset]))
            )
            for subset in self.subsets_
        )

    def _draw_subsets(self, rng: np.random.Generator) -> list[Array]:
        n_labels = self._n_labels
        size = min(self.subset_size, n_labels)
        n_to_cover = math.ceil(n_labels / size)
        if self.disjoint:
            parts = np.array_split(rng.permutation(n_labels), n_to_cover)
            return [np.sort(part) for part in parts]
        wanted = self.n_estimators or 2 * n_labels
        if wanted < n_to_cover:
            raise ValueError(
                f"n_estimators={wanted} subsets of {size} cannot cover {n_labels} "
                f"labels. Use at least {n_to_cover}, or a greater subset_size."
            )
        subsets = _distinct_subsets(n_labels, size, rng)
        return list(islice(subsets, min(wanted, math.comb(n_labels, size))))

    @property
    def _row_cost(self) -> int:
        return self._n_labels + max(each._row_cost for each in self.estimators_)

    def _poll(self, X: MatrixLike) -> tuple[Array, Array]:
        """Return each label's mean probability, and the share of votes for it."""
        totals = np.zeros((2, X.shape[0], self._n_labels))
        for subset, member in zip(self.subsets_, self.estimators_, strict=True):
            proba, sets = member._class_proba(X), member.label_sets_.toarray()
            totals[:, :, subset] += proba @ sets, sets[proba.argmax(axis=1)]
        marginals, votes = totals / np.bincount(np.concatenate(self.subsets_))
        return marginals, votes

    def _marginals(self, X: MatrixLike) -> Array:
        return self._poll(X)[0]

    def _select(self, X: MatrixLike) -> sp.csr_array:
        marginals, votes = self._poll(X)
        if self.loss == "hamming":
            return mark(marginals > 0.5)
        return mark(np.where(votes == 0.5, marginals, votes) > 0.5)


def _distinct_subsets(
    n_labels: int, size: int, rng: np.random.Generator
) -> Iterator[Array]:
    """Deal shuffled labels into subsets, round after round, skipping repeats."""
    seen = set()
    while True:
        # The last subset of a round is filled up with the round's first labels.
        shape = math.ceil(n_labels / size), size
        for subset in np.sort(np.resize(rng.permutation(n_labels), shape)):
            if subset.tobytes() not in seen:
                seen.add(subset.tobytes())
                yield subset
