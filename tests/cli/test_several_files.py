"""Several files of scores, against a list of frames in Python."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sklearn_thresh import ContextCut

FIT = "fit scores.csv other.csv labels.csv -s ContextCut -o model.npz"


@pytest.fixture
def other(frames):
    """Margins of a second model, saved with rows and columns in another order."""
    noise = np.random.default_rng(0).normal(size=frames[1].shape)
    margins = (3 * frames[1] - 1.5 + noise).round(3)
    margins.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv("other.csv")
    return margins


def test_fit_predict_and_evaluate_pair_the_files(run, frames, other):
    scores, labels = frames
    model = ContextCut(random_state=0).fit([scores, other], labels)
    assert run(FIT).status == 0
    printed = run("predict model.npz scores.csv other.csv --wide").out
    found = pd.read_csv(io.StringIO(printed), index_col=0)
    assert_array_equal(found, model.predict([scores, other]))
    printed = run("evaluate model.npz scores.csv other.csv labels.csv --json").out
    value = model.score([scores, other], labels)
    assert json.loads(printed)["score"] == pytest.approx(value)


def test_swapped_files_are_matched_by_name_or_refused(run, frames, other):
    assert run(FIT).status == 0
    expected = run("predict model.npz scores.csv other.csv").out
    assert "2 model" in run("predict model.npz scores.csv").err
    for name in "new_scores", "a", "b_other":
        frames[0].to_csv(f"{name}.csv")
    for name in "new_other", "b":
        other.to_csv(f"{name}.csv")
    assert run("predict model.npz new_other.csv new_scores.csv").out == expected
    assert run("predict model.npz a.csv b.csv").out == expected
    assert "Reorder the files" in run("predict model.npz b.csv a.csv").err
    assert "Reorder or rename" in run("predict model.npz b_other.csv b.csv").err


def test_compare_recommends_both_files_and_tries_a_table_on_each(run, other):
    outcome = run("compare scores.csv other.csv labels.csv --cv 2 --report page.html")
    assert "fit scores.csv other.csv labels.csv -s ContextCut" in outcome.out
    assert "CSCut on other.csv" in Path("page.html").read_text(encoding="utf-8")


def test_files_that_do_not_match_are_refused(run, other):
    for broken in other[1:], other.iloc[:, 1:]:
        broken.to_csv("other.csv")
        outcome = run(FIT)
        assert outcome.status == 1
        assert "other.csv" in outcome.err.splitlines()[-1]
