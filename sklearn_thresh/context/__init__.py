"""Thresholders that first turn scores into calibrated probabilities."""

from ._batch_cut import BatchCut
from ._context_cut import ContextCut

__all__ = ["BatchCut", "ContextCut"]
