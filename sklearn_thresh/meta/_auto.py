"""Choosing a thresholder by cross-validation."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from .._core.decision import Decision
from .._core.params import check_number, check_option
from .._core.reference import Estimate
from .._core.responses import final_estimator
from .._core.scores import Scores
from .._core.training import TrainingSet
from .._core.typing import MatrixLike, Seed
from ..base import BaseThresholder
from ..context import ContextCut
from ..cuts import CSCut, RCut, SCut
from ..metrics import Metric, Objective, needs_certificate
from ..model_selection import (
    Contest,
    Standings,
    configured,
    fit_member,
    name_thresholders,
    needs_whole_batch,
    select,
    takes_several_scorers,
    with_inferred_groups,
)
from ._voting import decide_by_votes, draw_seed, inherit, wrapper_folds

# In standard errors of a paired difference.
_CLEAR_LEAD = 3.0
_ENOUGH_ROWS = 10_000


def default_candidates(n_scorers: int = 1) -> list[BaseThresholder]:
    """Return the thresholders that are worth trying on any data, simplest first."""
    cuts = [SCut(), RCut(), SCut(scaling="max"), CSCut()] if n_scorers == 1 else []
    return [*cuts, ContextCut()]


def _has_probabilities(model: "AutoThresholder") -> bool:
    return hasattr(getattr(model, "best_thresholder_", None), "predict_proba")


class AutoThresholder(BaseThresholder):
    """Fit the thresholder that suits the scores best, as far as the rows can show.

    By default that is :class:`ContextCut`, which itself stays near the plain scores
    unless held-out rows confirm more. A classic cut takes its place only if it leads
    clearly in cross-validation, or predicts the same. Among other candidates, the
    simplest wins that is within half a standard error of the best. See :ref:`choosing`.

    Without `groups`, copies and runs of related rows are found and kept in one fold.
    `X` may hold several scorers' scores, side by side or as a list of matrices.

    Parameters
    ----------
    candidates : list or dict of estimators, default=None
        From the simplest to the most complex; a dict gives their names. By default
        `SCut`, `RCut`, `SCut(scaling="max")`, `CSCut` and `ContextCut`, or for several
        scorers the last alone. They take this estimator's metric
        (:ref:`member_metric`), row limits and seed, unless they have their own. Any
        estimator with `fit` and `predict` will do.
    cv : int, splitter or iterable, default=5
        An integer means shuffled folds: those that the last candidate makes anyway if
        it is a `ContextCut` and `early_stopping` is on, or else stratified ones.
    early_stopping : bool, default=True
        Skip the other folds if the first is large, or its result is clear.
    metric : str, objective or callable, default="f1_micro_macro"
        What `fit` maximises and `score` reports; see :ref:`metrics`. The risk that a
        confidence level leaves is divided among the candidates, so that the level
        holds for whichever wins.
    min_labels : int, default=0
        A row with fewer labels is filled up with its best other ones.
    max_labels : int, default=None
        A row with more labels keeps its best ones.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` given to `fit`.
    n_jobs : int, default=None
        Number of folds run at once.
    verbose : int, default=0
        Above 0, print each step as it ends.
    random_state : int, RandomState or None, default=None
        Seed of the folds and of the candidates.

    Attributes
    ----------
    best_thresholder_ : thresholder
        The winner, fitted on all rows.
    cv_results_ : dict of columns
        The table of :func:`~sklearn_thresh.model_selection.compare_thresholders`. Its
        column "recommended" marks the winner.
    n_splits_ : int
        The number of folds that were run.

    See Also
    --------
    HybridThresholder : Chooses for each label.

    Examples
    --------
    >>> from sklearn_thresh import AutoThresholder
    >>> from sklearn_thresh.datasets import make_label_scores
    >>> scores, y = make_label_scores(300, n_labels=40, fnr=0.3, random_state=0)
    >>> AutoThresholder(random_state=0).fit(scores, y).best_thresholder_
    ContextCut(...)
    """

    def __init__(
        self,
        candidates: Sequence[Any] | Mapping[str, Any] | None = None,
        *,
        cv: Any = 5,
        early_stopping: bool = True,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.candidates = candidates
        self.cv = cv
        self.early_stopping = early_stopping
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @available_if(_has_probabilities)
    def predict_proba(self, X: MatrixLike) -> MatrixLike:
        """Estimate the probability of each label, if the winner can.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
        """
        return self.best_thresholder_.predict_proba(X)

    @property
    def _needs_whole_batch(self) -> bool:
        return needs_whole_batch(self.best_thresholder_)

    @property
    def _takes_several_scorers(self) -> bool:
        return all(map(takes_several_scorers, self._named(n_scorers=2).values()))

    @property
    def _honours_confidence(self) -> bool:
        return True

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        check_option("early_stopping", self.early_stopping, (False, True))
        check_number("verbose", self.verbose, low=0, integer=True, also=[False, True])
        seed, is_own_split = draw_seed(self), isinstance(self.cv, Integral)
        models = self._contestants(objective, seed)
        members = list(models.values())
        grouped = data
        if is_own_split:
            check_number("cv", self.cv, low=2, integer=True)
            grouped = with_inferred_groups(data)

        # ContextCut holds out folds by itself. If the others are tried on those, it
        # need not be fitted again, whether it wins or not.
        last = members[-1]
        shares_folds = is_own_split and self.early_stopping and type(last) is ContextCut
        shares_folds = shares_folds and not needs_certificate(last.metric)
        if shares_folds:
            rows, folds, trials = last._fit_and_test(grouped, self.cv)
            sample = grouped if len(rows) == data.n_samples else grouped.take(rows)
            contest = Contest(members, sample, objective)
            contest.run(folds, self.n_jobs, last=trials)
        else:
            contest = self._cross_validate(members, grouped, objective, seed)

        standings = contest.standings(np.random.default_rng(seed))
        winner = standings.simplest_of_best(start=1)
        self.cv_results_ = standings.table(list(models), winner)
        self.n_splits_ = len(contest.trials)
        if self.verbose:
            print(
                f"[AutoThresholder] chose {self.cv_results_['name'][winner]}",
                flush=True,
            )
        best = members[winner - 1]
        if shares_folds and best is last:
            self.best_thresholder_ = best._note_target(data)
        else:
            self.best_thresholder_ = fit_member(best, grouped)
        if needs_certificate(objective):
            self.unmet_labels_ = self.best_thresholder_.unmet_labels_

    def _cross_validate(
        self, members: list[Any], data: TrainingSet, objective: Objective, seed: int
    ) -> Contest:
        contest, folds = Contest(members, data, objective), wrapper_folds(self, data)
        n_first = 1 if self.early_stopping else len(folds)
        contest.run(folds[:n_first], self.n_jobs)
        standings = contest.standings(np.random.default_rng(seed))
        if folds[n_first:] and not _is_settled(standings, len(contest.tested)):
            contest.run(folds[n_first:], self.n_jobs)
        return contest

    def _named(self, n_scorers: int) -> dict[str, Any]:
        given = self.candidates
        given = default_candidates(n_scorers) if given is None else given
        return name_thresholders(given, "candidates")

    def _contestants(
        self, objective: Objective, seed: int
    ) -> dict[str, BaseThresholder]:
        named = self._named(self.n_features_in_ // len(self.classes_))
        models = {name: inherit(model, self, seed) for name, model in named.items()}
        if self.verbose:
            for model in models.values():
                if isinstance(model, ContextCut):
                    model.verbose = self.verbose
        for name, model in models.items():
            inner = final_estimator(model)[1]
            models[name] = configured(
                model,
                min_labels=getattr(inner, "min_labels", 0) or self.min_labels,
                max_labels=getattr(inner, "max_labels", None) or self.max_labels,
                sparse_output=self.sparse_output,
            )
        if not needs_certificate(objective):
            return models
        if self.candidates is None:
            models = {name: m for name, m in models.items() if m._honours_confidence}
        for model in models.values():
            if not isinstance(model, BaseThresholder):
                raise ValueError(
                    f"{model!r} cannot guarantee a confidence level. Use SCut, CSCut "
                    "or ContextCut as candidates, or confidence=None."
                )
        assert objective.confidence is not None
        confidence = 1 - (1 - objective.confidence) / len(models)
        stricter = clone(objective).set_params(confidence=confidence)
        return {name: m.set_params(metric=stricter) for name, m in models.items()}

    def _estimate(self, scores: Scores) -> Estimate | None:
        best = self.best_thresholder_
        return best._estimate(scores) if isinstance(best, BaseThresholder) else None

    def _decide(self, scores: Scores) -> Decision:
        best = self.best_thresholder_
        if not isinstance(best, BaseThresholder):
            return decide_by_votes(select(best, scores), 1, scores)
        decision = best._decide(best._scale(scores))
        return decision.limited(best.min_labels, best.max_labels)


def _is_settled(standings: Standings, n_rows: int) -> bool:
    gaps, errors = standings.behind()
    is_close = (gaps <= _CLEAR_LEAD * errors)[1:]
    # The errors of a few rows are too rough to stop on.
    return n_rows >= _ENOUGH_ROWS or (n_rows >= 100 and is_close.sum() == 1)
