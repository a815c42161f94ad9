"""The main commands, against the same steps in Python."""

import io
import json
import os
import re
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import f1_score, hamming_loss

from sklearn_thresh import (
    AutoThresholder,
    CSCut,
    PCut,
    SCut,
    load_thresholder,
    save_thresholder,
)
from sklearn_thresh.datasets._files import in_blocks
from sklearn_thresh.datasets._tables import delimited
from sklearn_thresh.model_selection import compare_thresholders

FIT = "fit scores.csv labels.csv -o model.npz"
EARLIER = "id,labels\n1,news\n"


@pytest.fixture
def model(frames):
    cut = CSCut(shrinkage=0).fit(*frames)
    save_thresholder(cut, "model.npz")
    return cut


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "in_blocks", partial(in_blocks, size=30_000))


def result(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def test_compare_gives_the_library_s_table_and_a_command_that_works(run, frames):
    command = "compare scores.csv labels.csv --metric f1_macro -s scut -s CSCut --cv 3"
    expected = compare_thresholders(
        [SCut(), CSCut()], *frames, metric="f1_macro", cv=3, random_state=0
    )
    table = pd.DataFrame(result(run(f"{command} --json"))["results"])
    assert list(table["name"]) == ["untuned", "scut", "CSCut"]
    assert_allclose(table["score"], expected["score"])
    outcome = run(command)
    assert f"{expected['score'][1]:.4f}" in outcome.out
    assert "120 rows and 5 labels" in outcome.err
    assert run("", *shlex.split(outcome.out.splitlines()[-1])[1:]).status == 0
    assert load_thresholder("model.npz").metric == "f1_macro"


def test_by_default_fit_chooses_as_in_python_among_what_compare_shows(run, frames):
    fitted = result(run(f"{FIT} --cv 2 --json"))
    expected = AutoThresholder(cv=2, random_state=0).fit(*frames)
    loaded = load_thresholder("model.npz")
    assert_array_equal(loaded.predict(frames[0]), expected.predict(frames[0]))
    compared = result(run("compare scores.csv labels.csv --cv 2 --json"))
    assert len(compared["results"]) == len(fitted["results"]) > 4
    assert "SCut:scaling=max" in [row["name"] for row in compared["results"]]


def test_defaults_narrow_to_what_the_options_allow(run, frames):
    assert run(f"{FIT} --table table.csv").status == 0
    assert len(pd.read_csv("table.csv")) == 5
    metric = "RecallAtPrecision:min_precision=0.5,confidence=0.8"
    compared = result(
        run(f"compare scores.csv labels.csv --cv 2 --metric {metric} --json")
    )
    assert "RCut" not in [row["name"] for row in compared["results"]]


def test_fit_takes_parameters_and_writes_a_table(run, frames):
    outcome = run(f"{FIT} -s CSCut:shrinkage=0 --metric FBeta:beta=2 --table t.json -q")
    assert (outcome.status, outcome.err) == (0, "")
    fitted = load_thresholder("model.npz")
    assert (fitted.shrinkage, fitted.metric.beta) == (0, 2)
    expected = CSCut(shrinkage=0, metric=fitted.metric).fit(*frames)
    table = json.loads(Path("t.json").read_text())
    assert table == dict(zip(expected.classes_, expected.thresholds_, strict=True))


@pytest.mark.parametrize(
    "strategy",
    [
        "DSCut",
        "BatchCut",
        "QuantileCut:labels_per_row=1",
        "ensemble:thresholder=CSCut,cv=2",
        "hybrid:thresholders=SCut+RCut,cv=2",
    ],
)
def test_any_thresholder_fits_predicts_and_is_evaluated(run, frames, strategy):
    fitted = result(run(f"{FIT} -s {strategy} --max-labels 3 --json"))
    name = type(load_thresholder("model.npz")).__name__.removesuffix("Thresholder")
    assert name.lower() == strategy.partition(":")[0].lower()
    assert run("predict model.npz scores.csv -o out.csv").status == 0
    measured = result(run("evaluate out.csv labels.csv --json"))
    assert measured["score"] == pytest.approx(fitted["training_score"])


def save_as(suffix, frame, path):
    match suffix:
        case "tsv":
            frame.to_csv(path, sep="\t")
        case "parquet":
            frame.to_parquet(path)
        case "jsonl":
            frame.reset_index().to_json(path, orient="records", lines=True)
        case "npy":
            np.save(path, frame.to_numpy())
        case "npz":
            sp.save_npz(path, sp.csr_array(frame.to_numpy()))
        case "txt":
            text = io.BytesIO()
            dump_svmlight_file(frame, np.zeros(frame.shape), text, multilabel=True)
            Path(path).write_bytes(b"%d %d\n" % frame.shape + text.getvalue())


@pytest.mark.parametrize("suffix", ["tsv", "parquet", "jsonl", "npy", "npz", "txt"])
def test_every_format_gives_the_same_model(run, frames, model, suffix):
    files = f"s.{suffix}", f"l.{suffix}"
    for frame, path in zip(frames, files, strict=True):
        save_as(suffix, frame, path)
    assert run("fit -s CSCut:shrinkage=0 -o other.npz", *files).status == 0
    assert_allclose(load_thresholder("other.npz").thresholds_, model.thresholds_)
    measured = result(run("evaluate --json model.npz", *files))
    assert measured["score"] == pytest.approx(model.score(*frames))


@pytest.mark.parametrize("wide", ["", "--wide"])
@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "npz"])
def test_every_output_reads_back(run, frames, model, small_blocks, suffix, wide):
    frames[0].iloc[::-1, ::-1].to_csv("new.csv")
    assert run(f"predict model.npz new.csv -o out.{suffix} {wide}").out == ""
    measured = result(run(f"evaluate out.{suffix} labels.csv --per-label --json"))
    expected = f1_score(frames[1], model.predict(frames[0]), average=None)
    found = {row["label"]: row["f1"] for row in measured["labels"]}
    assert found == pytest.approx(dict(zip(model.classes_, expected, strict=True)))


