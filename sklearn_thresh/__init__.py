"""From multi-label scores to label sets, as scikit-learn estimators."""

from ._version import __version__
from .base import BaseThresholder
from .cuts import *
from .meta import *
from .neural import *
