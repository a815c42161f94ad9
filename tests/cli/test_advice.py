"""An error's advice, copied from the message, leads to the right result."""

import ast
import json
import re
import shlex

import pytest

from sklearn_thresh.datasets import load_score_files

# Cut at 0.5, the scores give the true labels; misread, they do not.
SCORES = "id,oak,elm\nr1,0.9,0.2\nr2,0.1,0.8\nr3,0.3,0.4\n"
LABELS = "id,oak,elm\nr1,1,0\nr2,0,1\nr3,0,0\n"
RANKED = [(["oak", "elm"], [0.9, 0.2]), (["elm", "oak"], [0.8, 0.1])]
RANKED += [(["elm", "oak"], [0.4, 0.3])]


def lines(make):
    rows = ({"id": f"r{i}", **make(*row)} for i, row in enumerate(RANKED, 1))
    return "".join(json.dumps(row) + "\n" for row in rows)


def vector(names, scores):
    return [scores[names.index(name)] for name in ("oak", "elm")]


# The scores, the labels, and which of the options in the message applies.
CASES = {
    "logits beside probabilities": (
        lines(lambda n, s: {"labels": n, "probs": s, "logits": [v - 5 for v in s]}),
        LABELS,
        "--score-column",
    ),
    "another list as long": (
        lines(lambda n, s: {"scores": vector(n, s), "weights": [0.5, 1.5]}),
        LABELS,
        "--ignore-column 'weights'",
    ),
    "a vector beside a number": (
        lines(lambda n, s: {"out": vector(n, s), "took": 0.95}),
        LABELS,
        "--score-column 'out'",
    ),
    "ranked numbers": (
        lines(lambda n, s: {"top": [int(name == "elm") for name in n], "p": s}),
        "id,0,1" + LABELS.removeprefix("id,oak,elm"),
        "--label-column 'top'",
    ),
    "two models": (
        "id,model,label,score\nr1,m,oak,0.9\nr1,n,oak,0.1\nr2,m,elm,0.2\n"
        "r2,n,elm,0.8\nr3,m,elm,0.1\n",
        LABELS,
        "--ignore-column 'model'",
    ),
    "square": (
        '{"oak": [0.9, 0.1], "elm": [0.2, 0.8]}',
        "0,1\n1,0\n0,1\n",
        "--for s.json --keys labels",
    ),
    "a column of few values": (
        SCORES,
        "id,label,by\nr1,oak,al\nr1,oak,bo\nr2,elm,al\nr3,,al\n",
        "--ignore-column 'by'",
    ),
    "flags of any name": (
        SCORES,
        "id,label,z\nr1,oak,1\nr1,elm,0\nr2,elm,1\nr3,oak,0\n",
        "--score-column 'z'",
    ),
    "rows that wait": (
        SCORES,
        "id,tags,status\nr1,oak,completed\nr2,elm,completed\nr3,oak;elm,pending\n",
        "--score-column 'status'",
    ),
    "another word among verdicts": (
        SCORES,
        "id,label,answer\nr1,oak,accept\nr2,elm,accept\nr3,oak,reject\nr3,elm,hm\n",
        "--unknown=hm",
    ),
    "pairs": (SCORES, "id,label\nr1,oak\nr2,elm\n", "--missing-rows empty"),
    "no call": (SCORES, "id,tags\nr1,oak\nr2,elm\nr3,nocall\n", "--no-label 'nocall'"),
    "blank among lists": (
        SCORES,
        "id,tags\nr1,['oak']\nr2,['elm']\nr3,\n",
        "--allow-blank",
    ),
}
# Where the message lists the columns to choose from.
CHOICES = {"--score-column": "probs"}


def write_case(write, name):
    scores, labels, advice = CASES[name]
    suffix = "csv" if scores[0] != "{" else "jsonl" if "\n" in scores else "json"
    return write(f"s.{suffix}", scores), write("y.csv", labels), advice


@pytest.mark.parametrize("name", CASES)
def test_on_the_command_line(run, write, name):
    scores, labels, advice = write_case(write, name)
    command = f"fit {scores} {labels} -s SCut:threshold=0.5 -o m.npz --json"
    refusal = run(command)
    assert refusal.status == 1
    assert advice in refusal.err
    choice = [CHOICES[advice]] if advice in CHOICES else []
    assert all(repr(each) in refusal.err for each in choice)
    outcome = run(command, *shlex.split(advice), *choice)
    assert outcome.status == 0, outcome.err
    assert json.loads(outcome.out)["training_score"] == 1


@pytest.mark.parametrize("name", ["another list as long", "square", "pairs", "no call"])
def test_in_python(write, name):
    *files, advice = write_case(write, name)
    keyword = "score_options" if "--for" in advice else advice.split()[0][2:]
    keyword = keyword.replace("-", "_")
    with pytest.raises(ValueError, match=keyword) as refusal:
        load_score_files(*files)
    value = re.search(keyword + r"=('.*?'|\{.*?\})", str(refusal.value))[1]
    found = load_score_files(*files, **{keyword: ast.literal_eval(value)})
    assert ((found.data >= 0.5) == found.target).all()


def test_the_command_prints_the_account_that_python_returns(run, write):
    write("s.jsonl", lines(lambda n, s: {"out": {"n": n, "p": s}, "by": {"v": "2b"}}))
    write("y.csv", "id,label,ok,note\nr1,oak,yes,\nr2,elm,yes,\nr3,oak,no,\n")
    notes = load_score_files("s.jsonl", "y.csv").notes
    assert notes[:4] == [
        "s.jsonl: rows by 'id'; labels in 'out.n'; scores in 'out.p'",
        "s.jsonl: left out ['by']",
        "y.csv: rows by 'id'; labels in 'label'; verdicts in 'ok'",
        "y.csv: left out ['note']",
    ]
    told = run("fit s.jsonl y.csv -s SCut -o m.npz").err.splitlines()
    assert [line.strip() for line in told[1 : len(notes) + 1]] == notes
