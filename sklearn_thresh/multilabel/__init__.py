"""Estimators that model how labels depend on each other, and measures of that."""

from ._chain import ProbabilisticClassifierChain
from ._dependence import (
    conditional_dependence,
    marginal_dependence,
    read_labels,
    residual_dependence,
)
from ._ensemble import ChainEnsembleClassifier
from ._network import DependencyNetworkClassifier
from ._powerset import LabelPowersetClassifier
from ._rakel import RandomKLabelsetsClassifier
from ._regressor_chain import ProbabilisticRegressorChain
from ._transfer import TransferFeatures
from ._tree import LabelTreeClassifier

__all__ = [
    "ChainEnsembleClassifier",
    "DependencyNetworkClassifier",
    "LabelPowersetClassifier",
    "LabelTreeClassifier",
    "ProbabilisticClassifierChain",
    "ProbabilisticRegressorChain",
    "RandomKLabelsetsClassifier",
    "TransferFeatures",
    "conditional_dependence",
    "marginal_dependence",
]
