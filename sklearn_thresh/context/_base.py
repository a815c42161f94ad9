"""A context calibrator and a decision as one thresholder."""

from typing import Self

import numpy as np
from sklearn.base import clone

from .._core.training import TrainingSet
from .._core.typing import Array, Seed
from .._description import Description, describe, with_certified_labels
from ..base import BaseThresholder
from ..calibration import ContextCalibrator, fill_from_version_1
from ..cuts import BayesCut
from ..metrics import Metric, Objective, needs_certificate, split_certified

# A high recall reaches far down each row, so up to so many labels are candidates.
_DEEPEST = 1000
_DECISION_PARAMS = "metric", "min_labels", "max_labels", "sparse_output"


class BaseContextCut(BaseThresholder):
    """Holds a calibrator, and a decision on its probabilities."""

    _reads_unknown = _takes_parts = _sees_to_targets = True

    def __init__(
        self,
        *,
        top_k: int | str = "auto",
        n_proposals: int = 20,
        n_neighbors: int = 0,
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.top_k = top_k
        self.n_proposals = n_proposals
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output
        self.verbose = verbose
        self.random_state = random_state

    @property
    def thresholds_(self) -> Array:
        """The probability from which each label is predicted."""
        thresholds = self.decision_.thresholds_
        if not hasattr(self, "certified_"):
            return thresholds
        return np.where(self.is_certified_, self.certified_.thresholds_, thresholds)

    @property
    def background_(self) -> Array:
        """The probability of each label in a row where it is not a candidate."""
        return self.decision_.background_

    @property
    def _takes_several_scorers(self) -> bool:
        return True

    @property
    def _honours_confidence(self) -> bool:
        return True

    @property
    def _splits_rows(self) -> bool:
        return True

    def _will_offer(self, method: str) -> bool:
        return method == "predict_proba"

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        calibrator, decision = self._new_stages(data, objective)
        misses = []
        if parts := split_certified(objective):
            # Only the certified labels need a calibrator that leaves rows out.
            certified, objective, self.is_certified_ = parts
            self.certified_ = (
                clone(self).set_params(metric=certified)._fit_checked(data)
            )
            misses = self.certified_._misses
            decision.set_params(metric=clone(objective))
        held_out = calibrator._calibrate_for(
            data, certifies=needs_certificate(objective)
        )
        self._keep(calibrator, decision._fit_checked(held_out.data))
        if parts:
            self._note(misses + decision._misses)

    def _new_stages(
        self, data: TrainingSet, objective: Objective
    ) -> tuple[ContextCalibrator, BayesCut]:
        calibrator, needed = self._new_calibrator(), self.min_labels
        if self.top_k == "auto" and any(
            t._rate == "recall" for _, t in objective._targets()
        ):
            needed = min(data.n_labels, _DEEPEST)
        if calibrator._n_candidates(data) < needed:
            calibrator.set_params(top_k=needed)
        return calibrator, self._new_decision()

    def _new_calibrator(self) -> ContextCalibrator:
        names = "top_k", "n_proposals", "n_neighbors", "verbose", "random_state"
        return ContextCalibrator(**{name: getattr(self, name) for name in names})

    def _new_decision(self) -> BayesCut:
        return BayesCut(**{name: getattr(self, name) for name in _DECISION_PARAMS})

    def _keep(self, calibrator: ContextCalibrator, decision: BayesCut) -> Self:
        self.calibrator_, self.decision_ = calibrator, decision
        self._note_as(decision)
        return self

    def _describe(self) -> Description:
        decision = describe(self.decision_).after(self.calibrator_)
        return with_certified_labels(
            self._made_of(decision.reader, decision.rule), self
        )

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        state = self.__dict__
        if version < 2:
            self.n_neighbors = 64
            self.calibrator_ = fill_from_version_1(
                self._new_calibrator(), state.pop("model_"), self
            )
        # The decision's attributes were this estimator's own.
        self.decision_ = self._new_decision()
        moved = {"thresholds_", "background_", "empty_odds_"} & set(state)
        self.decision_.__dict__.update(
            {name: state.pop(name) for name in moved},
            classes_=self.classes_,
            n_features_in_=len(self.classes_),
            signed_=False,
            scaling_=None,
            sparse_output_=self.sparse_output_,
        )
