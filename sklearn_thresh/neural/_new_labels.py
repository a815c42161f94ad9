"""Labels without a known cell, of which a network can learn nothing."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import logit

from .._core.scores import Scores
from .._core.sparse import keep_entries, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from .._search import best_threshold
from ..calibration import ScoreCalibrator
from ..metrics import Objective
from ._residual import NEVER, Residual
from ._weights import Weights


class NewLabels(NamedTuple):
    """They bypass the network, by the curve and the cut that suit the other labels.

    Attributes
    ----------
    mask : ndarray of bool of shape (n_labels,)
    calibrator : ScoreCalibrator
    threshold : float
        The cut on the calibrator's log-odds.
    never : float
        The least log-odds, which an unscored label gets. The default is that of
        models stored without it.
    """

    mask: Array
    calibrator: Any
    threshold: float
    never: float = -30.0

    @classmethod
    def fit(cls, mask: Array, data: TrainingSet, objective: Objective) -> Self:
        """Learn from the known cells."""
        data = replace(data, score_names=None)
        calibrator = ScoreCalibrator(shrinkage=np.inf)._fit_checked(data)
        self = cls(mask, calibrator, 0.0, NEVER)
        logits = Scores.of_entries(self._logits(data.scores), signed=True)
        return self._replace(
            threshold=best_threshold(data.with_scores(logits), objective)
        )

    def residual(self, others: Residual, scores: Scores) -> Residual:
        """Put these labels' log-odds into the residual."""
        logits, is_new = self._logits(scores), self.mask[others.scored.indices]
        data = others.scored.data.copy()
        data[is_new] = keep_entries(logits, self.mask[logits.indices]).data
        unscored = np.where(self.mask, np.float32(self.never), others.unscored)
        return Residual(with_data(others.scored, data), unscored)

    def silenced(self, weights: Weights) -> Weights:
        """Return weights that add nothing to these labels' residual."""
        embeddings, (*coefs,), (*intercepts,), gains, links = weights
        if coefs:
            coefs[-1] = coefs[-1] * ~self.mask[:, None]
        else:
            embeddings = embeddings @ sp.diags_array(~self.mask, dtype=np.float32)
        intercepts[-1] = intercepts[-1] * ~self.mask
        gains = np.where(self.mask, np.float32(1), gains)
        return Weights(embeddings, coefs, intercepts, gains, links)

    def _logits(self, scores: Scores) -> sp.csr_array:
        found = self.calibrator._probabilities(scores)
        return with_data(found, logit(found.data).clip(self.never, -self.never))
