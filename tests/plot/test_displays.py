import io
import sys
from xml.etree import ElementTree

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_thresh import (
    AutoThresholder,
    CSCut,
    MultiLabelThresholdClassifier,
    RCut,
    SCut,
    ThresNet,
)
from sklearn_thresh.model_selection import compare_thresholders
from sklearn_thresh.plot import (
    ComparisonDisplay,
    LabelFrequencyDisplay,
    ReliabilityDisplay,
    ThresholdCurveDisplay,
    TrainingCurveDisplay,
)

NAMES = ["<b>", "=1+1", "$x^$", r"\$a$"]


@pytest.fixture(autouse=True)
def headless():
    matplotlib.use("agg")
    yield
    plt.close("all")


def make_data(n_labels=4):
    rng = np.random.default_rng(0)
    scores = rng.beta(1, 2, (80, n_labels)) * np.linspace(1, 0.1, n_labels)
    return scores, (rng.random(scores.shape) < scores).astype(int)


def drawn_texts(figure):
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(image, format="svg")
    elements = ElementTree.fromstring(image.getvalue()).iterfind(".//{*}text")
    return [element.text for element in elements]


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("average", ["micro", "macro", "samples"])
def test_threshold_curve_is_the_metric_at_each_threshold(form, average):
    X, y = make_data()
    weight = np.arange(80) % 3
    display = ThresholdCurveDisplay.from_predictions(
        form(y), form(X), metric=f"f1_{average}", sample_weight=weight
    )
    options = {"average": average, "sample_weight": weight, "zero_division": 0}
    for threshold, value in display.line_.get_xydata()[::5]:
        assert value == pytest.approx(f1_score(y, threshold <= X, **options))


def test_threshold_curve_peaks_at_the_fitted_cut_and_keeps_it_in_view():
    X, y = make_data(20)
    X[np.unravel_index(y.argmax(), y.shape)] = 1000
    cut = SCut().fit(X, y)
    display = ThresholdCurveDisplay.from_estimator(cut, X, y)
    assert display.values.max() == pytest.approx(cut.score(X, y))
    left, right = display.ax_.get_xlim()
    assert left < display.threshold == cut.threshold_ < right < 2


def test_displays_look_through_searches_pipelines_and_classifiers():
    X, y = make_data(2)
    classifier = MultiLabelThresholdClassifier(
        OneVsRestClassifier(LogisticRegression()), SCut(), cv=2, random_state=0
    )
    pipeline = make_pipeline(FunctionTransformer(np.log), classifier)
    search = GridSearchCV(pipeline, {}, cv=2).fit(X, y)
    display = LabelFrequencyDisplay.from_estimator(search, X, y)
    assert_allclose(display.f1, f1_score(y, search.predict(X), average=None))
    with pytest.raises(ValueError, match="must be a thresholder"):
        ThresholdCurveDisplay.from_estimator(LogisticRegression(), X, y)
    with pytest.raises(NotFittedError):
        ThresholdCurveDisplay.from_estimator(SCut(), X, y)


def test_label_frequency_aligns_frames_and_draws_names_as_text():
    X, y = (pd.DataFrame(each, columns=NAMES) for each in make_data())
    cut, baseline = CSCut().fit(X, y), SCut(0.4).fit(X.iloc[:, ::-1], y)
    display = LabelFrequencyDisplay.from_estimator(
        cut, X, y.iloc[:, ::-1], baseline=baseline
    )
    assert_array_equal(display.thresholds, cut.thresholds_)
    assert_allclose(display.f1, f1_score(y, cut.predict(X), average=None))
    assert_allclose(display.baseline_f1, f1_score(y, X >= 0.4, average=None))
    ticks = {f"{name} ({count})" for name, count in y.sum().items()}
    assert ticks <= set(drawn_texts(display.figure_))
    assert display.axes_[1].get_xlim()[0] <= 0


def test_equivalent_thresholds_select_as_many_rows():
    X, y = make_data()
    predicted = RCut(1).fit(X, y).predict(X)
    display = LabelFrequencyDisplay.from_predictions(y, predicted, y_score=X)
    assert_array_equal((display.thresholds <= X).sum(axis=0), predicted.sum(axis=0))


def test_many_labels_are_a_cloud_without_names():
    X, y = make_data(4000)
    display = LabelFrequencyDisplay.from_predictions(y, X > 0.3, y_score=X)
    (cloud,) = display.axes_[0].collections
    assert len(cloud.get_offsets()) == y.any(axis=0).sum()
    assert len(drawn_texts(display.figure_)) < 40


