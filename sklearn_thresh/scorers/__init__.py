"""Pipeline steps that turn features into one score for each label."""

from ._base import BaseScorer
from ._kernel_ridge import KernelRidgeScorer
from ._leml import LEMLScorer
from ._neighbors import KNeighborsScorer
from ._neural import NeuralScorer
from ._similarity import SimilarityScorer
from ._two_tower import TwoTowerScorer
from ._wrapper import LabelScorer

__all__ = [
    "KNeighborsScorer",
    "KernelRidgeScorer",
    "LEMLScorer",
    "LabelScorer",
    "NeuralScorer",
    "SimilarityScorer",
    "TwoTowerScorer",
]
