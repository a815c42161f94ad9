"""Targets, segments, related rows and fits without labels, against Python."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest

import sklearn_thresh as st
from sklearn_thresh.metrics import (
    FBeta,
    PerLabel,
    PrecisionAtRecall,
    RecallAtPrecision,
    RecallAtSpecificity,
)

FIT = "fit scores.csv labels.csv -s CSCut -o m.npz"
BY_LABEL = PerLabel(
    {"news": PrecisionAtRecall(0.9), ("<b>", "=1+1"): RecallAtPrecision(0.8)},
    default="f2_macro",
)


def result(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


@pytest.mark.parametrize(
    ("words", "metric"),
    [
        ("F0.5_samples", "f0.5_samples"),
        ("FBeta:2,average=micro", FBeta(2, average="micro")),
        ("specificity=0.9,confidence=0.8", RecallAtSpecificity(0.9, confidence=0.8)),
        (
            "recall=0.8,average=samples,confidence=expected",
            PrecisionAtRecall(0.8, average="samples", confidence="expected"),
        ),
        (
            "f2_macro --metric-for news recall=0.9 --metric-for <b>,=1+1 precision=0.8",
            BY_LABEL,
        ),
        ("aims.json", BY_LABEL),
    ],
    ids=["name", "objective", "target", "rows", "by label", "file"],
)
def test_words_give_the_metric(run, write, frames, words, metric):
    aims = {"news": "recall=0.9", "<b>,=1+1": "precision=0.8", "*": "f2_macro"}
    write("aims.json", json.dumps(aims))
    assert result(run(f"{FIT} --metric {words} --json"))["metric"] == str(metric)
    expected = st.CSCut(metric=metric).fit(*frames).thresholds_
    assert_allclose(st.load_thresholder("m.npz").thresholds_, expected)


def test_each_target_gets_its_verdict(run, write):
    # Of 40 true rows, the labels are found in 36, 35 and 20. The last is never true.
    y = pd.DataFrame(np.ones((40, 4), int) * [1, 1, 1, 0], columns=list("abcd"))
    y.to_csv("y.csv")
    (y * (np.arange(40)[:, None] < [36, 35, 20, 0])).to_csv("p.csv")
    each = " ".join(f"--metric-for {label} recall=0.9" for label in y)
    found = result(run(f"evaluate p.csv y.csv {each} --json"))["targets"]
    verdicts = ["met", "nearly met", "missed", "no rows to tell"]
    assert [target["verdict"] for target in found] == verdicts
    assert_allclose(
        [found[1]["low"], found[1]["high"]], binomtest(35, 40).proportion_ci()
    )
    command = "evaluate p.csv y.csv --json --metric recall=0.9,average="
    assert result(run(f"{command}macro"))["targets"][0]["short_labels"] == ["b", "c"]
    assert result(run(f"{command}samples"))["targets"][0]["value"] == pytest.approx(
        91 / 120
    )


def test_segments_reach_every_command(run, frames):
    sites = np.array(["01", "2"] * 60)
    scores, labels = frames[0].mul(np.where(sites == "2", 2, 1), axis=0), frames[1]
    scores.assign(site=sites).to_csv("scores.csv")
    by_site, metric = "--segment-column site", PrecisionAtRecall(0.8)
    assert run(f"{FIT} {by_site} --metric recall=0.8").status == 0
    model = st.SegmentThresholder(st.CSCut(metric=metric), random_state=0)
    expected = model.fit(scores, labels, segments=sites).predict(scores, sites)
    printed = run(f"predict m.npz scores.csv --wide {by_site}").out
    assert_array_equal(pd.read_csv(io.StringIO(printed), index_col=0), expected)
    found = result(run(f"evaluate m.npz scores.csv labels.csv {by_site} --json"))
    for line in found["segments"]:
        own = labels[sites == line["segment"]].to_numpy() == 1
        recall = expected[sites == line["segment"]][own].mean()
        assert line["recall"] == pytest.approx(recall)
    why = result(
        run(f"explain m.npz scores.csv --row 001 --label news {by_site} --json")
    )
    assert why["threshold"] == [model.thresholders_["2"].thresholds_[0]]
    compare = "compare scores.csv labels.csv -s SCut --metric recall=0.8 --cv 2 --json"
    found, plain = (
        result(run(f"{compare} {each}"))["targets"][0]
        for each in (by_site, "--ignore-column site")
    )
    assert found["value"] == pytest.approx(0.8, abs=0.1)
    assert found["value"] != plain["value"]

    # One site alone is unlike all rows together, but has not drifted.
    scores.assign(site=sites)[1::2].to_csv("one.csv")
    assert run(f"monitor m.npz one.csv {by_site}").status == 0
    scores.assign(site="01")[1::2].to_csv("one.csv")
    assert run(f"monitor m.npz one.csv {by_site}").status == 3
    assert "Pass --segment-column" in run("predict m.npz scores.csv").err
    scores.assign(site="new").to_csv("new.csv")
    assert "--pool-new-segments" in run(f"predict m.npz new.csv {by_site}").err
    assert run(f"predict m.npz new.csv {by_site} --pool-new-segments").status == 0
    scores.assign(site=["2", ""] * 60).to_csv("new.csv")
    assert "line 3, column 'site'" in run(f"predict m.npz new.csv {by_site}").err


def test_a_model_from_python_may_number_its_segments(run, frames):
    sites = np.arange(120) % 2
    model = st.SegmentThresholder(st.SCut()).fit(*frames, segments=sites)
    st.save_thresholder(model, "m.npz")
    frames[1].assign(site=sites).to_csv("labels.csv")
    found = result(
        run("evaluate m.npz scores.csv labels.csv --segment-column site --json")
    )
    assert found["score"] == pytest.approx(model.score(*frames, segments=sites))


def test_related_rows_are_listed_by_their_ids(run, frames):
    untied = frames[0] + np.random.default_rng(0).random((120, 5)) / 10
    for name, frame in ("scores", untied), ("labels", frames[1]):
        copies = frame.loc[["005", "005"]].set_axis(pd.Index(["x", "y"], name="id"))
        pd.concat([copies[:1], frame, copies[1:]]).to_csv(f"{name}.csv")
    for command in FIT, "compare scores.csv labels.csv -s SCut":
        assert result(run(f"{command} --json"))["related_rows"] == [["x", "005", "y"]]
        assert "['x', '005', 'y']" in run(command).out


def test_a_hint_stands_in_for_the_labels(run, frames):
    scores, rates = frames[0], frames[1].mean()[::-1]
    rates.to_csv("rates.csv"), rates.to_json("rates.json", double_precision=15)
    inline = ",".join(f"{name}={100 * rate}%" for name, rate in rates.items())
    for words, hint in (
        (["--labels-per-row", "1.5"], {"labels_per_row": 1.5}),
        (["--frequencies", "rates.csv"], {"frequencies": rates}),
        (["--frequencies", "rates.json"], {"frequencies": rates}),
        (["--frequencies", inline], {"frequencies": rates}),
    ):
        assert run("fit scores.csv -o m.npz", *words).status == 0
        expected = st.QuantileCut(**hint).fit(scores).thresholds_
        assert_allclose(st.load_thresholder("m.npz").thresholds_, expected)
    assert run("monitor m.npz scores.csv").out.startswith("No drift")
