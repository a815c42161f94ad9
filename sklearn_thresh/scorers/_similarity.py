"""Label scores that need no true label."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import Tags
from sklearn.utils.extmath import safe_sparse_dot

from .._core.examples import Examples, row_blocks
from .._core.fitting import atomic_fit
from .._core.names import column_names, column_order
from .._core.output import check_dense_size
from .._core.typing import Array, MatrixLike
from ._base import BaseScorer
from ._label_features import check_label_features, described_labels


class SimilarityScorer(BaseScorer):
    """Score labels by the cosine between a row's vector and each label's.

    These are zero-shot scores: nothing is learned, and `fit` needs no `y`. Read more in
    :ref:`embedding_scorers`.

    Parameters
    ----------
    label_features : {array-like, sparse matrix} of shape (n_labels, n_features)
        A vector for each label, such as the embedding of its name by the model that
        made `X`. A pandas frame's index is matched with the labels' names.

    Attributes
    ----------
    classes_ : ndarray of shape (n_labels,)
        The labels' names if `y` or `label_features` was a frame, or else their indices.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    See Also
    --------
    KernelRidgeScorer : Learns from the same vectors, once some rows are labelled.

    Examples
    --------
    >>> from sklearn_thresh.scorers import SimilarityScorer
    >>> SimilarityScorer([[1, 0], [0, 2]]).fit_transform([[3, 4], [-1, 0]])
    array([[ 0.6,  0.8],
           [-1. ,  0. ]], dtype=float32)
    """

    # Under routing, weights for the other steps need no decision here.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {
        "sample_weight": False,
        "groups": True,
    }

    def __init__(self, label_features: MatrixLike) -> None:
        self.label_features = label_features

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike = None,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
    ) -> Self:
        """Check the label vectors against the features, and against any labels.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows' vectors.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels), default=None
            Only its columns matter: the scores come in their order.
        sample_weight, groups : array-like of shape (n_samples,), default=None
            Ignored.

        Returns
        -------
        self : object
            The fitted scorer.
        """
        if y is not None:
            return super().fit(X, y, sample_weight, groups)
        with atomic_fit(self):
            self._check_features(X, reset=True)
            self._keep_directions(None)
        return self

    def fit_transform(
        self,
        X: MatrixLike,
        y: MatrixLike = None,
        sample_weight: MatrixLike = None,
        groups: MatrixLike = None,
    ) -> MatrixLike:
        """Fit, and score the rows. None needs to be held out.

        Parameters
        ----------
        X, y, sample_weight, groups
            As in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
            Cosines, from -1 to 1; 0 for a vector of zeros.
        """
        return self.fit(X, y, sample_weight, groups)._new_scores(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    @property
    def _learns_from_rows(self) -> bool:
        return False

    def _params_by_position(self, labels: Array) -> dict[str, Any]:
        given = self.label_features
        if described_labels(given) is None:
            return {}
        # It stays a frame, so that its columns still go by name.
        order = column_order(given.index, labels, input_name="label_features.T")
        return {} if order is None else {"label_features": given.iloc[order]}

    def _fit(self, data: Examples) -> None:
        self._keep_directions(self.classes_)

    def _keep_directions(self, labels: Array | None) -> None:
        vectors = check_label_features(self.label_features, labels)
        if vectors.shape[1] != self.n_features_in_:
            raise ValueError(
                f"label_features has {vectors.shape[1]} columns, and X has "
                f"{self.n_features_in_}. Make both with the same embedding model, and "
                "give each label one row."
            )
        names = getattr(self, "feature_names_in_", None)
        order = column_order(
            column_names(self.label_features), names, input_name="label_features"
        )
        self._directions = normalize(vectors if order is None else vectors[:, order])
        if labels is None or labels.dtype != object:
            own = described_labels(self.label_features)
            self.classes_ = np.arange(vectors.shape[0]) if own is None else own

    def _score(self, X: MatrixLike) -> Array:
        shape = X.shape[0], len(self.classes_)
        check_dense_size(shape, 4, "Use LabelScorer with top_k, or pass fewer rows.")
        scores = np.empty(shape, dtype=np.float32)
        for rows in row_blocks(shape[0], shape[1] + X.size // shape[0]):
            queries = normalize(X[rows].astype(np.float64))
            scores[rows] = safe_sparse_dot(
                queries, self._directions.T, dense_output=True
            )
        return scores
