"""Options that say which cells of the true labels are unknown."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from sklearn_thresh import CSCut, load_thresholder

GUESS = "id,a,b\nr1,1,1\nr2,1,0\nr3,0,1\n"
# The known cells agree with GUESS. Read as 0, the unknown (r1, b) gives 6 / 7.
FILES = {
    "value": ("y.csv", "id,a,b\nr1,1,-1.0\nr2,1,0\nr3,0,1\n", "--unknown=-1"),
    "word": ("y.csv", "id,a,b\nr1,1,Unsure\nr2,1,0\nr3,0,1\n", "--unknown unsure"),
    "blank": ("y.csv", "id,a,b\nr1,1,\nr2,1,0\nr3,0,1\n", "--unknown blank"),
    "NA": ("y.csv", "id,a,b\nr1,1,NA\nr2,1,\nr3,,1\n", "--unknown NA --allow-blank"),
    "column": ("y.csv", "id,a\nr1,1\nr2,1\nr3,0\n", "--unknown absent"),
    "row of tags": ("y.csv", "id,tags\nr1,?\nr2,a\nr3,b\n", "--unknown ?"),
    "blank tags": ("y.csv", "id,tags\nr1,\nr2,a\nr3,b\n", "--unknown blank"),
    "key": (
        "y.jsonl",
        '{"id":"r1","a":1}\n{"id":"r2","a":1,"b":0}\n{"id":"r3","a":0,"b":1}\n',
        "--unknown absent",
    ),
    "null": (
        "y.jsonl",
        '{"id":"r1","cats":{"a":1,"b":null}}\n{"id":"r2","cats":{"a":1,"b":0}}\n'
        '{"id":"r3","cats":{"a":0,"b":1}}\n',
        "--unknown blank",
    ),
}


def cats(*rows):
    return "".join(
        json.dumps({"id": f"r{i}", "cats": row}) + "\n" for i, row in enumerate(rows, 1)
    )


def f1(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)["metrics"]["f1_micro"]


@pytest.mark.parametrize("name", FILES)
def test_unknown_cells_count_in_nothing(run, write, name):
    path, text, options = FILES[name]
    command = f"evaluate {write('guess.csv', GUESS)} {write(path, text)} --json"
    outcome = run(f"{command} {options}")
    assert f1(outcome) == 1
    assert "cells are unknown" in outcome.err
    if "tags" not in name:
        refusal = run(command)
        assert refusal.status == 1
        assert "--unknown=" in refusal.err


def test_absent_keys_are_never_zeros_in_silence(run, write):
    command = f"evaluate {write('guess.csv', GUESS)} y.jsonl --json"
    write("y.jsonl", cats({"a": 1.0}, {"a": 1.0, "b": 0.0}, {"a": 0.0, "b": 1.0}))
    outcome = run(command)
    assert f1(outcome) == 1
    assert "absent keys read as unknown" in outcome.err
    assert f1(run(f"{command} --allow-blank")) == pytest.approx(6 / 7)
    write("y.jsonl", cats({"a": 1}, {"a": 1}, {"b": 1}))
    outcome = run(command)
    assert f1(outcome) == pytest.approx(6 / 7)
    assert "absent keys read as 0" in outcome.err
    assert f1(run(f"{command} --unknown absent")) == 1


def test_predictions_cannot_be_unknown(run, write):
    write("y.csv", FILES["value"][1])
    assert "y.csv, line 2" in run("evaluate y.csv y.csv --unknown=-1").err


@pytest.mark.parametrize("path", ["y.csv", "y.parquet", "y.npy", "y.npz", "sparse.npz"])
def test_fit_equals_the_library(run, frames, path):
    scores, labels = frames
    y = labels.mask(np.random.default_rng(0).random(labels.shape) < 0.4)
    y.to_csv("y.csv")
    y.astype("boolean").to_parquet("y.parquet")
    np.save("y.npy", y)
    np.savez("y.npz", y=y)
    sp.save_npz("sparse.npz", sp.csr_array(y.to_numpy()))
    outcome = run(f"fit scores.csv {path} -s CSCut -o m.npz --unknown blank")
    assert outcome.status == 0, outcome.err
    expected = CSCut().fit(scores, y).thresholds_
    assert load_thresholder("m.npz").thresholds_ == pytest.approx(expected)


def test_the_report_and_its_command(run, frames):
    y = frames[1].mask(np.random.default_rng(0).random((120, 5)) < 0.4, -1)
    y.iloc[:3] = y.iloc[:, 0] = -1
    pd.DataFrame(y).to_csv("y.csv")
    outcome = run("compare scores.csv y.csv --unknown=-1 -s CSCut --report r.html")
    assert "--unknown=-1" in outcome.out, outcome.err
    assert f"{(y < 0).sum().sum()} unknown cells" in Path("r.html").read_text("utf-8")
