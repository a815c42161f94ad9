"""Learning from truth that is unknown, weak, partial or disputed."""

from ._imputer import LabelImputer
from ._partial import PartialLabelClassifier
from ._raters import merge_raters
from ._self_training import PercentileSelfTrainingClassifier
from ._weak import WeakLabelClassifier

__all__ = [
    "LabelImputer",
    "PartialLabelClassifier",
    "PercentileSelfTrainingClassifier",
    "WeakLabelClassifier",
    "merge_raters",
]
