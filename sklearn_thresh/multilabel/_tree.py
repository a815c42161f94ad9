"""The probabilistic label tree."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from sklearn.utils.parallel import Parallel, delayed

from .._core.clustering import balanced_parts
from .._core.compat import logistic_regression
from .._core.examples import Examples
from .._core.ordering import dense_top_k, top_k
from .._core.output import format_output, stack_rows
from .._core.params import check_number, make_rng
from .._core.sparse import as_indicator, canonical_csr, make_csr, with_data
from .._core.typing import Array, MatrixLike, Seed
from ._base import BaseLabelSetClassifier
from ._tree_nodes import fit_node


class _Node(NamedTuple):
    """The labels below a node, and its children's numbers; a leaf has none."""

    labels: Array
    children: Array


class LabelTreeClassifier(BaseLabelSetClassifier):
    """Score very many labels with a probabilistic label tree.

    Labels with like rows are clustered into a balanced tree. Each node has a binary
    model, fitted only on the rows that have a label below its parent, and a label's
    probability is the product along its path. So fitting and scoring cost a small part
    of one-vs-rest. See :ref:`multilabel`.

    Parameters
    ----------
    estimator : classifier, default=None
        Any binary classifier. The default is a logistic regression with ``C=10``, for
        rows of unit length such as TF-IDF; on sparse rows, a node's models are solved
        together in the dual. Of a linear model, only weights are kept.
    top_k : int, default=100
        Number of labels that `predict_scores` keeps for each row.
    beam_width : int, default=10
        Number of nodes that `predict_scores` follows at each level.
    n_children : int, default=2
        Most children of an inner node.
    leaf_size : int, default=100
        Most labels in a leaf. With as many as there are labels, this is one-vs-rest.
    min_effect : float, default=0.02
        A linear model's weight is dropped, to save memory, if it moves no training
        row's margin by more than this.
    n_jobs : int, default=None
        Number of nodes fitted at once.
    random_state : int, RandomState or None, default=None
        Seed of the clustering. The estimator keeps its own.

    Attributes
    ----------
    leaves_ : list of ndarray
        The columns of `y` in each leaf. A label that is never present is in none.
    classes_ : ndarray
        The labels: sorted tags, a frame's column names, or column indices. For a 1-d
        `y`, its two classes.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_thresh.multilabel import LabelTreeClassifier
    >>> X = y = np.tile(np.eye(12), (5, 1))
    >>> tree = LabelTreeClassifier(top_k=1, leaf_size=4, random_state=0).fit(X, y)
    >>> [len(leaf) for leaf in tree.leaves_]
    [3, 3, 3, 3]
    >>> tree.predict_scores(X[:3]).indices.tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        top_k: int = 100,
        beam_width: int = 10,
        n_children: int = 2,
        leaf_size: int = 100,
        min_effect: float = 0.02,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.top_k = top_k
        self.beam_width = beam_width
        self.n_children = n_children
        self.leaf_size = leaf_size
        self.min_effect = min_effect
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_scores(self, X: MatrixLike) -> MatrixLike:
        """Give the probabilities of each row's best labels, found by beam search.

        A scorer or a thresholding classifier around the tree reads these. In contrast,
        `predict_proba` visits the whole tree, and `predict` finds every label that is
        more likely than not.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.

        Returns
        -------
        sparse matrix of shape (n_samples, n_labels)
            At most `top_k` entries for each row.
        """
        X = self._new_features(X)
        blocks = [
            self._search(X[rows], 0, self.beam_width, self.top_k)
            for rows in self._blocks(X)
        ]
        return format_output(stack_rows(blocks), sparse=True)

    def _base_estimator(self) -> Any:
        if self.estimator is None:
            return logistic_regression(C=10, solver="newton-cg")
        return self.estimator

    def _check_params(self) -> None:
        for name in "top_k", "beam_width", "leaf_size":
            check_number(name, getattr(self, name), low=1, integer=True)
        check_number("n_children", self.n_children, low=2, integer=True)
        check_number("min_effect", self.min_effect, low=0, high=math.inf, closed="left")

    def _fit(self, data: Examples) -> None:
        data = data.weighted()
        self._nodes = self._cluster(data)
        self.leaves_ = [node.labels for node in self._nodes if not len(node.children)]
        estimator, by_label = self._base_estimator(), data.y.T.tocsr()
        self._models = Parallel(n_jobs=self.n_jobs)(
            delayed(fit_node)(
                estimator,
                self._node_rows(index, data, by_label),
                self.min_effect,
                self.estimator is None,
            )
            for index in range(len(self._nodes))
        )

    def _cluster(self, data: Examples) -> list[_Node]:
        """Return the nodes, level by level."""
        if not data.y.nnz:
            return []
        rng, directions = make_rng(self.random_state), label_directions(data)
        groups, nodes = [np.unique(data.y.indices)], []
        for labels in groups:
            n_leaves, first_child = math.ceil(len(labels) / self.leaf_size), len(groups)
            if n_leaves > 1:
                n_parts = min(n_leaves, self.n_children)
                parts = balanced_parts(directions[labels], n_parts, rng)
                groups += [labels[part] for part in parts]
            nodes.append(_Node(labels, np.arange(first_child, len(groups))))
        return nodes

    def _node_rows(
        self, index: int, data: Examples, by_label: sp.csr_array
    ) -> Examples:
        """Return the rows that reach a node, with a column of `y` for each child."""
        labels, children = self._nodes[index]
        below = [self._nodes[child].labels for child in children] or labels[:, None]
        indptr = np.cumsum([0, *map(len, below)])
        ones = np.ones(len(labels), dtype=np.int32)
        members = make_csr(ones, np.concatenate(below), indptr, self._n_labels)
        reached = replace(data, y=as_indicator((members @ by_label).T.tocsr()))
        if index == 0:
            return reached
        return reached.take(np.flatnonzero(np.diff(reached.y.indptr)))

    @property
    def _row_cost(self) -> int:
        return min(self._n_labels, self.beam_width * min(self.top_k, self.leaf_size))

    def _walk(
        self, X: MatrixLike, floor: float, width: int
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Yield each leaf's rows and labels, and a table of their probabilities.

        At each level, a row goes on to its `width` best nodes above `floor`.
        """
        shape = X.shape[0], len(self._nodes)
        level = [(np.arange(shape[0]), np.zeros(1, int), np.ones((shape[0], 1)))]
        while level and self._nodes:
            beam = top_k(_entries(level, shape, floor), width).tocsc()
            level = []
            for index in np.flatnonzero(np.diff(beam.indptr)):
                span = slice(*beam.indptr[index : index + 2])
                rows, (labels, children) = beam.indices[span], self._nodes[index]
                proba = beam.data[span, None] * self._models[index].proba(X[rows])
                if len(children):
                    level.append((rows, children, proba))
                else:
                    yield rows, labels, proba

    def _search(self, X: MatrixLike, floor: float, width: int, k: int) -> sp.csr_array:
        tables = (
            (rows, labels, proba * dense_top_k(proba, k))
            for rows, labels, proba in self._walk(X, floor, width)
        )
        return top_k(_entries(tables, (X.shape[0], self._n_labels), floor), k)

    def _select(self, X: MatrixLike) -> sp.csr_array:
        return as_indicator(self._search(X, 0.5, len(self._nodes), self._n_labels))

    def _marginals(self, X: MatrixLike) -> Array:
        marginals = np.zeros((X.shape[0], self._n_labels))
        for rows, labels, proba in self._walk(X, 0, len(self._nodes)):
            marginals[np.ix_(rows, labels)] = proba
        return marginals


def _entries(
    tables: Iterable[tuple[Array, Array, Array]], shape: tuple[int, int], floor: float
) -> sp.csr_array:
    """Gather the values above `floor` from tables with their own rows and columns."""
    found = [(np.empty(0, int), np.empty(0, int), np.empty(0))]
    for rows, columns, values in tables:
        down, across = np.nonzero(values > floor)
        found.append((rows[down], columns[across], values[down, across]))
    rows, columns, values = map(np.concatenate, zip(*found, strict=True))
    return canonical_csr(sp.coo_array((values, (rows, columns)), shape=shape))


def label_directions(data: Examples) -> MatrixLike:
    """Return for each label the direction of the sum of its rows' directions."""
    X = data.X
    X = with_data(X, np.nan_to_num(X.data)) if sp.issparse(X) else np.nan_to_num(X)
    members = data.y if data.weight is None else data.y.multiply(data.weight[:, None])
    return normalize(members.T.tocsr().astype(X.dtype) @ normalize(X))