def test_predict_writes_tags_by_id_and_no_formula(run, write):
    scores = pd.DataFrame([[0.9, 0.1], [0.1, 0.9]], columns=["=1+1", "<b>"])
    save_thresholder(SCut(0.5).fit(scores, np.eye(2)), "model.npz")
    write("new.csv", "<b>,id,=1+1\n0.9,007,0.6\n0.1,@x,0.2\n")
    assert run("predict model.npz new.csv").out == "id,labels\n007,'=1+1;<b>\n'@x,\n"
    assert run("predict model.npz new.csv --wide").out.startswith("id,'=1+1,<b>\n")
    assert run("predict model.npz new.csv --json").out == (
        '{"id": "007", "labels": ["=1+1", "<b>"]}\n{"id": "@x", "labels": []}\n'
    )


def test_a_model_without_names_takes_them_from_the_files(run, write):
    save_thresholder(SCut(0.5).fit(np.eye(2), np.eye(2)), "model.npz")
    write("names.txt", "x\ny\n")
    for text, options, label in [
        ("a,b\n0.1,0.9\n", "", "b"),
        ("1,0\n0.1,0.9\n", "--header 1", "0"),
        ("1:0.9\n", "", "1"),
        ("1:0.9\n", "--label-names names.txt", "y"),
    ]:
        outcome = run(f"predict model.npz {write('new', text)} {options}")
        assert outcome.out == f"labels\n{label}\n"


def test_a_batch_method_sees_all_rows_at_once(run, frames, small_blocks):
    cut = PCut().fit(*frames)
    save_thresholder(cut, "model.npz")
    assert run("predict model.npz scores.csv -o out.npz").status == 0
    assert_array_equal(sp.load_npz("out.npz").toarray(), cut.predict(frames[0]))


