"""Thresholders that need no neural network."""

from ._cscut import CSCut
from ._dscut import DSCut
from ._pcut import PCut
from ._rcut import RCut
from ._scut import SCut

__all__ = ["CSCut", "DSCut", "PCut", "RCut", "SCut"]
