"""A context calibrator and a decision as one thresholder."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.decision import Decision
from .._core.output import check_dense_size, format_output
from .._core.params import make_rng
from .._core.reference import Estimate
from .._core.scores import Scores
from .._core.sparse import segment_ids
from .._core.training import TrainingSet
from .._core.typing import MatrixLike, Seed
from ..calibration import ContextCalibrator, OutOfFold, calibrator_from_version_1
from ..cuts import BaseBayesCut
from ..metrics import Metric, Objective, needs_certificate
from ..model_selection import holdout_split

_CERTIFYING_SHARE = 0.4


class BaseContextCut(BaseBayesCut):
    """Calibrates the scores, and hands the probabilities to the decision."""

    def __init__(
        self,
        *,
        top_k: int | str = "auto",
        n_proposals: int = 20,
        n_neighbors: int = 64,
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

    def predict_proba(self, X: MatrixLike) -> MatrixLike:
        """Estimate the probability of each label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_labels)
            Scores.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            float32, and sparse if predictions are. A sparse result holds each row's
            candidates; a dense one gives the other labels their `background_`.
        """
        scores = self._check_scores(X)
        if self.sparse_output_:
            return format_output(self._calibrate(scores).entries, sparse=True)
        advice = "Set sparse_output=True, or pass fewer rows at a time."
        check_dense_size((scores.shape[0], len(self.classes_)), 4, advice)
        found = self._calibrate(scores).entries
        result = np.tile(self.background_.astype(np.float32), (scores.shape[0], 1))
        result[segment_ids(found.indptr), found.indices] = found.data
        return result

    @property
    def model_(self) -> dict[str, Any]:
        """The fitted attributes of `calibrator_`."""
        return {k: v for k, v in vars(self.calibrator_).items() if k.endswith("_")}

    @property
    def _takes_several_scorers(self) -> bool:
        return True

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        self._fit_stages(data, objective)

    def _fit_and_calibrate(self, data: TrainingSet) -> TrainingSet:
        """Fit, and return the held-out probabilities, for another decision to use."""
        objective = self._check_common_params(data.n_labels)
        self._remember_input(data)
        self.scaling_ = None
        calibrated = self._fit_stages(data, objective)
        self._note_target(calibrated, self._cut)
        return replace(calibrated, score_names=None)

    def _cut(self, probabilities: Scores) -> sp.csr_array:
        """Return the labels for scores that are calibrated already."""
        decision = super()._decide(probabilities)
        return decision.limited(self.min_labels, self.max_labels).indicator()

    def _fit_stages(self, data: TrainingSet, objective: Objective) -> TrainingSet:
        if needs_certificate(objective):
            return self._fit_certified(data, objective)
        return self._cross_fit(data, objective)[0]

    def _cross_fit(
        self, data: TrainingSet, objective: Objective, n_folds: int | None = None
    ) -> tuple[TrainingSet, OutOfFold]:
        """Fit both stages; return the rows that the decision learned from, too."""
        self.calibrator_ = self._make_calibrator(data)
        found = self.calibrator_._cross_fit(data, n_folds)
        if len(found.rows) < data.n_samples:
            data = data.take(found.rows)
        data = data.with_scores(Scores.of_entries(found.probabilities))
        super()._fit(data, objective)
        return data, found

    def _fit_certified(self, data: TrainingSet, objective: Objective) -> TrainingSet:
        """A guarantee needs rows that nothing was fitted on."""
        seed = int(make_rng(self.random_state).integers(2**31))
        train, valid = holdout_split(data.y, _CERTIFYING_SHARE, data.groups, seed)
        if len(valid) == 0:
            raise ValueError("A confidence level needs rows from at least two groups.")
        self.calibrator_ = self._make_calibrator(data)._fit_checked(data.take(train))
        held_out = data.take(valid)
        held_out = held_out.with_scores(self._calibrate(held_out.scores))
        super()._fit(held_out, objective)
        return held_out

    def _make_calibrator(self, data: TrainingSet) -> ContextCalibrator:
        names = "top_k", "n_proposals", "n_neighbors", "verbose", "random_state"
        calibrator = ContextCalibrator(**{name: getattr(self, name) for name in names})
        if calibrator._n_candidates(data) < self.min_labels:
            calibrator.set_params(top_k=self.min_labels)
        return calibrator

    def _calibrate(self, scores: Scores) -> Scores:
        return Scores.of_entries(self.calibrator_._probabilities(scores))

    def _estimate(self, scores: Scores) -> Estimate:
        return super()._estimate(self._calibrate(scores))

    def _decide(self, scores: Scores) -> Decision:
        return super()._decide(self._calibrate(scores))

    def _upgrade(self, version: int) -> None:
        self.calibrator_ = calibrator_from_version_1(self.__dict__.pop("model_"), self)