def test_evaluate_agrees_with_scikit_learn(run, frames, model):
    scores, labels = frames
    measured = result(run("evaluate model.npz scores.csv labels.csv --json"))
    for key, predicted in (
        ("metrics", model.predict(scores)),
        ("untuned", scores >= 0.5),
    ):
        for average in ("micro", "macro", "samples"):
            expected = f1_score(labels, predicted, average=average, zero_division=0)
            assert measured[key][f"f1_{average}"] == pytest.approx(expected)
        assert measured[key]["hamming_loss"] == hamming_loss(labels, predicted)
    text = run("evaluate model.npz --per-label scores.csv labels.csv").out
    assert f"{measured['score']:.4f}" in text
    assert "\n<b> " in text


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("", 2, "COMMAND"),
        ("fit scores.csv labels.csv", 2, "--output"),
        ("fit scores.csv -o model.npz", 2, "true labels, or else --frequencies"),
        (f"{FIT} --labels-per-row 1", 2, "none of labels"),
        ("fit scores.csv -o m --labels-per-row 1 --frequencies 1", 2, "not allowed"),
        ("fit scores.csv -o m --labels-per-row 1 -s SCut", 1, "needs a file of true"),
        ("fit scores.csv -o m --frequencies 20", 1, "from 0 to 1"),
        ("fit scores.csv -o m --frequencies nws=0.1", 1, "'nws', which is not"),
        (f"{FIT} --metric recall=95", 1, "min_recall must be"),
        (f"{FIT} --metric recall=0.99,confidence=0.99 -s SCut", 1, "can certify"),
        (f"{FIT} --metric recall=0.5,confidence=0.9 --max-labels 2", 1, "--max-l"),
        (f"{FIT} --metric-for nws hamming", 1, "a metric is given for 'nws'"),
        (f"{FIT} --metric-for news hamming --metric-for news f2_macro", 1, "two"),
        (f"{FIT} -s segment", 1, "--segment-column"),
        ("predict model.npz scores.csv --segment-column id", 1, "not fitted by seg"),
        (f"{FIT} --encoding latin-99", 2, "unknown encoding"),
        ("fit absent.csv labels.csv -o model.npz", 1, "absent.csv: No such file"),
        ("fit labels.csv scores.csv -o model.npz", 1, "scores.csv, line 2.* swapped"),
        ("fit scores.csv labels.csv -o labels.csv", 1, "also uses that file"),
        ("fit scores.csv labels.csv -o a/b.npz", 1, "folder does not exist"),
        (f"{FIT} -s best", 1, "no strategy 'best'.* CSCut"),
        (f"{FIT} -s SCut:size=1", 1, "cannot read 'size=1'.* threshold"),
        (f"{FIT} -s SCut:threshold=high", 1, "threshold .*'high'"),
        (f"{FIT} -s EnsembleThresholder", 1, "needs its thresholder"),
        (f"{FIT} --metric auc", 1, "no metric 'auc'.* f1_macro"),
        (f"{FIT} -s SCut --min-labels 9", 1, "min_labels"),
        (f"{FIT} -s RCut --table t.csv", 1, "would not predict as"),
        ("compare scores.csv labels.csv --cv 1 --report r.html", 1, "cv|n_splits"),
        ("predict scores.csv model.npz -o out.csv", 1, "not a saved thresholder"),
        ("predict model.npz late.csv -o out.csv", 1, "line 122, column 'news'"),
        ("predict model.npz scores.csv -o out.xlsx", 1, "must end in"),
        ("evaluate model.npz labels.csv", 1, "this is a saved model"),
        ("evaluate scores.csv labels.csv", 1, "scores.csv, line 2.* score"),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(
    run, write, model, small_blocks, command, status, message
):
    write("late.csv", Path("scores.csv").read_text("utf-8") + "last,?,0,0,0,0\n")
    write("out.csv", EARLIER)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = run(command and f"{command} --quiet")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (status, "", 1)
    assert re.search(f"error: .*({message})", outcome.err)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(os.name != "posix", reason="relies on SIGPIPE's conventions")
def test_predict_answers_before_its_input_ends_and_stops_with_its_reader(model):
    command = [sys.executable, "-m", "sklearn_thresh.cli", "predict", "model.npz", "-"]
    endless = "print(open('scores.csv').readline().strip())\n"
    endless += "while True: print('row,0,0,0,0,0')"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", endless], **pipes) as feed,
        subprocess.Popen(command, stdin=feed.stdout, **pipes) as process,
    ):
        try:
            assert process.stdout.read(15) == b"id,labels\nrow,\n"
            process.stdout.close()
            assert (process.wait(120), process.stderr.read()) == (141, b"")
        finally:
            feed.kill()
            process.kill()


def test_ctrl_c_leaves_the_earlier_output(run, write, model, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn_thresh.cli._output.csv_bytes", interrupt)
    outcome = run(f"predict model.npz scores.csv -o {write('out.csv', EARLIER)}")
    assert (outcome.status, outcome.err) == (130, "sklearn-thresh: interrupted\n")
    assert Path("out.csv").read_text() == EARLIER
    assert not list(Path().glob(".*"))


def test_without_the_extra_the_error_names_it(run, monkeypatch):
    for name in ("_predict", "_output"):
        monkeypatch.delitem(sys.modules, f"sklearn_thresh.cli.{name}", raising=False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "'cli' extra" in run("predict model.npz scores.csv").err


def test_suspects_names_a_planted_slip(run):
    rng = np.random.default_rng(0)
    ids = pd.Index([f"{i:03}" for i in range(300)], name="id")
    y = pd.DataFrame(rng.random((300, 3)) < 0.4, ids, ["a", "=b", "c"]).astype(int)
    (9 * y + rng.normal(size=y.shape)).to_csv("s.csv")
    y.loc["007", "=b"] = given = 1 - y.loc["007", "=b"]
    y.iloc[::-1, ::-1].to_csv("y.csv")
    (found,) = json.loads(run("suspects s.csv y.csv -n 1 --json").out)
    assert (found["row"], found["label"], found["given"]) == ("007", "=b", given)
    run("suspects s.csv y.csv -n 1 -o out.csv")
    assert (
        Path("out.csv")
        .read_text(encoding="utf-8")
        .splitlines()[1]
        .startswith("007,'=b,")
    )
