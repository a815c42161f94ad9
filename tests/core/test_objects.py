"""Scores and labels as other libraries hand them over."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import sklearn_thresh as st
from sklearn_thresh.metrics import micro_f1_score
from sklearn_thresh.multilabel import LabelPowersetClassifier
from sklearn_thresh.scorers import LabelScorer

RNG = np.random.default_rng(0)
Y = pd.DataFrame(RNG.random((60, 3)) < 0.4, columns=["sport", "science", "sun"]).astype(
    int
)
S = (0.5 * Y + 0.4 * RNG.random(Y.shape) + 0.05) * [1, 0.5, 0.2]
P = S.to_numpy()
FORMS = {
    "gradient": lambda: torch.tensor(P, requires_grad=True),
    "bfloat16": lambda: torch.tensor(P).bfloat16(),
    "half": lambda: torch.tensor(P).half(),
    "sparse": lambda: torch.tensor(P).to_sparse(),
    "both classes": lambda: np.stack([1 - P, P], axis=2),
    "both classes in torch": lambda: torch.tensor(np.stack([1 - P, P], axis=2)),
    "blocks": lambda: [np.c_[1 - p, p] for p in P.T],
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_scores(form):
    cut = st.CSCut().fit(FORMS[form](), torch.tensor(Y.to_numpy()).float())
    assert_array_equal(cut.predict(FORMS[form]()), Y)
    assert_array_equal(cut.predict(P), Y)


def test_two_labels_in_blocks_and_two_logits():
    blocks = FORMS["blocks"]()[:2]
    assert st.CSCut().fit(blocks, Y.iloc[:, :2]).score(blocks, Y.iloc[:, :2]) == 1
    with pytest.raises(ValueError, match="two logits"):
        st.CSCut().fit(np.stack([-P, P], axis=2), Y)


@pytest.mark.parametrize("wrap", [torch.tensor, pl.DataFrame])
def test_float32_keeps_its_ties(wrap):
    scores = wrap(np.float32([[0.7, 0.1]]))
    assert st.SCut(0.7).fit(scores).predict(scores).tolist() == [[1, 0]]


def test_tags_beside_named_scores():
    tags = [list(Y.columns[row == 1]) for row in Y.to_numpy()]
    cut = st.CSCut().fit(S, pd.Series(tags))
    assert_array_equal(cut.predict(S), Y)
    assert cut.score(S, tags) == 1
    with pytest.raises(ValueError, match=r"tags \['rain'\]"):
        cut.score(S, [["rain"], *tags[1:]])


@pytest.mark.parametrize("row", [P[0], list(P[0]), S.iloc[0], torch.tensor(P[0])])
def test_one_row_shows_the_fix(row):
    with pytest.raises(ValueError, match=r"reshape\(1, -1\)"):
        st.SCut().fit(S, Y).predict(row)


@pytest.mark.parametrize(
    "rename", [str.title, "score_{}".format, "p{}".format, "P({})".format]
)
def test_columns_that_differ_by_case_or_affix(rename):
    scores = S.rename(columns=rename)
    cut = st.CSCut().fit(scores, Y[sorted(Y)])
    assert list(cut.classes_) == list(Y)
    assert_array_equal(cut.predict(scores.iloc[:, ::-1]), Y)
    assert cut.score(scores, Y.iloc[:, ::-1]) == 1


def test_numbered_columns_go_by_position_and_other_names_are_refused():
    numbered = S.set_axis(["LABEL_0", "LABEL_1", "LABEL_2"], axis=1)
    assert st.CSCut().fit(numbered, Y).score(P, Y) == 1
    with pytest.raises(ValueError, match="no name in common"):
        st.CSCut(pd.Series(0.5, list("xyz"))).fit(S, Y)
    with pytest.raises(ValueError, match="no name in common"):
        st.CSCut().fit(S.set_axis(list("xyz"), axis=1), Y)
    with pytest.raises(ValueError, match="not the expected labels"):
        st.CSCut().fit(S.set_axis(["p_sun", "p_sport", "p_rain"], axis=1), Y)


def test_rows_in_another_order_are_refused():
    ids = [f"row {i}" for i in range(60)]
    scores, truth = S.set_axis(ids), Y.set_axis(ids)
    cut = st.SCut().fit(S, Y.set_axis(range(1, 61)))
    for call in cut.score, cut.fit, lambda _, y: micro_f1_score(truth, y):
        with pytest.raises(ValueError, match="align_scores"):
            call(scores, truth[::-1])


X, LABELS = make_multilabel_classification(200, n_classes=3, random_state=0)


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
def test_a_stack_scores_the_true_class(wrap):
    stack = StackingClassifier(
        [("knn", KNeighborsClassifier())], KNeighborsClassifier(), cv=2
    )
    assert (
        roc_auc_score(LABELS, LabelScorer(wrap(stack)).fit(X, LABELS).transform(X))
        > 0.7
    )


@pytest.mark.parametrize("losses", [["hinge"], ["hinge", "log_loss"]])
def test_a_search_may_change_the_response_method(losses):
    inner = OneVsRestClassifier(
        SGDClassifier(loss="log_loss", alpha=0.1, random_state=0)
    )
    scorer = LabelScorer(
        GridSearchCV(inner, {"estimator__loss": losses}, cv=2), random_state=0
    )
    held_out = scorer.fit_transform(X, LABELS)
    assert (held_out.min() < 0) == (scorer.transform(X).min() < 0)
    assert roc_auc_score(LABELS, held_out) > 0.7


def test_ranking_scorers_on_two_labels():
    model = LabelPowersetClassifier().fit(X, y := LABELS[:, :2])
    assert get_scorer("roc_auc")(model, X, y) == pytest.approx(
        roc_auc_score(y, model.predict_proba(X))
    )
