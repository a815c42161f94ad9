"""Options for each file, the forms of the output, and how a run ends."""

import csv
import io
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_thresh import CSCut, load_thresholder

SCORES = "image,roof,door,wall\n01,0.9,0.2,0.1\n02,0.8,0.7,0.2\n"
SCORES += "03,0.1,0.3,0.6\n04,0.2,0.9,0.8\n"
TABLE = "label,threshold\nroof,0.5\ndoor,0.5\nwall,0.5\n"


@pytest.mark.parametrize(
    "labels",
    [
        "image_name,tags\n01,roof\n02,roof door\n03,wall\n04,door wall\n",
        "key;Wall;Roof;Door\n01;0;1;0\n02;0;1;1\n03;1;0;0\n04;1;0;1\n",
        "01\troof\n02\troof\n02\tdoor\n03\twall\n04\tdoor\n04\twall\n",
        'id,labels\n01,"[""roof""]"\n02,"[""roof"", ""door""]"\n'
        '03,"[""wall""]"\n04,"[""door"", ""wall""]"\n',
    ],
)
def test_predict_writes_as_the_labels_were_written(run, write, labels):
    write("s.csv", SCORES), write("t.csv", TABLE)
    write("y.txt", labels)
    options = "--for y.txt --layout long" * labels.startswith("01")
    assert run(f"predict t.csv s.csv --like y.txt {options}").out == labels


NUMBERED = "id,0,1,2\na,0.9,0.2,0.8\nb,0.1,0.1,0.1\n", "0,0.5\n1,0.5\n2,0.5\n"
NAMED = "id,owl,jay\na,0.9,0.8\nb,0.1,0.1\n", "owl,0.5\njay,0.5\n"
CLIPS = "file,start,end,owl,jay\nw,0.0,2.5,0.9,0.8\nw,2.5,5.0,0.1,0.1\n", NAMED[1]


@pytest.mark.parametrize(
    ("files", "template", "options", "expected"),
    [
        (NUMBERED, "Id,Predicted\na,0\nb,0\n", "", "Id,Predicted\na,0 2\nb,\n"),
        (NAMED, "Id,P\na,0\nb,0\n", "", "--label-names"),
        (NAMED, "Id,P\na,0\nb,0\n", "--label-names n.txt", "Id,P\na,1 0\nb,\n"),
        (NAMED, "id,b\na,nocall\nb,nocall\n", "", "id,b\na,owl jay\nb,nocall\n"),
        (NAMED, "id,b\na,calm\nb,calm\n", "", "--no-label 'calm'"),
        (NAMED, "id,b\na,calm\n", "--no-label calm", "id,b\na,owl jay\nb,calm\n"),
        (NAMED, "tags,text,id\nowl,hi,a\n", "", "cannot fill its columns ['text']"),
        (NAMED, "tags,id\nowl;jay,a\n", "", "tags,id\nowl;jay,a\n,b\n"),
        (NAMED, "id,jay,owl\na,0.5,0.5\n", "", "id,jay,owl\na,1,1\nb,0,0\n"),
        (NAMED, "a|owl|jay\nb\n", "", "a|owl|jay\nb\n"),
        (CLIPS, None, "", "file,start,end,labels\nw,0.0,2.5,owl;jay\nw,2.5,5.0,\n"),
        (CLIPS, "file,tags\nw,owl\n", "", "the same key"),
        (NAMED, None, "--label-column name", "--label-column 'name' has no effect"),
    ],
)
def test_predict_writes_a_template_s_columns_or_refuses(
    run, write, files, template, options, expected
):
    write("s.csv", files[0]), write("t.csv", f"label,threshold\n{files[1]}")
    write("n.txt", "jay\nowl\n")
    like = f"--like {write('like.csv', template)}" if template else ""
    status, out, err = run(f"predict t.csv s.csv {like} {options}")
    assert (
        out == expected if "\n" in expected else (status, expected in err) == (1, True)
    )


def test_a_carriage_return_stays_in_its_cell(run, write):
    write("t.csv", "label,threshold\na,0.5\n")
    write("s.jsonl", json.dumps({"id": "x\r=1+1", "a": 0.9}))
    run("predict t.csv s.jsonl -o out.csv")
    with open("out.csv", newline="") as file:
        assert list(csv.reader(file)) == [["id", "labels"], ["x\r=1+1", "a"]]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_long_tables_and_probabilities(run, frames, suffix):
    read = (
        pd.read_parquet
        if suffix == "parquet"
        else lambda path: pd.read_csv(path, dtype={"id": str})
    )
    run("fit scores.csv labels.csv -s BayesCut -o m.npz")
    model, scores = load_thresholder("m.npz"), frames[0]
    expected, selected = model.predict_proba(scores), model.predict(scores) == 1
    run(f"predict m.npz scores.csv --wide --probabilities -o out.{suffix}")
    assert_allclose(read(f"out.{suffix}").set_index("id"), expected, atol=1e-6)
    os.remove(f"out.{suffix}")
    run(f"predict m.npz scores.csv --long --probabilities -o out.{suffix}")
    assert_allclose(read(f"out.{suffix}")["probability"], expected[selected], atol=1e-6)
    assert list(read(f"out.{suffix}")["id"]) == list(
        scores.index[selected.nonzero()[0]]
    )
    first = json.loads(
        run("predict m.npz scores.csv --probabilities --json").out.splitlines()[0]
    )
    assert_allclose(first["probabilities"], expected[0, selected[0]], atol=1e-6)


