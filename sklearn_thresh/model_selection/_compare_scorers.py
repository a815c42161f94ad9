"""A fair comparison of several models' scores on the same rows."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from .._core.admission import admit
from .._core.inputs import check_training_set
from .._core.params import check_option
from .._core.scorers import find_signed, split_scorers
from .._core.typing import MatrixLike, Seed
from ..metrics import Metric, check_metric
from ._compare import Comparison, comparison_folds
from ._members import check_member, configured, run_trials


def compare_scorers(
    scores: Mapping[str, MatrixLike],
    y: MatrixLike,
    *,
    thresholder: Any = None,
    metric: Metric = "f1_micro_macro",
    cv: Any = 5,
    sample_weight: MatrixLike = None,
    groups: MatrixLike = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
    return_predictions: bool = False,
) -> dict[str, Any]:
    """Cross-validate one thresholder on each of several models' scores.

    Each model gets thresholds of its own, so the scores' scales do not matter. All
    share the folds and the rows, so the differences between them are paired.

    Parameters
    ----------
    scores : dict of {array-like, sparse matrix} of shape (n_samples, n_labels)
        Each model's scores for rows that it was not trained on. Put the one to beat
        first, and the others from the cheapest. Frames are aligned by column name.
    y : {array-like, sparse matrix} of shape (n_samples, n_labels)
        The true labels, as 0, 1 and NaN for unknown.
    thresholder : estimator, default=None
        By default a :class:`~sklearn_thresh.CSCut`.
    metric : str, objective or callable, default="f1_micro_macro"
        What the thresholder is fitted for and measured by; see :ref:`metrics`.
    cv : int, splitter or iterable, default=5
        An integer means shuffled iterative stratification.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay in one fold, and count as one observation. By default,
        with an integer `cv`, related rows are found and grouped.
    n_jobs : int, default=None
        Number of folds run at once.
    random_state : int, RandomState or None, default=None
        Seed of the folds and of the intervals. The thresholder keeps its own.
    return_predictions : bool, default=False
        Whether to add the out-of-fold predictions.

    Returns
    -------
    dict of columns
        The table of :func:`compare_thresholders`, with a row for each model. "gain" is
        the paired difference from the first. "recommended" marks the first model that
        is within half a standard error of the best.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_thresh.model_selection import compare_scorers
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random((200, 5)) < 0.3
    >>> scores = {"old": rng.normal(y), "new": rng.normal(2 * y)}
    >>> table = compare_scorers(scores, y, random_state=0)
    >>> table["name"], (table["gain_low"] > 0).tolist()
    (['old', 'new'], [False, True])
    """
    check_option("return_predictions", return_predictions, (False, True))
    if not isinstance(scores, Mapping) or len(scores) < 2:
        got = list(scores) if isinstance(scores, Mapping) else type(scores).__name__
        raise ValueError(
            "scores must be a dict of two or more models' scores, such as "
            f"{{'svm': margins, 'knn': votes}}; got {got}."
        )
    if thresholder is None:
        # The one import against the layers: the cuts are built on this package.
        thresholder = import_module("..cuts", __package__).CSCut()
    check_member(thresholder, "thresholder")
    given = check_training_set(dict(scores), y, sample_weight, groups)
    objective, member = (
        check_metric(metric, given.labels),
        configured(thresholder, metric=metric),
    )
    data, folds = comparison_folds(admit(given), cv, random_state)
    by_model = [
        run_trials(
            [member], replace(data, scores=part, scorer_names=None), folds, n_jobs
        )
        for part in split_scorers(data.scores, find_signed(data.scores, data.n_labels))
    ]
    trials = [[trial for (trial,) in fold] for fold in zip(*by_model, strict=True)]
    # The models differ only in their scores, so none is favoured as cautious.
    members = [None] * len(by_model)
    found = Comparison.of(members, trials, data, folds, objective, random_state)
    standings = found.among(range(1, len(members) + 1))
    table = standings.table([], standings.simplest_of_best())
    table["name"] = list(map(str, scores))
    if return_predictions:
        table["predictions"] = found.predictions(given.n_samples)[1:]
    return table
