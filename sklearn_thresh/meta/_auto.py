"""Choosing a thresholder by cross-validation."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from time import perf_counter
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch

from .._core.params import check_number, check_option
from .._core.responses import final_estimator
from .._core.training import TrainingSet
from .._core.typing import Seed
from .._description import (
    Description,
    Thresholds,
    Votes,
    are_stages,
    describe,
    with_certified_labels,
)
from .._search import Miss, find_misses
from ..base import BaseThresholder
from ..context import ContextCut
from ..cuts import CSCut, RCut, SCut
from ..metrics import (
    Metric,
    Objective,
    PerLabel,
    asks_confidence,
    needs_certificate,
    sharing_risk,
    split_certified,
)
from ..model_selection import (
    Contest,
    Fold,
    Standings,
    Trial,
    certifying_split,
    configured,
    fit_member,
    join_stages,
    name_thresholders,
    run_trials,
    select,
    split_stages,
    takes_several_scorers,
)
from ._voting import draw_seed, inherit, wrapper_folds

# In standard errors of a paired difference.
_CLEAR_LEAD = 3.0
_ENOUGH_ROWS = 10_000
# The contest, its standings, the winner's place in those, and the fitted winner.
_Choice: TypeAlias = tuple[Contest, Standings, int, Any]


def default_candidates(n_scorers: int = 1) -> list[BaseThresholder]:
    """Return the thresholders that are worth trying on any data, simplest first."""
    cuts = [SCut(), RCut(), SCut(scaling="max"), CSCut()] if n_scorers == 1 else []
    return [*cuts, ContextCut()]


class AutoThresholder(BaseThresholder):
    """Fit the thresholder that suits the scores best, as far as the rows can show.

    By default that is :class:`ContextCut`, which itself stays near the plain scores
    unless held-out rows confirm more. A classic cut takes its place only if it leads
    clearly in cross-validation, or predicts the same. Among other candidates, the
    simplest wins that is within half a standard error of the best. See :ref:`choosing`.

    Without `groups`, copies and other related rows are found and kept in one fold.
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

    _reads_unknown = _takes_parts = _sees_to_targets = True

    @property
    def _takes_several_scorers(self) -> bool:
        return all(map(takes_several_scorers, self._named(n_scorers=2).values()))

    @property
    def _honours_confidence(self) -> bool:
        return True

    @property
    def _keeps_confidence(self) -> bool:  # type: ignore[override]
        return len(self._named(n_scorers=1)) == 1

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        check_option("early_stopping", self.early_stopping, (False, True))
        check_number("verbose", self.verbose, low=0, integer=True, also=[False, True])
        metric, seed, misses = self.metric, draw_seed(self), []
        if isinstance(self.cv, Integral):
            check_number("cv", self.cv, low=2, integer=True)
        if parts := split_certified(objective):
            # The other labels should neither give up rows nor follow this choice.
            certified, objective, self.is_certified_ = parts
            self.certified_ = (
                clone(self).set_params(metric=certified)._fit_checked(data)
            )
            metric, misses = clone(objective), self.certified_._misses
        models = self._contestants(metric, objective, seed)
        choose = (
            self._choose_certified if needs_certificate(objective) else self._choose
        )
        contest, standings, winner, best = choose(
            list(models.values()), data, objective, seed
        )
        self.best_thresholder_, self.n_splits_ = best, len(contest.trials)
        self.cv_results_ = standings.table(list(models), winner)
        if self.verbose:
            print(
                f"[AutoThresholder] chose {self.cv_results_['name'][winner]}",
                flush=True,
            )
        if not are_stages(best):
            misses += find_misses(self._describe(), data, objective, was_tuned=False)
        if objective._targets() or parts or _misses_of(best):
            self._note(misses + _misses_of(best))

    def _choose(
        self, members: list[Any], data: TrainingSet, objective: Objective, seed: int
    ) -> _Choice:
        last, fitted = members[-1], {}
        stages = None
        if (
            isinstance(self.cv, Integral)
            and self.early_stopping
            and not asks_confidence(last)
        ):
            stages = split_stages(last, data)
        if stages:
            # A calibrator holds out folds by itself. If the others are tried on those,
            # it need not be fitted again, whether it wins or not.
            (calibrator, decision), started = stages, perf_counter()
            held_out = calibrator._calibrate_for(data, certifies=False, n_folds=self.cv)
            folds, rows = held_out.folds, held_out.rows
            seconds = (perf_counter() - started) / len(folds)
            sample = data if len(rows) == data.n_samples else data.take(rows)
            contest = Contest(members, sample, objective)
            for some in self._rounds(contest, folds, seed):
                trials = run_trials([decision], held_out.data, some, None)
                contest.run(
                    some, self.n_jobs, [t._replace(fit_time=seconds) for (t,) in trials]
                )
            decision = fit_member(decision, held_out.data)
            fitted[len(members)] = join_stages(last, calibrator, decision, data)
        else:
            contest = Contest(members, data, objective)
            for some in self._rounds(contest, wrapper_folds(self, data), seed):
                contest.run(some, self.n_jobs)
        standings = contest.standings(np.random.default_rng(seed))
        # The next best takes the place of a winner that cannot reach the target.
        winner = standings.simplest_of_best(start=1)
        runners_up = 1 + np.argsort(standings.behind()[0][1:], kind="stable")
        for place in dict.fromkeys([winner, *runners_up.tolist()]):
            if place not in fitted:
                fitted[place] = fit_member(members[place - 1], data)
            if not _is_fatal(fitted[place]):
                return contest, standings, place, fitted[place]
        return contest, standings, winner, fitted[winner]

    def _rounds(
        self, contest: Contest, folds: list[Fold], seed: int
    ) -> Iterator[list[Fold]]:
        """Yield the first fold, and the others unless it has settled the contest."""
        n_first = 1 if self.early_stopping else len(folds)
        yield folds[:n_first]
        if folds[n_first:]:
            standings = contest.standings(np.random.default_rng(seed))
            if not _is_settled(standings, len(contest.tested)):
                yield folds[n_first:]

    def _choose_certified(
        self, members: list[Any], data: TrainingSet, objective: Objective, seed: int
    ) -> _Choice:
        """Certify every candidate. They share the risk, so any choice is safe."""
        contest = Contest(members, data, objective)
        # A calibrator with this seed has not seen these rows.
        rows, trials = certifying_split(data, seed)[1], []
        for member in members:
            started, model = perf_counter(), fit_member(member, data)
            selection = select(model, data.scores.take(rows))
            trials.append(Trial(model, selection, perf_counter() - started))
        contest.record(trials, rows)
        standings = contest.standings(np.random.default_rng(seed))
        n_unmet = [sum(len(m.labels) for m in _misses_of(t.model)) for t in trials]
        gaps = np.where(
            [_is_fatal(t.model) for t in trials], np.inf, standings.behind()[0][1:]
        )
        place = int(np.lexsort((gaps, np.array(n_unmet)))[0])
        return contest, standings, 1 + place, trials[place].model

    def _named(self, n_scorers: int) -> dict[str, Any]:
        given = self.candidates
        given = default_candidates(n_scorers) if given is None else given
        return name_thresholders(given, "candidates")

    def _contestants(
        self, metric: Metric, objective: Objective, seed: int
    ) -> dict[str, Any]:
        models, wrapper = {}, Bunch(metric=metric)
        for name, model in self._named(
            self.n_features_in_ // len(self.classes_)
        ).items():
            model = inherit(model, wrapper, seed)
            inner = final_estimator(model)[1]
            models[name] = configured(
                model,
                min_labels=getattr(inner, "min_labels", 0) or self.min_labels,
                max_labels=getattr(inner, "max_labels", None) or self.max_labels,
                sparse_output=self.sparse_output,
                verbose=getattr(inner, "verbose", 0) or self.verbose,
            )
        if self.candidates is None:
            models = suited_candidates(models, objective)
        if not needs_certificate(objective):
            return models
        for model in models.values():
            if not are_stages(model):
                raise ValueError(
                    f"{model!r} cannot guarantee a confidence level. Use SCut, CSCut "
                    "or ContextCut as candidates, or confidence=None."
                )
        stricter = sharing_risk(objective, len(models))
        return {name: configured(m, metric=stricter) for name, m in models.items()}

    def _describe(self) -> Description:
        best, table = describe(self.best_thresholder_), vars(self).get("cv_results_")
        if not are_stages(self.best_thresholder_):
            everyone = np.zeros(len(self.classes_), dtype=np.intp)
            vote = self._made_of(Votes([[best]], everyone), Thresholds(1))
            return vote._replace(model=self.best_thresholder_, comparison=table)
        found = self._around(best)._replace(comparison=table)
        # The winner has taken over the row limits, unless it had its own.
        if best.rules is not None or found.limits[-1] in best.limits:
            found = found._replace(limits=best.limits)
        return with_certified_labels(found, self)


def suited_candidates(models: dict[str, Any], objective: Objective) -> dict[str, Any]:
    """Keep those of the default candidates that suit this objective."""
    if any(target.confidence == "expected" for _, target in objective._targets()):
        # An expectation leaves no risk to share.
        return dict([*models.items()][-1:])
    if isinstance(objective, PerLabel):
        return {name: model for name, model in models.items() if model._takes_parts}
    if not needs_certificate(objective):
        return models
    *cuts, context = (each for each in models.items() if each[1]._honours_confidence)
    # The cuts all certify the same.
    return dict([*cuts[:1], context])


def _misses_of(member: Any) -> list[Miss]:
    return getattr(final_estimator(member)[1], "_misses", [])


def _is_fatal(member: Any) -> bool:
    return any(miss.is_fatal for miss in _misses_of(member))


def _is_settled(standings: Standings, n_rows: int) -> bool:
    gaps, errors = standings.behind()
    is_close = (gaps <= _CLEAR_LEAD * errors)[1:]
    # The errors of a few rows are too rough to stop on.
    return n_rows >= _ENOUGH_ROWS or (n_rows >= 100 and is_close.sum() == 1)
