"""Every ability on every model, checked by label name.

A cell of the table either gives the right labels, or is a refusal that is listed here.
The manual's table is written from that list: run this file to update it.
"""

import json
import re
import warnings
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from onnxruntime import InferenceSession
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.pipeline import Pipeline, make_pipeline

import sklearn_thresh as st
from sklearn_thresh._core.training import TrainingSet
from sklearn_thresh.calibration import ContextCalibrator, ScoreCalibrator
from sklearn_thresh.inspection import (
    drift_report,
    estimate_score,
    explain,
    review_queue,
)
from sklearn_thresh.metrics import UnmetTargetWarning

NAMES = ["tree", "car", "sky", "dog", "boat", "road"]
RULES = {"exclusive": [["tree", "car"]]}


def stages(calibrator=ContextCalibrator, decision=st.BayesCut):
    return make_pipeline(calibrator(), decision())


MODELS = {
    "SCut": st.SCut(),
    "CSCut": st.CSCut(),
    "RCut": st.RCut(),
    "DSCut": st.DSCut(),
    "PCut": st.PCut(),
    "OnlineCut": st.OnlineCut(),
    "QuantileCut": st.QuantileCut(labels_per_row=2),
    "BayesCut": st.BayesCut(),
    "ContextCut": st.ContextCut(),
    "BatchCut": st.BatchCut(),
    "CSNet": st.CSNet(max_iter=2),
    "ThresNet": st.ThresNet(),
    "ThresNetCSS": st.ThresNetCSS(embedding_dim=8, max_iter=2),
    "AutoThresholder": st.AutoThresholder(cv=2),
    "EnsembleThresholder": st.EnsembleThresholder(st.SCut(), cv=3),
    "HybridThresholder": st.HybridThresholder([st.SCut(), st.RCut()], cv=2),
    "RuleThresholder": st.RuleThresholder(st.CSCut(), **RULES),
    "TriageThresholder": st.TriageThresholder(),
    "SegmentThresholder": st.SegmentThresholder(st.ContextCut()),
    "two stages": stages(),
    "a calibrator and a cut": stages(ScoreCalibrator, st.SCut),
    "rules round stages": st.RuleThresholder(stages(ScoreCalibrator), **RULES),
    "triage round stages": st.TriageThresholder(stages(ScoreCalibrator)),
    "rules round triage": st.RuleThresholder(st.TriageThresholder(), **RULES),
    "a soft vote of stages": st.EnsembleThresholder(
        stages(ScoreCalibrator), cv=2, voting="soft"
    ),
    "a choice among stages": st.AutoThresholder([stages(ScoreCalibrator)], cv=2),
    "segments round rules": st.SegmentThresholder(
        st.RuleThresholder(stages(ScoreCalibrator), **RULES)
    ),
}
CUTS = ["SCut", "CSCut", "RCut", "DSCut", "PCut", "OnlineCut", "QuantileCut"]
ROUND_CUTS = ["EnsembleThresholder", "HybridThresholder", "RuleThresholder"]
# For each ability: the models that refuse, the words of the refusal, and the reason.
REFUSALS = {
    "Several scorers": (
        [*CUTS, "BayesCut", "CSNet", *ROUND_CUTS],
        "scorer",
        "They compare one score with a threshold. Put a calibrator before them.",
    ),
    "Probabilities": (
        [*CUTS, "CSNet", *ROUND_CUTS],
        "predict_proba",
        "They learn no probabilities. Put a calibrator before them.",
    ),
    "ONNX": (
        ["PCut", "BatchCut"],
        "batch",
        "They decide by the whole batch. Under a metric of rows, BatchCut exports.",
    ),
}
ABILITIES = {}


def ability(name):
    return lambda check: ABILITIES.setdefault(name, check)


def draw(n_rows, seed):
    """Each row has two labels, whose scores stand out, and "tree" excludes "car"."""
    rng = np.random.default_rng(seed)
    keys = rng.gumbel(size=(n_rows, 6)) + np.linspace(1, 0, 6)
    keys[np.arange(n_rows), keys[:, :2].argmin(axis=1)] = -np.inf
    y = keys >= np.sort(keys)[:, [-2]]
    # These are true probabilities, as BayesCut needs.
    scores = expit(4 * rng.normal(4 * y - 2) - np.log(2))
    return (pd.DataFrame(m, columns=NAMES) for m in (scores.astype("f4"), 1 * y))


(X, Y), (NEW, TRUTH) = draw(144, 0), draw(200, 1)


def last(model):
    return model[-1] if isinstance(model, Pipeline) else model


