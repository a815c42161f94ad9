"""NaN in y means unknown, in everything that reads labels."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier

import sklearn_thresh as st
from sklearn_thresh.base import BaseThresholder, Decision
from sklearn_thresh.calibration import ContextCalibrator, ScoreCalibrator
from sklearn_thresh.metrics import Objective, RecallAtPrecision
from sklearn_thresh.model_selection import (
    MultiLabelStratifiedKFold,
    compare_thresholders,
    multilabel_train_test_split,
)

MANY_HIGH = "have many high scores.*NaN"


def make_rows(n_rows, seed=0, n_labels=6):
    """Return calibrated probabilities, and labels drawn from them."""
    rng = np.random.default_rng(seed)
    X = expit(rng.normal(-2, 3, (n_rows, n_labels))).astype(np.float32)
    return X, (rng.random(X.shape) < X).astype(int)


def with_holes(y, share=0.6):
    is_unknown = np.random.default_rng(1).random(y.shape) < share
    return np.where(is_unknown, np.nan, y)


X, Y = make_rows(600)
HOLES = with_holes(Y)
X_NEW, Y_NEW = make_rows(2000, seed=5)

FORMS = {
    "masked": lambda y: np.ma.array(
        np.nan_to_num(y, nan=1), mask=np.isnan(y), dtype=int
    ),
    "float16": lambda y: y.astype(np.float16),
    "sparse": sp.coo_matrix,
    "pandas Int": lambda y: pd.DataFrame(y).astype("Int8"),
    "pandas boolean": lambda y: pd.DataFrame(y).astype("boolean"),
    "pandas objects": lambda y: pd.DataFrame(y).astype("Int8").astype(object),
    "polars": lambda y: pl.DataFrame(y).fill_nan(None).cast(pl.Int8),
    "polars boolean": lambda y: pl.DataFrame(y).fill_nan(None).cast(pl.Boolean),
    "lists": lambda y: [[None if v != v else int(v) for v in row] for row in y],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_unknown(form):
    expected = st.CSCut(shrinkage=0).fit(X, HOLES).thresholds_
    y = FORMS[form](HOLES)
    assert_array_equal(st.CSCut(shrinkage=0).fit(X, y).thresholds_, expected)
    model = st.MultiLabelThresholdClassifier(
        OneVsRestClassifier(LogisticRegression()), st.SCut(), cv=2, random_state=0
    )
    assert model.fit(X, y).score(X, y) == model.fit(X, HOLES).score(X, HOLES)


def test_masked_scores_are_refused():
    with pytest.raises(ValueError, match="X contains NaN, first in row 0, column 0"):
        st.SCut().fit(np.ma.array(X, mask=np.eye(*X.shape)), Y)


@pytest.mark.parametrize(
    ("value", "way_out"),
    [(-1, "np.where(y == -1, np.nan, y)"), (-100, "y == -100"), (0.5, "y >= 0.5")],
)
def test_other_values_are_refused_with_the_way_out(value, way_out):
    with pytest.raises(ValueError, match="binary indicator") as error:
        st.SCut().fit(X, np.nan_to_num(HOLES, nan=value))
    assert way_out in str(error.value)


def trained(make, cls):
    """Return a quick instance that still gets far enough to be judged."""
    model = make(cls)
    if cls is st.ThresNet:
        model.set_params(max_iter=40, learning_rate=0.02, embedding_dim=32)
    return model


@pytest.mark.usefixtures("brief_training")
def test_holes_do_not_lower_the_recall(thresholder_class, make):
    # With zeros in the holes, no label is ever more likely true than false.
    model = trained(make, thresholder_class).set_params(metric="hamming")
    if "min_precision" in model.get_params():
        model.set_params(min_precision=0.7)
    predicted = model.fit(X, HOLES).predict(X_NEW)
    assert predicted.sum() > 0.55 * Y_NEW.sum()
    assert f1_score(Y_NEW, predicted, average="micro") > 0.55


@pytest.mark.usefixtures("brief_training")
def test_a_row_of_nan_equals_a_dropped_row(thresholder_class, make):
    kept = np.arange(120) % 4 > 0
    model = make(thresholder_class)
    expected = model.fit(X[:120][kept], Y[:120][kept]).predict(X_NEW)
    y = np.where(kept[:, None], Y[:120], np.nan)
    assert_array_equal(model.fit(X[:120], y).predict(X_NEW), expected)
    with pytest.raises(ValueError, match="NaN in every cell"):
        model.fit(X, np.nan * Y)


VARIANTS = {
    "dense CSNet": lambda: st.CSNet(dense=True, max_iter=3, random_state=0),
    "candidates": lambda: st.ThresNet(8, n_negatives=2, max_iter=3, random_state=0),
    "trained CSS": lambda: st.ThresNetCSS(
        embedding_dim=8, max_iter=3, early_stopping=False, random_state=0
    ),
}


def check_new_label(model, tmp_path):
    y = np.where(np.arange(6) == 2, np.nan, Y)
    predicted = model.fit(X, y).predict(X_NEW)
    assert f1_score(Y_NEW[:, 2], predicted[:, 2]) > 0.55
    st.save_thresholder(model, tmp_path / "model.npz")
    assert_array_equal(
        st.load_thresholder(tmp_path / "model.npz").predict(X_NEW), predicted
    )


@pytest.mark.usefixtures("brief_training")
def test_a_new_label_is_judged_by_its_score(thresholder_class, make, tmp_path):
    check_new_label(make(thresholder_class), tmp_path)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_new_label_in_other_networks(name, tmp_path):
    check_new_label(VARIANTS[name](), tmp_path)


def test_a_warm_start_keeps_a_label_that_it_learned_before():
    # The first label is true where the second one scores high.
    y = np.column_stack([X[:, 1] > 0.5, Y[:, 1:]])
    net = st.ThresNet(32, learning_rate=0.02, warm_start=True, random_state=0).fit(X, y)
    net.set_params(max_iter=1).fit(X, np.where(np.arange(6) == 0, np.nan, y))
    assert f1_score(X_NEW[:, 1] > 0.5, net.predict(X_NEW)[:, 0]) > 0.7


@pytest.mark.parametrize("cls", [ScoreCalibrator, ContextCalibrator])
@pytest.mark.parametrize("n_scorers", [1, 2])
def test_probabilities_stay_calibrated(cls, n_scorers):
    scores, y = make_rows(1500)
    y = with_holes(y)
    y[:, 0] = y[:20] = np.nan
    model = cls(random_state=0)
    found = model.fit_transform(np.tile(scores**2, n_scorers), y)
    assert np.abs(found - scores).mean() < 0.05
    errors = np.abs(model.transform(np.tile(X_NEW**2, n_scorers)) - X_NEW)
    assert errors.mean(axis=0).max() < 0.07


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("model", [st.CSCut(), ScoreCalibrator()], ids=repr)
def test_zeros_for_a_new_label_are_noticed(model, form):
    names = list("abcdef")
    with pytest.warns(UserWarning, match=rf"\['c'\] {MANY_HIGH}"):
        model.fit(form(X), pd.DataFrame(Y * (np.arange(6) != 2), columns=names))


def test_labels_that_are_merely_rare_are_not():
    rng = np.random.default_rng(0)
    scores = expit(rng.normal(-9, 3, (300, 500)))
    y = rng.random(scores.shape) < scores
    assert (y.sum(axis=0) == 0).sum() > 10
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        st.SCut().fit(scores, y)
    assert not told


@pytest.mark.parametrize(("seed", "confidence"), [(0, None), (1, 0.9)])
@pytest.mark.slow
def test_a_precision_target_still_gives_tags(seed, confidence):
    scores, y = make_rows(1500, seed)
    metric = RecallAtPrecision(0.8, confidence=confidence)
    model = st.AutoThresholder(metric=metric, random_state=0).fit(scores, with_holes(y))
    selected = model.predict(X_NEW) == 1
    assert Y_NEW[selected].mean() > 0.76
    assert Y_NEW[selected].sum() > 0.5 * Y_NEW.sum()


class Youden(Objective):
    def from_counts(self, tp, fp, fn, tn):
        return tp / (tp + fn) + tn / (tn + fp)


@pytest.mark.parametrize(
    "metric", ["f1_micro", "f1_macro", "hamming", Youden()], ids=str
)
@pytest.mark.parametrize("y", [Y, HOLES], ids=["complete", "holes"])
def test_a_stream_equals_the_whole(metric, y):
    y = y.astype(float)
    y[200:300] = np.nan
    online = st.OnlineCut(shrinkage=0, metric=metric)
    for rows in np.split(np.arange(600), 6):
        online.partial_fit(X[rows], y[rows])
    whole = st.CSCut(shrinkage=0, metric=metric).fit(X, y)
    assert online.score(X, y) == pytest.approx(whole.score(X, y))


@pytest.mark.parametrize("metric", ["f1_micro_macro", "f1_samples", "hamming"])
def test_partitions_equal_the_whole(metric):
    da = pytest.importorskip("dask.array")
    from sklearn_thresh.distributed import fit_partitioned, score_partitioned

    y = HOLES.copy()
    y[:100] = np.nan
    parts = da.from_array(X, 100), da.from_array(y, 100)
    whole = st.OnlineCut(metric=metric).fit(X, y)
    found = fit_partitioned(st.OnlineCut(metric=metric), *parts)
    assert_allclose(found.thresholds_, whole.thresholds_, rtol=1e-5)
    assert score_partitioned(whole, *parts) == pytest.approx(whole.score(X, y))


@pytest.mark.parametrize("metric", ["f1_micro_macro", "f1_samples", "hamming"])
def test_a_comparison_measures_the_known_cells(metric):
    table = compare_thresholders(
        [st.SCut(0.4)], X, HOLES, metric=metric, cv=3, random_state=0
    )
    assert table["score"][1] == pytest.approx(
        st.SCut(0.4, metric=metric).fit(X, HOLES).score(X, HOLES)
    )
    assert table["score_low"][1] < table["score"][1] < table["score_high"][1] < 1
    assert table["score_high"][1] - table["score_low"][1] < 0.15


def test_splits_spread_the_known_labels():
    for _, test in MultiLabelStratifiedKFold(3, random_state=0).split(X, HOLES):
        assert_allclose(np.nansum(HOLES[test], 0), np.nansum(HOLES, 0) / 3, atol=2)
    masked = FORMS["masked"](HOLES)
    *_, train, test = multilabel_train_test_split(X, masked, random_state=0)
    assert train.mask.sum() + test.mask.sum() == np.isnan(HOLES).sum()


def test_searches_get_the_holes():
    search = GridSearchCV(st.SCut(metric="hamming"), {"threshold": [0.5, 0.99]})
    assert search.fit(X, HOLES).best_params_ == {"threshold": 0.5}
    ensemble = st.EnsembleThresholder(search, cv=2, metric="hamming").fit(X, HOLES)
    assert [each.threshold_ for each in ensemble.thresholders_] == [0.5, 0.5]


def test_a_foreign_member_is_refused():
    member = OneVsRestClassifier(LogisticRegression())
    with pytest.raises(ValueError, match="LabelImputer"):
        st.EnsembleThresholder(member, cv=2).fit(X, HOLES)


def test_an_outside_strategy_never_takes_unknown_for_false():
    class MeanHits(BaseThresholder):
        metric, min_labels, max_labels, sparse_output = "f1_micro", 0, None, "auto"

        def _fit(self, data, objective):
            self.rate_ = data.hits.mean()

        def _decide(self, scores):
            return Decision(scores.entries, scores.entries.data > self.rate_)

    assert MeanHits().fit(X, HOLES).rate_ == pytest.approx(np.nanmean(HOLES))
