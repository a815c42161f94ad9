"""Weights reach the wrapped model, or are refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from sklearn_thresh import MultiLabelThresholdClassifier, SCut
from sklearn_thresh.multilabel import (
    LabelPowersetClassifier,
    ProbabilisticClassifierChain,
    ProbabilisticRegressorChain,
    conditional_dependence,
    marginal_dependence,
)
from sklearn_thresh.scorers import KNeighborsScorer, LabelScorer
from sklearn_thresh.supervision import LabelImputer, WeakLabelClassifier

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3))
Y = (X[:, :2] + RNG.normal(size=(40, 2)) > 0).astype(int)
WEIGHT = np.where(Y[:, 0], 3, np.arange(40) % 2)
EXACT = LogisticRegression(solver="newton-cholesky", tol=1e-9)
IN_PIPELINE = make_pipeline(StandardScaler(with_mean=False, with_std=False), EXACT)
KNN = KNeighborsClassifier(3)


def scores(model, *arguments):
    if hasattr(model, "predict_proba"):
        return clone(model).fit(*arguments).predict_proba(X)
    return clone(model).fit(*arguments).transform(X)


@pytest.mark.parametrize(
    "model",
    [
        LabelScorer(OneVsRestClassifier(EXACT)),
        LabelScorer(make_pipeline("passthrough", OneVsRestClassifier(IN_PIPELINE))),
        LabelScorer(MultiOutputClassifier(IN_PIPELINE)),
        LabelScorer(ClassifierChain(EXACT)),
        LabelScorer(GridSearchCV(OneVsRestClassifier(EXACT), {}, cv=2)),
        LabelScorer(GridSearchCV(ClassifierChain(EXACT), {}, cv=2, scoring="f1_micro")),
        LabelPowersetClassifier(OneVsRestClassifier(EXACT)),
    ],
)
def test_a_weight_repeats_a_row_through_wrappers_without_routing(model):
    rows = np.repeat(np.arange(40), WEIGHT)
    expected = scores(model, X[rows], Y[rows])
    assert_allclose(scores(model, X, Y, WEIGHT), expected, atol=1e-6)
    assert not get_config()["enable_metadata_routing"]


def test_weights_reach_the_rows_where_a_label_is_known():
    holes = np.where(np.arange(40)[:, None] % 5 == [0, 1], np.nan, Y)
    rows, model = np.repeat(np.arange(40), WEIGHT), OneVsRestClassifier(IN_PIPELINE)
    expected = scores(LabelScorer(model), X[rows], holes[rows])
    assert_allclose(scores(LabelScorer(model), X, holes, WEIGHT), expected, atol=1e-6)


@pytest.mark.parametrize("other", [KNeighborsScorer(), FunctionTransformer()])
def test_weights_reach_a_scorer_that_is_not_the_last_step(other):
    union = make_union(LabelScorer(Ridge()), other)
    fitted = LabelScorer(make_pipeline(union, Ridge())).fit(X, Y, WEIGHT)
    inner = fitted.estimator_[0].transformer_list[0][1].estimator_
    assert_allclose(inner.coef_, Ridge().fit(X, Y, WEIGHT).coef_)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        LabelScorer(make_pipeline(StandardScaler(), KNN)),
        LabelScorer(OneVsRestClassifier(KNN)),
        LabelScorer(MultiOutputClassifier(KNN)),
        ProbabilisticClassifierChain(KNN),
    ],
)
def test_a_model_without_weights_loses_rows_of_none_and_refuses_others(model, routing):
    kept = WEIGHT > 0
    expected = scores(model, X[kept], Y[kept])
    with config_context(enable_metadata_routing=routing):
        assert_allclose(scores(model, X, Y, 2.0 * kept), expected)
        with pytest.raises(ValueError, match=r"KNeighborsC.* takes no sample_weight"):
            model.fit(X, Y, WEIGHT)


def test_the_classifier_says_how_to_weight_the_thresholder_alone():
    with pytest.raises(ValueError, match=r"thresholder alone.*LabelScorer"):
        MultiLabelThresholdClassifier(KNN, SCut()).fit(X, Y, WEIGHT)


def test_rows_of_no_weight_in_a_kernel():
    model, kept = (
        LabelScorer(OneVsRestClassifier(SVC(kernel="precomputed"))),
        WEIGHT > 0,
    )
    with pytest.raises(ValueError, match="out of the kernel"):
        model.fit(X @ X.T, Y, 1.0 * kept)


IDS = [f"row {i}" for i in range(40)]
FX, FY = pd.DataFrame(X, IDS), pd.DataFrame(Y, IDS)
MOVED, CHAIN = pd.Series(WEIGHT, IDS)[::-1], ProbabilisticClassifierChain()
CLASSIFIER = MultiLabelThresholdClassifier(Ridge(), SCut(), cv=2)


@pytest.mark.parametrize(
    "call",
    [
        lambda: KNeighborsScorer().fit(FX, Y, MOVED),
        lambda: LabelScorer(Ridge()).fit_transform(X, FY, groups=MOVED),
        lambda: CLASSIFIER.fit(X, FY, MOVED),
        lambda: clone(CLASSIFIER).fit(FX, FY).score(X, FY, MOVED),
        lambda: CHAIN.fit(FX, FY[::-1]),
        lambda: clone(CHAIN).fit(FX, FY).score(FX, FY[::-1]),
        lambda: clone(CHAIN).fit(FX, FY).predict_set_proba(FX, FY[::-1]),
        lambda: ProbabilisticRegressorChain().fit(FX, Y, groups=MOVED),
        lambda: WeakLabelClassifier(Ridge()).fit(X, FY, y_checked=FY[::-1]),
        lambda: LabelImputer().fit(FY, features=FX[::-1]),
        lambda: marginal_dependence(FY, sample_weight=MOVED),
        lambda: conditional_dependence(EXACT, FX, FY[::-1]),
    ],
)
def test_ids_at_other_positions_are_refused(call):
    with pytest.raises(ValueError, match="at different positions"):
        call()
