"""A fair comparison of thresholders on one set of scores."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from .._core.admission import admit
from .._core.inputs import check_training_set
from .._core.output import format_output
from .._core.params import check_option, make_rng
from .._core.sparse import canonical_csr
from .._core.training import TrainingSet
from .._core.typing import Array, MatrixLike, Seed
from ..metrics import Metric, Objective, check_metric, needs_certificate
from ._contest import Contest, Standings, name_thresholders
from ._folds import Fold, make_folds
from ._members import Trial, configured, run_trials
from ._related import with_inferred_groups


def compare_thresholders(
    thresholders: Sequence[Any] | Mapping[str, Any],
    X: MatrixLike,
    y: MatrixLike,
    *,
    metric: Metric = "f1_micro_macro",
    cv: Any = 5,
    sample_weight: MatrixLike = None,
    groups: MatrixLike = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
    return_predictions: bool = False,
) -> dict[str, Any]:
    """Cross-validate thresholders on the same folds, beside the untuned cut.

    The predictions of all folds are pooled and measured once, so that a rare label
    counts as it would on one large test set. The intervals come from a jackknife over
    blocks of rows, and cover the luck of the rows, not that of the training.

    Parameters
    ----------
    thresholders : list or dict of estimators
        From the simplest to the most complex. A dict gives their names. Any estimator
        that maps scores to an indicator matrix by `fit` and `predict` will do.
    X : {array-like, sparse matrix} of shape (n_samples, n_labels)
        Scores for rows that the scoring model was not trained on.
    y : {array-like, sparse matrix} of shape (n_samples, n_labels)
        The true labels, as 0 and 1.
    metric : str, objective or callable, default="f1_micro_macro"
        What every thresholder is fitted for and measured by; see :ref:`metrics`.
    cv : int, splitter or iterable, default=5
        An integer means shuffled iterative stratification.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each row.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay in one fold, and count as one observation. By default,
        with an integer `cv`, copies and other related rows are found and grouped.
    n_jobs : int, default=None
        Number of folds run at once.
    random_state : int, RandomState or None, default=None
        Seed of the folds and of the intervals. Thresholders keep their own.
    return_predictions : bool, default=False
        Whether to add the out-of-fold predictions.

    Returns
    -------
    dict of columns
        Ready for `pandas.DataFrame`. The first row, "untuned", cuts where the scores'
        scale suggests: probabilities at 0.5, percentages at 50, log-probabilities at
        log 0.5, and margins at 0. On any other scale it selects as many labels as are
        true.

        name
            The key in `thresholders`, or the thresholder's repr.
        score, score_low, score_high
            The metric, with its 95% interval.
        gain, gain_low, gain_high
            The paired difference from "untuned", with its 95% interval.
        fit_time
            Mean seconds for a fold.
        rank
            1 for the highest score.
        recommended
            True for the row that `AutoThresholder` would choose; see :ref:`choosing`.
            Under a confidence level it is never "untuned".
        predictions
            Only on request: a sparse matrix shaped like `y` for each row of the table.
            Rows that no fold tested are empty.

    See Also
    --------
    compare_scorers : Compares several models' scores.
    sklearn_thresh.AutoThresholder : Compares, and then fits the winner.

    Examples
    --------
    >>> from sklearn_thresh import RCut, SCut
    >>> from sklearn_thresh.datasets import make_label_scores
    >>> from sklearn_thresh.model_selection import compare_thresholders
    >>> scores, y = make_label_scores(200, n_labels=40, random_state=0)
    >>> table = compare_thresholders([RCut(), SCut()], scores / 4, y, random_state=0)
    >>> table["name"], table["recommended"].tolist()
    (['untuned', 'RCut()', 'SCut()'], [False, False, True])
    """
    check_option("return_predictions", return_predictions, (False, True))
    models = name_thresholders(thresholders, "thresholders")
    given = check_training_set(X, y, sample_weight, groups)
    objective = check_metric(metric, given.labels)
    data, folds = comparison_folds(admit(given), cv, random_state)
    members = [configured(model, metric=metric) for model in models.values()]
    trials = run_trials(members, data, folds, n_jobs)
    found = Comparison.of(members, trials, data, folds, objective, random_state)
    table = found.standings.table(list(models), found.winner)
    if return_predictions:
        table["predictions"] = found.predictions(given.n_samples)
    return table


def comparison_folds(
    data: TrainingSet, cv: Any, random_state: Seed
) -> tuple[TrainingSet, list[Fold]]:
    """Return the rows with any groups that were found among them, and their folds."""
    if isinstance(cv, Integral):
        data = with_inferred_groups(data)
    folds = make_folds(cv, data.y, data.groups, random_state, data.kept)
    if not folds:
        raise ValueError("A comparison needs at least two rows, in different groups.")
    return data, folds


class Comparison(NamedTuple):
    """A finished contest. Its places count from the untuned cut."""

    contest: Contest
    standings: Standings

    @classmethod
    def of(
        cls,
        members: Sequence[Any],
        trials: Sequence[Sequence[Trial]],
        data: TrainingSet,
        folds: Sequence[Fold],
        objective: Objective,
        random_state: Seed,
    ) -> Self:
        """Measure the members' trials, of which there is a list for each fold."""
        contest = Contest(members, data, objective)
        for found, (_, rows) in zip(trials, folds, strict=True):
            contest.record(found, rows)
        return cls(contest, contest.standings(make_rng(random_state)))

    @property
    def winner(self) -> int:
        # The untuned cut guarantees nothing, however well it did here.
        start = int(needs_certificate(self.contest.objective))
        return self.standings.simplest_of_best(start=start)

    def among(self, places: Sequence[int]) -> Standings:
        """Return the standings of some contestants alone."""

        def taken(found: Standings) -> Standings:
            rows, cautious = list(places), found.cautious
            return found._replace(
                scores=found.scores[rows],
                replicates=found.replicates[rows],
                fit_times=found.fit_times[rows],
                cautious=rows.index(cautious) if cautious in rows else None,
                lenient=found.lenient and taken(found.lenient),
            )

        return taken(self.standings)

    def predictions(self, n_given: int) -> list[MatrixLike]:
        """Return each contestant's labels, at their places among the user's rows."""
        rows, kept = self.contest.tested, self.contest.data.kept
        rows = rows if kept is None else np.flatnonzero(kept)[rows]
        return [
            format_output(_in_place(each, rows, n_given), sparse=True)
            for each in self.contest.selections()
        ]


def _in_place(selection: sp.csr_array, rows: Array, n_rows: int) -> sp.csr_array:
    """Put predictions at their rows; one tested twice keeps its first prediction."""
    rows, first = np.unique(rows, return_index=True)
    ones = np.ones(len(rows), dtype=np.int32)
    placement = sp.csr_array((ones, (rows, first)), shape=(n_rows, selection.shape[0]))
    return canonical_csr(placement @ selection)
