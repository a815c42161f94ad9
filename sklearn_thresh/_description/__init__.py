"""One description of every fitted model: its input, its reader and its rule.

`predict` runs it. Wrappers, inspection, plots and export read nothing else of a model.
"""

from .description import Description, Limits
from .finding import are_stages, describe, find_description
from .label_rules import Kept, LabelRules, under_rules
from .readers import Calibrated, Opaque, Outside, Reader, Reading, Scaling
from .rules import (
    MIN_BATCH,
    MIN_STORED_BATCH,
    Batch,
    BestSet,
    ByRank,
    OwnRule,
    Rule,
    Thresholds,
    TopK,
)
from .votes import (
    ByLabel,
    BySegment,
    MeanProbability,
    Votes,
    label_scores,
    mix,
    squashed,
    with_certified_labels,
)
