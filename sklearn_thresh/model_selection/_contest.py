"""Thresholders tried on the same folds, and the table of their results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.stats import rankdata
from sklearn.base import clone

from .._core.decision import Decision
from .._core.output import stack_rows
from .._core.scorers import find_signed, split_scorers
from .._core.scores import Scores
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics import Objective, ratio
from ._folds import Fold
from ._members import Trial, is_member, run_trials
from ._uncertainty import Jackknife

UNTUNED = "untuned"
# In standard errors of a paired difference. A whole one gives away real gains.
_NOISE = 0.5
# What a rival needs to lead a cautious model by. Among several, one often leads by
# luck.
_CLEAR_LEAD = 2.5


class Standings(NamedTuple):
    """The results so far. Each array starts with the untuned cut.

    `cautious` is the place of a model that itself falls back on the plain score.
    Under a precision or recall target, the choice is made on the `lenient` results.
    """

    scores: Array
    replicates: Array
    fit_times: Array
    jackknife: Jackknife
    cautious: int | None = None
    lenient: "Standings | None" = None

    def behind(self) -> tuple[Array, Array]:
        """Return how far each trails the best thresholder, and that gap's error."""
        if self.lenient is not None:
            return self.lenient.behind()
        best = 1 + np.argmax(self.scores[1:])
        errors = self.jackknife.error(self.replicates[best] - self.replicates)
        return self.scores[best] - self.scores, np.nan_to_num(errors)

    def simplest_of_best(self, *, start: int = 0) -> int:
        """Return the first from `start` that trails the best by noise only.

        A cautious model is given up only for a clear lead, since its own blend is far
        less noisy than this choice.
        """
        if self.lenient is not None:
            return self.lenient.simplest_of_best(start=start)
        gaps, errors = self.behind()
        if (place := self.cautious) is not None:
            # Prefer a simpler rival that does the very same, or that never errs.
            is_equal = (self.replicates == self.replicates[place]).all(axis=1)
            is_equal |= (gaps <= 0) & (np.ptp(self.replicates, axis=1) == 0)
            is_equal[place] = True
            if gaps[place] <= _CLEAR_LEAD * errors[place]:
                return start + int(np.argmax(is_equal[start:]))
        return start + int(np.argmax((gaps <= _NOISE * errors)[start:]))

    def table(self, names: Sequence[str], recommended: int) -> dict[str, Any]:
        """Return the columns that `compare_thresholders` describes."""
        # A score jumps where a target is just missed, and has no standard error there.
        scores, replicates = self.scores, (self.lenient or self).replicates
        gains = scores - scores[0]
        score_margin = self.jackknife.margin(replicates)
        gain_margin = self.jackknife.margin(replicates - replicates[0])
        return {
            "name": [UNTUNED, *names],
            "score": scores,
            "score_low": scores - score_margin,
            "score_high": scores + score_margin,
            "gain": gains,
            "gain_low": gains - gain_margin,
            "gain_high": gains + gain_margin,
            "fit_time": self.fit_times,
            "rank": rankdata(-scores, method="min").astype(np.int32),
            "recommended": np.arange(len(scores)) == recommended,
        }