@pytest.mark.parametrize("mark", [" ", "/"])
def test_tags_of_an_unknown_separator_are_never_taken_whole(run, write, mark):
    write("p.csv", "id,tags\n1,a b\n2,a b\n3,b c\n4,c\n".replace(" ", mark))
    write("y.csv", "id,tags\n1,b\n2,a b\n3,c\n4,a c\n".replace(" ", mark))
    assert f"--tag-separator {mark!r}" in run("evaluate p.csv y.csv").err
    found = json.loads(run("evaluate p.csv y.csv --json --tag-separator", mark).out)
    assert (found["n_labels"], found["metrics"]["f1_micro"]) == (
        3,
        pytest.approx(10 / 13),
    )


def test_groups_weights_and_texts_reach_the_model_and_the_report(run, frames):
    scores, labels = frames
    weight = np.arange(120) % 4
    labels.assign(site=np.arange(120) // 6, w=weight, note="<i>a note").to_csv("y.csv")
    options = "--for y.csv --group-column site --weight-column w --text-column note"
    out = run(f"compare scores.csv y.csv -s CSCut --report r.html {options}").out
    assert "&lt;i&gt;a note" in Path("r.html").read_text(encoding="utf-8")
    assert options in out
    assert run("", *shlex.split(out.splitlines()[-1])[1:], "-s", "CSCut").status == 0
    expected = CSCut().fit(scores, labels, weight, np.arange(120) // 6)
    assert_allclose(load_thresholder("model.npz").thresholds_, expected.thresholds_)
    assert (
        "no table of that name"
        in run("fit scores.csv y.csv -o m.npz --for z --header 1").err
    )


def test_fit_says_when_it_keeps_training_rows(run, frames):
    fit = "fit scores.csv labels.csv -o m.npz -s ContextCut"
    assert "top scores of 120 training rows" in run(f"{fit}:n_neighbors=5").out
    assert "training rows" not in run(fit).out


def test_a_console_that_lacks_a_letter(run, write, monkeypatch):
    write("y.csv", "id,tags\n1,猫\n")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "cp1252"))
    assert run("evaluate y.csv y.csv --per-label").status == 0
    assert b"\\u732b" in raw.getvalue()


def test_labels_that_no_rows_bear_out(run, write):
    (
        write("s.txt", "2 10000000\n0:0.5\n1:0.7\n"),
        write("y.txt", "2 10000000\n0:1\n1:1\n"),
    )
    assert "s.txt: it declares 10,000,000 labels" in run("fit s.txt y.txt -o m.npz").err


@pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")
def test_sigterm_and_a_full_disk(run, write, monkeypatch):
    write("s.csv", SCORES), write("t.csv", TABLE)
    assert "/dev/full: No space left" in run("predict t.csv s.csv -o /dev/full").err
    monkeypatch.setattr(
        "sklearn_thresh.cli._output.csv_bytes",
        lambda *_: signal.raise_signal(signal.SIGTERM),
    )
    assert run("predict t.csv s.csv -o out.csv").status == 143
    assert sorted(os.listdir()) == ["s.csv", "t.csv"]


def test_ctrl_c_while_the_libraries_load():
    program = """
import sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        raise KeyboardInterrupt
sys.addaudithook(interrupt)
from sklearn_thresh.cli import main
sys.exit(main(["predict", "a", "b"]))
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (130, "sklearn-thresh: interrupted\n")


CASES = {
    "triples": "scores.tsv labels.tsv",
    "triples-with-preamble": "scores.txt labels.csv",
    "detections": "scores.csv labels.csv --label-column common_name",
    "fasttext": "scores.txt labels.txt",
    "choices-cells": "scores.csv labels.csv",
    "headerless-labels": "scores.csv labels.tsv --label-names names.txt",
    "uncertain-cells": "scores.csv labels.csv --allow-blank --unknown=-1",
    "absent-keys": "scores.csv labels.jsonl --unknown absent",
    "submission": "scores.csv labels.csv",
    "ragged": "predicted.psv labels.csv",
    "empty-rows": "predicted.csv labels.csv --zero-division 1 --metric f1_samples",
}


@pytest.mark.parametrize("case", CASES)
def test_the_shared_cases(run, shared, case, monkeypatch, tmp_path):
    monkeypatch.chdir(shared / "cases" / "files" / case)
    if CASES[case].startswith("predicted"):
        outcome = run(f"evaluate {CASES[case]} --json")
    else:
        outcome = run(f"fit {CASES[case]} -s SCut --json -o", str(tmp_path / "m.npz"))
    assert outcome.status == 0, outcome.err
    found = json.loads(outcome.out)
    assert found.get("score", found.get("training_score")) == 1
    assert found["n_rows"] == (3 if case.startswith(("triples", "detections")) else 4)
    assert found["n_labels"] == (2 if case in ("detections", "empty-rows") else 3)
