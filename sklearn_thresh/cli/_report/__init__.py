"""The page that ``compare --report`` writes."""

from .comparison import Comparison
from .page import render_report

__all__ = ["Comparison", "render_report"]
