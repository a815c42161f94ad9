"""Exported graphs against `predict`, run by onnxruntime."""

import json

import numpy as np
import onnx
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from onnxruntime import InferenceSession
from scipy.special import expit

import sklearn_thresh as st
from sklearn_thresh.calibration import ScoreCalibrator, _candidates, _context
from sklearn_thresh.metrics import FBeta

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn_thresh.metrics.UnmetTargetWarning"
)
N_LABELS, N_ROWS = 30, 300


def make_rows(kind):
    """Scores with ties, gaps and empty rows."""
    rng = np.random.default_rng(0)
    patterns = rng.random((12, N_LABELS)) < 0.15
    y = patterns[rng.integers(12, size=2 * N_ROWS)]
    margins, others = (
        rng.normal(2.5 * y - 1.5, size=(2, *y.shape)).round(1).astype("f4")
    )
    votes = (margins + 1.5).clip(min=0)
    votes[-1] = 0
    X = {
        "signed": margins,
        "votes": votes,
        "probabilities": np.where(votes > 0, expit(margins), 0),
        "two": np.hstack([votes, others]),
    }[kind]
    return X[:N_ROWS], y[:N_ROWS], X[N_ROWS:]


def serve(model, X, tmp_path):
    st.export_onnx(model, path := tmp_path / "model.onnx")
    onnx.checker.check_model(onnx.load(path), full_check=True)
    session = InferenceSession(path)
    names = [each.name for each in session.get_outputs()]
    assert names[0] == "labels"
    return dict(zip(names, session.run(None, {"scores": X}), strict=True))


def assert_same(model, X, tmp_path, slack=0):
    served, expected = serve(model, X, tmp_path), model.predict(X)
    assert 0 < expected.mean() < 0.7
    assert (served["labels"] != expected).sum() <= slack
    if "probabilities" in served and hasattr(model, "predict_proba"):
        found = model.predict_proba(X)
        found = found.toarray() if sp.issparse(found) else found
        # Rounding may swap the ranks of two nearly equal values.
        assert np.mean(np.abs(served["probabilities"] - found) > 1e-4) < 1e-3
    return served


@pytest.mark.parametrize("kind", ["signed", "votes"])
@pytest.mark.parametrize("limits", [{}, {"min_labels": 4, "max_labels": 5}])
def test_cuts(kind, limits, tmp_path):
    X, y, new = make_rows(kind)
    cuts = [
        st.RCut(),
        st.RCut(3),
        st.CSNet(),
        st.AutoThresholder([st.CSCut(max_labels=5)]),
    ]
    cuts += [st.DSCut(per_label=True), st.CSNet(st.DSCut())]
    for scaling in None, "max", "sigmoid":
        cuts += [
            cls(scaling=scaling) for cls in (st.SCut, st.CSCut, st.DSCut, st.OnlineCut)
        ]
    for cut in cuts:
        assert_same(cut.set_params(**limits).fit(X, y), new, tmp_path)


@pytest.mark.parametrize(
    "metric",
    [
        "f1_macro",
        "f1_samples",
        "jaccard_samples",
        "subset_accuracy",
        FBeta(2, average="samples", zero_division=1),
    ],
)
def test_decisions_on_probabilities(metric, tmp_path):
    X, y, new = make_rows("probabilities")
    for limits in {}, {"min_labels": 1, "max_labels": 3}:
        assert_same(st.BayesCut(metric=metric, **limits).fit(X, y), new, tmp_path)


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        ("votes", {}),
        ("signed", {"top_k": 9, "metric": "f1_samples"}),
        ("two", {"top_k": 7}),
    ],
)
def test_context_models(kind, params, tmp_path, monkeypatch):
    monkeypatch.setattr(_candidates, "_MAX_LABELS", 20)
    # Every step must count, whatever these rows make of it.
    monkeypatch.setattr(
        _context, "fit_blend", lambda steps, *_: dict.fromkeys(steps, 1 / len(steps))
    )
    monkeypatch.setattr(
        "sklearn_thresh.io._onnx.context._DENSE_LABELS", 99 * (kind == "two")
    )
    X, y, new = make_rows(kind)
    model = st.ContextCut(n_neighbors=0, random_state=0, **params).fit(X, y)
    assert "probabilities" in assert_same(model, new, tmp_path, slack=2)


TREE = {"hierarchy": {1: 0, 2: 0, 3: 1, 9: [8, 1]}, "include_ancestors": True}
NETS = {
    "plain": st.ThresNet(min_labels=1),
    "hierarchy": st.ThresNet(max_labels=4, **TREE),
    "learned": st.ThresNetCSS(early_stopping=False, metric="f1_macro"),
    "margins": st.ThresNetCSS(residual_gain=4.0),
    "candidates": st.ThresNetCSS(n_negatives=4, early_stopping=False),
    "cut": st.ThresNetCSS(max_iter=0),
    "cut and hierarchy": st.ThresNetCSS(max_iter=0, **TREE),
    "new labels": st.ThresNet(),
    "dense": st.CSNet(dense=True),
    "narrow": st.CSNet(hidden_dim=4),
    "sparse": st.CSNet(n_links=3),
}


