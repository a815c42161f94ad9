"""Splits that keep each label's share of the rows, and comparison of thresholders."""

from ._compare import compare_thresholders
from ._split import MultiLabelStratifiedKFold, multilabel_train_test_split

__all__ = [
    "MultiLabelStratifiedKFold",
    "compare_thresholders",
    "multilabel_train_test_split",
]
