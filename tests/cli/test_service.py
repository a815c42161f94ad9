"""Rules, review, explanations, monitoring and export on the command line."""

import json
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from onnxruntime import InferenceSession
from sklearn.pipeline import make_pipeline

from sklearn_thresh import CSCut, load_thresholder, save_thresholder
from sklearn_thresh.calibration import ScoreCalibrator
from sklearn_thresh.inspection import estimate_score, review_queue

FIT = "fit scores.csv labels.csv -o m.npz"


def table(outcome):
    assert outcome.status == 0, outcome.err
    return pd.read_csv(StringIO(outcome.out), dtype={"id": str}, index_col="id")


def test_rules_and_pins(run, write, frames):
    write("rules.json", '{"never": ["<b>"], "exactly_one": [["news", "=1+1"]]}')
    assert run(f"{FIT} --rules rules.json --pin =1+1=0.25").status == 0
    assert load_thresholder("m.npz").thresholder_.thresholds_[2] == 0.25
    found = table(run("predict m.npz scores.csv --wide")).to_numpy()
    assert (found[:, 0] + found[:, 2] == 1).all()
    assert not found[:, 1].any()


@pytest.mark.parametrize(
    ("rules", "options", "message"),
    [
        ("{", "--rules r.json", "r.json, line 1: this is not JSON"),
        ('{"never": [[["a"]]]}', "--rules r.json", "nested more deeply"),
        ('{"ban": []}', "--rules r.json", "keys are among"),
        ('{"never": ["nws"]}', "--rules r.json -s SCut", "never names 'nws'"),
        ("", "--pin news", "cannot read --pin"),
        ("", "--pin news=1 -s RCut", "needs the strategy CSCut"),
    ],
)
def test_bad_rules_and_pins(run, write, frames, rules, options, message):
    write("r.json", rules)
    assert message in run(f"{FIT} {options}").err
    assert not Path("m.npz").exists()


@pytest.mark.filterwarnings("ignore::sklearn_thresh.metrics.UnmetTargetWarning")
def test_triage_writes_what_to_review(run, frames):
    assert (
        "for review"
        in run(
            f"{FIT} -s triage:thresholder=SCut,min_precision=0.95,min_recall=0.95"
        ).out
    )
    expected = np.hstack(load_thresholder("m.npz").triage(frames[0]))
    assert expected[:, 5:].any()
    assert_array_equal(table(run("predict m.npz scores.csv --wide")), expected)
    assert list(table(run("predict m.npz scores.csv"))) == ["labels", "review"]
    targets = json.loads(run("evaluate m.npz scores.csv labels.csv --json").out)[
        "targets"
    ]
    kept, y = expected[:, :5] | expected[:, 5:], frames[1].to_numpy()
    assert targets[1]["value"] == pytest.approx((kept & y).sum() / y.sum())
    run("predict m.npz scores.csv -o out.parquet")
    assert_array_equal(
        pd.read_parquet("out.parquet")["review"].map(len), expected[:, 5:].sum(axis=1)
    )


def test_the_commands_give_what_the_library_does(run, frames):
    scores = frames[0]
    run(f"{FIT} -s CSCut")
    model = load_thresholder("m.npz")
    queue, (first,) = (
        review_queue(model, scores, 1),
        json.loads(run("review m.npz scores.csv -n 1 --json").out),
    )
    assert (first["row"], first["label"]) == (
        scores.index[queue["row"][0]],
        scores.columns[queue["label"][0]],
    )

    why = json.loads(run("explain m.npz scores.csv --row 007 --label news --json").out)
    assert (why["score"], why["threshold"]) == (
        [scores.loc["007", "news"]],
        [model.thresholds_[0]],
    )
    assert run("explain m.npz scores.csv --row 007").out.startswith("Row 007")
    assert "no row with the id '7'" in run("explain m.npz scores.csv --row 7").err

    status, out, _ = run("monitor m.npz scores.csv --json")
    assert (status, json.loads(out)["score"]) == (
        0,
        estimate_score(model, scores).score,
    )
    (scores / 3).to_csv("weak.csv")
    status, out, _ = run("monitor m.npz weak.csv")
    assert (status, "have drifted" in out) == (3, True)

    assert run("export m.npz -o m.onnx").status == 0
    served = InferenceSession("m.onnx").run(None, {"scores": scores.to_numpy("f4")})
    assert_array_equal(served[0], model.predict(scores.astype("f4")))


@pytest.mark.filterwarnings("default::sklearn_thresh.ScoreShiftWarning")
def test_a_pipeline_is_a_model_like_any_other(run, frames, monkeypatch):
    scores, labels = frames[0], frames[1].iloc[:, ::-1]
    model = make_pipeline(ScoreCalibrator(random_state=0), CSCut()).fit(scores, labels)
    save_thresholder(model, "m.npz")
    found = table(run("predict m.npz scores.csv --wide"))
    assert_array_equal(found, model.predict(scores))
    measured = json.loads(run("evaluate m.npz scores.csv labels.csv --json").out)
    assert measured["score"] == pytest.approx(model.score(scores, labels))
    for command in "review", "monitor", "explain --row 007":
        assert run(f"{command} m.npz scores.csv").status == 0
    (100 * scores).to_csv("percent.csv")
    assert "SKLEARN_THRESH_ALLOW_SHIFT=1" in run("predict m.npz percent.csv").err
    monkeypatch.setenv("SKLEARN_THRESH_ALLOW_SHIFT", "1")
    status, _, told = run("predict m.npz percent.csv")
    assert (status, "warning: The scores are unlike" in told) == (0, True)


@pytest.mark.parametrize(
    "more", ["-s BayesCut", "-s SCut", "-s SCut --segment-column s"]
)
def test_probabilities_keep_the_rules(run, write, frames, more):
    frames[0].assign(s=np.arange(120) % 2).to_csv("scores.csv")
    reading = "--segment-column s" if "segment" in more else "--ignore-column s"
    write("rules.json", '{"never": ["<b>"], "hierarchy": {"news": "$x^$"}}')
    assert run(f"{FIT} --rules rules.json {more} {reading}").status == 0
    found = table(run(f"predict m.npz scores.csv --wide --probabilities {reading}"))
    assert not found["<b>"].any()
    assert (found["news"] <= found["$x^$"]).all()
    assert found["news"].corr(frames[1]["news"]) > 0.3


def test_an_edited_table_and_empty_rows(run, write):
    write("t.csv", "label,threshold\nb,0.5\na,0.85\n")
    write("s.csv", "id,a,b\nr1,0.9,0.1\nr2,0.8,0.2\n")
    write("y.csv", "id,tags\nr1,a\nr2,\n")
    assert run("predict t.csv s.csv").out == "id,labels\nr1,a\nr2,\n"
    for option, value in ("", 0.5), ("--zero-division 1", 1):
        found = json.loads(run(f"evaluate t.csv s.csv y.csv --json {option}").out)
        assert found["metrics"]["f1_samples"] == value
