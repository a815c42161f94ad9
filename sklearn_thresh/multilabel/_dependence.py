"""Measures of how pairs of labels depend on each other."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import chdtrc
from sklearn.utils import Bunch, check_array

from .._core.examples import Examples, row_blocks
from .._core.forms import read_targets
from .._core.names import check_row_ids
from .._core.output import check_dense_size
from .._core.routing import fit_params
from .._core.sparse import canonical_csr
from .._core.targets import check_sample_weight
from .._core.truth import Labelled, Truth
from .._core.typing import Array, MatrixLike, Seed
from ..metrics import ratio
from ..model_selection import make_folds
from ._base import check_classifier, check_examples
from ._binary import is_linear
from ._links import NO_LABELS, fit_links, unlinked_proba


def marginal_dependence(y: MatrixLike, *, sample_weight: MatrixLike = None) -> Bunch:
    """Measure how each pair of labels goes together, ignoring the features.

    Parameters
    ----------
    y : {array-like, sparse matrix} of shape (n_samples, n_labels)
        The labels as 0 and 1, or a list of tags for each row.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts.

    Returns
    -------
    Bunch
        correlation : ndarray of shape (n_labels, n_labels)
            The phi coefficient, from -1 to 1. It is 0 for a constant label.
        p_value : ndarray of shape (n_labels, n_labels)
            Of Pearson's chi-squared test, not corrected for the number of pairs.
        labels : ndarray of shape (n_labels,)
            Tags, column names or column indices.

    See Also
    --------
    conditional_dependence : The part that the features do not explain.

    Examples
    --------
    >>> from sklearn_thresh.multilabel import marginal_dependence
    >>> marginal_dependence([["sea"], ["city"], ["city"], ["sea"]]).correlation
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    check_row_ids(y=y, sample_weight=sample_weight)
    truth, labels = read_labels(y)
    weight = check_sample_weight(sample_weight, truth.n_samples)
    correlation, total = label_correlation(replace(truth, weight=weight))
    p_value = chdtrc(1, total * correlation**2)
    return Bunch(correlation=correlation, p_value=p_value, labels=labels)


