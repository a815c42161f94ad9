"""From multi-label scores to label sets, as scikit-learn estimators."""

from . import cuts, meta, neural
from ._version import __version__ as __version__
from .base import BaseThresholder
from .cuts import *
from .meta import *
from .neural import *

__all__ = ["BaseThresholder", *cuts.__all__, *meta.__all__, *neural.__all__]
