import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sklearn_thresh import CSCut, DSCut, SCut
from sklearn_thresh.datasets._spreadsheet import escape, unescape
from sklearn_thresh.io import export_thresholds

NAMES = ["=1+1", "<b>", "a,b", "-5", "é"]


@pytest.mark.parametrize("shift", [0, -0.5])
@pytest.mark.parametrize(
    "cut", [SCut(), SCut(0), CSCut(), CSCut([0.3, -np.inf, np.inf, 0, -1])], ids=repr
)
def test_the_table_predicts_as_the_cut_does(data, tmp_path, cut, shift):
    X, y = data[0] + shift, data[1]
    cut.fit(pd.DataFrame(X, columns=NAMES), y)
    table = export_thresholds(cut, tmp_path / "table.json")
    assert json.loads((tmp_path / "table.json").read_text()) == table
    assert list(table) == NAMES
    thresholds = np.array(list(table.values()))
    assert np.isfinite(thresholds).all()
    assert_array_equal(np.greater_equal(X, thresholds), cut.predict(X))


def test_names_stay_text_in_csv(data, tmp_path):
    cut = SCut(0.25).fit(pd.DataFrame(data[0], columns=NAMES), data[1])
    export_thresholds(cut, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text("utf-8") == (
        'label,threshold\n\'=1+1,0.25\n<b>,0.25\n"a,b",0.25\n-5,0.25\né,0.25\n'
    )


def test_escaping_is_undone_and_leaves_no_formula():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        text = "".join(rng.choice(list("'=+-@\t 1a"), size=rng.integers(5)))
        escaped = escape(text)
        assert unescape(escaped) == text
        assert escaped[:1] not in list("=+-@") or escaped[1:].isdigit()


@pytest.mark.parametrize(
    "cut", [DSCut(), SCut(scaling="max"), CSCut(min_labels=1), SCut(max_labels=2)]
)
def test_a_table_that_would_mislead_is_refused(data, cut):
    with pytest.raises(ValueError, match="would not predict as"):
        export_thresholds(cut.fit(*data))


def test_unknown_suffix(data, tmp_path):
    with pytest.raises(ValueError, match=r"got '\.xlsx'"):
        export_thresholds(SCut().fit(*data), tmp_path / "table.xlsx")
