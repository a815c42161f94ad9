"""Thresholds that users set, pin, and edit in a table."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import sklearn_thresh as st
from sklearn_thresh.metrics import micro_f1_score

X = pd.DataFrame(
    [[0.9, 0.2, 0.1], [0.8, 0.7, 0.2], [0.1, 0.3, 0.6]],
    columns=["roof", "=door", "wall"],
)
GIVEN = {"wall": 0.5, "=door": 0.6, "roof": 0.85}


@pytest.mark.parametrize(
    "thresholds",
    [GIVEN, pd.Series(GIVEN), {2: 0.5, 0: 0.85, 1: 0.6}, pd.Series([0.85, 0.6, 0.5])],
)
def test_by_name_or_position_also_after_saving(thresholds, tmp_path):
    st.save_thresholder(st.CSCut(thresholds).fit(X), tmp_path / "cut.npz")
    cut = st.load_thresholder(tmp_path / "cut.npz")
    assert (
        cut.thresholds_.tolist()
        == clone(cut).fit(X).thresholds_.tolist()
        == [0.85, 0.6, 0.5]
    )


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (st.CSCut({"rof": 0.5}), "names 'rof'"),
        (st.CSCut(pd.Series({"roof": 0.5, "dor": 1, "wall": 1})), "names 'dor'"),
        (st.CSCut({"roof": 0.5, 0: 0.6}), "twice"),
        (st.CSCut({"roof": None}), "NaN or None"),
        (st.CSCut({"roof": 0.5}), "requires y"),
        (st.SCut(), "requires y"),
    ],
)
def test_mistakes(cut, message):
    with pytest.raises(ValueError, match=message):
        cut.fit(X)


def test_given_cuts_need_no_labels():
    for cut in st.SCut(0.55), st.RCut(1), st.DSCut(2, thresholds=[0.1, 0.5]):
        assert_array_equal(clone(cut).fit(X).predict(X), cut.fit(X, X > 0.5).predict(X))


@pytest.mark.parametrize("seed", range(15))
def test_the_other_thresholds_are_the_best_beside_a_pinned_one(seed):
    rng = np.random.default_rng(seed)
    y = np.vstack([np.ones(3, bool), rng.random((11, 3)) < 0.4])
    scores = rng.integers(1, 6, y.shape) + 1.0 * y
    best = max(
        micro_f1_score(y, scores >= [1, *t]) for t in product(range(1, 8), repeat=2)
    )
    cut = st.CSCut({0: 1}, shrinkage=0, metric="f1_micro").fit(scores, y)
    assert cut.score(scores, y) == pytest.approx(best)
    assert st.CSCut({0: 1}).fit(scores, y).thresholds_[0] == 1


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".json"])
@pytest.mark.parametrize("scores", [X, X.to_numpy() - 0.3])
def test_an_exported_table_is_a_model(suffix, scores, tmp_path):
    cut, path = st.CSCut([0.55, -0.05, np.inf]).fit(scores), tmp_path / f"table{suffix}"
    st.export_thresholds(cut, path)
    loaded = st.load_thresholder(path)
    assert_array_equal(loaded.classes_, cut.classes_)
    assert_array_equal(loaded.predict(scores), cut.predict(scores))
    st.save_thresholder(loaded, path)
    assert_array_equal(st.load_thresholder(path).predict(scores), cut.predict(scores))


def test_a_table_from_a_spreadsheet(tmp_path):
    text = "\ufeffLabel;Threshold;note\r\nwall; 0,5;\r\n;;\r\n"
    text += "'=door;0,6;a, b\r\nroof ;0,85;\r\n"
    (path := tmp_path / "table.csv").write_bytes(text.encode())
    assert st.export_thresholds(st.load_thresholder(path)) == GIVEN


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "roof,0.5\n", "'label' and 'threshold'"),
        ("t.csv", "label,threshold\n", "no labels"),
        ("t.csv", "label,threshold\nroof,0,5\n", "line 2: more cells"),
        ("t.csv", "label,threshold\nroof,\n", "line 2: the threshold of 'roof'"),
        ("t.csv", "label,threshold\na,1\na,2\n", "line 3: 'a' occurs twice"),
        ("t.json", '{"a": 1, "a": 2}', "twice"),
        ("t.json", '{"a": 1,}', "not JSON"),
        ("t.json", "[1]", "by label"),
    ],
)
def test_a_bad_table(name, text, message, tmp_path):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        st.load_thresholder(tmp_path / name)
