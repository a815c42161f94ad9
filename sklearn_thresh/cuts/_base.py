"""What the package's own cuts share."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from .._core.training import TrainingSet
from .._core.typing import Array
from .._description import Description, Thresholds
from .._search import certified_thresholds, with_clear_never
from ..base import BaseThresholder
from ..metrics import Part


class BaseCut(BaseThresholder):
    """A strategy that reads whole rows; by default, a threshold for each label."""

    thresholds_: Array
    _reads_unknown = True

    def _describe(self) -> Description:
        return self._made_of(None, Thresholds(self.thresholds_, self._caps))

    @property
    def _caps(self) -> Any:
        return vars(self).get("row_caps_", ())

    def _certify(self, data: TrainingSet, objective: Any) -> Array:
        """Return certified thresholds, and keep what must come with them."""
        thresholds, self.row_caps_, misses = certified_thresholds(data, objective)
        self._note(misses)
        return thresholds

    def _fit_parts(self, data: TrainingSet, objective: Any) -> Array:
        """Return thresholds from a fit of its own for each part of a `PerLabel`."""
        thresholds, self.row_caps_, misses = np.empty(data.n_labels), [], []
        for part in objective._parts:
            labels = part.labels
            cut = self._cut_for(part)._fit_checked(
                replace(data.of_labels(labels), aimed=None)
            )
            thresholds[labels] = cut.thresholds_
            self.row_caps_ += [(labels, most) for _, most in cut._caps]
            misses += [m._replace(labels=labels[m.labels]) for m in cut._misses]
        if objective._targets():
            self._note(misses)
        return thresholds

    def _cut_for(self, part: Part) -> "BaseCut":
        return clone(self).set_params(metric=part.metric, min_labels=0, max_labels=None)

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        for name in "threshold", "thresholds":
            was_fitted = isinstance(getattr(self, name, "auto"), str)
            if was_fitted and (found := vars(self).get(f"{name}_")) is not None:
                mended = with_clear_never(found)
                setattr(self, f"{name}_", mended if mended.ndim else float(mended))
