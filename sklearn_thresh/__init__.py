"""From multi-label scores to label sets, as scikit-learn estimators."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ._version import __version__ as __version__

if TYPE_CHECKING:
    from ._core.shift import ScoreShiftWarning
    from .base import BaseThresholder
    from .context import BatchCut, ContextCut
    from .cuts import BayesCut, CSCut, DSCut, OnlineCut, PCut, QuantileCut, RCut, SCut
    from .io import export_onnx, export_thresholds, load_thresholder, save_thresholder
    from .meta import (
        AutoThresholder,
        EnsembleThresholder,
        HybridThresholder,
        MultiLabelThresholdClassifier,
        RuleThresholder,
        SegmentThresholder,
        TriageThresholder,
    )
    from .neural import CSNet, ThresNet, ThresNetCSS
    from .scorers import LabelScorer

__all__ = [
    "AutoThresholder",
    "BaseThresholder",
    "BatchCut",
    "BayesCut",
    "CSCut",
    "CSNet",
    "ContextCut",
    "DSCut",
    "EnsembleThresholder",
    "HybridThresholder",
    "LabelScorer",
    "MultiLabelThresholdClassifier",
    "OnlineCut",
    "PCut",
    "QuantileCut",
    "RCut",
    "RuleThresholder",
    "SCut",
    "ScoreShiftWarning",
    "SegmentThresholder",
    "ThresNet",
    "ThresNetCSS",
    "TriageThresholder",
    "export_onnx",
    "export_thresholds",
    "load_thresholder",
    "save_thresholder",
]

# Names are imported when first used, so that the command line starts at once, and can
# answer Ctrl-C while scikit-learn loads.
_HOMES = "cuts", "base", "_core.shift", "context", "neural", "meta", "scorers", "io"


def __getattr__(name: str) -> Any:
    if name in __all__:
        modules = (import_module(f".{home}", __name__) for home in _HOMES)
        globals()[name] = next(getattr(m, name) for m in modules if hasattr(m, name))
        return globals()[name]
    if (
        name.isidentifier()
        and not name.startswith("__")
        and find_spec(f".{name}", __name__)
    ):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
