import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.exceptions import NotFittedError

from sklearn_thresh import PCut, RCut, SCut
from sklearn_thresh.datasets import make_label_scores
from sklearn_thresh.inspection import label_recoveries

X, Y = make_label_scores(30, 5, 8, 0.5, noise=0.5, random_state=0)
NAMES = list("edcba")
MODEL, BASELINE = PCut().fit(X, Y), RCut(2).fit(X, Y)


def expected_records(rows):
    after, before = MODEL.predict(X), BASELINE.predict(X)
    return [
        (
            row,
            NAMES[label],
            X[row, label],
            X[row, label] / X[row].max(),
            "added" if after[row, label] else "removed",
            after[row, label] == Y[row, label],
        )
        for row in rows
        for label in np.argsort(-X[row], kind="stable")
        if after[row, label] != before[row, label]
    ]


def records(table):
    return list(zip(*table.values(), strict=True))


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize(
    ("rows", "positions"), [(None, range(30)), ([9, 2, -1], [9, 2, 29]), (4, [4])]
)
def test_equals_a_loop_over_the_cells(form, rows, positions):
    table = label_recoveries(
        MODEL, BASELINE, form(X), form(Y), rows=rows, label_names=NAMES
    )
    assert records(table) == expected_records(positions)


def test_frames_are_aligned_by_name():
    scores, truth = pd.DataFrame(X, columns=NAMES), pd.DataFrame(Y, columns=NAMES)
    model = PCut().fit(scores, truth)
    baseline = RCut(2).fit(scores[sorted(NAMES)], truth)
    table = label_recoveries(model, baseline, scores, truth[sorted(NAMES)])
    assert records(table) == expected_records(range(30))


def test_no_change_gives_empty_columns():
    table = label_recoveries(MODEL, MODEL, X)
    assert list(table) == ["row", "label", "score", "scaled_score", "change"]
    assert records(table) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": [30]}, "rows must be"),
        ({"rows": [0.5]}, "rows must be"),
        ({"label_names": ["a"]}, "label_names has shape"),
        ({"y": Y[1:]}, "y has shape"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        label_recoveries(MODEL, BASELINE, X, **options)


def test_both_must_be_fitted_thresholders():
    with pytest.raises(NotFittedError):
        label_recoveries(MODEL, SCut(), X)
    with pytest.raises(ValueError, match="must be a thresholder"):
        label_recoveries(MODEL, 0.5, X)
