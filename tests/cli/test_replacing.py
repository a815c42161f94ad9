"""A command replaces its own kind of output, and no other file."""

from pathlib import Path

import pytest
import scipy.sparse as sp

from sklearn_thresh import CSCut, save_thresholder

PREDICT = "predict m.npz scores.csv"
COMMANDS = {
    "fit scores.csv labels.csv -s SCut -o": ".npz",
    "fit scores.csv labels.csv -s SCut -o new.npz --table": ".csv",
    "fit scores.csv labels.csv -s CSCut -o new.npz --table": ".json",
    "export m.npz -o": ".onnx",
    "review m.npz scores.csv -o": ".csv",
    f"{PREDICT} -o": ".csv",
    f"{PREDICT} --long -o": ".parquet",
    f"{PREDICT} --wide -o": ".jsonl",
    f"{PREDICT} -q -o": ".npz",
}


@pytest.fixture(autouse=True)
def others(frames, write):
    scores, labels = frames
    save_thresholder(CSCut().fit(scores, labels), "m.npz")
    scores.to_csv("other.csv")
    scores.to_parquet("other.parquet")
    scores.to_json("other.json")
    scores.reset_index().to_json("other.jsonl", orient="records", lines=True)
    sp.save_npz("other.npz", sp.csr_array(labels))
    write("other.onnx", "\x08\x08\x12\x07pytorch")


def assert_kept(run, command, path):
    before = Path(path).read_bytes()
    outcome = run(command, path)
    assert (outcome.status, Path(path).read_bytes()) == (1, before)
    assert "this file exists" in outcome.err


@pytest.mark.parametrize(("command", "suffix"), COMMANDS.items())
def test_only_an_earlier_output_is_replaced(run, write, command, suffix):
    assert_kept(run, command, f"other{suffix}")
    write(f"out{suffix}", "")
    assert [run(command, f"out{suffix}").status for _ in range(2)] == [0, 0]


def test_near_kinds(run, write):
    assert_kept(run, f"{PREDICT} -o", "labels.csv")
    assert_kept(run, f"{PREDICT} --wide -o", "other.csv")
    assert_kept(run, f"{PREDICT} --long -o", write("s.csv", "id,label,score\n1,a,.5"))
    assert_kept(
        run, "review m.npz scores.csv -o", write("l.csv", "row,label,ok\n1,a,1")
    )
    assert_kept(run, "suspects scores.csv labels.csv -o", "other.csv")
    assert_kept(run, "compare scores.csv labels.csv --report", write("i.html", "<p>"))
    assert_kept(run, "fit scores.csv labels.csv -o", "other.csv")
    assert_kept(run, "export m.npz -o", "other.npz")
