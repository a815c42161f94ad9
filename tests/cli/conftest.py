from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

from sklearn_thresh.cli import main
from sklearn_thresh.datasets import make_label_scores

NAMES = ["news", "<b>", "=1+1", "$x^$", "café au lait"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    def write(name, text, encoding="utf-8"):
        Path(name).write_bytes(text.encode(encoding))
        return name

    return write


@pytest.fixture
def run(capsys):
    def run(command, *more):
        try:
            status = main([*command.split(), *more])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def frames():
    """Scores and labels, also saved with their rows and columns in different orders."""
    X, y = make_label_scores(120, 5, 12, 0.6, noise=0.4, random_state=0)
    ids = pd.Index([f"{i:03}" for i in range(120)], name="id")
    scores = pd.DataFrame(0.4 * X.astype(float) / X.max(), ids, NAMES).round(4)
    labels = pd.DataFrame(y, ids, NAMES)
    scores.to_csv("scores.csv")
    labels.iloc[::-1, ::-1].to_csv("labels.csv")
    return scores, labels
