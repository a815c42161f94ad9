"""Any thresholder, under rules on which labels go together."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from .._core.names import column_order, name_some
from .._core.params import is_option
from .._core.responses import final_estimator, steps_of
from .._core.scores import check_scores
from .._core.training import TrainingSet
from .._core.typing import Array, Seed
from .._decision import RuleEvidence, Rules
from .._description import (
    Description,
    LabelRules,
    Limits,
    are_stages,
    describe,
    under_rules,
)
from ..base import BaseThresholder
from ..metrics import Metric, Objective, asks_confidence
from ..model_selection import fit_member, takes_several_scorers
from ._auto import AutoThresholder
from ._rule_checks import check_rules
from ._voting import check_stages, draw_seed, inherit, member_aim

_SAMPLED_ROWS = 2000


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
    thresholder : thresholder or pipeline, default=None
        By default an `AutoThresholder`. It may come after a calibrator. Wrap it in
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
    evidence_ : dict or None
        How far labels that the rules tie together change each other's probabilities.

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

    _reads_unknown = _takes_parts = _keeps_confidence = True

    @property
    def _member(self) -> Any:
        return AutoThresholder() if self.thresholder is None else self.thresholder

    @property
    def _takes_several_scorers(self) -> bool:
        return takes_several_scorers(self._member)

    def _will_offer(self, method: str) -> bool:
        return hasattr(self._member, method)

    def _aim(self, labels: Array) -> Objective:
        return member_aim(self, self._member, labels)

    def _needs_truth(self, labels: Array) -> bool:
        inner, is_staged = check_stages(self._member), len(steps_of(self._member)) > 1
        is_frozen = isinstance(self.thresholder, FrozenEstimator)
        return not is_frozen and (is_staged or inner._needs_truth(labels))

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        inner = check_stages(self._member)
        inner._check_common_params(data.labels)
        if isinstance(self.thresholder, FrozenEstimator):
            data = self._adopt_frozen(self.thresholder.estimator, data)
        else:
            # Check the rules before the thresholder's costly fit.
            self._fit_rules([(inner.min_labels, inner.max_labels)], None)
            member = inherit(self._member, self, draw_seed(self))
            self.thresholder_ = fit_member(member, data)
            self._note_as(final_estimator(self.thresholder_)[1])
        whole = describe(self.thresholder_)
        member = whole.without_rules()
        own = [whole.rules.limits] if whole.rules else member.limits
        rules = self._fit_rules(own, whole.rules and whole.rules.rules)
        sample = data.take(
            np.arange(0, data.n_samples, data.n_samples // _SAMPLED_ROWS + 1)
        )
        reading = member.weigh(
            sample.scores.take(slice(None, None, sample.n_samples // 200 + 1))
        )
        values = reading.values.data.astype(np.float64)
        low, high = values.min(initial=0), values.max(initial=0)
        # The width of the values stands in for an infinite distance to a threshold.
        self.reach_ = reach = float(2 * (high - low) or 1)
        thresholds = np.inf if reading.by_label is None else reading.by_label
        gains = np.full(data.n_labels, low) - thresholds
        self.unscored_gains_ = gains.clip(-reach, -1e-6 * reach)
        self.gains_ = {
            "max_gain": reach,
            "by_label": True,
            "n_limits": 0,
            "keeps_valid_rows": True,
        }
        self.evidence_ = None
        if data.y.nnz and (rules.parents.nnz or rules.groups.nnz):
            self._keep_references(data)
            estimate = member._replace(input=self._input).estimate(sample.scores)
            self.evidence_ = RuleEvidence.fit(estimate, sample, rules)._asdict()

    def _fit_rules(self, others: Sequence[Limits], inner: Rules | None) -> Rules:
        limits = [(self.min_labels, self.max_labels), *others]
        fewest = max(each[0] for each in limits)
        most = min(filter(None, (each[1] for each in limits)), default=None)
        if most is not None and fewest > most:
            raise ValueError(f"min_labels={fewest} is above max_labels={most}.")
        self.limits_ = fewest, most
        rules = check_rules(self, self.classes_, self.limits_, inner)
        self.rules_ = rules._asdict()
        if asks_confidence(self.thresholder):
            self._refuse_voiding(rules)
        return rules

    def _refuse_voiding(self, rules: Rules) -> None:
        is_touched = rules.is_linked | rules.banned | rules.forced
        is_touched |= (np.diff(rules.groups.indptr) > 0) | (self.limits_ != (0, None))
        targets = self._aim(self.classes_)._targets()
        certified = [labels for labels, target in targets if target.confidence]
        for labels in certified or [slice(None)]:
            if len(names := self.classes_[labels][is_touched[labels]]):
                raise ValueError(
                    f"The rules or row limits change {name_some(names)}, and so would "
                    "void the thresholder's confidence level. Use confidence=None, or "
                    "certify only labels that no rule touches, with PerLabel."
                )

    def _adopt_frozen(self, member: Any, data: TrainingSet) -> TrainingSet:
        """Take a fitted member's columns, and return the rows in its order."""
        known = describe(member).input
        order = known.order
        if data.label_names is not None and known.label_names is not None:
            order = column_order(data.label_names, known.label_names, input_name="X")
        if known.n_features != self.n_features_in_:
            raise ValueError(
                f"thresholder was fitted on the labels {name_some(known.labels)}, "
                "which are not the columns of X. Give both the same."
            )
        if known.scorer_names and data.scorer_names not in (None, known.scorer_names):
            raise ValueError(
                "thresholder was fitted on the scorers "
                f"{name_some(known.scorer_names)}. Pass those, in that order."
            )
        if order is not None:
            data, self.score_order_ = data.in_order(order), order
        self.thresholder_, self.signed_ = member, known.signed
        self.classes_ = data.labels if known.label_names is None else known.labels
        # The thresholds belong to the scores that the member saw.
        self.score_summaries_ = list(known.summaries)
        return data.with_scores(check_scores(data.scores.matrix, signed=known.signed))

    def _keep_references(self, data: TrainingSet) -> None:
        if not isinstance(self.thresholder, FrozenEstimator):
            super()._keep_references(data)
        elif (known := describe(self.thresholder_).input.references) is not None:
            self.references_ = known
        else:
            order = self._input.order
            super()._keep_references(data if order is None else data.in_order(order))

    def _describe(self) -> Description:
        member = describe(self.thresholder_)
        is_default = is_option(self.metric, ["f1_micro_macro"])
        member = (
            member.without_rules() if self.gains_["keeps_valid_rows"] else member
        )._replace(
            input=self._input,
            metric=member.metric if is_default else self.metric,
            is_sparse=self.sparse_output_,
        )
        state = Rules(**self.rules_), self.limits_, self.unscored_gains_, self.reach_
        gains: Any = self.gains_
        return under_rules(LabelRules(member, *state, **gains, evidence=self.evidence_))

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        self.rules_ = self.rules_ | {"scale": 1e5, "tie_break": 1e-3}
        inner = self.thresholder_
        while are_stages(chosen := getattr(inner, "best_thresholder_", None)):
            inner = chosen
        # Gains came from the member's choice before its own row limits. Of any other
        # wrapper, and of a cut in a network's guise, no threshold was known.
        wrapped = (
            "thresholder_",
            "thresholders_",
            "accept_",
            "best_thresholder_",
            "cut_",
        )
        is_wrapper = any(hasattr(inner, name) for name in wrapped)
        self.gains_ = {
            "max_gain": np.inf,
            "by_label": not is_wrapper or hasattr(inner, "logit_threshold_"),
            "n_limits": max(len(describe(inner).limits) - 1, 0),
            "keeps_valid_rows": False,
        }
        self.evidence_ = None