def test_reliability_agrees_with_scikit_learn_and_scipy():
    X, y = make_data()
    display = ReliabilityDisplay.from_predictions(y, X, n_bins=5)
    expected = calibration_curve(y.ravel(), X.ravel(), n_bins=5, strategy="uniform")
    assert_allclose((display.prob_true, display.prob_pred), expected)
    n = display.counts[0]
    test = binomtest(round(display.prob_true[0] * n), n)
    bar = display.ax_.collections[0].get_segments()[0][:, 1]
    assert_allclose(bar, test.proportion_ci(method="wilson"), atol=1e-5)


def test_a_network_shows_its_history_and_its_reliability():
    X, y = make_data()
    net = ThresNet(embedding_dim=4, max_iter=3, random_state=0).fit(X, y)
    losses, score = TrainingCurveDisplay.from_estimator(net).axes_
    assert_array_equal(losses.lines[0].get_ydata(), net.history_["train_loss"])
    assert_array_equal(score.lines[0].get_ydata(), net.history_["valid_score"])
    assert score.lines[1].get_xdata()[0] == net.best_epoch_
    display = ReliabilityDisplay.from_estimator(net, X, y, n_bins=1)
    assert_allclose(display.prob_pred, net.predict_proba(X).mean(), rtol=1e-5)


def test_comparison_draws_each_interval():
    X, y = make_data()
    results = compare_thresholders(
        dict(zip(NAMES, [SCut(), RCut()], strict=False)),
        X,
        y,
        random_state=0,
        return_predictions=True,
    )
    display = ComparisonDisplay(results).plot()
    bars = np.array(display.ax_.collections[0].get_segments())[:, :, 0]
    assert_allclose(bars.T, [results["gain_low"], results["gain_high"]])
    assert set(results["name"]) <= set(drawn_texts(display.figure_))
    predictions = dict(zip(results["name"], results["predictions"], strict=True))
    again = ComparisonDisplay.from_predictions(y, predictions).results
    assert_allclose(again["gain"], results["gain"])
    assert_allclose(again["gain_high"], results["gain_high"], atol=0.03)


def test_comparison_of_what_an_auto_thresholder_tried():
    model = AutoThresholder([SCut(), RCut()], cv=2, random_state=0).fit(*make_data())
    display = ComparisonDisplay.from_estimator(model)
    dots = display.ax_.collections[1].get_offsets()[:, 0]
    assert_allclose(dots, model.cv_results_["gain"])


def test_in_a_comparison_a_zero_weight_is_a_dropped_row():
    X, y = make_data()
    kept = np.arange(80) % 4 > 0
    weighted, dropped = (
        ComparisonDisplay.from_predictions(
            y[rows], {"a": X[rows] > 0.5, "b": X[rows] > 0.2}, sample_weight=weight
        ).results
        for rows, weight in ((slice(None), kept * 1.0), (kept, None))
    )
    assert_allclose(weighted["gain_low"], dropped["gain_low"])


def test_no_true_label_and_no_prediction_still_draws():
    for n_labels in (1, 40):
        X, y = make_data(n_labels)
        for display in (
            LabelFrequencyDisplay.from_predictions(0 * y, 0 * y, y_score=X),
            ThresholdCurveDisplay.from_predictions(0 * y, X),
            ReliabilityDisplay.from_predictions(y, 0 * X),
        ):
            assert drawn_texts(display.figure_)


def test_errors_name_the_way_out(monkeypatch):
    X, y = make_data()
    cut = SCut().fit(X, y)
    for message, draw in {
        "no probabilities": lambda: ReliabilityDisplay.from_estimator(cut, X, y),
        "from 0 to 1": lambda: ReliabilityDisplay.from_predictions(y, X - 1),
        "Pass a network": lambda: TrainingCurveDisplay.from_estimator(cut),
        "Pass an AutoThresholder": lambda: ComparisonDisplay.from_estimator(cut),
        "two or more": lambda: ComparisonDisplay.from_predictions(y, {"a": y}),
        "'b' has shape": lambda: ComparisonDisplay.from_predictions(
            y, {"a": y, "b": y[1:]}
        ),
        "y has shape": lambda: ThresholdCurveDisplay.from_estimator(cut, X, y[1:]),
    }.items():
        with pytest.raises(ValueError, match=message):
            draw()
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="'plot' extra"):
        ThresholdCurveDisplay.from_predictions(y, X)