def given(model, rows):
    """Return the further arguments that the model needs for these rows."""
    n_rows = next(iter(rows.values())).shape[0] if type(rows) is dict else rows.shape[0]
    is_split = isinstance(model, st.SegmentThresholder)
    return {"segments": np.arange(n_rows) % 2} if is_split else {}


def fit(model, scores, y, settings=(), **params):
    model = clone(model)
    seeds = [name for name in model.get_params() if name.endswith("random_state")]
    last(model.set_params(**dict.fromkeys(seeds, 0))).set_params(**dict(settings))
    if isinstance(model, Pipeline):
        params = {f"{s}__{k}": v for s, _ in model.steps for k, v in params.items()}
    return model.fit(scores, y, **params | given(model, y))


@cache
def fitted(name):
    """Most abilities are tried on one model, which saw y in another order."""
    return fit(MODELS[name], X, Y[sorted(NAMES)])


def by_name(model, matrix):
    dense = matrix.toarray() if sp.issparse(matrix) else matrix
    names = model.classes_ if model.classes_.dtype == object else NAMES
    return pd.DataFrame(dense, columns=names)[NAMES]


def labels_of(model, new=NEW):
    return by_name(model, model.predict(new, **given(model, new)))


def assert_right(model, new=NEW):
    # Triage accepts only what it is sure of. Guessing gives 0.5 at best.
    assert f1_score(TRUTH, labels_of(model, new), average=None).min() > 0.75


@ability("Names in any order")
def check_names(name):
    assert_right(fitted(name), NEW[NAMES[::-1]])


@ability("Unknown cells")
def check_unknown_cells(name):
    scores, y = draw(400, 2)
    # Read as 0, the holes would make every label wrong more often than right.
    y = y.mask(np.random.default_rng(0).random(y.shape) < 0.65)
    assert_right(fit(MODELS[name], scores, y, {"metric": "hamming"}))


@ability("Weights")
def check_weights(name):
    # Unweighted, the careless rows would outvote the others.
    (scores, y), is_careful = draw(400, 2), np.random.default_rng(0).random(400) < 0.35
    y[~is_careful] = 0
    weight = np.where(is_careful, 1, 0.01)
    assert_right(
        fit(MODELS[name], scores, y, {"metric": "hamming"}, sample_weight=weight)
    )


@ability("Groups")
def check_groups(name):
    take, groups = TrainingSet.take, np.arange(144) // 2 % 24

    def take_whole_groups(data, rows):
        part = take(data, rows)
        if part.groups is not None and part.n_samples < data.n_samples:
            sizes = np.bincount(part.groups)
            # A segment has half of each group.
            assert set(sizes) <= ({0, 3, 6} if given(MODELS[name], X) else {0, 6})
        return part

    with patch.object(TrainingSet, "take", take_whole_groups):
        assert_right(fit(MODELS[name], X, Y, groups=groups))


@ability("Several scorers")
def check_several_scorers(name):
    noise = pd.DataFrame(np.random.default_rng(9).random((200, 6)), columns=NAMES)
    model = fit(MODELS[name], {"noise": noise[:144], "good": X}, Y)
    assert_right(model, {"good": NEW, "noise": noise})


@ability("Sparse input")
def check_sparse_input(name):
    scores, new = (sp.csr_array(each * (each > 0.01)) for each in (X, NEW))
    model = clone(MODELS[name])
    # A sparse matrix has no names.
    rules = [key for key in model.get_params() if key.endswith("exclusive")]
    model.set_params(**{key: [[0, 1]] for key in rules})
    model = fit(model, scores, sp.csr_array(Y))
    assert sp.issparse(model.predict(new, **given(model, new)))
    assert_right(model, new)


@ability("Row limits")
def check_row_limits(name):
    model = MODELS[name]
    # Triage and segments take the limits of their member.
    inner = "" if "max_labels" in last(model).get_params() else "thresholder__"
    if inner and model.thresholder is None:
        model = clone(model).set_params(thresholder=st.ContextCut())
    inner += "bayescut__" * (f"{inner}bayescut" in model.get_params() and bool(inner))
    settings = {f"{inner}max_labels": 1}
    if name == "QuantileCut":
        settings["labels_per_row"] = 1
    with warnings.catch_warnings():
        # Triage cannot queue the second label of a row either.
        warnings.simplefilter("ignore", UnmetTargetWarning)
        found = labels_of(fit(model, X, Y, settings))
    assert found.sum(axis=1).max() == 1
    assert (found * TRUTH).to_numpy().sum() > 0.9 * found.to_numpy().sum() > 120


