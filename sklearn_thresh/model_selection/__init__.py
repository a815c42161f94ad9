"""Splits that keep each label's share of the rows, and comparison of thresholders."""

from ._compare import Comparison, compare_thresholders, comparison_folds
from ._compare_scorers import compare_scorers
from ._contest import (
    Contest,
    Standings,
    name_thresholders,
    untuned_cut,
    untuned_threshold,
)
from ._folds import Fold, holdout_split, make_folds, map_folds, plain_folds
from ._members import (
    Trial,
    check_member,
    configured,
    finish_member,
    fit_member,
    run_trials,
    seeded,
    select,
    takes_several_scorers,
)
from ._related import group_rows, with_inferred_groups
from ._split import MultiLabelStratifiedKFold, multilabel_train_test_split
from ._stages import HeldOut, certifying_split, join_stages, split_stages
from ._uncertainty import Jackknife

__all__ = [
    "MultiLabelStratifiedKFold",
    "compare_scorers",
    "compare_thresholders",
    "multilabel_train_test_split",
]
