"""The cut that needs no true label."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from onnxruntime import InferenceSession
from scipy.special import expit

import sklearn_thresh as st
from sklearn_thresh import QuantileCut, RuleThresholder
from sklearn_thresh.inspection import explain

RATES = np.array([0.4, 0.3, 0.2, 0.15, 0.1, 0.1, 0.05, 0.05])
NAMES = list("hgfedcba")


def cosines(n_rows=600, seed=0):
    """A narrow range, in which rows and labels each have a level of their own."""
    rng = np.random.default_rng(seed)
    y = rng.random((n_rows, 8)) < RATES
    levels = rng.normal(0, 1.5, (n_rows, 1)) + np.array([0, 1, -1, 0, 2, 0, -1, 1])
    return (0.8 + 0.01 * (rng.normal(2.5 * y) + levels)).astype("f4"), y


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_probabilities_and_sparse_scores_get_the_plain_quantile(form):
    rng = np.random.default_rng(0)
    X = expit(rng.normal(-3, 2, (200, 8)) + rng.normal(size=(200, 1)))
    X = X if form is np.asarray else np.where(X > 0.03, 7 * X, 0)
    for params, cuts in (
        ({"labels_per_row": 2}, np.quantile(X, 0.75)),
        ({"frequencies": RATES}, np.quantile(X, 1 - RATES, axis=0).diagonal()),
    ):
        found = QuantileCut(**params, sparse_output=False).fit(form(X))
        assert_array_equal(found.predict(form(X)), cuts < X)


@pytest.mark.parametrize("hint", [{"frequencies": RATES}, {"labels_per_row": 1.35}])
def test_cosines_are_read_against_their_row(hint, tmp_path):
    X, (new, y) = cosines()[0], cosines(seed=1)
    model, plain = (QuantileCut(**hint, scaling=s).fit(X) for s in ("auto", None))
    assert model.score(new, y) > plain.score(new, y) + 0.08
    new[:20, 0], new[20] = -1e9, 0.8
    labels = model.predict(new)
    assert labels.sum(axis=1).mean() == pytest.approx(1.35, abs=0.15)
    assert_array_equal([model.predict(row[None])[0] for row in new[:30]], labels[:30])
    assert_array_equal(QuantileCut(**hint).fit(X, y).predict(new), labels)
    st.save_thresholder(model, tmp_path / "m")
    assert_array_equal(st.load_thresholder(tmp_path / "m").predict(new), labels)
    st.export_onnx(model, path := tmp_path / "m.onnx")
    assert_array_equal(InferenceSession(path).run(None, {"scores": new})[0], labels)


def test_the_count_includes_row_limits_and_a_weight_repeats_a_row():
    X, weight = cosines(200)[0], np.arange(200) % 3
    model = QuantileCut(labels_per_row=1.25, min_labels=1, max_labels=2)
    assert model.fit(X).predict(X).sum() == 250
    for each in model, QuantileCut(frequencies=RATES * 1.01):
        repeated = each.fit(X.repeat(weight, axis=0)).thresholds_
        assert_allclose(each.fit(X, sample_weight=weight).thresholds_, repeated)


def test_ties_give_the_nearest_count_and_the_ends_mean_never_and_always():
    X = np.repeat([[5.0], [4], [1]], [10, 30, 60], axis=0).repeat(5, axis=1)
    cut = QuantileCut(frequencies=[0.02, 0.15, 0.3, 0, 1], scaling=None).fit(X)
    assert cut.predict(X).sum(axis=0).tolist() == [10, 10, 40, 0, 100]
    assert cut.predict([[9, 9, 9, 9, 0.1]]).tolist() == [[1, 1, 1, 0, 1]]


def test_frequencies_go_by_name_inside_rules_too():
    X = pd.DataFrame(cosines()[0], columns=NAMES)
    rates = pd.Series(RATES, NAMES).sort_index()
    for given in rates, rates.to_dict():
        assert_allclose(QuantileCut(frequencies=given).fit(X).predict(X).mean(0), RATES)
    ruled = st.RuleThresholder(QuantileCut(frequencies=rates), never=["h"]).fit(X)
    assert_allclose(ruled.predict(X).mean(axis=0), [0, *RATES[1:]])


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({}, "either frequencies or labels_per_row"),
        ({"frequencies": 0.1, "labels_per_row": 1}, "not both"),
        ({"frequencies": 100 * RATES}, r"from 0 to 1; got \[40.0"),
        ({"frequencies": -0.1}, "from 0 to 1"),
        ({"frequencies": RATES[1:]}, "8 numbers"),
        ({"frequencies": {"a": 0.1}}, r"lacks the labels \['h'"),
        ({"frequencies": {"z": 0.1}}, "'z', which is not among the labels"),
        ({"frequencies": pd.Series(RATES, list("stuvwxyz"))}, "not among the labels"),
        ({"labels_per_row": 0}, "labels_per_row must be a number > 0"),
        ({"labels_per_row": 9}, "<= 8"),
    ],
)
def test_bad_hints_are_refused(params, words):
    with pytest.raises(ValueError, match=words):
        QuantileCut(**params).fit(pd.DataFrame(cosines(30)[0], columns=NAMES))


def test_it_explains_and_obeys_rules_without_labels():
    X = np.tile([[0.9, 0.8, 0.1], [0.2, 0.1, 0.7]], (20, 1))
    model = RuleThresholder(QuantileCut(frequencies=0.5), exclusive=[[0, 1]]).fit(X)
    assert model.predict(X[:2]).sum(axis=1).tolist() == [1, 1]
    found = explain(model, X, 0, labels=[0, 1, 2])
    assert found.overruled.sum() == 1
    assert np.isnan(found.probability).all()
    assert "nan" not in str(found)
