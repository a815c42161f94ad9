"""A summary of the rows that has a fixed size, and that searches can read as rows."""

from .sketch import Sketch
from .stand_in import StandIn

__all__ = ["Sketch", "StandIn"]
