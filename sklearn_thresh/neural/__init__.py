"""Thresholders that are neural networks. Only fitting imports torch."""

from ._base import BaseNet
from ._csnet import CSNet
from ._cut_path import thresholds_of
from ._reader import CutReader, NetReader
from ._residual import NEVER
from ._thresnet import ThresNet
from ._thresnet_css import ThresNetCSS

__all__ = ["CSNet", "ThresNet", "ThresNetCSS"]
