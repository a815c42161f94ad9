"""The labels on which two thresholders disagree."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.names import check_row_ids, column_order
from .._core.scores import Scores
from .._core.sparse import canonical_csr, segment_ids, stored_in, values_at
from .._core.typing import Array, MatrixLike
from .._description import Description, find_description, label_scores


def label_recoveries(
    thresholder: Any,
    baseline: Any,
    X: MatrixLike,
    y: MatrixLike = None,
    *,
    rows: MatrixLike = None,
    label_names: MatrixLike = None,
    segments: MatrixLike = None,
) -> dict[str, Array]:
    """List the labels that a thresholder adds or removes against a baseline.

    Parameters
    ----------
    thresholder, baseline : thresholder
        Both fitted, on the same labels.
    X : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Scores.
    y : {array-like, sparse matrix} of shape (n_samples, n_labels), default=None
        The true labels, to tell which changes are right.
    rows : int or array-like of int, default=None
        Positions of the rows to look at; by default all.
    label_names : array-like of shape (n_labels,), default=None
        By default the thresholder's `classes_`.
    segments : array-like of shape (n_samples,), default=None
        Each row's segment, for a `SegmentThresholder`.

    Returns
    -------
    dict of ndarray of shape (n_changes,)
        Columns ready for ``pandas.DataFrame``, by row and then by falling score: "row",
        "label", "score" (0 if not scored; the mean of several scorers'), "scaled_score"
        (over the row's highest), "change" ("added" or "removed") and, given `y`,
        "correct", which is NaN where the truth is unknown.

    Examples
    --------
    >>> from sklearn_thresh import RCut, SCut
    >>> from sklearn_thresh.inspection import label_recoveries
    >>> X, y = [[0.9, 0.6], [0.1, 0.4]], [[1, 1], [0, 1]]
    >>> changes = label_recoveries(RCut(1).fit(X, y), SCut(0.5).fit(X, y), X, y)
    >>> changes["change"], changes["score"], changes["correct"]
    (array(['removed', 'added'], dtype='<U7'), array([0.6, 0.4]), array([False,  True]))
    """
    given = X
    (model, X), (other, X_other) = (
        find_description(each, X) for each in (thresholder, baseline)
    )
    scores = model.check(X, segments if model.segments or not other.segments else None)
    names = _check_label_names(label_names, model.labels)
    shape = scores.shape[0], len(names)
    chosen = _check_rows(rows, shape[0])
    known, theirs = model.input.label_names, other.input.label_names
    before = _select_rows(
        other, other.check(X_other, other.segments and segments), chosen
    )
    # A frame's columns were put in each model's own order; an array's are as given.
    order = column_order(theirs, known, input_name="baseline")
    if order is not None and hasattr(given, "columns"):
        before = before[:, order]
    changes = canonical_csr(_select_rows(model, scores, chosen) - before)

    plain = Scores.of_entries(label_scores(scores.take(chosen), shape[1]))
    places, added = segment_ids(changes.indptr), changes.data > 0
    table = {
        "row": chosen[places],
        "label": names[changes.indices],
        "score": values_at(plain.entries, changes),
        "scaled_score": values_at(plain.scaled("max").entries, changes),
        "change": np.where(added, "added", "removed"),
    }
    if y is not None:
        check_row_ids(X=given, y=y)
        truth = model.check_truth(y)
        if truth.y.shape != shape:
            raise ValueError(f"y has shape {truth.y.shape}; X calls for {shape}.")
        truth = truth.truth_at(chosen)
        table["correct"] = stored_in(changes, truth.y) == added
        if truth.unknown is not None:
            table["correct"] = np.where(
                truth.is_known(changes), table["correct"], np.nan
            )
    listing = np.lexsort((-table["score"], places))
    return {name: column[listing] for name, column in table.items()}


def _check_label_names(label_names: MatrixLike, classes: Array) -> Array:
    names = classes if label_names is None else np.asarray(label_names)
    if names.shape != classes.shape:
        raise ValueError(
            f"label_names has shape {names.shape}, and there are {len(classes)} labels."
        )
    return names


def _check_rows(rows: MatrixLike, n_rows: int) -> Array:
    chosen = np.arange(n_rows) if rows is None else np.atleast_1d(rows)
    is_index = chosen.ndim == 1 and chosen.dtype.kind in "iu" and len(chosen) > 0
    if not (is_index and chosen.min() >= -n_rows and chosen.max() < n_rows):
        raise ValueError(
            f"rows must be one or more positions among {n_rows} rows; got {rows!r}."
        )
    return chosen % n_rows


def _select_rows(model: Description, scores: Scores, rows: Array) -> sp.csr_array:
    if model.needs_whole_batch:
        return model.select(scores)[rows]
    return model.select(scores.take(rows))
