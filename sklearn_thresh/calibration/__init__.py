"""Transformers from scores to calibrated probabilities."""

from ._context import ContextCalibrator
from ._curve import ScoreCalibrator
from ._held_out import held_out_probabilities
from ._upgrade import fill_from_version_1

__all__ = ["ContextCalibrator", "ScoreCalibrator"]
