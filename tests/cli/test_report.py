import base64
import json
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.metrics import precision_score, recall_score

from sklearn_thresh.datasets import make_label_scores


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.texts, self.tags, self.images = [], set(), {}
        self.feed(Path(path).read_text("utf-8"))

    @property
    def text(self):
        return " ".join("".join(self.texts).split())

    def handle_data(self, data):
        self.texts.append(data)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        attrs = dict(attrs)
        assert "href" not in attrs
        if "src" in attrs:
            content = attrs["src"].removeprefix("data:image/svg+xml;base64,")
            image = ElementTree.fromstring(base64.b64decode(content, validate=True))
            self.images[attrs["alt"]] = [e.text for e in image.iterfind(".//{*}text")]


def report(run, arguments):
    outcome = run(f"compare {arguments} --cv 2 --report page.html --json")
    assert outcome.status == 0, outcome.err
    return Page("page.html"), json.loads(outcome.out)


def test_the_page_shows_the_results_and_keeps_names_as_text(run, frames):
    scores, labels = (f.rename(index="<script>{}".format) for f in frames)
    scores.to_csv("scores.csv")
    labels.to_csv("labels.csv")
    page, _ = report(run, "scores.csv labels.csv -s SCut:threshold=0.2 --report-rows")
    assert page.tags.isdisjoint(["script", "link"])
    assert any(text.startswith("<script>") for text in page.texts)
    assert "Suspect labels" in page.texts
    chosen = scores >= 0.2
    recall = recall_score(labels, chosen, average="micro")
    assert f"recall rises from 0.000 to {recall:.3f}" in page.text
    assert f"rises from 0.00 to {chosen.sum(axis=1).mean():.2f}" in page.text
    hits, support = (chosen & labels).sum(), labels.sum()
    worst_first = (hits / (support + chosen.sum())).sort_values().index
    assert sorted(labels, key=page.texts.index) == list(worst_first)
    for label in labels:
        line = [t for t in page.texts[page.texts.index(label) :] if t.strip()][:14]
        assert line[1] == f"{hits[label] / chosen[label].sum():.2f}"
        assert line[9:12] == ["0.2", str(support[label]), str(hits[label])]
        drawn = page.images["F1 and threshold by label frequency"]
        assert f"{label} ({support[label]})" in drawn


@pytest.mark.parametrize(("shift", "winner"), [(0, "CSCut"), (0.3, "RCut")])
def test_a_tie_goes_to_the_table_and_a_real_gain_does_not(run, shift, winner):
    # Each row has one label. Thresholds find it too, unless whole rows are shifted.
    rng = np.random.default_rng(0)
    y = np.eye(4, dtype=int)[rng.integers(4, size=200)]
    np.save("s.npy", 0.1 * y + rng.random(y.shape) / 50 + shift * rng.random((200, 1)))
    np.save("y.npy", y)
    page, result = report(run, "s.npy y.npy -s RCut -s CSCut --metric f1_macro")
    assert result["recommended"] == winner
    gap = result["results"][1]["score"] - result["results"][2]["score"]
    words = f"{gap:.3f} of the score, which is more than noise"
    assert (words if shift else "the tie goes to the table") in page.text


def test_evaluate_writes_the_page_with_targets_and_segments(run, frames):
    scores, labels = frames
    sites = np.array(["<i>", "east"] * 60)
    scores = scores.mul(np.where(sites == "east", 0.4, 1), axis=0)
    scores.assign(site=sites).to_csv("new.csv")
    Path("ward7").mkdir()
    run("fit scores.csv labels.csv -s BayesCut --metric recall=0.9 -o ward7/m.npz")
    for files in "ward7/m.npz new.csv", "found.csv":
        run("predict ward7/m.npz new.csv --ignore-column site --wide -o found.csv")
        labels.assign(site=sites).to_csv("y.csv")
        options = "--segment-column site --metric recall=0.9 --report page.html"
        assert run(f"evaluate {files} y.csv {options}").status == 0
        page, found = Page("page.html"), pd.read_csv("found.csv", index_col=0)
        east = recall_score(labels[1::2], found[1::2], average="micro")
        assert f"eastmissed{east:.3f}" in page.text.replace(" ", "")
        assert page.texts.index("east") < page.texts.index("<i>")
        assert f"{precision_score(labels, found, average='micro'):.3f}" in page.texts
        assert "Recall of at least 0.9 pooled over all labels" in page.texts
        assert "ward7" not in page.text


def test_by_default_the_page_names_no_row_and_no_folder(run, frames, write):
    Path("ward7").mkdir()
    for name, frame in zip("sy", frames, strict=True):
        frame.rename(index="patient{}".format).to_csv(f"ward7/{name}.csv")
    write("ward7/names.txt", "\n".join(frames[0]))
    write("ward7/aims.json", '{"news": "recall=0.8"}')
    options = "--metric ward7/aims.json --label-names ward7/names.txt "
    options += "--for ward7/y.csv --id-column id"
    text = "".join(report(run, f"ward7/s.csv ward7/y.csv -s CSCut {options}")[0].texts)
    assert "fit s.csv y.csv" in text
    assert "patient" not in text
    assert "ward7" not in text


@pytest.mark.slow
def test_a_network_adds_its_training_and_its_reliability(run, frames):
    page, _ = report(run, "scores.csv labels.csv -s ThresNet:max_iter=2")
    assert "Validation" in page.images["Training of ThresNet:max_iter=2"]
    assert "ThresNet:max_iter=2" in page.images["Reliability"]


def test_when_nothing_beats_the_untuned_cut(run, frames):
    (frames[1] - 0.5).to_csv("perfect.csv")
    page, result = report(run, "perfect.csv labels.csv -s SCut")
    assert result["recommended"] == "SCut:threshold=0"
    assert "Keep the untuned cut" in page.texts
    assert "Reliability" not in page.images


@pytest.mark.slow
def test_the_page_stays_small_with_many_labels(run):
    X, y = make_label_scores(60, 4000, sparsity=0.99, noise=0, random_state=0)
    sp.save_npz("s.npz", sp.csr_array(X / 4))
    np.save("l.npy", y)
    page, _ = report(run, "s.npz l.npy -s SCut")
    assert len(page.images) == 4
    assert Path("page.html").stat().st_size < 10**6
