import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import sklearn_thresh as st
from sklearn_thresh.metrics import UnmetTargetWarning
from sklearn_thresh.plot import TriageDisplay


def draw(n_rows, seed=0):
    """From a cut at t, precision is (1 + t) / 2 and recall is 1 - t**2."""
    rng = np.random.default_rng(seed)
    scores = pd.DataFrame(rng.random((n_rows, 3)), columns=list("abc"))
    return scores, rng.random(scores.shape) < scores


@pytest.mark.parametrize("inner", [None, st.SCut()])
@pytest.mark.usefixtures("brief_training")
def test_both_targets_and_the_share_between_them(inner, tmp_path):
    model = st.TriageThresholder(
        inner, min_precision=0.9, min_recall=0.91, random_state=0
    )
    st.save_thresholder(model.fit(*draw(3000)), tmp_path / "model.npz")
    X, y = draw(4000, seed=1)
    accepted, to_review = st.load_thresholder(tmp_path / "model.npz").triage(X)
    assert_array_equal(accepted, model.predict(X))
    assert not (accepted & to_review).any()
    assert y.to_numpy()[accepted == 1].mean() == pytest.approx(0.9, abs=0.03)
    assert (accepted + to_review)[y].mean() == pytest.approx(0.91, abs=0.02)
    assert_allclose([model.review_share_, to_review.mean()], 0.8 - 0.3, atol=0.06)
    assert model.review_row_share_ == pytest.approx(1 - 0.5**3, abs=0.05)


@pytest.mark.parametrize("confidence", [None, 0.6])
def test_targets_for_each_label(confidence):
    X, y = draw(20000)
    model = st.TriageThresholder(
        st.CSCut(),
        min_precision={"c": 0.7, "b": 0.8, "a": 0.9},
        min_recall=pd.Series({"b": 0.96, "c": 0.99, "a": 0.75}),
        confidence=confidence,
    ).fit(X, sp.csr_array(y))
    assert_allclose(model.accept_.thresholds_, [0.8, 0.6, 0.4], atol=0.05)
    assert_allclose(model.keep_.thresholds_, [0.5, 0.2, 0.1], atol=0.03)
    assert all(map(sp.issparse, model.triage(X)))
    with pytest.raises(ValueError, match=r"no target for \['b', 'c'\]"):
        model.set_params(min_precision={"a": 0.9}).fit(X, y)


def test_an_unmet_target_leaves_the_label_to_people():
    X, y = draw(600)
    y["c"] = np.arange(600) % 2 == 0
    model = st.TriageThresholder(
        st.CSCut(), min_precision=0.8, average="macro", confidence=0.99
    )
    with pytest.warns(UnmetTargetWarning, match="precision target.*'c'"):
        accepted, to_review = model.fit(X, y).triage(X)
    assert not accepted[:, 2].any()
    assert to_review[:, 2].mean() > 0.85


def test_the_plot_follows_the_formula():
    model = st.TriageThresholder(st.SCut(), min_recall=0.91).fit(*draw(5000))
    display = TriageDisplay.from_estimator(model, *draw(20000, 1), precisions=[0.9])
    expected = 3 * (0.8 - np.sqrt(1 - display.recall)).clip(min=0)
    assert_allclose(display.reviews[0.9], expected, atol=0.08)
    assert_allclose(display.point, [0.91, 1.5], rtol=0.1)
