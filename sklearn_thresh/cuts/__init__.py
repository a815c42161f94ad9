"""Thresholders that need no neural network."""

from ._bayes import BayesCut, has_expectation
from ._cscut import CSCut
from ._dscut import DSCut
from ._online import OnlineCut
from ._pcut import PCut
from ._quantile import QuantileCut
from ._rcut import RCut
from ._scut import SCut

__all__ = [
    "BayesCut",
    "CSCut",
    "DSCut",
    "OnlineCut",
    "PCut",
    "QuantileCut",
    "RCut",
    "SCut",
]
