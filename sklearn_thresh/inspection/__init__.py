"""Looking into what a thresholder does, and into the labels that it learns from."""

from ._recoveries import label_recoveries
from ._suspects import find_suspects, suspect_labels

__all__ = ["label_recoveries", "suspect_labels"]
