"""Any thresholder, under rules on which labels go together."""

from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from .._core.decision import Decision
from .._core.names import name_some
from .._core.params import is_option
from .._core.reference import Estimate
from .._core.responses import final_estimator
from .._core.scores import Scores
from .._core.sparse import keep_entries, with_data
from .._core.training import TrainingSet
from .._core.typing import Array, Seed
from .._decision import Rules, best_allowed
from ..base import BaseThresholder
from ..metrics import Metric, Objective
from ..model_selection import fit_member, takes_several_scorers
from ._auto import AutoThresholder
from ._chosen import deciding_model
from ._reading import read_decision
from ._rule_checks import check_rules
from ._voting import draw_seed, inherit

_SAMPLED_ROWS = 200


class RuleThresholder(BaseThresholder):
    """Give each row the best label set that breaks no rule.

    A label's *gain* is how far it lies above its threshold: in probability if the
    thresholder decides on probabilities, and otherwise in score. Each row gets the
    allowed set with the highest total gain, so a row that breaks no rule stays as it
    is. The search is exact. See :ref:`rules`.

    Labels are given by name, or by position. Rules that contradict each other are
    refused in `fit`.

    Parameters
    ----------
    thresholder : thresholder, default=None
        By default an `AutoThresholder`. Wrap it in
        :class:`~sklearn.frozen.FrozenEstimator` if it is already fitted. It takes this
        estimator's metric (:ref:`member_metric`) and seed, unless it has its own.
    hierarchy : dict or matrix of shape (n_labels, n_labels), default=None
        Each child's parent or list of parents. A row that has a child has them too.
    exclusive : list of lists, default=None
        Groups of labels, of which a row has at most one each. They may overlap.
    exactly_one : list of lists, default=None
        Groups of which every row has one label, even if none was scored.
    never, always : list, default=None
        Labels that no row has, and that every row has.
    metric : str, objective or callable, default="f1_micro_macro"
        What `fit` maximises and `score` reports; see :ref:`metrics`. Left at its
        default, it is the thresholder's.
    min_labels : int, default=0
        The fewest labels for a row, as far as it has scores.
    max_labels : int, default=None
        The most labels for a row. The thresholder's own row limits hold too.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` given to `fit`.
    random_state : int, RandomState or None, default=None
        Seed of the thresholder.

    Attributes
    ----------
    thresholder_ : thresholder
        The fitted thresholder, which knows nothing of the rules.
    rules_ : dict
        The rules as matrices.
    limits_ : tuple
        The fewest and the most labels for a row.
    unscored_gains_ : ndarray of shape (n_labels,)
        The gain, below 0, of a label that a rule needs although it has no score.

    Examples
    --------
    The sure "oak" brings its parent along, and the doubtful one is given up:

    >>> import pandas as pd
    >>> from sklearn_thresh import RuleThresholder, SCut
    >>> scores = pd.DataFrame({"tree": [0.4, 0.1], "oak": [0.9, 0.6]})
    >>> rules = RuleThresholder(SCut(0.5), hierarchy={"oak": "tree"}).fit(scores)
    >>> rules.predict(scores).tolist()
    [[1, 1], [0, 0]]
    """

    def __init__(
        self,
        thresholder: Any = None,
        *,
        hierarchy: Any = None,
        exclusive: Collection[Collection[Any]] | None = None,
        exactly_one: Collection[Collection[Any]] | None = None,
        never: Collection[Any] | None = None,
        always: Collection[Any] | None = None,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.thresholder = thresholder
        self.hierarchy = hierarchy
        self.exclusive = exclusive
        self.exactly_one = exactly_one
        self.never = never
        self.always = always
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output
        self.random_state = random_state

    @property
    def _needs_whole_batch(self) -> bool:
        return self.thresholder_._needs_whole_batch

    @property
    def _takes_several_scorers(self) -> bool:
        return takes_several_scorers(self._inner)

    @property
    def _reported_metric(self) -> Metric:
        is_default = is_option(self.metric, ["f1_micro_macro"])
        return self.thresholder_._reported_metric if is_default else self.metric

    @property
    def _inner(self) -> BaseThresholder:
        """The given thresholder, out of any search or `FrozenEstimator`."""
        given = AutoThresholder() if self.thresholder is None else self.thresholder
        prefix, inner = final_estimator(given, thaw=True)
        if not isinstance(inner, BaseThresholder) or prefix.replace("estimator__", ""):
            raise ValueError(
                "thresholder must be a thresholder such as CSCut(), or a search around "
                f"one; got {given!r}. In a pipeline, wrap the last step."
            )
        return inner

    def _needs_truth(self, labels: Array) -> bool:
        is_frozen = isinstance(self.thresholder, FrozenEstimator)
        return not is_frozen and self._inner._needs_truth(labels)

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        inner = self._inner
        inner._check_common_params(data.n_labels)
        # Check the rules before the thresholder's costly fit.
        self._fit_rules([self, inner])
        if isinstance(self.thresholder, FrozenEstimator):
            self.thresholder_ = self._checked_frozen(inner)
        else:
            member = inner if self.thresholder is None else self.thresholder
            member = inherit(member, self, draw_seed(self))
            self.thresholder_ = fit_member(member, data)
        self._fit_rules([self, self.thresholder_, deciding_model(self.thresholder_)])

        sample = data.scores.take(
            slice(None, None, data.n_samples // _SAMPLED_ROWS + 1)
        )
        reading = read_decision(self.thresholder_, sample)
        values = reading.values.data.astype(np.float64)
        low, high = values.min(initial=0), values.max(initial=0)
        # The width of the values stands in for an infinite distance to a threshold.
        self.reach_ = float(2 * (high - low) or 1)
        thresholds = np.inf if reading.by_label is None else reading.by_label
        gains = self._finite(np.full(data.n_labels, low) - thresholds)
        self.unscored_gains_ = gains.clip(max=-1e-6 * self.reach_)

    def _fit_rules(self, models: list[Any]) -> None:
        fewest = max(getattr(each, "min_labels", 0) for each in models)
        mosts = (getattr(each, "max_labels", None) for each in models)
        most = min(filter(None, mosts), default=None)
        if most is not None and fewest > most:
            raise ValueError(f"min_labels={fewest} is above max_labels={most}.")
        self.limits_ = fewest, most
        self.rules_ = check_rules(self, self.classes_, self.limits_)._asdict()

    def _checked_frozen(self, inner: BaseThresholder) -> BaseThresholder:
        theirs, ours = (each._known_names(of_scores=False) for each in (inner, self))
        differ = theirs is not None and ours is not None and list(theirs) != list(ours)
        if differ or deciding_model(inner).n_features_in_ != self.n_features_in_:
            raise ValueError(
                f"thresholder was fitted on the labels {name_some(inner.classes_)}, "
                "which are not the columns of X. Give both the same, in the same order."
            )
        self.signed_ = inner.signed_
        return inner

    def _finite(self, gains: Array) -> Array:
        return np.nan_to_num(gains, posinf=self.reach_, neginf=-self.reach_)

    def _estimate(self, scores: Scores) -> Estimate | None:
        return self.thresholder_._estimate(scores)

    def _decide(self, scores: Scores) -> Decision:
        values, selected, thresholds, *_ = read_decision(self.thresholder_, scores)
        # The sign is the thresholder's own, even at a tie or beside its threshold.
        sizes = np.abs(self._finite(values.data - thresholds))
        sizes = sizes.clip(min=1e-6 * self.reach_)
        gains = with_data(values, np.where(selected, sizes, -sizes))
        rules = Rules(**self.rules_)
        decision = best_allowed(gains, self.unscored_gains_, rules, *self.limits_)
        assert decision is not None, "fit found a set that every row can have"
        # Leave the row limits nothing to add.
        chosen = keep_entries(*decision)
        return Decision(chosen, np.ones(chosen.nnz, dtype=bool))