@pytest.mark.parametrize("kind", ["votes", "two"])
@pytest.mark.parametrize("name", NETS)
def test_networks(name, kind, tmp_path):
    X, y, new = make_rows(
        "signed" if type(NETS[name]) is st.CSNet and kind == "two" else kind
    )
    y = np.where((np.arange(N_LABELS) < 9) & (name == "new labels"), np.nan, y)
    net = NETS[name]
    net.set_params(max_iter=min(net.max_iter, 4), learning_rate=0.02, random_state=0)
    # Under a row limit, probabilities that round to 1 may change places.
    assert_same(net.fit(X, y), new, tmp_path, slack=6)


@pytest.mark.parametrize("kind", ["signed", "votes"])
@pytest.mark.parametrize("limits", [{}, {"min_labels": 5, "max_labels": 6}])
def test_rules(kind, limits, tmp_path):
    X, y, new = make_rows(kind)
    model = st.RuleThresholder(
        st.CSCut(),
        exclusive=[range(8), [20, 21]],
        exactly_one=[[8, 9, 10]],
        never=[11, 9],
        always=[20],
        **limits,
    )
    assert_same(model.fit(X, y), new, tmp_path)


@pytest.mark.usefixtures("brief_training")
@pytest.mark.parametrize("kind", ["signed", "votes"])
@pytest.mark.parametrize("member", [st.CSCut(), st.RCut(), st.ContextCut()], ids=repr)
def test_hierarchies(member, kind, tmp_path):
    X, y, new = make_rows(kind)
    tree = {1: 0, 2: 0, 3: 1, 4: 3, 9: 8, 10: 8}
    model = st.RuleThresholder(member, hierarchy=tree, never=[10], random_state=0)
    labels = assert_same(model.fit(X, y), new, tmp_path, slack=2)["labels"]
    assert (labels[:, list(tree)] <= labels[:, list(tree.values())]).all()


def test_never_holds_on_ratings_in_every_type(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random((400, 3)) < [0.3, 0.3, 0.02]
    ratings = rng.integers(1, 4, y.shape) + 2 * np.where([1, 1, 0], y, 1)
    cut = st.CSCut(shrinkage=0, metric="hamming").fit(ratings.astype(float), y)
    for kind in "f2", "f4", "f8", int:
        assert not cut.predict(ratings.astype(kind))[:, 2].any()
    assert_same(cut, ratings.astype("f4"), tmp_path)


@pytest.mark.parametrize("inner", [st.CSCut(), st.ContextCut(n_neighbors=0)], ids=repr)
def test_triage(inner, tmp_path):
    X, y, new = make_rows("votes")
    model = st.TriageThresholder(inner, min_recall=0.98, random_state=0).fit(X, y)
    to_review = model.triage(new)[1]
    assert (
        (assert_same(model, new, tmp_path, 2)["review"] != to_review).sum()
        <= 2
        < to_review.sum()
    )


def test_names_and_unscored_margins(tmp_path):
    names = ["café", '"', "=1"]
    cut = st.SCut(-5, min_labels=2).fit(pd.DataFrame([[-1.0, 0, 1]], columns=names))
    served = serve(cut, np.float32([[-np.inf, 0, -np.inf]]), tmp_path)
    assert_array_equal(served["labels"], [[0, 1, 0]])
    metadata = (
        InferenceSession(tmp_path / "model.onnx").get_modelmeta().custom_metadata_map
    )
    assert json.loads(metadata["labels"]) == names


class OwnCut(st.SCut):
    def _decide(self, scores):
        return super()._decide(scores)


@pytest.mark.usefixtures("brief_training")
@pytest.mark.parametrize(
    ("model", "way_out"),
    [
        (st.PCut(), "whole batch. Fit a CSCut"),
        (st.ContextCut(n_neighbors=8), "n_neighbors=0"),
        (st.RuleThresholder(st.SCut(), exactly_one=[[0, 1], [1, 2]]), "solver"),
        (OwnCut(), "save_thresholder"),
        (ScoreCalibrator(), "last step"),
    ],
)
def test_other_models_are_refused_and_the_file_stays(model, way_out, tmp_path):
    (path := tmp_path / "model.onnx").write_bytes(b"old")
    with pytest.raises(ValueError, match=way_out):
        st.export_onnx(model.fit(*make_rows("votes")[:2]), path)
    assert path.read_bytes() == b"old"
