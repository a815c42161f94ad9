"""The report's lists: what a strategy changes, and suspect labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..._core.sparse import canonical_csr, segment_reduce, stored_in
from ..._core.typing import Array
from ...inspection import find_suspects
from ...metrics import FBeta, label_columns, row_counts
from .subject import Subject

_N_LISTED = 10
_N_HELPED, _N_HARMED = 6, 2


def label_changes(run: Subject, untuned: sp.csr_array) -> dict[str, list[tuple]]:
    """List the labels that gained and lost most: name, true rows, old and new F1."""
    before, after = (label_columns(run.data, each) for each in (untuned, run.selection))
    support = after["support"]

    def highest(change: Array) -> list[tuple]:
        # By change alone, labels with one true row would fill the table.
        picked = np.argsort(-change * np.sqrt(support))[:_N_LISTED]
        return [
            (run.data.labels[i], support[i], before["f1"][i], after["f1"][i])
            for i in sorted(picked, key=lambda i: -change[i])
            if change[i] >= 0.0005
        ]

    change = after["f1"] - before["f1"]
    return {"gained": highest(change), "lost": highest(-change)}


def suspects(run: Subject, seed: int) -> list[tuple]:
    """List the truth's likeliest errors: row, label, whether given, probability."""
    table = find_suspects(replace(run.data, kept=None), _N_LISTED, 0.1, seed)
    return [
        (
            run.row_names[row],
            run.row_text(row),
            run.data.labels[label],
            given,
            probability,
        )
        for row, label, given, probability in zip(*table.values(), strict=True)
    ]


def row_changes(run: Subject, untuned: sp.csr_array) -> dict[str, Any]:
    """Count the added and removed labels, and list the rows helped or harmed most."""
    y, before, after = run.data.y, untuned, run.selection
    changes = run.data.known_only(canonical_csr(after - before))
    added = changes.data > 0
    right = stored_in(changes, y) == added
    old_f1, new_f1 = (
        FBeta()._value(row_counts(run.data, each)) for each in (before, after)
    )
    gain = new_f1 - old_f1
    n_recovered = segment_reduce(np.add, (added & right).astype(int), changes.indptr)
    helped = np.lexsort((-n_recovered, -gain, n_recovered == 0))
    harmed = np.argsort(gain, kind="stable")
    shown = [
        *helped[gain[helped] > 0][:_N_HELPED],
        *harmed[gain[harmed] < 0][:_N_HARMED],
    ]
    kinds = {k: m for k, m in (("Added", added), ("Removed", ~added)) if m.any()}

    def tags(row: int, wanted: Array) -> list[tuple]:
        entries = np.arange(changes.indptr[row], changes.indptr[row + 1])
        entries = entries[wanted[entries]]
        labels = changes.indices[entries]
        scores = run.data.scores.take(slice(row, row + 1)).entries.toarray()[0, labels]
        found = zip(run.data.labels[labels], scores, right[entries], strict=True)
        return sorted(found, key=lambda tag: -tag[1])

    return {
        "totals": {kind: (m.sum(), (m & right).sum()) for kind, m in kinds.items()},
        "rows": [
            (run.row_names[i], run.row_text(i), [tags(i, m) for m in kinds.values()])
            for i in shown
        ],
    }
