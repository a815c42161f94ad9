"""The reproduction shares fold models between its rows; that must change nothing."""

import pytest
import scipy.sparse as sp
from joblib import Memory
from numpy.testing import assert_array_equal

from benchmarks.paper import claims, synthetic, tables
from benchmarks.paper.models import css_cut
from benchmarks.paper.protocol import Protocol
from sklearn_thresh import EnsembleThresholder, HybridThresholder, SCut
from sklearn_thresh.datasets import make_label_scores
from sklearn_thresh.model_selection import MultiLabelStratifiedKFold

TINY = Protocol(2, 2, 1, 1, 1, 1, error_rates=(0.0,), synthetic_shape=(110, 30))


@pytest.fixture
def data():
    scores, y = make_label_scores(300, 12, 9, 0.7, noise=0.4, random_state=0)
    return scores[:200], y[:200], scores[200:]


def test_shared_rows_equal_the_estimators(data):
    scores, y, test = data
    folds = list(MultiLabelStratifiedKFold(4, random_state=0).split(scores, y))
    members = {"CSS": css_cut(), "S": SCut(metric="f1_micro")}
    fitted = {
        n: tables.fit_ensemble(m, folds, scores, y, 1) for n, m in members.items()
    }
    rows = tables.ten_rows(fitted, folds, scores, y, test)
    shared = {"cv": folds, "min_labels": 1}
    hybrid = HybridThresholder(
        list(members.values()), ensemble=True, metric="f1_macro", **shared
    )
    expected = {"CSS+S": hybrid, "CSS": EnsembleThresholder(css_cut(), **shared)}
    for name, model in expected.items():
        predicted = model.fit(scores, y).predict(test)
        assert_array_equal(rows[f"{name} (ensemble)"].toarray(), predicted)
    assert set(hybrid.assignments_) == {0, 1}


@pytest.mark.slow
def test_a_second_run_fits_nothing(data, tmp_path, monkeypatch):
    scores, y, test = map(sp.csr_array, data)

    def run():
        memory = Memory(tmp_path, verbose=0)
        rows, _ = tables.predict_all(scores, y, test, TINY, memory, None)
        return synthetic.run(TINY, memory, 1), [row.nnz for row in rows.values()]

    first = run()
    monkeypatch.delattr("sklearn_thresh.base.BaseThresholder._fit_checked")
    assert run() == first
    assert len(first[1]) == 12


def test_a_folder_in_extreme_classification_format(tmp_path, capsys):
    rows = [f"{i % 3},3 {i % 3}:0.5 {3 + i % 2}:1.5" for i in range(30)]
    for part in ("train", "test"):
        (tmp_path / f"toy_{part}.txt").write_text("\n".join(["30 5 4", *rows]))
    results = tables.run(tmp_path, TINY._replace(n_trials=0), Memory(None), 1)
    assert [table[tables.MICRO_CUT] for table in results.values()] == [(1, 1, 1)] * 2
    claims.report(results.values())
    assert capsys.readouterr().out.count(" of 2") == len(claims.CLAIMS)
