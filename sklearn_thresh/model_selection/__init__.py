"""Splits that keep each label's share of the rows, and comparison of thresholders."""

from ._split import MultiLabelStratifiedKFold, multilabel_train_test_split

__all__ = ["MultiLabelStratifiedKFold", "multilabel_train_test_split"]
