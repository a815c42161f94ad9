"""The given labels that are most likely wrong, and the absent ones most likely true."""

import numpy as np

from .._core.admission import admit
from .._core.inputs import check_training_set
from .._core.names import column_names, column_order
from .._core.params import check_number
from .._core.sparse import segment_ids, stored_in
from .._core.training import TrainingSet
from .._core.typing import Array, MatrixLike, Seed
from ..calibration import held_out_probabilities
from ..metrics import ratio


def suspect_labels(
    X: MatrixLike,
    y: MatrixLike,
    *,
    n: int | None = 100,
    error_rate: float = 0.1,
    groups: MatrixLike = None,
    random_state: Seed = None,
) -> dict[str, Array]:
    """List the cells of `y` that are most likely wrong or missing.

    A :class:`~sklearn_thresh.calibration.ContextCalibrator` tells out of fold how
    likely each label is. Bayes' rule then weighs that against a slip in `y`. See
    :ref:`suspects`.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Scores for rows that the model was not trained on, or several models' scores.
    y : {array-like, sparse matrix} of shape (n_samples, n_labels)
        The labels as given. Unknown cells are not listed.
    n : int or None, default=100
        The most cells to list. None lists all that have a probability.
    error_rate : float, default=0.1
        The share of true labels that you suppose to be missing, with as many wrong ones
        in their place. It scales the probabilities, and hardly changes their order.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group do not vouch for each other.
    random_state : int, RandomState or None, default=None
        Seed of the folds and of the calibrator.

    Returns
    -------
    dict of ndarray of shape (n,)
        Columns ready for ``pandas.DataFrame``, from the likeliest error: "row" and
        "label" (positions in `y`), "given" (1 or 0) and "probability" of being wrong.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_thresh.inspection import suspect_labels
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random((300, 5)) < 0.3
    >>> scores = rng.normal(8 * y)
    >>> y[7, 2] = not y[7, 2]
    >>> found = suspect_labels(scores, y, n=1, random_state=0)
    >>> found["row"], found["label"]
    (array([7]), array([2]))
    """
    check_number("n", n, low=1, integer=True, also=[None])
    check_number("error_rate", error_rate, low=0, high=0.5, closed="neither")
    data = check_training_set(X, y, None, groups)
    admit(data)
    table = find_suspects(data, n, error_rate, random_state)
    # The checks put a frame's labels in the order of the scores.
    order = column_order(column_names(y), data.label_names, input_name="y")
    return table if order is None else table | {"label": order[table["label"]]}


def find_suspects(
    data: TrainingSet, n: int | None, error_rate: float, random_state: Seed
) -> dict[str, Array]:
    """Do the same for checked rows."""
    cells = data.known_only(held_out_probabilities(data, random_state))
    is_given, given = stored_in(cells, data.y), cells.data.clip(1e-9, 1 - 1e-7)

    # Suppose that half of the wrong labels are random, and half favour common ones.
    frequency = ratio(data.positives, data.label_totals)
    usual = (frequency + frequency.mean())[cells.indices] / 2
    added = error_rate * (usual / (1 - usual).clip(min=1e-9)).clip(1e-9, 1)

    # The calibrator learned how often labels are given, slips included. Take those out,
    # but leave a tenth of each side, in case there are fewer than supposed.
    true = np.maximum(given - added, given / 10)
    false = np.maximum(1 - given - error_rate, (1 - given) / 10)
    wrong = np.where(is_given, false * added, true * error_rate)
    right = np.where(is_given, true * (1 - error_rate), false * (1 - added))
    probability = wrong / (wrong + right)

    listed = np.argsort(-probability, kind="stable")[:n]
    return {
        "row": segment_ids(cells.indptr)[listed].astype(np.intp),
        "label": cells.indices[listed].astype(np.intp),
        "given": is_given[listed].astype(np.intp),
        "probability": probability[listed],
    }
