"""The page that ``compare --report`` and ``evaluate --report`` write."""

from .subject import Subject
from .writing import report_on_comparison, report_on_predictions