@ability("Probabilities")
def check_probabilities(name):
    model = fitted(name)
    found = by_name(model, model.predict_proba(NEW, **given(model, NEW)))
    assert roc_auc_score(TRUTH, found, average=None).min() > 0.95
    assert np.abs(found.mean() - TRUTH.mean()).max() < 0.15


@ability("Saving")
def check_saving(name):
    st.save_thresholder(fitted(name), "model.npz")
    loaded = st.load_thresholder("model.npz")
    assert labels_of(loaded, NEW[sorted(NAMES)]).equals(labels_of(fitted(name)))
    assert hasattr(loaded, "predict_proba") == hasattr(fitted(name), "predict_proba")


@ability("ONNX")
def check_onnx(name):
    st.export_onnx(model := fitted(name), "model.onnx")
    session = InferenceSession("model.onnx")
    names = json.loads(session.get_modelmeta().custom_metadata_map["labels"])
    inputs = {"scores": NEW.to_numpy(), **given(model, NEW)}
    found = pd.DataFrame(session.run(["labels"], inputs)[0], columns=names)[NAMES]
    assert (found != labels_of(model)).to_numpy().sum() <= 2
    empty = session.run(["labels"], {key: rows[:0] for key, rows in inputs.items()})
    assert empty[0].shape == (0, 6)


@ability("``explain``")
def check_explain(name):
    model = fitted(name)
    found = explain(model, NEW, 3, labels=NAMES, **given(model, NEW))
    assert found.label.tolist() == NAMES
    assert found.predicted.tolist() == (labels_of(model).loc[3] == 1).tolist()
    assert found.score == pytest.approx(NEW.loc[3])


@ability("``estimate_score``")
def check_estimate_score(name):
    model = fitted(name)
    found = estimate_score(model, NEW, metric="f1_micro", **given(model, NEW))
    real = f1_score(TRUTH, labels_of(model), average="micro")
    assert found.score == pytest.approx(real, abs=0.08)


@ability("``review_queue``")
def check_review_queue(name):
    model = fitted(name)
    doubtful, rows = NEW.copy(), np.arange(10)
    doubtful.loc[rows, "dog"] = 0.5
    found = review_queue(model, doubtful, 120, **given(model, NEW))
    is_dog = model.classes_[found["label"]] == "dog"
    assert np.isin(rows, found["row"][is_dog]).sum() >= (3 if name == "ThresNet" else 5)


@ability("``drift_report``")
def check_drift_report(name):
    assert not drift_report(fitted(name), NEW, alpha=0.001).drifted
    found = drift_report(fitted(name), NEW.assign(boat=0.9)).labels
    assert found["label"][found["p_value"].argmin()] == "boat"


@pytest.mark.usefixtures("brief_training")
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("what", ABILITIES)
@pytest.mark.slow("segments round rules", "ThresNet")
def test_cell(what, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refusers, words, _ = REFUSALS.get(what, ((), "", ""))
    if name in refusers:
        with pytest.raises((ValueError, AttributeError), match=words):
            ABILITIES[what](name)
    else:
        ABILITIES[what](name)


def test_every_thresholder_is_in_the_table(thresholder_class):
    assert type(MODELS[thresholder_class.__name__]) is thresholder_class


def with_table(page):
    lines = [".. list-table::", "   :header-rows: 1", ""]
    rows = [("Ability", "Works on")]
    for what in ABILITIES:
        refusers, _, reason = REFUSALS.get(what, ((), "", ""))
        names = [f"``{name}``" for name in refusers if name not in ROUND_CUTS]
        names += ["wrappers around them"] * (ROUND_CUTS[0] in refusers)
        but = f" but {', '.join(names[:-1])} and {names[-1]}" if names else ""
        rows.append((what, f"Every model{but}. {reason}".strip()))
    for first, second in rows:
        lines += [f"   * - {first}", f"     - {second}"]
    block = r"(?<=\.\. begin abilities\n).*?(?=\.\. end abilities)"
    return re.sub(block, "\n" + "\n".join(lines) + "\n\n", page, flags=re.DOTALL)


def manual_page():
    pages = (Path(__file__).parents[1] / "doc").rglob("*.rst")
    return next(p for p in pages if ".. begin abilities" in p.read_text("utf-8"))


def test_the_manual_shows_this_table():
    page = manual_page().read_text("utf-8")
    assert with_table(page) == page, "run python tests/test_abilities.py"


if __name__ == "__main__":
    manual_page().write_text(with_table(manual_page().read_text("utf-8")), "utf-8")