def conditional_dependence(
    estimator: Any,
    X: MatrixLike,
    y: MatrixLike,
    *,
    cv: Any = 5,
    sample_weight: MatrixLike = None,
    groups: MatrixLike = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Bunch:
    """Measure how each pair of labels goes together, given the features.

    Each label is predicted from the features alone, out of fold, and the errors are
    correlated. What the estimator fails to learn of two labels also shows as
    dependence; a joint model over the same estimator can use that too.

    Parameters
    ----------
    estimator : classifier
        A binary classifier, best one with sound probabilities.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Numeric features.
    y : {array-like, sparse matrix} of shape (n_samples, n_labels)
        The labels as 0 and 1, or a list of tags for each row.
    cv : int, splitter or iterable, default=5
        The folds. An integer means shuffled iterative stratification.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay together in the folds.
    n_jobs : int, default=None
        Number of labels fitted at once.
    random_state : int, RandomState or None, default=None
        Seed of the folds.

    Returns
    -------
    Bunch
        correlation : ndarray of shape (n_labels, n_labels)
            Of the errors, from -1 to 1. It is 0 for a label without any.
        p_value : ndarray of shape (n_labels, n_labels)
            Of a test that the errors' product has mean 0. It is approximate, and not
            corrected for the number of pairs.
        labels : ndarray of shape (n_labels,)
            Tags, column names or column indices.

    See Also
    --------
    marginal_dependence : The same without the features.

    Examples
    --------
    Two labels that share a cause go together, until the cause is known:

    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_thresh.multilabel import conditional_dependence
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(2000, 1))
    >>> y = 3 * X > rng.logistic(size=(2000, 2))
    >>> bool(np.corrcoef(y.T)[0, 1] > 0.5)
    True
    >>> found = conditional_dependence(LogisticRegression(), X, y, random_state=0)
    >>> bool(abs(found.correlation[0, 1]) < 0.1)
    True
    """
    check_row_ids(X=X, y=y, sample_weight=sample_weight, groups=groups)
    finite = True if is_linear(check_classifier(estimator)) else "allow-nan"
    floats = np.float64, np.float32
    X = check_array(X, accept_sparse="csr", dtype=floats, ensure_all_finite=finite)
    truth, labels = read_labels(y)
    _check_pairs(len(labels))
    X = canonical_csr(X) if sp.issparse(X) else X
    data = replace(
        check_examples(X, truth.y, sample_weight, groups), unknown=truth.unknown
    )
    data = replace(data, params=fit_params(estimator, data.weight, data.groups))
    folds = make_folds(cv, truth.y, data.groups, random_state)
    if not folds:
        raise ValueError("No row can be held out: pass at least two rows and groups.")
    found = residual_dependence(*held_out_proba(estimator, data, folds, n_jobs))
    return Bunch(correlation=found[0], p_value=found[1], labels=labels)


def read_labels(y: MatrixLike) -> tuple[Truth, Array]:
    """Return the labels, and a name for each."""
    truth, classes, *_ = read_targets(y)
    return truth, classes[-truth.n_labels :]


def label_correlation(truth: Labelled) -> tuple[Array, Array]:
    """Return each pair's correlation and weight, over the rows that know both."""
    _check_pairs(truth.n_labels)
    y, weight = truth.y, truth.judged_weight[:, None]

    def together(first: sp.csr_array, second: sp.csr_array) -> Array:
        return (first.T @ second.multiply(weight)).toarray()

    total = np.full((truth.n_labels,) * 2, weight.sum())
    true = np.broadcast_to(truth.positives[:, None], total.shape)
    if (unknown := truth.unknown) is not None:
        holes = together(unknown, unknown)
        total += holes - holes.diagonal() - holes.diagonal()[:, None]
        true = true - together(y, unknown)
    variance = true * (total - true)
    # Rounding would leave a label that is always present a trace of variance.
    variance[variance < 1e-12 * weight.sum() ** 2] = 0
    return _correlation(total * together(y, y) - true * true.T, variance), total.clip(0)


def held_out_proba(
    estimator: Any, data: Examples, folds: list[tuple[Array, Array]], n_jobs: int | None
) -> tuple[Truth, Array]:
    """Return the test rows' weighted labels, and their probabilities one by one."""
    check_dense_size(data.y.shape, 8, "Pass fewer rows or labels.")
    inputs, blocks = [NO_LABELS] * data.y.shape[1], []
    for train, test in folds:
        links = fit_links(estimator, data.take(train), inputs, n_jobs=n_jobs)
        blocks.append(unlinked_proba(links, data.X[test]))
    rows = np.concatenate([test for _, test in folds])
    # A row that is tested several times is still one row's evidence.
    weight = 1 / np.bincount(rows)[rows]
    if data.weight is not None:
        weight *= data.weight[rows]
    return replace(data.truth_at(rows), weight=weight), np.vstack(blocks)


def residual_dependence(truth: Truth, proba: Array) -> tuple[Array, Array]:
    """Return the correlation of the errors ``y - proba``, and its p-values."""
    _check_pairs(n_labels := truth.n_labels)
    y, weight, unknown = truth.y, truth.judged_weight, truth.unknown
    is_known = np.ones(y.shape, bool) if unknown is None else unknown.toarray() == 0
    bias = ratio(truth.positives - weight @ (proba * is_known), truth.label_totals)
    products, seen, expected, squares = np.zeros((4, n_labels, n_labels))
    for rows in row_blocks(*y.shape):
        known, weights = is_known[rows], weight[rows, None]
        errors = (y[rows].toarray() - proba[rows] - bias) * known
        variances = proba[rows] * (1 - proba[rows]) * known
        for total, part in (products, errors), (seen, errors**2), (expected, variances):
            total += part.T @ (weights * part)
        squares += (errors**2).T @ (weights * known)
    # The products' seen variance is too low for rare labels, and the variance that the
    # probabilities imply is too low for an overconfident model. Take the greater.
    noise = np.maximum(seen, expected)
    statistic = products**2 / np.where(noise > 0, noise, np.inf)
    false = truth.label_totals - truth.positives
    varies = (truth.positives > 0) & (false > 1e-12 * weight.sum())
    both = np.outer(varies, varies)
    return _correlation(products * both, squares), chdtrc(1, statistic * both)


def _correlation(covariance: Array, variance: Array) -> Array:
    """Take `variance` as that of the row's label, where the column's is known too."""
    return ratio(covariance, np.sqrt(variance * variance.T)).clip(-1, 1)


def _check_pairs(n_labels: int) -> None:
    check_dense_size((8, n_labels, n_labels), 8, "Keep only the most frequent labels.")
