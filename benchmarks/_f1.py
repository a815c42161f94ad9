"""The three F1 scores that the paper reports."""

from sklearn_thresh.metrics import macro_f1_score, micro_f1_score

F1_NAMES = "micro-F1", "macro-F1", "mean"


def f1_scores(y_true, y_pred):
    """Return micro-F1, macro-F1 and their mean."""
    micro, macro = micro_f1_score(y_true, y_pred), macro_f1_score(y_true, y_pred)
    return micro, macro, (micro + macro) / 2