class Contest:
    """Collects the thresholders' predictions, a few folds at a time."""

    def __init__(
        self, models: Sequence[Any], data: TrainingSet, objective: Objective
    ) -> None:
        self.models = models
        self.data = data
        self.objective = objective
        self.tested = np.empty(0, dtype=np.intp)
        self.trials: list[list[Trial]] = []

    def run(
        self, folds: Sequence[Fold], n_jobs: int | None, last: Sequence[Trial] = ()
    ) -> None:
        """Fit and predict on more folds; the `last` model's trials may be given."""
        models = self.models[:-1] if last else self.models
        for fold, trials in enumerate(run_trials(models, self.data, folds, n_jobs)):
            self.record([*trials, *last[fold : fold + 1]], folds[fold][1])

    def record(self, trials: Sequence[Trial], rows: Array) -> None:
        """Add each model's predictions for some rows."""
        self.trials.append([each._replace(model=None) for each in trials])
        self.tested = np.concatenate([self.tested, rows])

    def selections(self) -> list[sp.csr_array]:
        """Return each model's predictions for the `tested` rows, the untuned first."""
        by_model = zip(*self.trials, strict=True)
        return [
            untuned_cut(self.data, self.tested),
            *(stack_rows([each.selection for each in trials]) for trials in by_model),
        ]

    def standings(self, rng: np.random.Generator) -> Standings:
        """Measure the predictions of all folds, pooled."""
        found = self._standings(self.objective, rng)
        if not self.objective._targets():
            return found
        return found._replace(lenient=self._standings(self.objective._lenient(), rng))

    def _standings(self, objective: Objective, rng: np.random.Generator) -> Standings:
        rows = self.data.take(self.tested)
        if rows.groups is None:
            # A row that several folds test is still one observation.
            rows = replace(rows, groups=self.tested)
        jackknife = Jackknife(rows, objective, rng)
        selections = self.selections()
        return Standings(
            np.array([objective._score(rows, s) for s in selections]),
            np.array([jackknife.replicates(each) for each in selections]),
            np.mean([[0, *(t.fit_time for t in fold)] for fold in self.trials], axis=0),
            jackknife,
            max(
                (i for i, m in enumerate(self.models, 1) if _is_cautious(m)),
                default=None,
            ),
        )


def _is_cautious(model: Any) -> bool:
    return getattr(model, "_is_cautious", False)


def name_thresholders(thresholders: Any, parameter: str) -> dict[str, Any]:
    """Check a list or dict of thresholders, and return a clone for each name."""
    if isinstance(thresholders, Mapping):
        named = [(str(name), model) for name, model in thresholders.items()]
    elif isinstance(thresholders, list | tuple):
        named = [(" ".join(repr(model).split()), model) for model in thresholders]
    else:
        named = []
    if not named or not all(is_member(model) for _, model in named):
        raise ValueError(
            f"{parameter} must be a list or dict of thresholders, such as "
            f"[SCut(), CSCut()]; got {thresholders!r}."
        )
    models: dict[str, Any] = {}
    for position, (name, model) in enumerate(named):
        is_taken = name in models or name == UNTUNED
        models[f"{name} [{position}]" if is_taken else name] = clone(model)
    return models


def untuned_threshold(data: TrainingSet) -> float:
    """Return where one would cut the first scorer's scores without any tuning."""
    first = _first_scorer(data)
    values, (low, high) = first.entries.data, first.bounds
    n_true = ratio(data.positives, data.label_totals).sum() * data.n_samples
    is_probability = not first.signed and high <= 1 + 1e-6
    if is_probability or first.signed:
        usual = 0.5 if is_probability else np.log(0.5) if high <= 0 else 0.0
    else:
        usual = 50.0 if 50 < high <= 100 else np.inf
    # Cosines look like probabilities or margins, and the usual cut takes most of them.
    n_selected = np.count_nonzero(values >= usual)
    takes_most = n_selected > max(3 * n_true, first.shape[0] * first.shape[1] / 2)
    takes_none = n_selected == 0 and not (is_probability or low < 0 < high)
    if not (takes_most or takes_none) or len(values) == 0:
        return float(usual)
    ordered = np.sort(values)
    levels = np.unique(ordered)
    counts = len(ordered) - ordered.searchsorted(levels)
    return float(levels[np.abs(counts - n_true).argmin()])


def untuned_cut(data: TrainingSet, rows: Array | slice = slice(None)) -> sp.csr_array:
    """Return the labels that `untuned_threshold` gives some rows."""
    entries = _first_scorer(data).take(rows).entries
    return Decision(entries, entries.data >= untuned_threshold(data)).indicator()


def _first_scorer(data: TrainingSet) -> Scores:
    return split_scorers(data.scores, find_signed(data.scores, data.n_labels))[0]
