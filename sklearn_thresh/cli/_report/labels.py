"""The report's table by label."""

from typing import Any

import numpy as np

from ...metrics import label_columns
from .._findings import CONFIDENCE, MET, VERDICTS, Rate
from .subject import Subject

# More lines would make a page that is slow to open and too large to send.
_MOST_LISTED = 500
_RATES = "precision", "recall", "specificity", "f1"


def label_lines(subject: Subject) -> list[dict[str, Any]]:
    """List the labels that miss a target, then the others from the lowest F1."""
    data = subject.data
    table = label_columns(data, subject.selection, data.groups, CONFIDENCE)
    verdicts = {
        i: found for each in subject.targets for i, found in each.by_label.items()
    }
    ranks = np.full(data.n_labels, VERDICTS.index(MET))
    ranks[list(verdicts)] = [VERDICTS.index(each) for each in verdicts.values()]
    # A label that is neither true nor predicted has nothing to show, so it comes last.
    is_idle = table["support"] + table["predicted"] == 0
    order = np.lexsort((-table["fp"] - table["fn"], table["f1"], ranks, is_idle))
    return [
        {name: table[name][i] for name in ("support", "predicted", "tp", "fp", "fn")}
        | {name: Rate.in_table(table, name, i) for name in _RATES}
        | {
            "name": data.labels[i],
            "verdict": verdicts.get(i, ""),
            "thresholds": [_threshold(each[i]) for each in subject.thresholds.values()],
        }
        for i in order[:_MOST_LISTED].tolist()
    ]


def _threshold(value: float) -> str:
    return f"{value:.4g}" if np.isfinite(value) else "never" if value > 0 else "always"
