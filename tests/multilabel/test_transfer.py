import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from sklearn_thresh.multilabel import TransferFeatures
from sklearn_thresh.scorers import KNeighborsScorer

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 4))
Y = (X[:, :3] > 0).astype(int)


@pytest.mark.parametrize("form", [np.array, sp.csr_array, sp.csc_matrix])
def test_it_appends_each_labels_probability(form):
    forest = RandomForestClassifier(3, random_state=0).fit(X, Y)
    found = TransferFeatures(FrozenEstimator(forest)).fit_transform(form(X))
    assert sp.issparse(found) == (form is not np.array)
    expected = np.column_stack([X, *(p[:, 1] for p in forest.predict_proba(X))])
    assert_allclose(sp.csr_array(found).toarray(), expected)


def test_a_scorer_may_be_the_source():
    scorer = KNeighborsScorer(5).fit(X, Y)
    found = TransferFeatures(FrozenEstimator(scorer)).fit_transform(X)
    assert_allclose(found[:, 4:], sp.csr_array(scorer.transform(X)).toarray())


def test_another_label_makes_xor_linear_in_a_search():
    bits, other_rows = Y[:200, :2], Y[200:, :2]
    source = DecisionTreeClassifier().fit(other_rows, other_rows.max(axis=1))
    xor, model = bits.sum(axis=1) % 2, LogisticRegression(C=100)
    pipe = make_pipeline(TransferFeatures(FrozenEstimator(source)), model)
    grid = {"transferfeatures__response_method": ["predict", "auto"]}
    assert GridSearchCV(pipe, grid).fit(bits, xor).best_score_ == 1
    assert cross_val_score(model, bits, xor).mean() < 0.9


@pytest.mark.parametrize("width", [2, 9])
@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_other_features_are_projected(width, form):
    source = FrozenEstimator(LinearRegression().fit(X, X @ [1, 2, 3, 4]))
    ours = RNG.normal(size=(30, width))
    step = TransferFeatures(source, random_state=0).fit(form(ours))
    expected = ours @ step.projection_.components_.T @ [1, 2, 3, 4]
    found = sp.csr_array(step.transform(form(ours))).toarray()
    assert_allclose(found[:, -1], expected, atol=1e-9)
    with pytest.raises(ValueError, match="does not have the 4 features"):
        step.set_params(project=False).fit(ours)


def test_named_features_are_found_by_name():
    frame = pd.DataFrame(X, columns=list("abcd"))
    pick = make_column_transformer(("passthrough", ["b"]))
    source = make_pipeline(pick, LinearRegression()).fit(frame[["a", "b"]], 2 * frame.b)
    step = TransferFeatures(FrozenEstimator(source)).set_output(transform="pandas")
    found = step.fit_transform(frame[list("dbca")])
    assert list(found) == [*"dbca", "transfer0"]
    assert_allclose(found["transfer0"], 2 * frame.b)
    assert step.fit(frame[["c", "d"]]).projection_ is not None


def test_a_source_that_cloning_has_emptied_is_refused():
    with pytest.raises(ValueError, match=r"Pass FrozenEstimator\(fitted_model\)"):
        TransferFeatures(LogisticRegression()).fit(X)


def test_global_pandas_output_stays_out_of_the_projection():
    X = np.random.default_rng(0).normal(size=(20, 5))
    source = FrozenEstimator(KNeighborsScorer().fit(X[:, :3], X[:, :2] > 0))
    expected = TransferFeatures(source, random_state=0).fit_transform(X)
    with config_context(transform_output="pandas"):
        assert_allclose(
            TransferFeatures(source, random_state=0).fit_transform(X), expected
        )
