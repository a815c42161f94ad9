"""What a report is about."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ..._core.training import TrainingSet
from ..._core.typing import Array
from ...base import BaseThresholder
from ...datasets import show_key
from ...metrics import Metric
from ...model_selection import untuned_threshold


class Comparison(NamedTuple):
    """What `compare_thresholders` was given, and what it found.

    The untuned cut and the plots of scores are those of the first scorer.
    """

    data: TrainingSet
    first_scores: Array | sp.csr_array
    ids: list[str] | None
    metric: Metric
    n_folds: int
    results: dict[str, Any]
    predictions: list[sp.csr_array]
    strategies: dict[str, BaseThresholder]
    seed: int
    texts: list[str] | None

    def row_text(self, row: int) -> str:
        text = " ".join(self.texts[row].split()) if self.texts else ""
        return text if len(text) <= 160 else text[:159] + "\u2026"

    def row_name(self, row: int) -> str | int:
        return show_key(self.ids[row]) if self.ids else row + 1

    @property
    def chosen(self) -> int:
        return int(np.argmax(self.results["recommended"]))

    @property
    def name(self) -> str:
        return self.results["name"][self.chosen]

    @property
    def untuned_cut(self) -> float:
        return untuned_threshold(self.data)

    @property
    def labels(self) -> Array:
        return self.data.labels
